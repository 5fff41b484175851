"""Turns repeated runs of one config into an outcome."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from runners.objective import Objective, cost_identity
from runners.runner import Effort, Metric, Outcome, Runner, Status, Trust
from runners.units import convert, converts
from search_spaces.fields import JsonObject

GLANCES = 5
"""A glance takes this part of a config's repeats."""
HOPELESS = 1.5
"""Times the leader's cost. It allows for a drift of 30%, and for noise."""


def cannot_win(costs: Sequence[float], leader: float, *, is_warm: bool) -> bool:
    """Whether a config's samples so far put it out of the race. A cold first run proves nothing."""
    return len(costs) >= (1 if is_warm else 2) and min(costs) > HOPELESS * leader


class RunFailedError(Exception):
    def __init__(self, status: Status, log: str) -> None:
        self.outcome = Outcome(status, log=log)


class Figure(NamedTuple):
    value: float
    unit: str


Reading = Mapping[str, Figure]
"""What one run gave, by the metric's name."""


def as_number(given: Any) -> float:
    """NaN for what is not a finite number."""
    try:
        number = math.nan if isinstance(given, bool) else float(given)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return math.nan
    return number if math.isfinite(number) else math.nan


def as_cost(given: Any, output: str = "") -> float:
    cost = as_number(given)
    if not cost > 0:
        log = f"the cost is {given!r:.80}, but must be a number above zero\n{output}"
        raise RunFailedError(Status.FAILED, log.strip())
    return cost


def _in_unit(name: str, figure: Figure, unit: str) -> float:
    if not converts(figure.unit, unit):
        given = figure.unit or "no unit"
        raise RunFailedError(Status.FAILED, f"{name} came in {given}, not in {unit or 'no unit'}")
    return convert(figure.value, figure.unit, unit)


def pooled(readings: list[Reading], name: str) -> Outcome:
    """Its cost is the median of the metric with that name."""
    metrics = {}
    for metric, first in readings[0].items():
        figures = (reading[metric] for reading in readings if metric in reading)
        metrics[metric] = Metric([_in_unit(metric, f, first.unit) for f in figures], first.unit)
    samples = metrics[name].samples
    return Outcome(
        cost=statistics.median(samples),
        samples=samples if len(samples) > 1 else (),
        metrics=metrics,
    )


@dataclass(kw_only=True)
class SampledRunner(Runner):
    """What a command's and a function's runner share."""

    objective: Objective = field(default_factory=Objective)
    units: Mapping[str, str] = field(default_factory=dict)
    """Of each metric, as the user declared them."""
    stored_units: Mapping[str, str] = field(default_factory=dict)
    """Where a built-in space has a unit of its own."""
    warmup: int = 0
    repeats: int = 1
    trust: Trust = Trust.HARDWARE
    marks: JsonObject = field(default_factory=dict)
    """What else identifies it: a version, and the digests of watched files."""

    is_slow_to_start: bool = False
    """Whether an evaluation begins with a build or a new process, so a glance saves little."""
    effort: Effort = field(default_factory=Effort)

    spread = "threads"

    def __post_init__(self) -> None:
        self.noisy = self.repeats > 1
        self.glances = self.repeats // self._glance_samples

    @property
    def _glance_samples(self) -> int:
        if self.is_slow_to_start:
            return self.repeats
        return min(max(round(self.repeats / GLANCES), self.warmup, 1), self.repeats)

    def with_effort(self, effort: Effort) -> "SampledRunner":
        return replace(self, effort=effort)

    def stored_unit(self, metric: str) -> str:
        return self.stored_units.get(metric) or self.units.get(metric, "")

    def figure(self, metric: str, value: float, printed: str = "") -> Figure:
        """In the unit that it is stored in. With none declared, that is the printed one."""
        given = Figure(value, printed or self.units.get(metric, ""))
        unit = self.stored_unit(metric) or printed
        return Figure(_in_unit(metric, given, unit), unit)

    def shared_identity(self) -> JsonObject:
        name = self.objective.name
        identity: dict[str, Any] = {"gives": self.units.get(name, "")}
        identity |= cost_identity(name, self.stored_unit(name))
        if others := {metric: unit for metric, unit in self.units.items() if metric != name}:
            identity["units"] = others
        return identity | dict(self.marks)

    def _is_hopeless(self, readings: list[Reading]) -> bool:
        """Costs in a unit that was only printed are not compared."""
        name = self.objective.name
        figures = [reading[name] for reading in readings]
        if any(figure.unit != self.stored_unit(name) for figure in figures):
            return False
        costs = [self.objective.cost(figure.value) for figure in figures]
        return cannot_win(costs, self.effort.leader, is_warm=self.warmup > 0)

    def sampled(self, once: Callable[[], Reading]) -> Outcome:
        """Of the runs after the warm-up. `once` may raise RunFailedError."""
        name = self.objective.name
        for _ in range(self.warmup):
            once()
        readings = [once()]
        while len(readings) < (self._glance_samples if self.effort.is_glance else self.repeats):
            if self._is_hopeless(readings):
                break
            readings.append(once())
        outcome = pooled(readings, name)
        if outcome.metrics.keys() == {name} and outcome.metrics[name].unit == self.stored_unit(
            name
        ):
            return Outcome(cost=outcome.cost, samples=outcome.samples)
        return outcome
