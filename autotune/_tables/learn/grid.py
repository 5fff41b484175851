"""The tests that a search tries, and sums over all of them at once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autotune._tables.learn.axes import Axis, Label, Scale
from autotune._tables.round_numbers import by_roughness, roundest
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Bools, Floats, Ints

MOST_THRESHOLDS = 40
LARGEST_THRESHOLD = 2**53
"""Up to here floats are exact, so the search and the printed table decide alike."""


class Cut(NamedTuple):
    axis: int
    threshold: float
    above: bool


def _thresholds(axis: Axis) -> list[float]:
    values, levels = axis.values, np.unique(axis.values)
    if not isinstance(axis, Scale):
        return [float(level) for level in levels[:-1]]
    if len(levels) > MOST_THRESHOLDS:
        # Even steps in rank find the crowded places, and in magnitude the sparse ends.
        sized, half = np.arcsinh(levels), MOST_THRESHOLDS // 2
        steps = np.searchsorted(sized, np.linspace(sized[0], sized[-1], half))
        levels = np.union1d(levels[steps], np.sort(values)[:: ceil_div(len(values), half)])
    roundness = by_roughness(whole=axis.whole)
    found = (roundest(low, high, roundness) for low, high in pairwise(levels.tolist()))
    return [threshold for threshold in found if abs(threshold) < LARGEST_THRESHOLD]


class Grid:
    """Tests are known by their position in `cuts`, and problems by their row."""

    def __init__(self, axes: Sequence[Axis], count: int) -> None:
        self.axes = axes
        self.cuts: list[Cut] = []
        bins, spans, start = [], [], 0
        for number, axis in enumerate(axes):
            thresholds = _thresholds(axis)
            end = start + len(thresholds) + 1
            bins.append(start + 1 + np.searchsorted(thresholds, axis.values))
            for edge, threshold in enumerate(thresholds, start + 1):
                self.cuts += [Cut(number, threshold, above) for above in axis.sides]
                spans += [(edge, end) if above else (start, edge) for above in axis.sides]
            start = end
        self.holds = np.array(list(map(self.passes, self.cuts)), bool).reshape(-1, count)
        self.prices = np.array([axes[cut.axis].price for cut in self.cuts])
        self.numeric = np.array([not isinstance(axes[c.axis], Label) for c in self.cuts], bool)
        self._bins = np.array(bins, np.int32).reshape(-1, count).T.copy()
        self._starts, self._ends = np.array(spans, np.int64).reshape(-1, 2).T
        self._size = start + 1

    def passes(self, cut: Cut) -> Bools:
        passing: Bools = (self.axes[cut.axis].values > cut.threshold) == cut.above
        return passing

    def sums(self, rows: Ints, amounts: Floats) -> Floats:
        """For each test, the sum over the `rows` that pass it. `amounts` may have many columns."""
        bins, width = self._bins.take(rows, axis=0).ravel(), self._bins.shape[1]
        if amounts.ndim == 1:
            binned = np.bincount(bins, np.repeat(amounts, width), self._size)
        else:
            from scipy.sparse import csc_array

            members = (np.ones(len(bins)), bins, np.arange(len(rows) + 1, dtype=np.int32) * width)
            binned = np.asarray(csc_array(members, shape=(self._size, len(rows))) @ amounts)
        running = binned.cumsum(axis=0)
        sums: Floats = running[self._ends] - running[self._starts]
        return sums
