"""Scores a table's file against the store."""

from collections.abc import Sequence

from autotune._api.arguments import ranking_of
from autotune._core.context import TargetName
from autotune._evidence.reader import stored_cases
from autotune._evidence.stored_context import stored_context
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._tables.checking import (
    TableCheck,
    comparison,
    faults_of,
    read_table,
    rules_in_context,
)
from autotune._tables.scoring import picks, quality
from search_spaces.errors import InputError, at
from search_spaces.fields import Given
from search_spaces.files.text import File


def check_table(
    file: File,
    *,
    space: str | None = None,
    target: TargetName | None = None,
    max_loss: float | None = None,
    against: File | None = None,
    db: Location = None,
    source: str | None = None,
    heuristic: str | None = None,
    options: Given | None = None,
    objective: str | None = None,
    direction: str | None = None,
    bounds: Sequence[str] | None = None,
) -> TableCheck:
    """Scores a JSON table on every stored problem of its space and target, or of those given.

    It has a fault if a config that it picks failed or is illegal, or if its geometric mean falls
    short of the best by more than the share `max_loss`. `against` is an older table to compare.
    """
    if max_loss is not None and not 0 <= max_loss < 1:
        raise InputError(f"max_loss is {max_loss:g}, but must be a share, such as 0.05 or 5%.")
    files = [file] if against is None else [file, against]
    tables = list(map(read_table, files))
    with open_store(db, create=False) as store:
        space, target = space or tables[0].space, target or tables[0].target
        ranking = ranking_of(objective, direction, bounds)
        context = stored_context(store, space, target, options, heuristic, ranking=ranking)
        rules = []
        for path, found in zip(files, tables, strict=True):
            with at(path):
                rules.append(rules_in_context(found, context))
        cases = stored_cases(store, context, source)
    chosen = []
    for path, own in zip(files, rules, strict=True):
        with at(path):
            chosen.append(picks(context, own, cases))
    scored = quality(chosen[0])
    return TableCheck(
        space=context.space.name,
        target=context.target.name,
        evidence=min(case.evidence.source.trust for case in cases).evidence,
        quality=scored,
        faults=faults_of(scored, max_loss),
        compared=None if against is None else comparison(rules, *chosen),
    )
