"""Keeps a table in the store."""

from collections.abc import Sequence

from autotune._evidence.weighing import Case
from autotune._store.store import Store
from autotune._tables.table import Table


def remember(store: Store, learned: Table, cases: Sequence[Case]) -> None:
    """Makes it the table that `best` turns to on a miss."""
    source_ids = sorted({case.evidence.source.id for case in cases})
    objective = cases[-1].evidence.objective
    store.add_table(learned.space, learned.target, source_ids, learned.to_json(), objective)
    store.commit()
