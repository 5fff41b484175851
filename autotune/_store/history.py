"""What one source has stored, for a program that tunes each problem as it meets it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from autotune._core.records import Record, Source, digest
from autotune._store import schema
from autotune._store.rows import record_of
from autotune._store.store import Store
from runners.runner import Status
from search_spaces.fields import JsonObject, Problem

_results, _runs, _problems = schema.results.c, schema.runs.c, schema.problems.c
_declared = schema.declarations.c
_RECORD = (
    *_results["config", "source_id", "purpose", "status", "cost", "samples"],
    *_results["metrics", "series", "log", "facts"],
)


class Place(NamedTuple):
    space: str
    target: str
    source: Source


class Attempt(NamedTuple):
    """A run that declared its space for a problem."""

    definition: JsonObject
    settings: JsonObject


def _results_at(place: Place) -> sa.ColumnElement[bool]:
    return (_results.target == place.target) & (_results.source_id == place.source.id)


def records_with_facts(store: Store, place: Place, problem: Problem) -> list[Record]:
    """The oldest first."""
    query = sa.select(*_RECORD).where(_results.problem_id == digest(place.space, problem))
    rows = store.read(query.where(_results_at(place)).order_by(*_results["created_at", "config"]))
    return [record_of(row, place.source) for row in rows]


def failures_saying(store: Store, place: Place, opening: str) -> list[Record]:
    """Those of any problem whose log begins so."""
    of_space = sa.select(_problems.id).filter_by(space=place.space)
    query = sa.select(*_RECORD).where(_results.problem_id.in_(of_space), _results_at(place))
    query = query.where(_results.cost.is_(None), _results.log.startswith(opening))
    return [record_of(row, place.source) for row in store.read(query)]


def solved_problems(store: Store, place: Place) -> list[Problem]:
    """Those for which some config has worked."""
    worked = sa.exists().where(
        _results.problem_id == _problems.id, _results_at(place), _results.status == Status.OK.value
    )
    query = sa.select(_problems.problem).filter_by(space=place.space).where(worked)
    return [json.loads(row.problem) for row in store.read(query.order_by(_problems.problem))]


def attempts(store: Store, place: Place, problem: Problem) -> Sequence[Attempt]:
    query = sa.select(schema.definitions.c.definition, _runs.settings)
    query = query.select_from(schema.declarations.join(schema.definitions))
    query = query.join(schema.runs, _runs.id == _declared.run_id).where(
        _declared.problem_id == digest(place.space, problem),
        _declared.target == place.target,
        _runs.source_id == place.source.id,
    )
    return [Attempt(*row) for row in store.read(query)]


def has_run(store: Store, place: Place, name: str, problem: Problem) -> bool:
    query = sa.select(_runs.id).filter_by(name=name, target=place.target, source_id=place.source.id)
    query = query.join(schema.run_problems).filter_by(problem_id=digest(place.space, problem))
    return bool(store.read(query.limit(1)))


def lock_space(store: Store, space: str) -> None:
    """Until the next commit, any other process that asks for the lock waits."""
    unchanged = {"definition": schema.spaces.c.definition}
    store.link.write(sa.update(schema.spaces).filter_by(name=space).values(unchanged))
