"""Learns a table from whatever the store holds."""

from collections.abc import Sequence
from pathlib import Path

from autotune._api.arguments import ranking_of
from autotune._core.context import TargetName
from autotune._evidence.reader import stored_cases
from autotune._evidence.stored_context import stored_context
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._tables.emit.outputs import Tuned, safe_stem, writers
from autotune._tables.learn.learning import learn_table
from autotune._tables.stored import remember
from autotune._tables.table import DEFAULT_MAX_RULES, KINDS, Limits, Table
from search_spaces.errors import InputError, unknown
from search_spaces.fields import Given
from search_spaces.files.output import write_file
from search_spaces.files.text import File


def table(
    space: str,
    *,
    target: TargetName,
    out: File | None = None,
    max_rules: int = DEFAULT_MAX_RULES,
    max_configs: int | None = None,
    kind: str = "rules",
    db: Location = None,
    source: str | None = None,
    heuristic: str | None = None,
    options: Given | None = None,
    objective: str | None = None,
    direction: str | None = None,
    bounds: Sequence[str] | None = None,
) -> Table:
    """A table from stored results. The suffix of `out` picks the format.

    `kind` is `rules`, `scored` (a cost formula for each config), or `auto` for the one that does
    better on problems that it left out.
    """
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    for name, limit in {"max_rules": max_rules, "max_configs": max_configs}.items():
        if limit is not None and limit < 1:
            raise InputError(f"{name} is {limit}, but must be 1 or more.")
    with open_store(db, create=False) as store:
        ranking = ranking_of(objective, direction, bounds)
        context = stored_context(store, space, target, options, heuristic, ranking=ranking)
        available, suffix = writers(context.plugin), Path(out or "").suffix.lstrip(".").lower()
        if out is not None and suffix not in available:
            raise unknown(f"{out}: format", suffix, available)
        cases = stored_cases(store, context, source)
    learned = learn_table(context, cases, Limits(max_rules, max_configs), kind)
    if out is not None:
        tuned = Tuned(safe_stem(Path(out).stem), context, cases, learned, max_rules)
        write_file(Path(out), next(iter(available[suffix](tuned).values())))
    with open_store(db, create=True) as store:
        remember(store, learned, cases)
    return learned
