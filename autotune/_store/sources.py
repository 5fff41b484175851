"""How each source was used on a target, and what was learned of it as it ran."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from autotune._core.records import Source, digest
from autotune._store import schema
from autotune._store.store import Store
from runners.objective import Objective
from runners.runner import Status
from search_spaces.fields import Problem

_runs, _results, _given = schema.runs.c, schema.results.c, schema.run_problems.c
_ON_TARGET = (_runs.space == sa.bindparam("space"), _runs.target == sa.bindparam("name"))
_USES = (
    sa.select(_runs.source_id, _runs.objective, sa.func.min(_runs.started_at))
    .add_columns(sa.func.max(_runs.started_at).label("last"))
    .where(*_ON_TARGET)
    .group_by(_runs.source_id, _runs.objective)
    .order_by("last")
)
_USES_FOR_PROBLEM = _USES.join(schema.run_problems).where(
    _given.problem_id == sa.bindparam("problem")
)
_OF_PROBLEM = (
    _results.problem_id == sa.bindparam("problem"),
    _results.target == sa.bindparam("name"),
)
_BREADTHS = (
    sa.select(_results.source_id, sa.func.count(_results.key_hash.distinct()))
    .where(*_OF_PROBLEM, _results.status == Status.OK.value)
    .group_by(_results.source_id)
)


class Use(NamedTuple):
    source: Source
    objective: Objective
    first_at: int
    last_at: int


def uses(store: Store, space: str, target: str, problem: Problem | None = None) -> list[Use]:
    """What each source was run for, the latest last. A problem limits it to its own runs."""
    if problem is None:
        rows = store.read(_USES, space=space, name=target)
    else:
        rows = store.read(
            _USES_FOR_PROBLEM, space=space, name=target, problem=digest(space, problem)
        )
    found = []
    store.load_sources({row.source_id for row in rows})
    for source_id, text, first_at, last_at in rows:
        source = store.source(source_id)
        objective = Objective.from_text(text) if text else source.objective
        found.append(Use(source, objective, first_at, last_at))
    return found


def breadths(store: Store, space: str, target: str, problem: Problem) -> dict[str, int]:
    """How many of the problem's configs worked, by the id of the source."""
    return dict(store.read(_BREADTHS, problem=digest(space, problem), name=target))


def problems_by_source(store: Store, space: str, target: str) -> dict[str, dict[str, bool]]:
    """By the ids of a source and of a problem that it has results for: whether any worked."""
    own = sa.exists().where(
        _results.problem_id == _given.problem_id,
        _results.target == _runs.target,
        _results.source_id == _runs.source_id,
    )
    worked = own.where(_results.status == Status.OK.value)
    query = sa.select(_runs.source_id, _given.problem_id, worked).distinct()
    query = query.join_from(schema.runs, schema.run_problems).where(*_ON_TARGET, own)
    found: dict[str, dict[str, bool]] = {}
    for source_id, problem_id, has_worked in store.read(query, space=space, name=target):
        found.setdefault(source_id, {})[problem_id] = bool(has_worked)
    return found


def add_metrics(store: Store, source: Source, units: Mapping[str, str]) -> None:
    """Notes the metrics that are new. Each is shown in the unit that it first came in."""
    for name, unit in sorted(units.items()):
        row = {"source_id": source.id, "name": name}
        if name not in source.metrics:
            store.link.add_new(schema.source_metrics, [row | {"unit": unit}])
        elif unit and not source.metrics[name]:
            store.link.write(sa.update(schema.source_metrics).filter_by(**row).values(unit=unit))
        source.metrics[name] = source.metrics.get(name) or unit


def add_state(store: Store, source: Source, parts: Iterable[str]) -> None:
    """Notes parts of the source's identity that change as it runs."""
    rows = [{"source_id": source.id, "part": part} for part in sorted(parts)]
    store.link.add_new(schema.source_state, rows)


def state_of(store: Store, space: str) -> dict[str, set[str]]:
    """Those parts, by the id of each source that the space has used."""
    used = sa.select(_runs.source_id).filter_by(space=space)
    query = sa.select(schema.source_state).where(schema.source_state.c.source_id.in_(used))
    found: dict[str, set[str]] = {}
    for source_id, part in store.read(query):
        found.setdefault(source_id, set()).add(part)
    return found


def hand_over(
    store: Store,
    space: str,
    target: str,
    old: Source,
    new: Source,
    problems: Collection[Problem] | None = None,
) -> int:
    """Makes one source's runs another's, and counts them. `problems` limits them to their runs."""
    own = sa.select(_runs.id).filter_by(space=space, target=target, source_id=old.id)
    if problems is None:
        run_ids = {row.id for row in store.read(own)}
    else:
        wanted = {digest(space, problem) for problem in problems}
        rows = store.read(own.add_columns(_given.problem_id).join(schema.run_problems))
        run_ids = {row.id for row in rows if row.problem_id in wanted}
    if not run_ids:
        return 0
    store.add_source(new)
    of_space = sa.select(schema.problems.c.id).filter_by(space=space)
    results = sa.update(schema.results).filter_by(target=target, source_id=old.id)
    results = results.where(_results.problem_id.in_(of_space), _results.run_id.in_(run_ids))
    store.link.write(results.values(source_id=new.id))
    store.link.write(sa.update(schema.runs).where(_runs.id.in_(run_ids)).values(source_id=new.id))
    tables = sa.select(*schema.rule_tables.c["id", "source_ids"])
    for table_id, source_ids in store.read(tables.filter_by(space=space, target=target)):
        renamed = sorted({new.id if each == old.id else each for each in source_ids})
        update = sa.update(schema.rule_tables).filter_by(id=table_id)
        store.link.write(update.values(source_ids=renamed))
    return len(run_ids)
