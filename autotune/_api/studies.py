"""Lists and shows the studies that a database holds."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from autotune._core import registry
from autotune._core.context import Context
from autotune._core.results import Result
from autotune._evidence.weighing import weigh
from autotune._store import schema
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from runners.runner import Status
from search_spaces.errors import unknown
from search_spaces.target import Target

_runs, _results = schema.runs.c, schema.results.c


@dataclass(frozen=True, kw_only=True)
class StoredStudy:
    """The runs of one study, or the imports of one file, on one target with one source."""

    name: str
    space: str
    target: str
    source: str
    evidence: str
    runs: int
    stored: int
    failed: int
    last_run: str
    finished: bool
    settings: Mapping[str, Any]
    results: Sequence[Result] = ()
    """The best for each of its problems, when the study was asked for by name."""


def _context(store: Store, run: Any) -> Context:
    plugin = registry.load(run.space, store.definitions(run.space))
    target = store.target(run.space, run.target) or Target(run.target, {})
    return Context.of(plugin, plugin.space.restore_target(target), run.settings.get("options"))


def studies(name: str | None = None, *, db: Location = None) -> list[StoredStudy]:
    """What was run or imported, the latest last. Naming one adds its best configs."""
    with open_store(db, create=False) as store:
        failures = sa.func.count(sa.case((_results.status != Status.OK.value, 1)))
        query = sa.select(_results.run_id, sa.func.count(), failures).group_by(_results.run_id)
        counts = {run_id: pair for run_id, *pair in store.read(query)}
        groups: dict[tuple[str, ...], list[Any]] = {}
        for run in store.read(sa.select(schema.runs).order_by(_runs.started_at)):
            group = (run.name, run.space, run.target, run.source_id)
            groups[group] = [*groups.pop(group, ()), run]
        if name is not None and all(group[0] != name for group in groups):
            raise unknown("study", name, sorted({group[0] for group in groups}))
        return [
            StoredStudy(
                name=last.name,
                space=last.space,
                target=last.target,
                source=store.source(last.source_id).name,
                evidence=store.source(last.source_id).trust.evidence,
                runs=len(runs),
                stored=sum(counts.get(run.id, (0, 0))[0] for run in runs),
                failed=sum(counts.get(run.id, (0, 0))[1] for run in runs),
                last_run=datetime.fromtimestamp(last.started_at // 10**9, UTC).isoformat(),
                finished=last.finished_at is not None,
                settings=last.settings,
                results=[] if name is None else list(_bests(store, runs)),
            )
            for runs in groups.values()
            for last in runs[-1:]
            if name in (None, last.name)
        ]


def _bests(store: Store, runs: Sequence[Any]) -> Iterator[Result]:
    last, ids = runs[-1], [run.id for run in runs]
    given = sa.select(schema.run_problems.c.problem_id).where(schema.run_problems.c.run_id.in_(ids))
    reached = sa.select(_results.problem_id).where(_results.run_id.in_(ids))
    problems = schema.problems.c
    query = sa.select(problems.problem).where(problems.id.in_(given.union(reached)))
    context, source = _context(store, last), store.source(last.source_id)
    for problem in (json.loads(row.problem) for row in store.read(query.order_by("problem"))):
        records = store.records(last.space, last.target, problem)
        if (evidence := weigh(context, problem, records, source)).usable:
            yield evidence.result(context, problem)
