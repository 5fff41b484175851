"""Fits rules to losses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from autotune._tables.learn.axes import Label
from autotune._tables.learn.choices import Choice, fences
from autotune._tables.learn.estimates import estimate
from autotune._tables.learn.grid import Cut, Grid
from autotune._tables.learn.losses import Losses
from autotune._tables.learn.rounding import with_round_thresholds
from autotune._tables.learn.rule_lists import Objective, RuleList
from autotune._tables.learn.rule_search import pruned, search
from autotune._tables.rows import Rule
from search_spaces.configs import Floats
from search_spaces.expressions.conditions import Holds, simplified, with_safe_divisions
from search_spaces.expressions.tree import Expression

LEAST_PRICE = 0.002
PRICE_PER_PROBLEM = 5e-5
"""A rule, and each of its tests, must save this much: of one problem, and of all of them."""
PRICE = 1024
"""Losses are scaled to whole numbers, whose sums are exact, so ties fall alike on any machine."""
MOST_ROUNDS = 360
ROUNDS_PER_PROBLEM = 4
TREES = 72
DENSE_SHARE = 0.8
GAP_PENALTY = 0.02
"""Of two configs that are about as fast, the one that was tried more widely is the safer."""


@dataclass(frozen=True, kw_only=True)
class RuleTask:
    choices: Sequence[Choice]
    features: Sequence[Expression]
    derive: bool
    max_rules: int
    max_configs: int
    seed: int = 0


def _gaps(choices: Sequence[Choice], real: Losses) -> tuple[Floats, bool]:
    """For each choice, the share of its problems that it was never tried on.

    Also, whether those with no gaps are too few to make a table.
    """
    holds = Holds(real.columns, len(real))
    admits = np.array([holds(choice.guard) for choice in choices])
    untried = (np.isnan(real.known) & ~real.failed)[[choice.config for choice in choices]]
    gaps = (untried & admits).sum(axis=1) / np.maximum(admits.sum(axis=1), 1)
    return gaps, bool(admits[gaps == 0].any(axis=0).mean() < DENSE_SHARE)


class RuleFit:
    """`effort` is the share of the full search to make."""

    def __init__(self, task: RuleTask, real: Losses, effort: float = 1) -> None:
        self._task, self._real = task, real
        self._indexed: RuleList = ()
        if task.choices:
            self._objective = self._pose(round(TREES * effort))
            rounds = effort * min(MOST_ROUNDS, ROUNDS_PER_PROBLEM * len(real))
            rounds += 2 * min(task.max_rules, len(real))
            self._indexed = search(self._objective, task.max_rules, round(rounds), task.seed)

    def _pose(self, trees: int) -> Objective:
        task, real = self._task, self._real
        gaps, fill = _gaps(task.choices, real)
        guessed = estimate(
            real, task.features, derive=task.derive, fill=fill, trees=trees, seed=task.seed
        )
        count, configs = len(guessed.weights), np.array([each.config for each in task.choices])
        grid, holds = Grid(guessed.axes, count), Holds(guessed.columns, count)
        self._fences = [
            fences(grid, failed, ~np.isnan(known))
            for failed, known in zip(real.failed, real.known, strict=True)
        ]
        admits = [
            holds(choice.guard) & grid.holds[self._fences[choice.config]].all(axis=0)
            for choice in task.choices
        ]
        scale = guessed.weights * PRICE / max(LEAST_PRICE, PRICE_PER_PROBLEM * len(real))
        losses = np.round((guessed.losses[configs] + GAP_PENALTY * gaps[:, None]) * scale)
        unruled = np.round(guessed.unruled * scale)
        # One failure costs more than having no table at all, so no accepted list has one.
        losses[:, : len(real)][real.failed[configs]] = 2 * unruled.sum() + PRICE
        return Objective(grid, losses, np.array(admits), configs, unruled, PRICE, task.max_configs)

    def rules(self) -> list[Rule]:
        return self._finished(self._indexed)

    def shorter(self) -> dict[int, list[Rule]]:
        """By a limit on the rules, what is left when the least useful are dropped one by one."""
        indexed, found = self._indexed, {}
        for most in range(self._task.max_rules, 0, -1):
            indexed = pruned(self._objective, indexed, most) if len(indexed) > most else indexed
            found[most] = self._finished(indexed)
        return found

    def _finished(self, indexed: RuleList) -> list[Rule]:
        tested = with_round_thresholds(self._objective, indexed, len(self._real)) if indexed else []
        return [self._rule(self._task.choices[choice], cuts) for choice, cuts in tested]

    def _rule(self, choice: Choice, cuts: Iterable[Cut]) -> Rule:
        grid = self._objective.grid
        ordered = sorted(
            {*cuts, *(grid.cuts[test] for test in self._fences[choice.config])},
            key=lambda cut: (not isinstance(grid.axes[cut.axis], Label), cut),
        )
        tests = (grid.axes[cut.axis].test(cut.threshold, cut.above) for cut in ordered)
        when = with_safe_divisions(simplified([choice.guard, *tests]))
        return Rule(when, self._real.configs[choice.config])
