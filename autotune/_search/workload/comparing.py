"""Chooses the finalists that a table may use, and where to measure them."""

import math

import numpy as np

from autotune._search.workload.matrix import CostMatrix, Pair
from autotune._search.workload.pair_model import PairModel
from search_spaces.configs import Floats, Ints

SPREAD = 0.25
"""Random merit added to each pair, so that a finalist is also measured where it is second best."""
SPARE_PAIRS = 1.4
"""There are finalists enough that the calls left cover only their more promising pairs."""
KEPT_PER_FINALIST = 3


def _merits(matrix: CostMatrix, model: PairModel, problem: int, configs: Ints) -> Floats:
    """Measured where they are, and else expected. An illegal config has NaN."""
    costs = np.array([matrix.costs[problem].get(config, np.nan) for config in configs.tolist()])
    expected = model.mean(problem, configs)
    has_cost = np.isfinite(costs)
    if has_cost.any():
        measured = matrix.best(problem) / costs
        expected += np.mean((measured - expected)[has_cost])
        expected = np.where(has_cost, measured, expected)
    expected[np.isinf(costs)] = 0
    return np.where(np.isnan(matrix.guesses(problem, configs)), np.nan, expected)


def _ranked(merits: Floats, floor: Floats, weights: Floats) -> Ints:
    """The columns in the order that covers the problems best. It starts afresh when all are."""
    merits = np.nan_to_num(merits)
    order: list[int] = []
    reached = floor
    while len(order) < merits.shape[1]:
        gains = weights @ np.maximum(merits - reached[:, None], 0)
        gains[order] = -1
        if gains.max() <= 0 and reached is not floor:
            reached = floor
            continue
        order.append(int(gains.argmax()))
        reached = np.maximum(reached, merits[:, order[-1]])
    return np.array(order, dtype=np.int64)


class Comparer:
    def __init__(self, matrix: CostMatrix, model: PairModel) -> None:
        self._matrix = matrix
        self._model = model
        self._configs = matrix.working()

    def _baseline_merits(self) -> Floats:
        matrix = self._matrix
        merits = np.zeros(len(matrix.problems))
        for problem, baseline in enumerate(matrix.baselines):
            cost = math.inf if baseline is None else matrix.costs[problem].get(baseline, math.inf)
            merits[problem] = matrix.best(problem) / cost if cost < math.inf else 0
        return merits

    def next_pairs(self, fewest: int, calls_left: int, rng: np.random.Generator) -> list[Pair]:
        """The open pairs of at least so many finalists, the likeliest to win first."""
        matrix, configs = self._matrix, self._configs
        problems = range(len(matrix.problems))
        merits = np.array([_merits(matrix, self._model, problem, configs) for problem in problems])
        is_new = np.array([~np.isin(configs, list(own)) for own in matrix.costs])
        is_open = is_new & ~np.isnan(merits)
        order = _ranked(merits, self._baseline_merits(), matrix.weights)
        enough = np.searchsorted(is_open[:, order].sum(axis=0).cumsum(), SPARE_PAIRS * calls_left)
        finalists = order[: max(fewest, int(enough) + 1)]
        self._configs = configs[order[: KEPT_PER_FINALIST * len(finalists)]]
        merits = np.nan_to_num(merits[:, finalists])
        behind = merits.max(axis=1, keepdims=True) - merits
        lateness = behind + SPREAD * rng.random(behind.shape)
        # Every problem first gets its favourite.
        lateness[behind == 0] = -1
        rows, columns = np.nonzero(is_open[:, finalists])
        soonest = np.argsort(lateness[rows, columns], kind="stable")
        return list(
            zip(rows[soonest].tolist(), configs[finalists][columns[soonest]].tolist(), strict=True)
        )
