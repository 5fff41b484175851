"""Divides what is stored for a target into the report's sections: one for each study's table."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from autotune._core.context import Context
from autotune._core.records import Entry, key
from autotune._evidence.reader import Reader
from autotune._evidence.weighing import Case
from autotune._report.target_data import TargetData
from autotune._retune import results as retuning
from autotune._store.listing import StoredRun, problems_of, stored_runs, workload_of
from autotune._store.store import Store
from autotune._study import trying
from autotune._tables.learn.learning import ranges_of
from autotune._tables.table import Table
from search_spaces.fields import JsonObject

ContextOf = Callable[[JsonObject], Context]
"""Gives the context for a run's settings, with the user's flags in place of its own."""


def scopes(store: Store, context_of: ContextOf, source: str | None) -> list[TargetData]:
    """The studies, latest first, and then what they leave of the target's results."""
    context = context_of({})
    place = (context.space.name, context.target.name)
    runs = [run for run in stored_runs(store) if (run.space, run.target) == place]
    own_runs = [run for run in runs if not _is_aside(run)]
    stored = store.workload(*place)
    whole = _read(store, context, stored, source)
    studies = _studies(store, context_of, own_runs, source, stored)
    if whole.stored_table and all(whole.stored_table != each.stored_table for each in studies):
        # `autotune table` learned it from everything.
        return [*studies, whole]
    own = {key(problem) for problem in problems_of(store, own_runs)} if own_runs else set()
    shown = {_identity(case) for study in studies for case in study.cases}
    unshown = [case for case in whole.cases if _identity(case) not in shown]
    cases = [case for case in unshown if key(case.entry.problem) in own]
    settled = {key(entry.problem) for study in studies for entry in study.entries}
    settled -= {key(case.entry.problem) for case in cases}
    entries = [entry for entry in stored if key(entry.problem) in own - settled]
    if not entries:
        return studies or [whole]
    rest = replace(whole, entries=entries, cases=cases)
    return [*studies, replace(rest, stored_table=_table_of(rest))]


def _is_aside(run: StoredRun) -> bool:
    """Whether it only evaluated for `retune` or `table --check`. A study may have either name."""
    return run.name in (retuning.RUN_NAME, trying.RUN_NAME) and "seed" not in run.settings


def _identity(case: Case) -> tuple[str, str]:
    return key(case.entry.problem), case.evidence.source.id


def _studies(
    store: Store,
    context_of: ContextOf,
    runs: Sequence[StoredRun],
    source: str | None,
    stored: Sequence[Entry],
) -> list[TargetData]:
    """Each as it was last run, if it wrote a spec, or a table that still rests on its results."""
    with_results = {key(entry.problem) for entry in stored}
    seen: set[str] = set()
    found: list[TargetData] = []
    for run in reversed(runs):
        if "seed" not in run.settings or run.name in seen:
            continue
        workload = workload_of(store, run)
        if not workload:
            # A verifier's run has the study's name and settings, but no workload.
            continue
        seen.add(run.name)
        own_source = store.source(run.source_id).name
        if source not in (None, own_source):
            continue
        entries = [entry for entry in workload if key(entry.problem) in with_results]
        data = _read(store, context_of(run.settings), entries, own_source)
        is_new = all(data.stored_table != each.stored_table for each in found)
        if (data.stored_table and is_new) or (data.cases and "coverage" in run.settings):
            found.append(replace(data, study=run))
    return found


def _read(
    store: Store, context: Context, entries: Sequence[Entry], source: str | None
) -> TargetData:
    cases = Reader(store, context, source).cases(entries)
    data = TargetData(store=store, context=context, entries=entries, cases=cases)
    return replace(data, stored_table=_table_of(data))


def _table_of(data: TargetData) -> Table | None:
    """The latest that was fitted on just these problems, by these sources."""
    context, space = data.context, data.context.space
    sources = {case.evidence.source.id for case in data.cases}
    columns = [field.name for field in (*space.problem_fields, *space.config_fields)]
    every = data.store.tables(space.name, context.target.name, context.objective)
    for source_ids, content in every:
        if content["fitted_problems"] != len(data.cases) or not set(source_ids) <= sources:
            continue
        table = Table.from_json(content)
        then = [column.name for column in (*table.problem_columns, *table.config_columns)]
        if then == columns and table.fitted_ranges == ranges_of(context, data.cases):
            return table
    return None
