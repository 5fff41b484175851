"""Turns repeated runs of one config into an outcome."""

import math
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from runners.objective import Objective, cost_identity
from runners.runner import Metric, Outcome, Runner, Status, Trust
from runners.units import convert, converts
from search_spaces.fields import JsonObject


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

    spread = "threads"

    def __post_init__(self) -> None:
        self.noisy = self.repeats > 1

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

    def sampled(self, once: Callable[[], Reading]) -> Outcome:
        """Of the runs after the warm-up. `once` may raise RunFailedError."""
        name = self.objective.name
        for _ in range(self.warmup):
            once()
        outcome = pooled([once() for _ in range(self.repeats)], name)
        if outcome.metrics.keys() == {name} and outcome.metrics[name].unit == self.stored_unit(
            name
        ):
            return Outcome(cost=outcome.cost, samples=outcome.samples)
        return outcome
