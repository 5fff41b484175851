"""Turns a problem's stored results into comparable costs, and names a winner."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autotune._core.context import Setting
from autotune._core.records import IMPORT_KIND, Entry, Purpose, Record, Source, key
from autotune._core.results import Baseline, Result
from autotune._store.store import Store
from runners.runner import Status, Trust
from search_spaces.errors import unknown
from search_spaces.fields import Config, Problem

LEADERS_READ = (4, 64, 1024)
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

    def result(self, setting: Setting, problem: Problem) -> Result:
        winner, baseline = self.winner, None
        if self.baseline:
            baseline = Baseline(setting.space.config(self.baseline.config), self.baseline.cost)
        return setting.result(problem, self.source, winner.config, winner.cost, baseline)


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
    setting: Setting, problem: Problem, records: Sequence[Record], source: Source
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
    reasons = setting.reasons(problem, [tally.config for tally in tallies.values()])
    usable = {
        name: tally
        for (name, tally), reason in zip(tallies.items(), reasons, strict=True)
        if not reason and name not in failed
    }
    checks = (r for r in records if r.purpose == Purpose.VERIFY and r.outcome.status == Status.OK)
    verified = {record.config_key: record.outcome.facts for record in checks}
    baseline = tallies.get(key(setting.baseline(problem)))
    return Evidence(source, usable, frozenset(failed), baseline, verified)


class Reader:
    """Picks each problem's source: the most trusted, then the most recently used."""

    def __init__(self, store: Store, setting: Setting, source: str | None = None) -> None:
        self._store, self._setting = store, setting
        self._place = (setting.space.name, setting.target.name)
        used = store.sources(*self._place)
        if source is not None and all(each.name != source for each in used):
            raise unknown("source", source, sorted({each.name for each in used}))
        self._sources = [s for s in used if source in (None, s.name) and not setting.is_retired(s)]

    def read(self, problem: Problem) -> tuple[Evidence | None, set[str]]:
        """The evidence, if any source has a usable config, and the keys of configs that failed."""
        return self._weigh(problem, self._store.records(*self._place, problem), self._sources)

    def _weigh(
        self, problem: Problem, records: Sequence[Record], sources: Sequence[Source]
    ) -> tuple[Evidence | None, set[str]]:
        present, failed = {record.source_id for record in records}, vetoed(records)
        for source in (source for source in sources if source.id in present):
            evidence = weigh(self._setting, problem, records, source)
            if evidence.usable:
                return evidence, set(evidence.failed)
            failed |= evidence.failed
        return None, failed

    def leaders(self, problem: Problem) -> tuple[Evidence | None, set[str]]:
        """Like `read`, with the same winner, but loads as few of the other configs as it can.

        A config's median is no lower than its lowest result, so once a usable config beats the
        last result that was looked at, none beyond it can win.
        """
        for source in self._sources:
            for count in LEADERS_READ:
                cheapest = self._store.cheapest(*self._place, problem, source, count)
                if not cheapest:
                    break
                wanted = {name for name, _ in cheapest} | {key(self._setting.baseline(problem))}
                records = self._store.records(*self._place, problem, wanted)
                others = (r for r in records if r.source_id != source.id)
                if any(r.outcome.status != Status.OK for r in others):
                    # Whether that failure counts depends on the rest of its source's results.
                    return self.read(problem)
                evidence, failed = self._weigh(problem, records, [source])
                bound = cheapest[-1][1] if len(cheapest) == count else math.inf
                if evidence and min(tally.cost for tally in evidence.usable.values()) < bound:
                    return evidence, failed
            if cheapest:
                break
        return self.read(problem)

    def cases(self, entries: Iterable[Entry]) -> list[Case]:
        """The entries that have usable results."""
        fields = self._setting.space.problem_fields
        names, needed = {f.name for f in fields}, {f.name for f in fields if not f.sparse}
        # A user's space may have had other problem columns once.
        current = (entry for entry in entries if needed <= entry.problem.keys() <= names)
        read = ((entry, *self.read(entry.problem)) for entry in current)
        return [Case(entry, evidence) for entry, evidence, _ in read if evidence]
