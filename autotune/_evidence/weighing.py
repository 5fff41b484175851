"""Turns a problem's stored results into comparable costs, and names a winner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from autotune._core.context import Context
from autotune._core.records import Entry, Purpose, Record, Source, key
from autotune._core.results import Baseline, Result
from autotune._evidence.failures import ruled_out
from autotune._evidence.tallies import Tally as Tally
from autotune._evidence.tallies import tallies_of
from runners.objective import Objective
from runners.runner import Status, Trust
from search_spaces.configs import Configs
from search_spaces.fields import Problem

TIE_MARGIN = 0.02
"""A deterministic source has no spread, so a gain under this share is a tie."""


@dataclass(frozen=True)
class Evidence:
    """What one source says of a problem."""

    source: Source
    usable: Mapping[str, Tally]
    """The configs that ran, are legal now, keep within the bounds and have no veto, by key."""
    failed: frozenset[str]
    baseline: Tally | None
    verified: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The facts of each config that a verifier passed, by key."""
    doubts: Mapping[str, float] = field(default_factory=dict)
    """The factor for each usable config that is charged for doubt, by key."""
    objective: Objective = field(default_factory=Objective)

    def charged_cost(self, config_key: str) -> float:
        """What a usable config counts as in a choice: its cost, times any doubt of that cost."""
        return self.usable[config_key].cost * self.doubts.get(config_key, 1.0)

    @property
    def ranked(self) -> list[str]:
        """The keys of the usable configs, cheapest first once doubt is charged."""
        return sorted(self.usable, key=self._rank)

    def _rank(self, name: str) -> tuple[float, str]:
        return self.charged_cost(name), name

    @property
    def winner(self) -> Tally:
        """The cheapest config, unless the baseline ties with it."""
        cheapest = min(self.usable, key=self._rank)
        best = self.usable[cheapest]
        baseline = self.baseline
        if baseline is None or key(baseline.config) not in self.usable:
            return best
        margin = max(best.spread, baseline.spread)
        if self.source.trust != Trust.HARDWARE:
            margin = max(margin, TIE_MARGIN * baseline.cost)
        return baseline if baseline.cost - self.charged_cost(cheapest) <= margin else best

    def result(self, context: Context, problem: Problem) -> Result:
        baseline = None
        if self.baseline:
            baseline = Baseline(context.space.config(self.baseline.config), self.baseline.value)
        winner, source, objective = self.winner, self.source, self.objective
        result = context.result(problem, source, winner.config, winner.value, baseline, objective)
        if len(winner.metrics) < 2:
            return result
        metrics = dict(sorted({**winner.metrics, objective.name: winner.value}.items()))
        units = {name: source.unit(context.space, name) for name in metrics}
        return replace(result, metrics=metrics, units=units)


@dataclass(frozen=True)
class Case:
    """A problem of a workload, with at least one usable config."""

    entry: Entry
    evidence: Evidence


def weigh(
    context: Context,
    problem: Problem,
    records: Sequence[Record],
    source: Source,
    objective: Objective | None = None,
) -> Evidence:
    """The evidence of one source, among records from any. By default, for the context's goal."""
    objective = objective or context.objective
    own = [record for record in records if record.source_id == source.id]
    tallies = tallies_of(own, source, objective)
    failed = ruled_out(records, source)
    reasons = context.reasons(problem, [tally.config for tally in tallies.values()])
    usable = {
        name: tally
        for (name, tally), reason in zip(tallies.items(), reasons, strict=True)
        if not reason and name not in failed and tally.is_within_bounds
    }
    verified = {
        record.config_key: record.outcome.facts
        for record in records
        if record.purpose == Purpose.VERIFY and record.outcome.status == Status.OK
    }
    baseline = tallies.get(key(context.baseline(problem)))
    doubts = _doubts(context, problem, usable, source)
    return Evidence(source, usable, frozenset(failed), baseline, verified, doubts, objective)


def _doubts(
    context: Context, problem: Problem, usable: Mapping[str, Tally], source: Source
) -> dict[str, float]:
    if source.kind not in context.plugin.built_in_runners:
        return {}
    configs = Configs.from_rows([tally.config for tally in usable.values()])
    factors = context.doubts(problem, configs).tolist()
    return {name: factor for name, factor in zip(usable, factors, strict=True) if factor > 1}
