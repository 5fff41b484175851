"""Looks for configs that are best somewhere, building as few distinct ones as it can.

A round does two things. It picks the new configs that promise the most over all the leading
problems, and tries each on the two where it promises the most. It then carries configs that were
built already to the problems where they might beat the best so far.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from autotune._search.strategies.gaussian import expected_gain, matern
from autotune._search.workload.matrix import CostMatrix, Pair
from autotune._search.workload.pair_model import PairModel
from search_spaces.configs import Floats, Ints

FIRST_PROBLEMS = 3
PROBLEMS_A_NEW_CONFIG = 2
CONTENDERS = 300
"""A problem's most promising configs, which are carried from round to round."""
FIRST_CONTENDERS = 2000
NEWCOMERS = 300
"""Random ones that join them in each round."""
EXAMINED = 120
"""Of those, how many have their legality and their deviation worked out."""
NEIGHBOUR_MEAN = 0.85
NEIGHBOUR_DEVIATION = 0.1
"""The least that is expected of a config beside the best: real costs are rougher than the model."""
PROBLEM_LENGTH = 0.25
NEAR_DISCOUNT = 0.7
REPEAT_DISCOUNT = 0.4
"""What is left of a problem's other gains once one of them is being tried."""


@dataclass(frozen=True)
class _Outlook:
    """Problems by the configs that any of them examined. The rest have a mean of minus one."""

    configs: Ints
    mean: Floats
    deviation: Floats
    worth: Floats
    """The problem's weight times the chance that the config works; zero for what is known."""


class Explorer:
    def __init__(self, matrix: CostMatrix, model: PairModel) -> None:
        self._matrix = matrix
        self._model = model
        self._contenders = list(matrix.own_candidates)
        points = matrix.problem_points[: len(self._contenders)] / PROBLEM_LENGTH
        self._likeness = matern(((points[:, None] - points) ** 2).sum(axis=2))

    def first_pairs(self, count: int) -> list[Pair]:
        """Untried candidates of the first problems: the model's favourites, or a random draw."""
        matrix = self._matrix
        leading = [p for p, own in enumerate(matrix.own_candidates) if len(own)]
        problems = sorted(leading, key=lambda p: len(matrix.costs[p]) > count)[:FIRST_PROBLEMS]
        pairs = []
        for problem in problems:
            untried = (
                c for c in matrix.own_candidates[problem].tolist() if c not in matrix.costs[problem]
            )
            pairs += [(problem, config) for config, _ in zip(untried, range(count), strict=False)]
        return pairs

    def next_pairs(
        self, problems: int, new_configs: int, calls: int, rng: np.random.Generator
    ) -> list[Pair]:
        """For the first so many problems. The model must be up to date."""
        outlook = self._outlook(problems, rng)
        if not len(outlook.configs):
            return []
        pairs = list(self._new_configs(outlook, new_configs))
        return [*pairs, *self._carried(outlook, calls - len(pairs))][:calls]

    def _promising(self, problem: int, working: Ints, rng: np.random.Generator) -> Ints:
        """The problem's legal configs with the highest means."""
        matrix = self._matrix
        newcomers = rng.permutation(len(matrix))[:NEWCOMERS]
        carried = self._contenders[problem][:FIRST_CONTENDERS]
        configs = np.unique(np.concatenate([carried, working, newcomers]))
        waiting = configs[np.argsort(-self._model.mean(problem, configs), kind="stable")]
        legal = waiting[:0]
        while len(waiting) and len(legal) < EXAMINED:
            legal = np.append(legal, matrix.legal(problem, waiting[:EXAMINED]))
            waiting = waiting[EXAMINED:]
        self._contenders[problem] = np.append(legal, waiting)[:CONTENDERS]
        return legal[:EXAMINED]

    def _outlook(self, problems: int, rng: np.random.Generator) -> _Outlook:
        matrix, model = self._matrix, self._model
        working = matrix.working()
        neighbours = [matrix.legal(p, matrix.beside_best(p)) for p in range(problems)]
        examined = [
            np.union1d(self._promising(p, working, rng), neighbours[p]) for p in range(problems)
        ]
        configs = np.unique(np.concatenate(examined))
        shape = (problems, len(configs))
        outlook = _Outlook(configs, np.full(shape, -1.0), np.ones(shape), np.zeros(shape))
        for problem, own in enumerate(examined):
            at = np.searchsorted(configs, own)
            is_new = ~np.isin(own, list(matrix.costs[problem]))
            is_open_neighbour = is_new & np.isin(own, neighbours[problem])
            mean = model.mean(problem, own)
            deviation = model.deviation(problem, own)
            if not matrix.has_model:
                mean[is_open_neighbour] = mean[is_open_neighbour].clip(NEIGHBOUR_MEAN)
            deviation[is_open_neighbour] = deviation[is_open_neighbour].clip(NEIGHBOUR_DEVIATION)
            outlook.mean[problem, at] = mean
            outlook.deviation[problem, at] = deviation
            outlook.worth[problem, at] = (
                matrix.weights[problem] * model.chance(problem, own) * is_new
            )
        return outlook

    def _new_configs(self, outlook: _Outlook, count: int) -> Iterator[Pair]:
        """Their gains are over the best that any working config is expected to give."""
        is_working = np.isin(outlook.configs, self._matrix.working())
        is_untried = ~np.isin(outlook.configs, self._matrix.tried())
        best = np.where(is_working, outlook.mean, 0).max(axis=1, keepdims=True)
        gains = outlook.worth * is_untried * expected_gain(outlook.mean, outlook.deviation, best)
        for _ in range(count):
            column = int(gains.sum(axis=0).argmax())
            config = int(outlook.configs[column])
            own = gains[:, column].copy()
            gains[:, column] = 0
            alike = 1 - NEAR_DISCOUNT * (1 - self._model.config_likeness(config, outlook.configs))
            for _ in range(PROBLEMS_A_NEW_CONFIG):
                problem = int(own.argmax())
                if own[problem] <= 0:
                    break
                yield problem, config
                near = self._likeness[problem, : len(own)]
                own *= 1 - near
                gains *= 1 - near[:, None] * alike

    def _carried(self, outlook: _Outlook, count: int) -> Iterator[Pair]:
        """Their gains are over the best that was measured on each problem."""
        matrix = self._matrix
        is_working = np.isin(outlook.configs, matrix.working())
        has_cost = [[matrix.best(problem) < math.inf] for problem in range(len(outlook.mean))]
        best = np.where(has_cost, 1.0, 0.0)
        gains = outlook.worth * is_working * expected_gain(outlook.mean, outlook.deviation, best)
        for _ in range(count):
            problem, column = divmod(int(gains.argmax()), gains.shape[1])
            if gains[problem, column] <= 0:
                return
            yield problem, int(outlook.configs[column])
            gains[problem] *= REPEAT_DISCOUNT if best[problem] else 0.01
            gains[:, column] *= 1 - self._likeness[problem, : len(gains)]
