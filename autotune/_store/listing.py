"""Queries over whole runs and spaces, for listings, exports and the report."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from autotune._core.records import Entry, digest
from autotune._store import schema
from autotune._store.store import Store
from runners.runner import Status
from search_spaces.fields import JsonObject, Problem

_runs = schema.runs.c
_results = schema.results.c
_problems = schema.problems.c


@dataclass(frozen=True, kw_only=True)
class StoredRun:
    id: str
    space: str
    target: str
    target_id: str
    source_id: str
    name: str
    settings: JsonObject
    started_at: int
    finished_at: int | None
    objective: str | None
    stored: int
    failed: int
    """Counts of its results."""


class Failure(NamedTuple):
    problem_id: str
    config: str
    source_id: str
    status: str
    log: str | None


def stored_runs(store: Store) -> list[StoredRun]:
    """The oldest first."""
    failures = sa.func.count(sa.case((_results.status != Status.OK.value, 1)))
    query = sa.select(_results.run_id, sa.func.count(), failures).group_by(_results.run_id)
    counts = {run_id: (stored, failed) for run_id, stored, failed in store.read(query)}
    runs = []
    for row in store.read(sa.select(schema.runs).order_by(_runs.started_at)):
        stored, failed = counts.get(row.id, (0, 0))
        runs.append(StoredRun(**row._asdict(), stored=stored, failed=failed))
    return runs


def run_settings(store: Store, space: str, target: str, name: str = "") -> list[JsonObject]:
    """Of the runs, or those with that name, the latest first."""
    query = sa.select(_runs.settings).filter_by(space=space, target=target)
    query = query.filter_by(name=name) if name else query
    return [row.settings for row in store.read(query.order_by(_runs.started_at.desc()))]


def problems_of(store: Store, runs: Sequence[StoredRun]) -> list[Problem]:
    """Those that the runs were given, or have results for."""
    ids = [run.id for run in runs]
    workloads = schema.run_problems.c
    given = sa.select(workloads.problem_id).where(workloads.run_id.in_(ids))
    reached = sa.select(_results.problem_id).where(_results.run_id.in_(ids))
    query = sa.select(_problems.problem).where(_problems.id.in_(given.union(reached)))
    return [json.loads(row.problem) for row in store.read(query.order_by("problem"))]


def workload_of(store: Store, run: StoredRun) -> list[Entry]:
    """With the names and counts that this run gave."""
    given = schema.run_problems.c
    query = sa.select(_problems.problem, given.name, given.weight).join(schema.run_problems)
    rows = store.read(query.where(given.run_id == run.id))
    return [Entry(json.loads(row.problem), row.name, row.weight) for row in sorted(rows)]


def parameter_names(store: Store, space: str) -> list[str]:
    """Every name that a stored config of the space has."""
    query = sa.select(_results.config).join(schema.problems).distinct()
    rows = store.read(query.where(_problems.space == space))
    return list(dict.fromkeys(name for row in rows for name in json.loads(row.config)))


def whole_results(
    store: Store, space: str, target: str, problem: Problem, source_ids: Collection[str]
) -> Sequence[Any]:
    """The problem's rows of the results table, with every column, oldest first."""
    query = sa.select(schema.results).filter_by(problem_id=digest(space, problem), target=target)
    query = query.where(_results.source_id.in_(source_ids))
    return store.read(query.order_by(_results.created_at, _results.id))


def failures(store: Store, space: str, target: str) -> list[Failure]:
    query = sa.select(*_results[Failure._fields]).join(schema.problems)
    query = query.where(_problems.space == space, _results.target == target)
    query = query.where(_results.status != Status.OK.value)
    rows = store.read(query.order_by(_results.problem_id, _results.config))
    return [Failure(*row) for row in rows]
