"""Adds other databases to one."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from autotune._store import schema
from autotune._store.connection import Location, database_url, label_of
from autotune._store.store import Store, open_store
from search_spaces.declared.recorded import continuing
from search_spaces.errors import InputError

ROWS_AT_ONCE = 5000

_runs = schema.runs.c


def merge(*others: Location, db: Location = None) -> int:
    """Adds all that other databases hold, or nothing, and counts the results that are new."""
    added = 0
    for other in others:
        with open_store(other, create=False) as theirs:
            if not (other and theirs.exists):
                raise InputError(f"database {label_of(database_url(other))} does not exist.")
    with open_store(db, create=True) as store:
        for other in others:
            with open_store(other, create=False) as theirs:
                _reconcile_spaces(store, theirs, label_of(database_url(other)))
                counts = {
                    table: _copy(theirs, store, table) for table in schema.metadata.sorted_tables
                }
            added += counts[schema.results]
        store.commit()
    return added


def _reconcile_spaces(ours: Store, theirs: Store, label: str) -> None:
    """A space that both have keeps the declaration that was used last."""

    def last_used(store: Store, name: str) -> int:
        return store.read(sa.select(sa.func.max(_runs.started_at)).filter_by(space=name))[0][0] or 0

    def columns(definition: Mapping[str, Any]) -> list[set[str]]:
        return [{name for name, _ in definition.get(part, ())} for part in ("problem", "config")]

    known = ours.definitions()
    for name, definition in theirs.definitions().items():
        if name in known and columns(definition) != columns(known[name]):
            raise InputError(f'space "{name}" has other columns in {label}. Nothing was merged.')
        if (
            name in known
            and "parameters" in definition
            and last_used(theirs, name) > last_used(ours, name)
        ):
            update = sa.update(schema.spaces).filter_by(name=name)
            ours.link.write(update.values(definition=continuing(definition, known[name])))


def _copy(theirs: Store, ours: Store, table: sa.Table) -> int:
    order, added = list(table.primary_key), 0
    page = query = sa.select(table).order_by(*order).limit(ROWS_AT_ONCE)
    while rows := [row._asdict() for row in theirs.read(page)]:
        added += ours.link.add_new(table, rows)
        page = query.where(sa.tuple_(*order) > tuple(rows[-1][column.name] for column in order))
    return added
