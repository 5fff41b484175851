"""The rows of a scored table that stand for the baseline.

A heuristic uses other tiles for other sizes, so one formula fits it badly. The problems are split
where its choice changes, and each part gets a formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autotune._core.conditions import features_of
from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.learn.axes import axes_of
from autotune._tables.learn.grid import Grid
from autotune._tables.rows import Columns
from search_spaces.configs import Floats, Ints
from search_spaces.expressions.conditions import simplified, with_safe_divisions
from search_spaces.expressions.tree import Expression
from search_spaces.fields import Config

FEWEST_PROBLEMS = 30
"""In a part."""
LEAST_PURITY = 0.03
"""The share of the problems that a split must bring together with their like."""


@dataclass(frozen=True)
class BaselinePart:
    config: Config
    """The heuristic's commonest choice there, whose tiles stand for those of all its choices."""
    when: Expression
    problems: Ints


@dataclass(frozen=True)
class _Part:
    tests: tuple[Expression, ...]
    problems: Ints


def baseline_parts(
    context: Context, cases: Sequence[Case], columns: Columns, most: int
) -> list[BaselinePart]:
    """Their conditions cover every problem. There are none if no baseline has a cost."""
    baselines = {
        row: case.evidence.baseline.config
        for row, case in enumerate(cases)
        if case.evidence.baseline
    }
    if not baselines:
        return []
    configs = {key(config): config for config in baselines.values()}
    chosen = np.zeros((len(cases), len(configs)))
    for row, config in baselines.items():
        chosen[row, list(configs).index(key(config))] = 1
    parts = [_Part((), np.array(list(baselines)))]
    if most > 1 and len(configs) > 1:
        axes = axes_of(features_of(context.space), columns, len(cases), derive=True)
        parts = _split(Grid(axes, len(cases)), chosen, parts[0], most)
    found = []
    for part in parts:
        commonest = list(configs.values())[chosen[part.problems].sum(axis=0).argmax()]
        when = with_safe_divisions(simplified(part.tests))
        found.append(BaselinePart(context.space.config(commonest), when, part.problems))
    return found


def _split(grid: Grid, chosen: Floats, whole: _Part, most: int) -> list[_Part]:
    """As a decision tree grows. `chosen` is problems by configs, with 1 for the baseline's."""
    parts = [whole]
    while len(parts) < most and grid.cuts:
        gains = np.array([_gains(grid, chosen, part.problems) for part in parts])
        if gains.max() < LEAST_PURITY * len(whole.problems):
            break
        position, test = np.unravel_index(gains.argmax(), gains.shape)
        part, cut = parts.pop(position), grid.cuts[test]
        axis = grid.axes[cut.axis]
        is_above = axis.values[part.problems] > cut.threshold
        for side in (False, True):
            tests = (*part.tests, axis.test(cut.threshold, side))
            parts.append(_Part(tests, part.problems[is_above == side]))
    return parts


def _gains(grid: Grid, chosen: Floats, problems: Ints) -> Floats:
    """For each test, by how much it lowers Gini's impurity."""
    every = chosen[problems].sum(axis=0)
    inside = grid.sums(problems, chosen[problems])
    outside = every - inside
    is_even = np.minimum(inside.sum(axis=1), outside.sum(axis=1)) >= FEWEST_PROBLEMS
    gains = _purity(inside) + _purity(outside) - _purity(every) - grid.prices
    return np.where(is_even, gains, 0)


def _purity(counts: Floats) -> Floats:
    return np.asarray((counts**2).sum(axis=-1) / np.maximum(counts.sum(axis=-1), 1))
