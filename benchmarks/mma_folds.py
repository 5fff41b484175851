"""Takes one sweep at a time back out of the shipped fit.

A whole fit from the priors takes minutes. So each fold takes Gauss-Newton steps from the shipped
coefficients, on a loss without its sweep, and all folds share the slopes at that start. No step is
ever refused, so nothing holds a fold near the fit that saw its sweep.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from autotune._calibration.fitting import Coefficients, with_coefficients
from benchmarks.mma_data import Sweep
from benchmarks.mma_fit import FIRST_TARGET, PRIOR_PULL, SEPARATE, JointFit
from search_spaces.configs import Floats
from search_spaces.target import Target

STEP_SHARES = (0.7, 0.7, 0.7, 0.5, 0.5)
"""Whole steps overshoot where a formula bends. These cover over 99% of the way."""


class Folds:
    def __init__(self, joint: JointFit, sweeps: Sequence[Sweep]) -> None:
        self._joint, self._sweeps, self._priors = joint, sweeps, joint.fitter.priors
        shipped = {s.target.name: s.target.fields[joint.fitter.section] for s in sweeps}
        self._names = list(shipped)
        self._samples = joint.samples(sweeps, shipped)
        self._slots = [
            (coefficient, owner)
            for coefficient in self._priors
            for owner in (self._names if coefficient == SEPARATE else [None])
        ]
        self._start = np.log(
            [shipped[owner or FIRST_TARGET][c] / self._priors[c] for c, owner in self._slots]
        )

    def _values(self, logs: Floats, name: str) -> Coefficients:
        return {
            coefficient: self._priors[coefficient] * float(np.exp(log))
            for (coefficient, owner), log in zip(self._slots, logs, strict=True)
            if owner in (None, name)
        }

    def _residuals(self, logs: Floats) -> list[Floats]:
        """An array for each sample, of which the sweeps come first, and one for the priors."""
        fitter = self._joint.fitter
        targets = {
            target: with_coefficients(target, fitter.section, self._values(logs, target.name))
            for target in {sample.target for sample in self._samples}
        }
        errors = [
            s.residuals(fitter.predict(s.problem, targets[s.target], s.configs))
            for s in self._samples
        ]
        return [*errors, PRIOR_PULL * logs]

    def each(self) -> Iterator[tuple[Sweep, Target]]:
        """Every sweep, with its target as fitted without it."""
        step, blocks = self._joint.effort.step, self._residuals(self._start)
        sample_of_row = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        nudges = step * np.eye(len(self._start))
        moved = [np.concatenate(self._residuals(self._start + nudge)) for nudge in nudges]
        slopes = (np.array(moved) - np.concatenate(blocks)).T / step
        for index, held in enumerate(self._sweeps):
            kept, logs = sample_of_row != index, self._start
            for share in STEP_SHARES:
                errors = np.concatenate(self._residuals(logs))
                logs = logs - share * np.linalg.lstsq(slopes[kept], errors[kept])[0]
            still_timed = {sweep.target.name for sweep in self._sweeps if sweep is not held}
            fitted = {name: self._values(logs, name) for name in still_timed}
            yield held, self._joint.target(held.target, fitted)
