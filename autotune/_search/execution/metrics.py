"""Brings a runner's outcome into the terms of the source that it is stored under."""

import statistics
from dataclasses import replace

from autotune._core.records import Source
from autotune._evidence.tallies import samples_of
from autotune._store.sources import add_metrics
from autotune._store.store import Store
from runners.objective import Objective
from runners.runner import Metric, Outcome, Status
from runners.units import converts
from search_spaces.errors import InputError, unknown


def as_stored(store: Store, source: Source, objective: Objective, outcome: Outcome) -> Outcome:
    """A source's `cost` is always the metric that it was first tuned for, in one unit."""
    if outcome.cost is not None and objective.name != source.objective.name:
        own = Metric(outcome.samples or [outcome.cost])
        outcome = replace(outcome, metrics={objective.name: own, **outcome.metrics})
    if not outcome.metrics:
        return outcome
    add_metrics(store, source, {name: metric.unit for name, metric in outcome.metrics.items()})
    for name, metric in outcome.metrics.items():
        unit = source.metrics[name]
        if metric.unit and not converts(metric.unit, unit):
            return Outcome(Status.FAILED, log=f"{name} came in {metric.unit}, not in {unit}")
    samples = samples_of(replace(outcome, cost=None), source, source.objective.name)
    cost = statistics.median(samples) if samples else None
    return replace(outcome, cost=cost, samples=samples if len(samples) > 1 else ())


def require_bounded_metrics(source: Source, objective: Objective) -> None:
    """Once the source has worked, a bound on a metric that it has never given is a mistake."""
    for name in sorted(objective.bounded):
        if not source.gives(name):
            raise InputError(
                f"bounds: {unknown('metric', name, source.metrics or [objective.name])}"
            )
