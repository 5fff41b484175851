"""A Gaussian process of how far each config is from the best, on the problem being tuned.

It models the logarithm of the problem's best cost over a config's. That is a smooth function of the
problem and the config, plus a quirk of the config that only its close neighbours share, plus an
offset for each problem, whose best is only the best so far.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from autotune._search.online.history import NEW, History
from autotune._search.strategies.gaussian import (
    JITTER,
    Belief,
    matern,
    most_probable,
    squared_distances,
)
from search_spaces.configs import Floats, Ints

USUAL = -1.1
WORST = -3
"""How much slower a hopeless config is does not matter."""
OFFSET = 0.2
QUIRK = 0.12
QUIRK_SHARPNESS, QUIRK_REACH = 6, 2
"""On squared distances between configs, and between problems."""
EVERYWHERE = 0.25
"""The deviation of the part of a config's merit that is the same on every problem."""
LENGTH = Belief(1.1, 0.3)
AMPLITUDE = Belief(0.45, 0.1)
NOISE = Belief(0.08, 0.1)
MOST_ROWS = 700
MOST_FITTED = 200
REFIT_GROWTH = 1.6


@dataclass(frozen=True)
class Fit:
    logs: Floats
    """Of each column's length, the amplitude and the noise."""
    rows: int


class Model:
    def __init__(self, history: History, earlier: Fit | None) -> None:
        """An `earlier` fit is kept until there is much more to go by."""
        self._history = history
        self._problem_columns = history.problem_points.shape[1]
        width = self._problem_columns + history.config_points.shape[1]
        self._beliefs = [LENGTH] * width + [AMPLITUDE, NOISE]
        self.fit = Fit(np.log([belief.typical for belief in self._beliefs]), 0)
        if earlier and len(earlier.logs) == len(self._beliefs):
            self.fit = earlier

    def update(self) -> None:
        """Takes in the history's results. At least one must have a cost."""
        history = self._history
        rows = [
            (problem, config, math.log(history.best(problem) / cost))
            for problem, own in enumerate(history.costs)
            for config, cost in own.items()
            if cost < math.inf
        ][:MOST_ROWS]
        problems, configs, merits = map(np.array, zip(*rows, strict=True))
        self._problems, self._configs = problems, configs
        residuals = merits.clip(WORST) - USUAL
        if len(rows) >= REFIT_GROWTH * self.fit.rows:
            self._refit(residuals)
        noise = math.exp(2 * self.fit.logs[-1]) + JITTER
        covariance = self._covariance(problems, configs) + noise * np.eye(len(rows))
        self._factor = scipy.linalg.cholesky(covariance, lower=True)
        self._weights = scipy.linalg.cho_solve((self._factor, True), residuals)

    def _refit(self, residuals: Floats) -> None:
        history = self._history
        some = np.random.default_rng(0).permutation(len(residuals))[:MOST_FITTED]
        problems, configs = self._problems[some], self._configs[some]
        points = np.hstack([history.problem_points[problems], history.config_points[configs]])
        fixed = self._covariance(problems, configs, smooth=False)[:, some]
        logs = most_probable(points, residuals[some], fixed, self._beliefs, self.fit.logs)
        self.fit = Fit(logs, len(residuals))

    def _apart(self, points: Floats, logs: Floats, some: Ints, others: Ints) -> Floats:
        scaled = (points * np.exp(-logs)).astype(np.float32)
        return squared_distances(scaled[some], scaled[others])

    def _configs_apart(self, some: Ints, others: Ints) -> Floats:
        logs = self.fit.logs[self._problem_columns : -2]
        return self._apart(self._history.config_points, logs, some, others)

    def _covariance(self, problems: Ints, configs: Ints, *, smooth: bool = True) -> Floats:
        """Of these pairs with those that have a cost."""
        logs = self.fit.logs[: self._problem_columns]
        across = self._apart(self._history.problem_points, logs, problems, self._problems)
        along = self._configs_apart(configs, self._configs)
        covariance = QUIRK**2 * matern(QUIRK_REACH * across + QUIRK_SHARPNESS * along)
        covariance += EVERYWHERE**2 * matern(along)
        covariance += np.float32(OFFSET**2) * (problems[:, None] == self._problems)
        if smooth:
            covariance += math.exp(2 * self.fit.logs[-2]) * matern(across + along)
        return covariance

    def predict(self, configs: Ints) -> tuple[Floats, Floats]:
        """The mean and the deviation of each on the new problem."""
        covariance = self._covariance(np.array([NEW]), configs)
        whitened = scipy.linalg.solve_triangular(
            self._factor.astype(np.float32), covariance.T, lower=True, check_finite=False
        )
        variance = (
            math.exp(2 * self.fit.logs[-2]) + QUIRK**2 + EVERYWHERE**2 - (whitened**2).sum(axis=0)
        )
        if self._history.best(NEW) < math.inf:
            variance += OFFSET**2
        return USUAL + covariance @ self._weights, np.sqrt(variance.clip(JITTER))

    def likeness(self, config: int, others: Ints) -> Floats:
        """From 0 to 1: how much of one config's quirk each of the others shares."""
        return matern(QUIRK_SHARPNESS * self._configs_apart(np.array([config]), others).ravel())
