"""Turns a problem's stored results into comparable costs, and names a winner."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autotune._core.context import Context
from autotune._core.records import IMPORT_KIND, Entry, Purpose, Record, Source, key
from autotune._core.results import Baseline, Result
from runners.runner import Status, Trust
from search_spaces.fields import Config, Problem

TIE_MARGIN = 0.02
"""A deterministic source has no spread, so a gain under this share is a tie."""


@dataclass(frozen=True)
class Tally:
    """All that one source says of one config."""

    config: Config
    samples: Sequence[float]

    @cached_property
    def cost(self) -> float:
        return statistics.median(self.samples)

    @property
    def spread(self) -> float:
        """The interquartile range, or the whole range of a few samples."""
        if len(self.samples) < 4:
            return max(self.samples) - min(self.samples)
        low, _, high = statistics.quantiles(self.samples, method="inclusive")
        return high - low


@dataclass(frozen=True)
class Evidence:
    """What one source says of a problem."""

    source: Source
    usable: Mapping[str, Tally]
    """The configs that ran, are legal now and have no veto, by key."""
    failed: frozenset[str]
    baseline: Tally | None
    verified: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The facts of each config that a verifier passed, by key."""

    @property
    def winner(self) -> Tally:
        best = min(self.usable.items(), key=lambda item: (item[1].cost, item[0]))[1]
        if self.baseline is None or key(self.baseline.config) not in self.usable:
            return best
        margin = max(best.spread, self.baseline.spread)
        if self.source.trust != Trust.HARDWARE:
            margin = max(margin, TIE_MARGIN * self.baseline.cost)
        return self.baseline if self.baseline.cost - best.cost <= margin else best

    def result(self, context: Context, problem: Problem) -> Result:
        winner, baseline = self.winner, None
        if self.baseline:
            baseline = Baseline(context.space.config(self.baseline.config), self.baseline.cost)
        return context.result(problem, self.source, winner.config, winner.cost, baseline)


@dataclass(frozen=True)
class Case:
    """A problem of a workload, with at least one usable config."""

    entry: Entry
    evidence: Evidence


def vetoed(records: Sequence[Record]) -> set[str]:
    """A later success lifts a veto only from the same kind of runner: a retry, or a mended tool."""
    standing: set[tuple[str, str]] = set()
    for record in records:
        if record.outcome.status.vetoes:
            standing.add((record.config_key, record.source_kind))
        elif standing and record.outcome.status == Status.OK and record.source_kind != IMPORT_KIND:
            standing.discard((record.config_key, record.source_kind))
    return {config for config, _ in standing}


def _ruled_out(records: Sequence[Record], source: Source) -> set[str]:
    """The configs that a source may not recommend: the vetoed, and what failed for it or a better.

    A runner that never once worked on the problem is more likely broken than right, so only its
    vetoes count, and not against its own other versions.
    """
    worked = {(r.source_id, r.config_key) for r in records if r.outcome.status == Status.OK}
    proven = {source_id for source_id, _ in worked} | {source.id}
    heard, failed = [], set()
    for record in records:
        is_credible = record.source_id in proven or record.source_kind == IMPORT_KIND
        if is_credible or record.source_kind != source.kind:
            heard.append(record)
        has_say = record.source_id == source.id or record.source_trust > source.trust
        if is_credible and has_say and (record.source_id, record.config_key) not in worked:
            failed.add(record.config_key)
    return failed | vetoed(heard)


def weigh(
    context: Context, problem: Problem, records: Sequence[Record], source: Source
) -> Evidence:
    """The evidence of one source, among records from any."""
    tallies: dict[str, Tally] = {}
    samples: dict[str, list[float]] = defaultdict(list)
    failed = _ruled_out(records, source)
    for record in records:
        outcome, name = record.outcome, record.config_key
        if record.source_id != source.id:
            continue
        if outcome.status == Status.OK and outcome.cost is not None:
            samples[name] += outcome.samples or [outcome.cost]
            if name not in tallies:
                tallies[name] = Tally(record.config, samples[name])
    reasons = context.reasons(problem, [tally.config for tally in tallies.values()])
    usable = {
        name: tally
        for (name, tally), reason in zip(tallies.items(), reasons, strict=True)
        if not reason and name not in failed
    }
    checks = (r for r in records if r.purpose == Purpose.VERIFY and r.outcome.status == Status.OK)
    verified = {record.config_key: record.outcome.facts for record in checks}
    baseline = tallies.get(key(context.baseline(problem)))
    return Evidence(source, usable, frozenset(failed), baseline, verified)
