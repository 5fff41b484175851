"""Removes runs, with their results."""

from collections.abc import Sequence

import sqlalchemy as sa

from autotune._store import schema
from autotune._store.store import Store

IDS_AT_ONCE = 10_000
"""A statement takes a limited number of parameters."""
_COLUMNS = (schema.results.c.run_id, schema.run_problems.c.run_id, schema.runs.c.id)


def delete_runs(store: Store, run_ids: Sequence[str]) -> None:
    for start in range(0, len(run_ids), IDS_AT_ONCE):
        some = run_ids[start : start + IDS_AT_ONCE]
        for column in _COLUMNS:
            store.link.write(sa.delete(column.table).where(column.in_(some)))
