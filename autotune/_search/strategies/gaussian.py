"""What the Gaussian processes share: the Matern kernel, and the fit of its lengths."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # Its parts load when first used, which a small study never does.

from search_spaces.configs import Array, Floats

SQRT_5 = 5**0.5
FIT_ITERATIONS = 15
JITTER = 1e-6


@dataclass(frozen=True)
class Belief:
    """A log-normal prior on a hyperparameter."""

    typical: float
    log_spread: float


def squared_distances(some: Array, others: Array) -> Floats:
    squared = (-2 * some) @ others.T
    squared += (some**2).sum(axis=1)[:, None]
    squared += (others**2).sum(axis=1)
    return np.asarray(squared)


def matern(squared_distance: Floats) -> Floats:
    r = SQRT_5 * np.sqrt(np.maximum(squared_distance, 0))
    correlation: Floats = (1 + r + r * r / 3) * np.exp(-r)
    return correlation


def expected_gain(mean: Floats, deviation: Floats, best: Floats | float) -> Floats:
    z = (mean - best) / deviation
    density = np.exp(-z * z / 2) / (2 * np.pi) ** 0.5
    gain: Floats = deviation * (z * scipy.special.ndtr(z) + density)
    return gain


def most_probable(
    points: Floats, residual: Floats, linear: Floats, beliefs: Sequence[Belief], start: Floats
) -> Floats:
    """The logarithms of each column's length, the amplitude and the noise, in that order.

    `linear` is the part of the points' covariance that is not fitted.
    """
    gaps = (points[:, None] - points[None]) ** 2
    identity = np.eye(len(points))
    typical = np.log([belief.typical for belief in beliefs])
    spread = np.array([belief.log_spread for belief in beliefs])

    def improbability(logs: Floats) -> tuple[float, Floats]:
        weights = np.exp(-2 * logs[:-2])
        signal, noise = np.exp(2 * logs[-2:])
        squared = gaps @ weights
        smooth = signal * matern(squared)
        factor = scipy.linalg.cholesky(smooth + linear + (noise + JITTER) * identity, lower=True)
        inverse = scipy.linalg.cho_solve((factor, True), identity)
        alpha = inverse @ residual
        pull = inverse - np.outer(alpha, alpha)
        r = SQRT_5 * np.sqrt(squared)
        by_length = np.tensordot(pull * (1 + r) * np.exp(-r), gaps) * weights * signal * 5 / 6
        gradient = np.r_[by_length, (pull * smooth).sum(), noise * pull.trace()]
        surprise = (logs - typical) / spread
        value = residual @ alpha / 2 + np.log(factor.diagonal()).sum() + surprise @ surprise / 2
        return float(value), gradient + surprise / spread

    found = scipy.optimize.minimize(
        improbability,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=list(zip(typical - 4 * spread, typical + 4 * spread, strict=True)),
        options={"maxiter": FIT_ITERATIONS},
    )
    return np.asarray(found.x)
