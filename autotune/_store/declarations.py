"""Which definition of a user's space holds for each problem on each target.

A study declares its space for its own problems, and the latest such declaration holds. An import
only gives one to a problem that has none.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from autotune._core.records import Run, digest
from autotune._store import schema
from autotune._store.store import Store
from search_spaces.fields import JsonObject, Problem
from search_spaces.target import Target

_rows = schema.declarations.c
_IN_ORDER = (_rows.precedence, _rows.definition_id)
_ON_TARGET = (_rows.space == sa.bindparam("space"), _rows.target == sa.bindparam("name"))
_WHOLE = (
    sa.select(schema.definitions.c.definition, schema.targets.c.fields, _rows.precedence)
    .select_from(schema.declarations.join(schema.definitions).join(schema.targets))
    .order_by(*(column.desc() for column in _IN_ORDER))
    .limit(1)
)
_LATEST = _WHOLE.where(*_ON_TARGET)
_OF_PROBLEM = _WHOLE.where(
    _rows.problem_id == sa.bindparam("problem"), _rows.target == sa.bindparam("name")
)


class Declaration(NamedTuple):
    definition: JsonObject
    target: Target
    """With the figures that its constraints were given."""
    precedence: int
    """The highest holds. A study's is the time that it began, and an import's is minus that."""


def declare(store: Store, run: Run, problems: Iterable[Problem], declared: Declaration) -> None:
    """The problems must be stored already."""
    shared = {
        "space": run.space,
        "target": run.target,
        "run_id": run.id,
        "definition_id": store.add_definition(declared.definition),
        "target_id": store.add_target(declared.target),
        "precedence": declared.precedence,
    }
    rows = [shared | {"problem_id": digest(run.space, problem)} for problem in problems]
    store.link.add_new(schema.declarations, rows)


def latest_declaration(
    store: Store, space: str, target: str, problem: Problem | None = None
) -> Declaration | None:
    """The one that holds for the problem, or the latest for any problem on the target."""
    if problem is None:
        rows = store.read(_LATEST, space=space, name=target)
    else:
        rows = store.read(_OF_PROBLEM, problem=digest(space, problem), name=target)
    if not rows:
        return None
    return Declaration(rows[0].definition, Target(target, rows[0].fields), rows[0].precedence)


def declarations(store: Store, space: str, target: str) -> list[tuple[Declaration, list[Problem]]]:
    """Each that holds on the target, with the problems that it holds for."""
    query = sa.select(schema.problems.c.problem, *_rows["definition_id", "target_id", "precedence"])
    query = query.join_from(schema.declarations, schema.problems).where(*_ON_TARGET)
    rows = store.read(query.order_by(*_IN_ORDER), space=space, name=target)
    holding = {problem: tuple(made) for problem, *made in rows}
    problems: dict[tuple[str, str, int], list[Problem]] = {}
    for problem, made in holding.items():
        problems.setdefault(made, []).append(json.loads(problem))
    used = sa.select(_rows.definition_id).where(*_ON_TARGET)
    query = sa.select(schema.definitions).where(schema.definitions.c.id.in_(used))
    definitions = dict(store.read(query, space=space, name=target))
    figures = dict(store.read(sa.select(*schema.targets.c["id", "fields"]).filter_by(name=target)))
    return [
        (Declaration(definitions[definition], Target(target, figures[described]), rank), own)
        for (definition, described, rank), own in problems.items()
    ]


def latest_anywhere(store: Store, space: str) -> Declaration | None:
    rows = store.read(_WHOLE.add_columns(_rows.target).where(_rows.space == space))
    if not rows:
        return None
    (row,) = rows
    return Declaration(row.definition, Target(row.target, row.fields), row.precedence)


def is_declared_elsewhere(store: Store, run: Run) -> bool:
    """Whether a study declared the space for a problem or target that this run does not cover."""
    given = sa.select(schema.run_problems.c.problem_id).filter_by(run_id=run.id)
    elsewhere = sa.or_(_rows.target != run.target, _rows.problem_id.not_in(given))
    query = sa.select(_rows.target).where(_rows.space == run.space, _rows.precedence > 0, elsewhere)
    return bool(store.read(query.limit(1)))
