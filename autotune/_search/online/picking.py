"""Picks the configs to time on a new problem, building as few as it can.

A build takes several times as long as a timing, but then serves every later problem. So the first
problems explore, and later ones choose mostly among what is built, until no gain is expected.
"""

import math

import numpy as np

from autotune._search.online.history import NEW, History
from autotune._search.online.model import Fit, Model
from autotune._search.strategies.gaussian import expected_gain
from search_spaces.configs import Bools, Floats, Ints

BATCH = 3
"""Configs that are built side by side, before the model hears of any."""
OPENING = 5
"""The first batch, when nothing is known."""
OPENING_QUANTILE, OPENING_SHARE = 0.65, 1 / 6
"""It is drawn from this share of the configs, around values a little above the middle."""
BUILDS_A_BUDGET = 11
HALF_BUILT_AFTER = 5
"""The builds that are allowed tend to so many budgets, and reach half after so many problems."""
WORTH_A_TIMING = 0.0005
"""The gain to be expected from a config, as a share of the best speed."""
NEIGHBOUR_MEAN = -0.15
LEAST_DEVIATION = 0.1
"""Of a config beside the best, or one that won elsewhere: real costs are rougher than the model."""
NEAR_DISCOUNT = 0.9
MOST_EXAMINED = 2000


class Picker:
    def __init__(self, history: History, budget: int, earlier: Fit | None) -> None:
        self._history, self._budget = history, budget
        self._rng = np.random.default_rng(len(history.costs))
        self.model = Model(history, earlier)

    def next_batch(self, untried: Ints, chances: Floats, most: int) -> list[int]:
        """`chances` are that each config fits. The batch is empty once no more is worth timing."""
        history = self._history
        if all(history.best(problem) == math.inf for problem in range(len(history.costs))):
            return self._opening(untried, min(most, OPENING))
        self.model.update()
        is_built = np.isin(untried, history.built())
        builds_left = self._builds_allowed() - len(history.built())
        has_begun = history.best(NEW) < math.inf
        if not has_begun and is_built.any():
            builds_left = 0
        elif is_built.sum() < most:
            builds_left = max(builds_left, most - int(is_built.sum()))
        examined = is_built | self._drawn(untried) if builds_left > 0 else is_built
        configs, is_built = untried[examined], is_built[examined]
        if not len(configs):
            return []
        gains = self._gains(configs, is_built) * np.where(is_built, 1, chances[examined])
        batch: list[int] = []
        while len(batch) < min(most, BATCH):
            gains *= is_built | (builds_left > 0)
            position = int(gains.argmax())
            if gains[position] < WORTH_A_TIMING:
                break
            batch.append(int(configs[position]))
            builds_left -= not is_built[position]
            gains *= 1 - NEAR_DISCOUNT * self.model.likeness(batch[-1], configs)
            gains[position] = 0
        return batch

    def _opening(self, untried: Ints, count: int) -> list[int]:
        """The ends of a range are mostly there to be safe, and are seldom good together."""
        points = self._history.config_points[untried]
        apart = ((points - np.quantile(points, OPENING_QUANTILE, axis=0)) ** 2).sum(axis=1)
        nearest = untried[np.argsort(apart)[: max(int(OPENING_SHARE * len(untried)), count)]]
        return list(map(int, self._rng.permutation(nearest)[:count]))

    def _builds_allowed(self) -> int:
        problems = 1 + len(self._history.kindred)
        return int(BUILDS_A_BUDGET * self._budget * problems / (problems + HALF_BUILT_AFTER))

    def _drawn(self, configs: Ints) -> Bools:
        return self._rng.permutation(len(configs)) < MOST_EXAMINED

    def _gains(self, configs: Ints, is_built: Bools) -> Floats:
        history = self._history
        mean, deviation = self.model.predict(configs)
        has_won = np.isin(configs, [history.leader(problem) for problem in history.kindred])
        deviation[has_won] = deviation[has_won].clip(LEAST_DEVIATION)
        if history.best(NEW) == math.inf:
            return expected_gain(mean, deviation, mean.max())
        steps = np.abs(history.config_steps[configs] - history.config_steps[history.leader(NEW)])
        is_near = (steps.sum(axis=1) == 1) & ~is_built
        mean[is_near] = mean[is_near].clip(NEIGHBOUR_MEAN)
        deviation[is_near] = deviation[is_near].clip(LEAST_DEVIATION)
        return expected_gain(mean, deviation, 0)
