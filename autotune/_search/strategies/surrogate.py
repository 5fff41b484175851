"""A Gaussian process over a fixed set of candidates, cheap to extend by one observation."""

import numpy as np
import scipy  # Its parts load when first used, which a small study never does.

from autotune._core.blas import one_blas_thread
from autotune._search.strategies.gaussian import JITTER, Belief, matern, most_probable
from search_spaces.configs import Floats, Ints

MOST_ROWS = 384
"""Results that are modelled at once, which bounds the cost of a trial in a long search."""
OFFSET_VARIANCE = 0.25
HINT_TRUST = 0.5
HINT_SLOPE_VARIANCE = 0.1


LENGTH = Belief(1.5, 1.5)
AMPLITUDE = Belief(0.2, 0.7)
NOISE = Belief(0.005, 1.0)


def merit(speeds: Floats) -> Floats:
    """What is modelled, given speeds as a share of the best's.

    Log time spends the model's care on slow configs, and plain speed sees no slope among them.
    """
    return np.sqrt(speeds)


class Surrogate:
    """Models merit as a linear term in the hints, leaning on the first, plus a smooth remainder."""

    def __init__(self, points: Floats, hints: Floats) -> None:
        self._points = points
        self._expected = HINT_TRUST * hints[:, 0] if hints.shape[1] else np.zeros(len(points))
        ones = np.full(len(points), OFFSET_VARIANCE**0.5)
        self._linear = np.column_stack([ones, hints * HINT_SLOPE_VARIANCE**0.5])
        self._beliefs = [LENGTH] * points.shape[1] + [AMPLITUDE, NOISE]
        self._logs = np.log([belief.typical for belief in self._beliefs])
        self.reset(np.zeros(0, dtype=np.int64), capacity=0)

    def fit(self, rows: Ints, merits: Floats) -> None:
        """Finds the most probable lengths, amplitude and noise. Call `reset` next."""
        linear = self._linear[rows] @ self._linear[rows].T
        residual = merits - self._expected[rows]
        self._logs = most_probable(self._points[rows], residual, linear, self._beliefs, self._logs)

    def reset(self, rows: Ints, capacity: int) -> None:
        """Conditions on `rows` alone, with room for `capacity` in all."""
        self._scaled = self._points * np.exp(-self._logs[:-2])
        self._norms = (self._scaled**2).sum(axis=1)
        self._signal, self._noise = np.exp(2 * self._logs[-2:]) + np.array([0, JITTER])
        self.rows: list[int] = rows.tolist()
        count = len(rows)
        self._factor = np.zeros((capacity, capacity))
        self._solved = np.empty((capacity, len(self._points)))
        if count:
            covariance = self._covariance(rows)
            own = covariance[:, rows] + self._noise * np.eye(count)
            self._factor[:count, :count] = factor = scipy.linalg.cholesky(own, lower=True)
            self._solved[:count] = scipy.linalg.solve_triangular(
                factor, covariance, lower=True, check_finite=False
            )
        explained = np.einsum("ij,ij->j", self._solved[:count], self._solved[:count])
        self._variance = self._signal + (self._linear**2).sum(axis=1) - explained

    @property
    def capacity(self) -> int:
        return len(self._factor)

    def _covariance(self, rows: Ints) -> Floats:
        squared = self._norms[rows, None] + self._norms - 2 * self._scaled[rows] @ self._scaled.T
        covariance: Floats = self._signal * matern(squared) + self._linear[rows] @ self._linear.T
        return covariance

    def add(self, row: int) -> None:
        """Grows the Cholesky factor by one row."""
        count = len(self.rows)
        known = self._solved[:count, row]
        pivot = np.sqrt(max(self._variance[row], 0) + self._noise)
        self._factor[count, : count + 1] = [*known, pivot]
        self._solved[count] = (
            self._covariance(np.array([row]))[0] - known @ self._solved[:count]
        ) / pivot
        self._variance -= self._solved[count] ** 2
        self.rows.append(row)

    def predict(self, merits: Floats) -> tuple[Floats, Floats]:
        """Each candidate's mean and deviation, given the merits of the first of `rows`.

        Later rows are still being evaluated: they lower the deviation and leave the mean.
        """
        count = len(merits)
        residual = merits - self._expected[self.rows[:count]]
        weights = scipy.linalg.solve_triangular(
            self._factor[:count, :count], residual, lower=True, check_finite=False
        )
        mean = self._expected + weights @ self._solved[:count]
        return mean, np.sqrt(np.maximum(self._variance, JITTER))


def interpolate(points: Floats, rows: Ints, merits: Floats) -> Floats:
    """Every point's merit: as given at `rows`, which come fastest first, and guessed elsewhere."""
    guessed = np.empty(len(points))
    if len(np.unique(rows)) < len(points):
        kept = thinned_ranks(len(rows), MOST_ROWS // 2)
        surrogate = Surrogate(points, np.zeros((len(points), 0)))
        with one_blas_thread():
            surrogate.fit(rows[kept], merits[kept])
            surrogate.reset(rows[kept], capacity=len(kept))
            guessed = np.clip(surrogate.predict(merits[kept])[0], 0, 1)
    guessed[rows] = merits
    return guessed


def thinned_ranks(count: int, most: int) -> Ints:
    """Of results ranked fastest first, those to keep: the best, and the rest ever more thinly."""
    if count <= most:
        return np.arange(count)
    rest = np.geomspace(most // 2, count - 1, most - most // 2).round().astype(np.int64)
    return np.unique(np.r_[np.arange(most // 2), rest])
