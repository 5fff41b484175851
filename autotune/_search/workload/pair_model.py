"""A Gaussian process over pairs of a problem and a config.

It models merit: the problem's best cost over this one. The best is only the best so far, so each
problem has an offset of its own. Failures are modelled apart, since the fastest configs often lie
right beside those that do not fit, and counting these as slow would hide them.
"""

import math

import numpy as np
import scipy

from autotune._search.strategies.gaussian import (
    JITTER,
    Belief,
    matern,
    most_probable,
    squared_distances,
)
from autotune._search.workload.matrix import CostMatrix, Pair
from search_spaces.configs import Floats, Ints

MOST_ROWS = 1100
MOST_FITTED = 250
REFIT_GROWTH = 1.8
USUAL_MERIT = 0.4
OFFSET_VARIANCE = 0.05
LENGTH = Belief(1.5, 0.7)
AMPLITUDE = Belief(0.25, 0.7)
NOISE = Belief(0.02, 0.7)
FAILURE_SHARPNESS = 16
"""On squared distances: a failure says much of its close neighbours, and little of the rest."""
LEAST_CHANCE = 0.05


class PairModel:
    def __init__(self, matrix: CostMatrix) -> None:
        self._matrix = matrix
        width = matrix.problem_points.shape[1] + matrix.config_points.shape[1] + 1
        self._beliefs = [LENGTH] * width + [AMPLITUDE, NOISE]
        self._logs = np.log([belief.typical for belief in self._beliefs])
        self._fitted_on = 0
        self._least_guesses: dict[int, float] = {}

    def _expected(self, problem: int, configs: Ints) -> Floats:
        """Merit by the space's own model, if it has one."""
        matrix = self._matrix
        if not matrix.has_model:
            return np.full(len(configs), USUAL_MERIT)
        if problem not in self._least_guesses:
            is_leading = problem < len(matrix.own_candidates)
            among = matrix.own_candidates[problem] if is_leading else matrix.tried()
            self._least_guesses[problem] = np.nanmin(matrix.guesses(problem, among), initial=1e38)
        merits = self._least_guesses[problem] / matrix.guesses(problem, configs)
        return np.nan_to_num(merits, nan=USUAL_MERIT).clip(0, 2)

    def _points(self, problem: int, configs: Ints) -> Floats:
        own = np.tile(self._matrix.problem_points[problem], (len(configs), 1))
        return np.column_stack(
            [own, self._matrix.config_points[configs], self._expected(problem, configs)]
        )

    def _rows(self, rng: np.random.Generator) -> list[Pair]:
        """The results to model: all, or else the leading problems' before a sample of the rest."""
        matrix = self._matrix
        pairs = [(p, c) for p, own in enumerate(matrix.costs) for c in sorted(own)]
        is_late = np.array([p >= len(matrix.own_candidates) for p, _ in pairs])
        kept = np.argsort(rng.random(len(pairs)) + is_late / 2)[:MOST_ROWS]
        return [pairs[row] for row in sorted(kept)]

    def update(self, rng: np.random.Generator) -> None:
        """Takes in the matrix's results. At least one must have a cost."""
        matrix = self._matrix
        owners, configs = np.array(self._rows(rng)).T
        points = np.vstack([self._points(p, configs[owners == p]) for p in np.unique(owners)])
        costs = np.array([matrix.costs[p][c] for p, c in zip(owners, configs, strict=True)])
        worked = costs < math.inf
        self._owners = owners[worked]
        bests = {problem: matrix.best(problem) for problem in set(self._owners.tolist())}
        merits = np.array([bests[problem] for problem in self._owners.tolist()]) / costs[worked]
        residual = merits - points[worked, -1]
        offsets = OFFSET_VARIANCE * (self._owners[:, None] == self._owners)
        if len(residual) >= REFIT_GROWTH * self._fitted_on:
            self._fitted_on = len(residual)
            some = rng.permutation(len(residual))[:MOST_FITTED]
            self._logs = most_probable(
                points[worked][some],
                residual[some],
                offsets[some][:, some],
                self._beliefs,
                self._logs,
            )
        self._signal, noise = np.exp(2 * self._logs[-2:]).tolist()
        scaled = self._scaled(points)
        self._known = scaled[worked].astype(np.float32)
        self._failed = scaled[~worked].astype(np.float32)
        covariance = self._signal * matern(squared_distances(scaled[worked], scaled[worked]))
        identity = np.eye(len(residual))
        factor = scipy.linalg.cholesky(
            covariance + offsets + (noise + JITTER) * identity, lower=True
        )
        self._weights = scipy.linalg.cho_solve((factor, True), residual).astype(np.float32)
        self._whitening = scipy.linalg.solve_triangular(factor, identity, lower=True).astype(
            np.float32
        )

    def _scaled(self, points: Floats) -> Floats:
        return np.asarray(points * np.exp(-self._logs[:-2]))

    def _covariance(self, problem: int, points: Floats) -> Floats:
        scaled = self._scaled(points).astype(np.float32)
        covariance = matern(squared_distances(scaled, self._known))
        covariance *= self._signal
        covariance[:, self._owners == problem] += OFFSET_VARIANCE
        return covariance

    def mean(self, problem: int, configs: Ints) -> Floats:
        points = self._points(problem, configs)
        return np.asarray(points[:, -1] + self._covariance(problem, points) @ self._weights)

    def deviation(self, problem: int, configs: Ints) -> Floats:
        whitened = self._covariance(problem, self._points(problem, configs)) @ self._whitening.T
        variance = self._signal + OFFSET_VARIANCE - (whitened**2).sum(axis=1)
        return np.asarray(np.sqrt(np.maximum(variance, JITTER)))

    def chance(self, problem: int, configs: Ints) -> Floats:
        """That each config works, by a vote of the results nearest to it."""
        if not len(self._failed):
            return np.ones(len(configs))
        scaled = self._scaled(self._points(problem, configs)).astype(np.float32)
        worked, failed = (
            matern(FAILURE_SHARPNESS * squared_distances(scaled, others)).sum(axis=1)
            for others in (self._known, self._failed)
        )
        return np.asarray((worked + 1e-6) / (worked + failed + 1e-6)).clip(LEAST_CHANCE)

    def config_likeness(self, config: int, others: Ints) -> Floats:
        """From 0 to 1: how much a result of one config says of each of the others."""
        points = self._matrix.config_points
        lengths = np.exp(self._logs[-3 - points.shape[1] : -3]) / 2
        return matern((((points[others] - points[config]) / lengths) ** 2).sum(axis=1))
