"""Reads a problem's evidence from the store, choosing the source that answers."""

import math
from collections.abc import Iterable, Sequence

from autotune._core.context import Context
from autotune._core.records import Entry, Record, Source, key
from autotune._evidence.weighing import Case, Evidence, vetoed, weigh
from autotune._store.store import Store
from runners.runner import Status
from search_spaces.errors import NoResultError, unknown
from search_spaces.fields import Problem

LEADERS_READ = (4, 64, 1024)


class Reader:
    """Picks each problem's source: the most trusted, then the most recently used."""

    def __init__(self, store: Store, context: Context, source: str | None = None) -> None:
        self._store, self._context = store, context
        self._place = (context.space.name, context.target.name)
        used = store.sources(*self._place)
        if source is not None and all(each.name != source for each in used):
            raise unknown("source", source, sorted({each.name for each in used}))
        self._sources = [s for s in used if source in (None, s.name) and not context.is_retired(s)]

    def read(self, problem: Problem) -> tuple[Evidence | None, set[str]]:
        """The evidence, if any source has a usable config, and the keys of configs that failed."""
        return self._weigh(problem, self._store.records(*self._place, problem), self._sources)

    def _weigh(
        self, problem: Problem, records: Sequence[Record], sources: Sequence[Source]
    ) -> tuple[Evidence | None, set[str]]:
        present, failed = {record.source_id for record in records}, vetoed(records)
        for source in (source for source in sources if source.id in present):
            evidence = weigh(self._context, problem, records, source)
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
                wanted = {name for name, _ in cheapest} | {key(self._context.baseline(problem))}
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
        fields = self._context.space.problem_fields
        names, needed = {f.name for f in fields}, {f.name for f in fields if not f.sparse}
        # A user's space may have had other problem columns once.
        current = (entry for entry in entries if needed <= entry.problem.keys() <= names)
        read = ((entry, *self.read(entry.problem)) for entry in current)
        return [Case(entry, evidence) for entry, evidence, _ in read if evidence]


WHY_UNUSABLE = "Its results failed, are illegal under these options, or rest on older figures."


def stored_cases(store: Store, context: Context, source: str | None) -> list[Case]:
    space, target = context.space.name, context.target.name
    if cases := Reader(store, context, source).cases(store.workload(space, target)):
        return cases
    stored = store.target_names(space)
    hint = f"Targets with results: {', '.join(stored)}." if stored else "Run a study, or import."
    hint = f"{WHY_UNUSABLE} Run the study again." if target in stored else hint
    raise NoResultError(f"nothing usable is stored for {space} on {target}. {hint}")
