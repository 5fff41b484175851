"""Copies one database into another."""

import sqlalchemy as sa

from autotune._store import schema
from autotune._store.store import Store
from search_spaces.declared.recorded import continuing
from search_spaces.errors import InputError
from search_spaces.fields import JsonObject

ROWS_AT_ONCE = 5000


def merge_into(ours: Store, theirs: Store, label: str) -> int:
    """Counts the results that are new. `label` names their database in messages."""
    _reconcile_spaces(ours, theirs, label)
    added = {table: _copy(table, theirs, ours) for table in schema.metadata.sorted_tables}
    return added[schema.results]


def _reconcile_spaces(ours: Store, theirs: Store, label: str) -> None:
    """A space that both have keeps the declaration that was used last."""
    known = ours.definitions()
    for name, definition in theirs.definitions().items():
        if name not in known:
            continue
        if _columns(definition) != _columns(known[name]):
            raise InputError(f'space "{name}" has other columns in {label}. Nothing was merged.')
        if "parameters" in definition and _last_used(theirs, name) > _last_used(ours, name):
            update = sa.update(schema.spaces).filter_by(name=name)
            ours.link.write(update.values(definition=continuing(definition, known[name])))


def _columns(definition: JsonObject) -> list[set[str]]:
    return [{name for name, _ in definition.get(part, ())} for part in ("problem", "config")]


def _last_used(store: Store, space: str) -> int:
    query = sa.select(sa.func.max(schema.runs.c.started_at)).filter_by(space=space)
    return store.read(query)[0][0] or 0


def _copy(table: sa.Table, theirs: Store, ours: Store) -> int:
    """A page at a time, in the order of the primary key."""
    order = list(table.primary_key)
    first_page = sa.select(table).order_by(*order).limit(ROWS_AT_ONCE)
    page = first_page
    added = 0
    while rows := [row._asdict() for row in theirs.read(page)]:
        added += ours.link.add_new(table, rows)
        last = tuple(rows[-1][column.name] for column in order)
        page = first_page.where(sa.tuple_(*order) > last)
    return added
