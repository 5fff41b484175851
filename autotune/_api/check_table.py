"""Scores a table's file, or retuned constants, on stored problems or on a workload."""

from collections.abc import Sequence
from pathlib import Path

from autotune._api.arguments import as_list, ranking_of
from autotune._core.context import Context, TargetName
from autotune._evidence.reader import stored_cases
from autotune._evidence.stored_context import stored_context
from autotune._evidence.weighing import Case
from autotune._retune.stamp import SUFFIX, ConstantsChooser, Stamp, read_stamp
from autotune._search.progress import Progress
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._tables.checking import (
    Chooser,
    TableCheck,
    TableChooser,
    comparison,
    faults_of,
    read_table,
)
from autotune._tables.scoring import TablePick, quality
from autotune._tables.table import Table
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
    workload: File | Sequence[File] = (),
    dims: Given | None = None,
    runner: File | None = None,
    db: Location = None,
    source: str | None = None,
    heuristic: str | None = None,
    options: Given | None = None,
    objective: str | None = None,
    direction: str | None = None,
    bounds: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> TableCheck:
    """Scores a JSON table, or a header from `retune`, on the stored problems of its target.

    With a `workload` it is scored on those problems, and what is missing is evaluated by `runner`:
    the space's simulator, another by name, or that of a study file. With a `source` nothing is.
    It has a fault if a config that it picks failed or is illegal, or if its geometric mean falls
    short of the best by more than the share `max_loss`. `against` is an older file to compare.
    """
    if max_loss is not None and not 0 <= max_loss < 1:
        raise InputError(f"max_loss is {max_loss:g}, but must be a share, such as 0.05 or 5%.")
    workloads = as_list(workload)
    if (runner or dims) and not workloads:
        raise InputError("a runner and dims are for the problems of a workload. Give --workload.")
    if runner and source:
        raise InputError("give a runner to evaluate with, or a source to read, but not both.")
    files = [file] if against is None else [file, against]
    contents = [_read(path) for path in files]
    checked = contents[0]
    if isinstance(checked, Stamp):
        heuristic = heuristic or checked.heuristic
        options = {**checked.options, **(options or {})}
    with open_store(db, create=False) as store:
        context = stored_context(
            store,
            space or checked.space,
            target or _own_target(checked, file),
            options,
            heuristic,
            ranking=ranking_of(objective, direction, bounds),
        )
        choosers = [
            _chooser(path, content, context) for path, content in zip(files, contents, strict=True)
        ]
        cases = [] if workloads else stored_cases(store, context, source)
    evaluated = 0
    if workloads:
        from autotune._study.trying import try_on_workload

        cases, evaluated = try_on_workload(
            context,
            choosers,
            workloads,
            dims=dims,
            runner=runner,
            source=source,
            db=db,
            progress=progress,
        )
    chosen: list[list[TablePick]] = []
    for path, chooser in zip(files, choosers, strict=True):
        with at(path):
            chosen.append(chooser.picks(cases))
    scored = quality(chosen[0])
    compared = None
    if against is not None:
        compared = comparison(choosers[0].lines, choosers[1].lines, chosen[0], chosen[1])
    return TableCheck(
        space=context.space.name,
        target=context.target.name,
        evidence=min(case.evidence.source.trust for case in cases).evidence,
        quality=scored,
        faults=faults_of(scored, max_loss),
        compared=compared,
        evaluated=evaluated,
        outside=_outside(checked, cases, file),
    )


def _read(file: File) -> Table | Stamp:
    if Path(file).suffix.lower() != SUFFIX:
        return read_table(file)
    with at(file):
        return read_stamp(Path(file))


def _own_target(content: Table | Stamp, file: File) -> str:
    if isinstance(content, Table):
        return content.target
    if len(content.targets) > 1:
        raise InputError(f"{file}: choose with --target among {', '.join(content.targets)}.")
    return next(iter(content.targets))


def _chooser(file: File, content: Table | Stamp, context: Context) -> Chooser:
    with at(file):
        if isinstance(content, Table):
            return TableChooser(content, context)
        return ConstantsChooser(content, context)


def _outside(content: Table | Stamp, cases: Sequence[Case], file: File) -> int:
    if isinstance(content, Stamp):
        return 0
    with at(file):
        try:
            return sum(not content.spans(case.entry.problem) for case in cases)
        except (KeyError, TypeError):
            raise InputError("its fitted_ranges do not suit its columns.") from None
