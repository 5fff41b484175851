"""Pools what one source measured of each config."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from autotune._core.records import Purpose, Record, Source
from runners.objective import Objective
from runners.runner import Metric, Outcome, Status
from runners.units import convert, converts
from search_spaces.fields import Config


@dataclass(frozen=True)
class Tally:
    """All that one source says of one config."""

    config: Config
    values: Sequence[float]
    """The samples of the objective's metric."""
    objective: Objective = field(default_factory=Objective)
    metrics: Mapping[str, float] = field(default_factory=dict)
    """The median of each metric, where there are several."""

    @cached_property
    def value(self) -> float:
        """The figure that a user is shown."""
        return statistics.median(self.values)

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
