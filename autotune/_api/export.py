"""Writes a space's stored results for other tools."""

from pathlib import Path

from autotune._core import registry
from autotune._core.context import TargetName
from autotune._evidence.stored_context import find_target
from autotune._exchange.exporting import WRITERS, StoredResults
from autotune._exchange.reading import SQLITE_MAGIC, magic, read_results
from autotune._store.connection import Location
from autotune._store.store import open_store
from search_spaces.errors import InputError, NoResultError, unknown
from search_spaces.fields import Given
from search_spaces.files.output import replacing
from search_spaces.files.text import File


def export(
    space: str,
    problem: Given | None = None,
    *,
    out: File,
    target: TargetName | None = None,
    source: str | None = None,
    db: Location = None,
) -> int:
    """Writes the results and counts them. The suffix of `out` picks the format.

    That is `.csv`, `.json` for T4, `.db` for Optuna's SQLite storage or `.log` for its journal.
    """
    path = Path(out)
    if (suffix := path.suffix.lstrip(".").lower()) not in WRITERS:
        raise unknown(f"{path}: format", suffix, WRITERS)
    if magic(path) == SQLITE_MAGIC:
        try:
            read_results(path)
        except InputError:
            raise InputError(f"{path} is a database, but no export. Choose another name.") from None
    with open_store(db, create=False) as store:
        known = registry.load(space, store.definitions(space)).space
        names = [find_target(store, known, target).name] if target else store.target_names(space)
        wanted = known.problem(problem) if problem else None
        workloads = {
            name: [e for e in store.workload(space, name) if wanted in (None, e.problem)]
            for name in names
        }
        used = {each.id: each for name in names for each in store.sources(space, name)}
        if source is not None and all(each.name != source for each in used.values()):
            raise unknown("source", source, sorted({each.name for each in used.values()}))
        sources = [each for each in used.values() if source in (None, each.name)]
        stored = StoredResults(store, known, workloads, sources)
        with replacing(path) as draft:
            WRITERS[suffix](stored.as_file(), draft)
            if not stored.count:
                raise NoResultError(f"no such results are stored for {space}.")
    return stored.count
