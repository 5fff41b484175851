"""What a rule may choose: a config, under a guard that keeps it legal."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from autotune._core.conditions import guard_of, one_of
from autotune._core.context import Context
from autotune._evidence.weighing import Case
from autotune._tables.learn.grid import Grid
from autotune._tables.learn.losses import Losses
from search_spaces.configs import Bools, Floats
from search_spaces.expressions.conditions import Holds
from search_spaces.expressions.tree import Expression

MOST_GUARDS = 64
"""Of one config."""
MOST_LISTED = 256
"""Problems in one guard, for a space that has none of its own."""
MOST_CHOICES = 256
MOST_FENCES = 2
FEWEST_FAILURES = 3
FAILURES_PER_SUCCESS = 9


@dataclass(frozen=True)
class Choice:
    config: int
    guard: Expression


def guarded_choices(context: Context, cases: Sequence[Case], losses: Losses) -> list[Choice]:
    """Each config under enough guards to reach the problems where it beats the compiler."""
    holds = cache(Holds(losses.columns, len(losses)))
    savings = np.nan_to_num(losses.unruled - losses.known).clip(0) * losses.weights
    worth = {}
    for number, (config, saved) in enumerate(zip(losses.configs, savings, strict=True)):
        waiting = saved.copy()
        for _ in range(MOST_GUARDS):
            if not waiting[row := int(waiting.argmax())]:
                break
            guard = guard_of(context, config, cases[row].entry.problem)
            if guard is None:
                guard = _known_legal(context, cases, waiting)
            worth[Choice(number, guard)] = np.dot(saved, holds(guard)).round(9)
            waiting[holds(guard)] = waiting[row] = 0
    return sorted(worth, key=lambda choice: -worth[choice])[:MOST_CHOICES]


def _known_legal(context: Context, cases: Sequence[Case], savings: Floats) -> Expression:
    """Lists the problems where the config ran and saves the most."""
    rows = np.argsort(-savings, kind="stable")[: min(np.count_nonzero(savings), MOST_LISTED)]
    return one_of(context.space, [cases[row].entry.problem for row in sorted(rows)])


def fences(grid: Grid, failed: Bools, worked: Bools) -> list[int]:
    """Tests that shut a config out of where it nearly always fails.

    Without them a rule could dodge the failures that it has seen by some accident of their sizes,
    and meet the next one.
    """
    found: list[int] = []
    rows = np.flatnonzero(failed | worked)
    while len(found) < MOST_FENCES and grid.cuts and failed[rows].sum() >= FEWEST_FAILURES:
        amounts = np.where(failed[rows], 1.0, -FAILURES_PER_SUCCESS)
        shut_out = amounts.sum() - grid.sums(rows, amounts)
        test = int((shut_out - (grid.prices + grid.numeric) / 10).argmax())
        if shut_out[test] < FEWEST_FAILURES:
            break
        found.append(test)
        rows = rows[grid.holds[test, rows]]
    return found
