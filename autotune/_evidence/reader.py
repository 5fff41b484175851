"""Reads a problem's evidence from the store, choosing the source that answers."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autotune._core.context import Context
from autotune._core.records import Entry, Record, Source, key
from autotune._evidence.failures import vetoed
from autotune._evidence.weighing import Case, Evidence, weigh
from autotune._store.store import Store
from runners.runner import Status
from search_spaces.errors import NoResultError, unknown
from search_spaces.fields import Problem

LEADERS_READ = (4, 64, 1024)
WHY_UNUSABLE = "Its results failed, are illegal under these options, or rest on older figures."


class StoredAnswer(NamedTuple):
    evidence: Evidence | None
    """None if no source has a usable config."""
    failed: set[str]
    """The keys of the configs that failed."""


class Reader:
    """Picks each problem's source: the most trusted, then the most recently used."""

    def __init__(self, store: Store, context: Context, source: str | None = None) -> None:
        self._store = store
        self._context = context
        self._space = context.space.name
        self._target = context.target.name
        used = store.sources(self._space, self._target)
        named = [each for each in used if source in (None, each.name)]
        if source is not None and not named:
            raise unknown("source", source, sorted({each.name for each in used}))
        self._sources = [each for each in named if not context.is_retired(each)]

    def read(self, problem: Problem) -> StoredAnswer:
        records = self._store.records(self._space, self._target, problem)
        return self._first_usable(problem, records, self._sources)

    def _first_usable(
        self, problem: Problem, records: Sequence[Record], sources: Sequence[Source]
    ) -> StoredAnswer:
        present = {record.source_id for record in records}
        failed = vetoed(records)
        for source in sources:
            if source.id not in present:
                continue
            evidence = weigh(self._context, problem, records, source)
            if evidence.usable:
                return StoredAnswer(evidence, set(evidence.failed))
            failed |= evidence.failed
        return StoredAnswer(None, failed)

    def leaders(self, problem: Problem) -> StoredAnswer:
        """Like `read`, with the same winner, but loads as few of the other configs as it can."""
        for source in self._sources:
            for count in LEADERS_READ:
                cheapest = self._store.cheapest(self._space, self._target, problem, source, count)
                if not cheapest:
                    break
                # A config's median is no lower than its lowest result, so none that is left out
                # can cost less than this.
                bound = cheapest[-1][1] if len(cheapest) == count else math.inf
                answer = self._among(problem, source, {name for name, _ in cheapest}, bound)
                if answer:
                    return answer
            else:
                break
        return self.read(problem)

    def _among(
        self, problem: Problem, source: Source, names: set[str], bound: float
    ) -> StoredAnswer | None:
        """The answer from these configs and the baseline, if one of them costs under `bound`."""
        wanted = names | {key(self._context.baseline(problem))}
        records = self._store.records(self._space, self._target, problem, wanted)
        if any(r.source_id != source.id and r.outcome.status != Status.OK for r in records):
            # Whether that failure counts depends on the rest of its source's results.
            return self.read(problem)
        answer = self._first_usable(problem, records, [source])
        evidence = answer.evidence
        if evidence and min(map(evidence.charged_cost, evidence.usable)) < bound:
            return answer
        return None

    def cases(self, entries: Iterable[Entry]) -> list[Case]:
        """The entries that have usable results."""
        fields = self._context.space.problem_fields
        allowed = {field.name for field in fields}
        needed = {field.name for field in fields if not field.sparse}
        cases = []
        for entry in entries:
            # A user's space may have had other problem columns once.
            if not needed <= entry.problem.keys() <= allowed:
                continue
            evidence = self.read(entry.problem).evidence
            if evidence:
                cases.append(Case(entry, evidence))
        return cases


def stored_cases(store: Store, context: Context, source: str | None) -> list[Case]:
    """Every stored problem that has usable results. Raises NoResultError for none."""
    space, target = context.space.name, context.target.name
    cases = Reader(store, context, source).cases(store.workload(space, target))
    if cases:
        return cases
    targets = store.target_names(space)
    if target in targets:
        hint = f"{WHY_UNUSABLE} Run the study again."
    elif targets:
        hint = f"Targets with results: {', '.join(targets)}."
    else:
        hint = "Run a study, or import."
    raise NoResultError(f"nothing usable is stored for {space} on {target}. {hint}")
