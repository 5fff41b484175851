"""Adds other databases to one."""

from autotune._store.connection import Location, database_url, label_of
from autotune._store.merging import merge_into
from autotune._store.store import open_store
from search_spaces.errors import InputError


def merge(*others: Location, db: Location = None) -> int:
    """Adds all that other databases hold, or nothing, and counts the results that are new."""
    for other in others:
        with open_store(other, create=False) as theirs:
            if not (other and theirs.exists):
                raise InputError(f"database {label_of(database_url(other))} does not exist.")
    added = 0
    with open_store(db, create=True) as store:
        for other in others:
            with open_store(other, create=False) as theirs:
                added += merge_into(store, theirs, label_of(database_url(other)))
        store.commit()
    return added
