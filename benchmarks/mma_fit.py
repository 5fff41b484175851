"""Fits the coefficients that the MMA model or simulator ships with, and prints them.

python -m benchmarks.mma_fit model --data DIR
python -m benchmarks.mma_fit sim --data DIR

The simulator chooses among the model's favourites, so the model is fitted first.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autotune._calibration.calibrate import Fitter
from autotune._calibration.fitting import Coefficients, Sample, fit, softened, with_coefficients
from autotune._core.context import Context
from benchmarks import mma_data
from benchmarks.mma_data import PLUGIN, SPACE, Sweep
from search_spaces.configs import Configs, Floats, Ints
from search_spaces.fields import Problem
from search_spaces.mma.kernels import kernels
from search_spaces.target import Target

# What each kind of evidence weighs in all, where one sweep weighs 1.
DEFAULT_TIMES = 1.0
GAINS = 5.0
FLOORS = 0.5
DMA_PAIRS = 0.6
LOST_OCCUPANCY = 0.3
EARLIER_DMA = 0.3
"""The weight of a pair that was timed with an earlier attempt at DMA, beside one of today's."""
PRIOR_PULL = 0.03
SHARED_ERROR_DISCOUNT = 0.4
SLOW_SHARE = 0.3
"""This much of a sweep's weight is spread evenly. The rest goes by the cube of a config's speed."""
MOST_FLOORS = 12
VENDOR_SHAPES = 60
FIRST_TARGET = "mi300x"
"""A target with no timings borrows this one's coefficients."""
FIXED = {"throttle_share": 1.0}
"""The vendor's best rates give the loss of clock. If fitted, it trades with the matrix rate."""
SEPARATE = "l2_bytes_per_cycle"
"""The one coefficient that each timed target has for itself."""
SAME_CHIP = {"mi355x": "mi350x"}


@dataclass(frozen=True)
class Effort:
    step: float
    rounds: tuple[int, ...]
    """The winners move as the coefficients do, so they are found anew before each of these."""
    favourites: int | None
    """How many of the shipped model's favourites the winners are sought among."""
    leaders: int
    sweep_rows: int | None


EFFORT = {
    "model": Effort(step=1e-4, rounds=(4, 6), favourites=None, leaders=12, sweep_rows=None),
    "sim": Effort(step=0.1, rounds=(3, 4), favourites=64, leaders=3, sweep_rows=100),
}


@dataclass(frozen=True)
class _SweepSample(Sample):
    weights: Floats

    def residuals(self, predicted: Floats) -> Floats:
        error = np.log(predicted / self.costs)
        return softened(error - SHARED_ERROR_DISCOUNT * (self.weights @ error), self.weights)


@dataclass(frozen=True)
class _TunerSample(Sample):
    """The default, then our leaders. `costs` holds the default's time and the tuner's gain."""

    weights: Floats
    doubts: Floats

    def residuals(self, predicted: Floats) -> Floats:
        claimed = np.array([predicted[0], predicted[0] / (predicted * self.doubts).min()])
        return softened(np.log(claimed / self.costs), self.weights)


@dataclass(frozen=True)
class _FloorSample(Sample):
    """Our leaders, which should be no faster than the vendor's kernel."""

    def residuals(self, predicted: Floats) -> Floats:
        return softened(np.minimum(np.log(predicted.min() / self.costs), 0), FLOORS / MOST_FLOORS)


@dataclass(frozen=True)
class _PairSample(Sample):
    weight: float

    def residuals(self, predicted: Floats) -> Floats:
        copy, dma = np.log(predicted / self.costs)
        return softened(np.array([dma - copy, (dma + copy) / 2]), self.weight * np.array([1, 0.5]))


