"""Estimates each config's cost from noisy timings on a machine whose speed drifts.

The logarithm of a timing is its config's level, plus the machine's drift at that moment, plus noise
with outliers. Configs that were timed more than once show the drift, which is taken out of all.
Nothing here needs a study or a store.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from search_spaces.configs import Bools, Floats, Ints

TIMINGS_A_KNOT = 4
MOST_KNOTS = 32
"""Of one series. The drift is a straight line between knots."""
WANDER = 0.2
"""The deviation of the drift's step from one timing to the next, as a share of the noise."""
LEAST_WANDER = 0.007
"""The same as a share of the cost, since a quiet machine may drift too."""
QUIET = 0.001
"""Less noise than this does not make the drift any surer."""
FREE = 1e-7
"""The weight of a tie that is only there to keep the equations solvable."""
LEAST_NOISE = 1e-9
OUTLIER_ABOVE, OUTLIER_BELOW = 2.0, 3.0
"""In deviations of the noise. Interference makes a run slower far more often than faster."""
WORST_OUTLIER = 4
"""The factor by which one timing of a config may be too slow."""
GENTLE_STEPS, STRICT_STEPS = 3, 2
OUTLYING_SQUARE = (3.5 / 0.6745) ** 2
"""A residual of 3.5 deviations, squared, over the median of normal noise's squares."""


class Timing(NamedTuple):
    config: Hashable
    cost: float
    series: Hashable = 0
    """Shared by timings taken one after another. Between series the machine's speed may jump."""


def cold_starts(timings: Sequence[Timing], ratio: float) -> set[int]:
    """The positions of first timings that are this many times their config's second.

    A first run may include compiling.
    """
    positions: dict[Hashable, list[int]] = defaultdict(list)
    for position, timing in enumerate(timings):
        positions[timing.config].append(position)
    pairs = (own[:2] for own in positions.values() if len(own) > 1)
    return {first for first, second in pairs if timings[first].cost > ratio * timings[second].cost}


class Estimates:
    """The timings are in the order that they were taken. Costs are as of the last one."""

    def __init__(self, timings: Sequence[Timing], *, drifts: bool = True) -> None:
        cold = cold_starts(timings, WORST_OUTLIER)
        timings = [timing for position, timing in enumerate(timings) if position not in cold]
        self.configs = list(dict.fromkeys(timing.config for timing in timings))
        self._rows = {config: row for row, config in enumerate(self.configs)}
        self._owners: Ints = np.array([self._rows[timing.config] for timing in timings])
        self._logs = np.log([timing.cost for timing in timings])
        self.counts: Ints = np.bincount(self._owners)
        self.is_exact = len({timing[:2] for timing in timings}) == len(self.configs)
        """Whether every config cost the same each time."""
        series = [timing.series for timing in timings]
        self._basis, self._ties = _drift_model(series) if drifts else _no_drift(len(series))
        self._fit()
        self.noise = self.noise_of(*self.configs)
        """The deviation of a timing's logarithm."""

    def _fit(self) -> None:
        """Outliers lose weight gently while the drift is found, and then nearly all of it."""
        self._solve(np.ones(len(self._logs)), math.inf)
        for step in range(0 if self.is_exact else GENTLE_STEPS + STRICT_STEPS):
            noise = self._deviation(self._freedom > 0)
            limits = noise * np.where(self._residuals > 0, OUTLIER_ABOVE, OUTLIER_BELOW)
            excess = np.abs(self._residuals) / limits
            if step < GENTLE_STEPS:
                self._solve(1 / np.maximum(2 * excess, 1), noise)
            else:
                self._solve(np.maximum(1 / np.maximum(excess, 1) ** 4, FREE), noise)

    def _solve(self, weights: Floats, noise: float) -> None:
        """Weighted least squares, with the levels eliminated so that only the drift is solved."""
        owners = self._owners
        self._weights = np.bincount(owners, weights)
        shares = weights / self._weights[owners]
        mean_logs = np.bincount(owners, shares * self._logs)
        self._mean_basis = np.zeros((len(self.configs), self._basis.shape[1]))
        np.add.at(self._mean_basis, owners, shares[:, None] * self._basis)
        basis, logs = self._basis - self._mean_basis[owners], self._logs - mean_logs[owners]
        weighted = basis * weights[:, None]
        wander = max(WANDER, LEAST_WANDER / max(noise, QUIET))
        steps = np.eye(len(self._ties)) - np.eye(len(self._ties), k=-1)
        stiffness = steps.T @ (steps * np.maximum(self._ties / wander**2, FREE)[:, None])
        self._covariance = np.linalg.inv(weighted.T @ basis + stiffness)
        drift = self._covariance @ (weighted.T @ logs)
        self.levels: Floats = mean_logs + (self._basis[-1] - self._mean_basis) @ drift
        self._residuals = logs - basis @ drift
        self._freedom = np.clip(1 - shares - np.sum(weighted @ self._covariance * basis, 1), 0, 1)

    def _deviation(self, among: Bools) -> float:
        """The root mean square of the residuals that are no outliers."""
        among = among & (self._freedom > 0.1)
        if not among.any():
            return LEAST_NOISE
        squares = np.sort(self._residuals[among] ** 2 / self._freedom[among])
        kept = squares[squares <= OUTLYING_SQUARE * squares[len(squares) // 2]]
        return max(math.sqrt(kept.sum() / len(kept)), LEAST_NOISE)

    @property
    def degrees_of_freedom(self) -> float:
        """How many timings' worth the estimate of the noise rests on."""
        return float(self._freedom.sum())

    def row(self, config: Hashable) -> int:
        return self._rows[config]

    def cost(self, config: Hashable) -> float:
        return math.exp(self.levels[self._rows[config]])

    def noise_of(self, *configs: Hashable) -> float:
        """That of these configs' own timings."""
        return self._deviation(np.isin(self._owners, [self._rows[each] for each in configs]))

    def errors(self, config: Hashable, least_noise: float = 0) -> Floats:
        """The standard error of each config's level less this one's."""
        row = self._rows[config]
        apart = self._mean_basis - self._mean_basis[row]
        of_noise = max(self.noise, least_noise) ** 2 * (1 / self._weights + 1 / self._weights[row])
        scale = self.noise if self.is_exact else max(self.noise, QUIET)
        of_drift = scale**2 * np.sum(apart @ self._covariance * apart, axis=1)
        errors: Floats = np.sqrt(of_noise + of_drift)
        return errors


def _no_drift(count: int) -> tuple[Floats, Floats]:
    return np.zeros((count, 1)), np.ones(1)


def _drift_model(series: Sequence[Hashable]) -> tuple[Floats, Floats]:
    """Each timing's share in each knot, and how tightly each knot is tied to the one before."""
    places: list[float] = []
    ties: list[float] = []
    for _, group in groupby(series):
        length = len(list(group))
        steps = min((length - 1) // TIMINGS_A_KNOT, MOST_KNOTS - 1)
        places += np.linspace(len(ties), len(ties) + steps, length).tolist()
        ties += [0] + [steps / length] * steps
    basis = np.maximum(1 - np.abs(np.subtract.outer(places, np.arange(len(ties)))), 0)
    return basis, np.array(ties)
