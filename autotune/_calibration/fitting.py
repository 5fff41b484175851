"""A robust least-squares fit of positive coefficients, on a log scale."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import least_squares

from search_spaces.configs import Bools, Configs, Floats, Ints
from search_spaces.fields import Problem
from search_spaces.target import Target

Predict = Callable[[Problem, Target, Configs], Floats]
Coefficients = dict[str, float]

OUTLIER_SCALE = 0.2
"""Log errors beyond this count linearly, so that a few wild timings do not steer the fit."""
SHARED_ERROR_DISCOUNT = 0.5
"""An error common to all of a problem's configs changes no choice, so half of it is forgiven."""
PRIOR_PULL = 0.015
MOST_LOG_CHANGE = 6.0


@dataclass(frozen=True)
class Sample:
    """The measured costs of configs of one problem."""

    target: Target
    problem: Problem
    configs: Configs
    costs: Floats

    def take(self, rows: Ints | Bools) -> "Sample":
        return replace(self, configs=self.configs.take(rows), costs=self.costs[rows])

    def residuals(self, predicted: Floats) -> Floats:
        """Each problem weighs the same, and within it the fast configs weigh most."""
        weights = np.sqrt(self.costs.min() / self.costs)
        weights /= weights.sum()
        error = np.log(predicted / self.costs)
        return softened(error - SHARED_ERROR_DISCOUNT * (weights @ error), weights)


def with_coefficients(target: Target, section: str, values: Mapping[str, float]) -> Target:
    return replace(target, fields={**target.fields, section: {**target.fields[section], **values}})


def softened(log_errors: Floats, weights: Floats | float) -> Floats:
    """Residuals whose squares add up to a weighted loss that outliers do not dominate."""
    residuals: Floats = log_errors * np.sqrt(
        2 * weights / (1 + np.hypot(1, log_errors / OUTLIER_SCALE))
    )
    return residuals


def fit(
    predict: Predict,
    section: str,
    samples: Sequence[Sample],
    start: Mapping[str, float],
    *,
    separate: Collection[str] = (),
    step: float = 1e-5,
    most_rounds: int = 40,
    pull: float = PRIOR_PULL,
    resume: Mapping[str, Coefficients] | None = None,
) -> dict[str, Coefficients]:
    """The coefficients for each target that has samples, by its name.

    They are pulled gently towards `start`, and shared unless named in `separate`. One that starts
    at zero stays there. A simulator's costs move in jumps, and need a `step` of about 0.1.
    `resume` is an earlier fit's answer, to carry on from.
    """
    names = sorted({sample.target.name for sample in samples})
    slots = [
        (coefficient, owner)
        for coefficient, value in start.items()
        if value > 0
        for owner in (names if coefficient in separate else [None])
    ]

    def values(logs: Sequence[float], name: str) -> Coefficients:
        return dict(start) | {
            coefficient: start[coefficient] * float(np.exp(log))
            for (coefficient, owner), log in zip(slots, logs, strict=True)
            if owner in (None, name)
        }

    @cache
    def residuals(logs: tuple[float, ...]) -> Floats:
        targets = {
            target: with_coefficients(target, section, values(logs, target.name))
            for target in {sample.target for sample in samples}
        }
        errors = [s.residuals(predict(s.problem, targets[s.target], s.configs)) for s in samples]
        return np.concatenate([*errors, pull * np.array(logs)])

    def errors_at(logs: Floats) -> Floats:
        return residuals(tuple(logs))

    def slopes(logs: Floats) -> Floats:
        moved = [errors_at(logs + nudge) for nudge in step * np.eye(len(logs))]
        return (np.array(moved) - errors_at(logs)).T / step

    first = np.zeros(len(slots))
    if resume:
        first = np.log([resume[owner or names[0]][name] / start[name] for name, owner in slots])
    found = least_squares(
        errors_at,
        first,
        slopes,
        bounds=(-MOST_LOG_CHANGE, MOST_LOG_CHANGE),
        ftol=1e-4,
        max_nfev=most_rounds,
    )
    return {name: values(found.x.tolist(), name) for name in names}
