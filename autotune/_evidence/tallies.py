"""Pools what one source measured of each config."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import dropwhile, takewhile

from autotune._core.records import Purpose, Record, Source
from autotune._evidence.timings import Estimates, Timing
from runners.objective import Objective
from runners.runner import Metric, Outcome, Status
from runners.units import convert, converts
from search_spaces.fields import Config

DIGITS = 6


@dataclass(frozen=True)
class Tally:
    """All that one source says of one config."""

    config: Config
    values: Sequence[float]
    """The samples of the objective's metric."""
    objective: Objective = field(default_factory=Objective)
    metrics: Mapping[str, float] = field(default_factory=dict)
    """The median of each metric, where there are several."""
    estimate: float | None = None
    """Its value without outliers and the machine's drift, where timings in turns show those."""

    @cached_property
    def value(self) -> float:
        """The figure that a user is shown."""
        return self.estimate or statistics.median(self.values)

    @cached_property
    def cost(self) -> float:
        """Above zero, and lower is better, whatever the objective."""
        return self.objective.cost(self.value)

    @property
    def samples(self) -> list[float]:
        """As costs."""
        return list(map(self.objective.cost, self.values))

    @property
    def spread(self) -> float:
        """The interquartile range of the costs, or the whole range of a few."""
        samples = self.samples
        if len(samples) < 4:
            return max(samples) - min(samples)
        low, _, high = statistics.quantiles(samples, method="inclusive")
        return high - low

    @property
    def is_within_bounds(self) -> bool:
        objective = self.objective
        return not objective.bounds or objective.is_met_by(
            {objective.name: self.value, **self.metrics}
        )


def samples_of(outcome: Outcome, source: Source, name: str) -> Sequence[float]:
    """A metric's samples, in the unit that the source gives it in. None if it was not measured."""
    if outcome.status != Status.OK:
        return ()
    metric = outcome.metrics.get(name)
    if metric is None:
        is_cost = outcome.cost is not None and name == source.objective.name
        return outcome.samples or [outcome.cost or 0] if is_cost else ()
    unit = source.metrics.get(name, metric.unit)
    if not (unit and metric.unit):
        return metric.samples
    if not converts(metric.unit, unit):
        return ()
    return [convert(sample, metric.unit, unit) for sample in metric.samples]


def tallies_of(records: Sequence[Record], source: Source, objective: Objective) -> dict[str, Tally]:
    """Each config that the records give a value of the objective, by key."""
    configs: dict[str, Config] = {}
    values: dict[str, list[float]] = defaultdict(list)
    metrics: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for record in records:
        outcome, name = record.outcome, record.config_key
        if samples := samples_of(outcome, source, objective.name):
            configs[name] = configs.get(name) or record.config
            values[name] += samples
        for metric in outcome.metrics:
            metrics[name].setdefault(metric, []).extend(samples_of(outcome, source, metric))
    return {
        name: Tally(config, values[name], objective, _medians(metrics.get(name, {})))
        for name, config in configs.items()
    }


def timings_of(records: Sequence[Record], source: Source, objective: Objective) -> list[Timing]:
    """One for each record that has a value. Each phase of a run is a series of its own."""
    timings = []
    for record in records:
        if samples := samples_of(record.outcome, source, objective.name):
            cost = objective.cost(statistics.median(samples))
            timings.append(Timing(record.config_key, cost, (record.series, record.purpose)))
    return timings


def is_turn(record: Record) -> bool:
    return record.purpose == Purpose.REMEASURE and record.series is not None


def latest_turns(records: Sequence[Record]) -> list[Record]:
    """The successes of the last rounds in which configs were timed in turns."""
    worked = [record for record in reversed(records) if record.outcome.status == Status.OK]
    return list(takewhile(is_turn, dropwhile(lambda record: not is_turn(record), worked)))[::-1]


def without_drift(tallies: Mapping[str, Tally], timings: Sequence[Timing]) -> Mapping[str, Tally]:
    estimates = Estimates(timings)
    if estimates.is_exact or not all(min(each.values) > 0 for each in tallies.values()):
        return tallies
    corrected = {}
    for name, tally in tallies.items():
        # Turning a cost back into a value is the same step as turning a value into a cost.
        value = tally.objective.cost(estimates.cost(name))
        corrected[name] = replace(tally, estimate=float(f"{value:.{DIGITS}g}"))
    return corrected


def _medians(metrics: Mapping[str, Sequence[float]]) -> dict[str, float]:
    return {name: statistics.median(samples) for name, samples in metrics.items() if samples}


def for_search(outcome: Outcome, source: Source, objective: Objective) -> Outcome:
    """With a cost that is lower when better, and with none if it breaks a bound.

    What was measured moves to its metrics, so that it can still be weighed.
    """
    if not outcome.metrics and objective == Objective(source.objective.name):
        return outcome
    tallies = tallies_of([Record("{}", source.id, Purpose.SEARCH, outcome)], source, objective)
    if not tallies:
        return replace(outcome, cost=None, samples=())
    (tally,) = tallies.values()
    metrics = {objective.name: Metric(tally.values), **outcome.metrics}
    if not tally.is_within_bounds:
        return replace(outcome, cost=None, samples=(), metrics=metrics)
    return replace(outcome, cost=tally.cost, samples=tally.samples, metrics=metrics)
