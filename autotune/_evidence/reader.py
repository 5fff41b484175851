"""Reads a problem's evidence from the store."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from autotune._core.context import Context
from autotune._core.records import IMPORT_KIND, Entry, Record, Source, key
from autotune._evidence.choosing import Sources
from autotune._evidence.failures import vetoed
from autotune._evidence.versions import in_words, value_parts
from autotune._evidence.weighing import Case, Evidence, weigh
from autotune._store.sources import breadths, state_of
from autotune._store.store import Store
from runners.objective import Objective
from runners.runner import Status
from search_spaces.errors import NoResultError
from search_spaces.fields import Problem

LEADERS_READ = (4, 64, 1024)
WHY_UNUSABLE = "Its results failed, are illegal under these options, or rest on older figures."
log = logging.getLogger("autotune")


class StoredAnswer(NamedTuple):
    evidence: Evidence | None
    """None if no source has a usable config."""
    failed: set[str]
    """The keys of the configs that failed."""


class Reader:
    def __init__(self, store: Store, context: Context, source: str | None = None) -> None:
        self._store = store
        self.context = context
        self._place = (context.space.name, context.target.name)
        self.sources = Sources(store, context, source)

    def read(self, problem: Problem, *, current: bool = False) -> StoredAnswer:
        """From the first source with a usable config. `current` passes over earlier versions."""
        objective = self.sources.objective_for(problem)
        records = self._store.records(*self._place, problem)
        failed = vetoed(records)
        for source in self.sources.in_order(objective, _breadths(records)):
            if current and self.sources.is_replaced(source, objective):
                continue
            evidence = weigh(self.context, problem, records, source, objective)
            if evidence.usable:
                return StoredAnswer(evidence, set(evidence.failed))
            failed |= evidence.failed
        return StoredAnswer(None, failed)

    def breadths(self, problem: Problem) -> Mapping[str, int]:
        """How many configs worked for each source. With only one, that is not worth a query."""
        if len(self.sources.all) < 2:
            return {source.id: 1 for source in self.sources.all}
        return breadths(self._store, *self._place, problem)

    def leaders(self, problem: Problem) -> StoredAnswer:
        """Like `read`, with the same winner, but loads as few of the other configs as it can."""
        objective = self.sources.objective_for(problem)
        for source in self.sources.in_order(objective, self.breadths(problem)):
            evidence = self.leaders_of(problem, source, objective)
            if evidence.usable:
                return StoredAnswer(evidence, set(evidence.failed))
        return self.read(problem)

    def leaders_of(self, problem: Problem, source: Source, objective: Objective) -> Evidence:
        """One source's evidence, which may lack the configs that cannot win."""
        is_plain = source.kind == IMPORT_KIND or source.kind in self.context.plugin.built_in_runners
        is_in_order = is_plain and objective == Objective(source.objective.name)
        for count in LEADERS_READ if is_in_order else ():
            cheapest = self._store.cheapest(*self._place, problem, source, count)
            wanted = {name for name, _ in cheapest} | {key(self.context.baseline(problem))}
            records = self._store.records(*self._place, problem, wanted)
            if any(r.source_id != source.id and r.outcome.status != Status.OK for r in records):
                # Whether that failure counts depends on the rest of its source's results.
                break
            evidence = weigh(self.context, problem, records, source, objective)
            # A config's median is no lower than its lowest result, so none that is left out
            # can cost less than this.
            bound = cheapest[-1][1] if len(cheapest) == count else math.inf
            if evidence.usable and min(map(evidence.charged_cost, evidence.usable)) < bound:
                return evidence
            if bound == math.inf:
                break
        records = self._store.records(*self._place, problem)
        return weigh(self.context, problem, records, source, objective)

    def cases(self, entries: Iterable[Entry]) -> list[Case]:
        """The entries whose results may be compared with each other. It says what it leaves out."""
        fields = self.context.space.problem_fields
        allowed = {field.name for field in fields}
        needed = {field.name for field in fields if not field.sparse}
        cases = []
        left_out: Counter[str] = Counter()
        for entry in entries:
            # A user's space may have had other problem columns once.
            if not needed <= entry.problem.keys() <= allowed:
                left_out["were tuned with other keys"] += 1
                continue
            evidence = self.read(entry.problem, current=True).evidence
            reason = self._why_apart(entry.problem, evidence)
            if reason:
                left_out[reason] += 1
            elif evidence:
                cases.append(Case(entry, evidence))
        for reason, count in left_out.items():
            log.warning(
                "%s on %s: left out %d of the problems, which %s.", *self._place, count, reason
            )
        self._warn_of_unlike_values(cases)
        return cases

    def _why_apart(self, problem: Problem, evidence: Evidence | None) -> str:
        usual = self.sources.objective
        if evidence is None:
            is_stale = self.sources.earlier(usual) and self.read(problem).evidence
            return "only an earlier version measured. Tune them again" if is_stale else ""
        own = evidence.objective
        if (own.name, own.direction) != (usual.name, usual.direction):
            return f"were tuned for {own}, not for {usual}"
        if not self.sources.has_usual_unit(evidence.source, own):
            return f"were measured in {evidence.source.unit(self.context.space, own.name)}"
        if not self.context.space.has_todays_parameters(problem):
            return "were tuned with other parameters. Tune them again"
        return ""

    def _warn_of_unlike_values(self, cases: Sequence[Case]) -> None:
        seen: dict[str, set[str]] = defaultdict(set)
        for source in {case.evidence.source.id: case.evidence.source for case in cases}.values():
            for name, part in value_parts(source.identity).items():
                seen[name].add(part)
        unlike = {name for name, parts in seen.items() if len(parts) > 1}
        if unlike:
            unlike = unlike.difference(*state_of(self._store, self._place[0]).values())
        if unlike:
            message = "%s on %s: %s differed from problem to problem, and is taken for their data."
            log.warning(message, *self._place, in_words(sorted(unlike)))


def _breadths(records: Sequence[Record]) -> dict[str, int]:
    worked = {(r.source_id, r.config_key) for r in records if r.outcome.status == Status.OK}
    counts = Counter(source_id for source_id, _ in worked)
    return {record.source_id: counts[record.source_id] for record in records}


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
