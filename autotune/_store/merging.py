"""Copies one database into another."""

import sqlalchemy as sa

from autotune._store import schema
from autotune._store.declarations import latest_anywhere
from autotune._store.store import Store
from search_spaces.declared.recorded import continuing
from search_spaces.errors import InputError
from search_spaces.fields import JsonObject

ROWS_AT_ONCE = 5000


def merge_into(ours: Store, theirs: Store, label: str) -> int:
    """Counts the results that are new. `label` names their database in messages."""
    known, other = ours.definitions(), theirs.definitions()
    shared = sorted(known.keys() & other.keys())
    for name in shared:
        if _columns(other[name]) != _columns(known[name]):
            raise InputError(f'space "{name}" has other columns in {label}. Nothing was merged.')
    added = {table: _copy(table, theirs, ours) for table in schema.metadata.sorted_tables}
    for name in shared:
        if declared := latest_anywhere(ours, name):
            ours.redefine(name, continuing(declared.definition, other[name]))
    return added[schema.results]


def _columns(definition: JsonObject) -> list[set[str]]:
    return [{name for name, _ in definition.get(part, ())} for part in ("problem", "config")]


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
