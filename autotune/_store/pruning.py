"""Removes runs, with their results and whatever only they needed."""

from collections.abc import Sequence

import sqlalchemy as sa

from autotune._store import schema
from autotune._store.declarations import latest_anywhere
from autotune._store.store import Store

IDS_AT_ONCE = 10_000
"""A statement takes a limited number of parameters."""
_COLUMNS = (schema.results.c.run_id, schema.run_problems.c.run_id, schema.runs.c.id)


def delete_runs(store: Store, run_ids: Sequence[str], *, undo: bool) -> None:
    """To `undo` them also takes back what they declared, so that the earlier rules hold again."""
    columns = (*_COLUMNS, schema.declarations.c.run_id) if undo else _COLUMNS
    for start in range(0, len(run_ids), IDS_AT_ONCE):
        some = run_ids[start : start + IDS_AT_ONCE]
        for column in columns:
            store.link.write(sa.delete(column.table).where(column.in_(some)))
    _delete_tables_without_results(store)
    _delete_unused(store)
    for space in store.definitions() if undo else ():
        if declared := latest_anywhere(store, space):
            store.redefine(space, declared.definition)


def _delete_tables_without_results(store: Store) -> None:
    """`best` would otherwise go on giving a removed winner, as its table's choice."""
    runs, tables = schema.runs.c, schema.rule_tables.c
    used = set(map(tuple, store.read(sa.select(*runs["space", "target", "source_id"]).distinct())))
    for row in store.read(sa.select(*tables["id", "space", "target", "source_ids"])):
        if any((row.space, row.target, source) not in used for source in row.source_ids):
            store.link.write(sa.delete(schema.rule_tables).filter_by(id=row.id))


def _delete_unused(store: Store) -> None:
    """Rows go before those that they refer to."""
    runs, declarations = schema.runs.c, schema.declarations.c
    problem_id = schema.problems.c.id
    users_of = {
        declarations.space: [runs.space],
        schema.definitions.c.id: [declarations.definition_id],
        problem_id: [
            schema.results.c.problem_id,
            schema.run_problems.c.problem_id,
            declarations.problem_id,
        ],
        schema.rule_tables.c.space: [runs.space],
        schema.spaces.c.name: [runs.space],
        schema.source_metrics.c.source_id: [runs.source_id],
        schema.source_state.c.source_id: [runs.source_id],
        schema.sources.c.id: [runs.source_id],
        schema.targets.c.id: [runs.target_id, declarations.target_id],
    }
    for column, users in users_of.items():
        unused = [column.not_in(sa.select(user).distinct()) for user in users]
        store.link.write(sa.delete(column.table).where(*unused))