def _sweep_sample(sweep: Sweep, most: int | None) -> Sample:
    """Cut down to `most` rows, the fast are kept most densely, and stand for their neighbours."""
    order = np.argsort(sweep.times_us, kind="stable")
    speeds = (sweep.times_us.min() / sweep.times_us[order]) ** 3
    weights = (1 - SLOW_SHARE) * speeds / speeds.sum() + SLOW_SHARE / len(order)
    kept: Ints = np.arange(len(order))
    if most:
        kept = np.unique(np.searchsorted(weights.cumsum(), (np.arange(most) + 0.5) / most))
        weights = np.add.reduceat(weights, np.append(0, (kept[:-1] + kept[1:] + 1) // 2))
    rows = order[kept]
    configs, times_us = sweep.configs.take(rows), sweep.times_us[rows]
    return _SweepSample(sweep.target, sweep.problem, configs, times_us, weights)


def _as_fitted(target: Target) -> Target:
    """Products of one chip share its coefficients, which are found by name."""
    return Target(SAME_CHIP.get(target.name, target.name), target.fields)


class JointFit:
    """One fit to sweeps, and to the part of the other measurements that is not held out."""

    def __init__(self, kind: str, data: Path) -> None:
        self.fitter, self.effort = Fitter.of(PLUGIN, kind), EFFORT[kind]
        self._tuner_rows = mma_data.tuner_rows(data, held_out=False)
        vendor_rows = mma_data.large_vendor_rows(data, held_out=False)
        self._vendor_rows = vendor_rows[:: len(vendor_rows) // VENDOR_SHAPES]
        self._pairs = list(self._pair_samples(mma_data.dma_pairs(data, held_out=False)))

    def samples(self, sweeps: Sequence[Sweep], fitted: Mapping[str, Coefficients]) -> list[Sample]:
        """The sweeps, then the other evidence, with the winners that these coefficients give."""
        timed = [_sweep_sample(sweep, self.effort.sweep_rows) for sweep in sweeps]
        return [*timed, *self._tuner_samples(fitted), *self._floors(fitted), *self._pairs]

    def on(self, sweeps: Sequence[Sweep]) -> dict[str, Coefficients]:
        priors = {name: value for name, value in self.fitter.priors.items() if name not in FIXED}
        fitted = None
        for rounds in self.effort.rounds:
            values = fitted or {FIRST_TARGET: priors}
            fitted = fit(
                self.fitter.predict,
                self.fitter.section,
                self.samples(sweeps, values),
                priors,
                separate=[SEPARATE],
                step=self.effort.step,
                most_rounds=rounds,
                pull=PRIOR_PULL,
                resume=fitted,
            )
        return fitted or {}

    def target(self, shipped: Target, fitted: Mapping[str, Coefficients]) -> Target:
        """With no timings of its own, its L2 is taken to be as the first's, for its L1's width."""
        values = fitted.get(_as_fitted(shipped).name)
        if values is None:
            ports = [t.fields["l1_bytes_per_cycle"] for t in (shipped, SPACE.target(FIRST_TARGET))]
            values = dict(fitted[FIRST_TARGET])
            values[SEPARATE] *= ports[0] / ports[1]
        return with_coefficients(shipped, self.fitter.section, values | FIXED)

    def _leaders(self, target: Target, problem: Problem) -> tuple[Configs, float]:
        """The configs that win under a target's coefficients, and the least of their costs."""
        context = Context.of(PLUGIN, target)
        found, _ = context.ranked(problem, self.effort.favourites or self.effort.leaders)
        configs = found.configs
        costs = self.fitter.predict(problem, target, configs)
        order = np.argsort(costs * context.doubts(problem, configs), kind="stable")
        return configs.take(order[: self.effort.leaders]), costs[order[0]]

    def _tuner_samples(self, fitted: Mapping[str, Coefficients]) -> Iterator[Sample]:
        rows = self._tuner_rows
        has_time = [row.default_us is not None for row in rows]
        has_gain = [row.gain is not None and not row.padded for row in rows]
        shares = np.array([DEFAULT_TIMES / sum(has_time), GAINS / sum(has_gain)])
        for row, timed, tuned in zip(rows, has_time, has_gain, strict=True):
            if not (timed or tuned):
                continue
            target = self.target(row.target, fitted)
            leaders = self._leaders(target, row.problem)[0].rows() if tuned else []
            configs = Configs.from_rows([row.default, *leaders])
            doubts = Context.of(PLUGIN, target).doubts(row.problem, configs)
            doubts[0] = 1
            known = np.array([row.default_us or 1, row.gain or 1])
            weights = shares * [timed, tuned]
            yield _TunerSample(row.target, row.problem, configs, known, weights, doubts)

    def _floors(self, fitted: Mapping[str, Coefficients]) -> Iterator[Sample]:
        """Only the shapes on which we come nearest to the vendor can bind."""
        found = []
        for row in self._vendor_rows:
            leaders, least = self._leaders(self.target(row.target, fitted), row.problem)
            floor = np.array([row.time_us])
            sample = _FloorSample(_as_fitted(row.target), row.problem, leaders, floor)
            found.append((least / row.time_us, sample))
        found.sort(key=lambda pair: pair[0])
        return (sample for _, sample in found[:MOST_FLOORS])

    @staticmethod
    def _pair_samples(pairs: Sequence[mma_data.DmaPair]) -> Iterator[Sample]:
        """Where today's compiler would not buffer the DMA, another kernel must have been timed."""
        pairs = [
            p for p in pairs if kernels(p.problem, p.target, p.configs).transfers.buffers[1] > 1
        ]
        shares = np.array([1 if pair.is_latest else EARLIER_DMA for pair in pairs])
        weights = [*(DMA_PAIRS * shares / shares.sum()), LOST_OCCUPANCY]
        for pair, weight in zip([*pairs, mma_data.lost_occupancy()], weights, strict=True):
            target = _as_fitted(pair.target)
            yield _PairSample(target, pair.problem, pair.configs, pair.times_us, weight)


def main() -> None:
    args = mma_data.arguments(__doc__)
    joint = JointFit(args.what, args.data)
    fitted = joint.on(mma_data.sweeps(args.data))
    shared = {**joint.fitter.priors, **fitted.pop(FIRST_TARGET), **FIXED}
    print(f"[default.{joint.fitter.section}]")
    for name, value in shared.items():
        print(f"{name} = {float(f'{value:.3g}')}")
    for target, values in fitted.items():
        print(f"# {target}: {SEPARATE} = {values[SEPARATE]:.1f}")


if __name__ == "__main__":
    main()
