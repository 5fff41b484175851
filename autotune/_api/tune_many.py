"""Tunes a whole workload with a Python function, and gives a table."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from autotune._api.measuring import context_and_runner, search_settings
from autotune._core.context import TargetName
from autotune._core.results import Result
from autotune._search.answers import cases_of, result_of, skipped_by
from autotune._search.execution.workers import Workers
from autotune._search.progress import Progress
from autotune._search.tuning import Tuning
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._study.entries import inline_entry, merged
from autotune._study.whole_workload import tune_whole, with_table_results
from autotune._tables.learn.learning import learn_table
from autotune._tables.settings import TableSettings
from autotune._tables.stored import remember
from autotune._tables.table import DEFAULT_MAX_RULES, Table
from runners.generic.function import Measure
from search_spaces.declared.declaration import Space
from search_spaces.errors import InputError, NoResultError, at
from search_spaces.fields import Given
from search_spaces.files.sections import validated
from search_spaces.files.text import File
from search_spaces.problem_sheets import LABELS
from search_spaces.values import native


@dataclass(frozen=True, kw_only=True)
class WorkloadResult:
    table: Table
    results: Sequence[Result]
    """Each problem's best measured config. One that was not probed has the table's, and no cost."""
    evaluated: int
    """Calls that were made now, whatever their purpose."""
    cached: int
    """Stored results, which count against the total."""
    failed: int


def tune_many(
    space: Space | str,
    measure: Measure,
    problems: Iterable[Given],
    *,
    total: int,
    target: TargetName | Given = "local",
    kind: str = "auto",
    max_rules: int = DEFAULT_MAX_RULES,
    max_configs: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    retry_failed: bool = False,
    db: Location = None,
    unit: str | Mapping[str, str] = "",
    objective: str | None = None,
    direction: str | None = None,
    bounds: Sequence[str] = (),
    warmup: int = 0,
    repeats: int = 1,
    timeout: float | None = None,
    version: object = "",
    watch: Sequence[File] = (),
    progress: Progress | None = None,
) -> WorkloadResult:
    """Learns a table for these problems and others like them, from `total` evaluations at most.

    A problem may have a `name`, and a `count` by which it weighs more. The other arguments are
    those of `tune` and `table`. Raises NoResultError if no config succeeds.
    """
    rows = _rows(problems)
    columns = [{name: v for name, v in row.items() if name not in LABELS} for row in rows]
    context, runner = context_and_runner(
        space,
        measure,
        columns,
        target,
        unit=unit,
        objective=objective,
        direction=direction,
        bounds=bounds,
        warmup=warmup,
        repeats=repeats,
        timeout=timeout,
        version=version,
        watch=watch,
    )
    entries = []
    for number, row in enumerate(rows, 1):
        with at(f"problems, item {number}"):
            entries.append(inline_entry(context.space, row))
    search = search_settings(total=total, seed=seed, time_limit=time_limit)
    if search.total is None:
        raise InputError("total must be a number of calls.")
    tables = validated(
        TableSettings, {"kind": kind, "max_rules": max_rules, "max_configs": max_configs}
    )
    workers = Workers(jobs)
    plan = replace(search.plan(runner, jobs), retry_failed=retry_failed)
    with open_store(db, create=True) as store:
        tuning = Tuning.begin(
            store,
            context,
            entries=merged(entries),
            runner=runner,
            workers=workers,
            name=context.space.name,
            settings=search.model_dump(),
            progress=progress,
        )
        tune_whole(tuning, plan, total=search.total, tables=tables, seconds=time_limit or math.inf)
        tuning.finish()
        return _workload_result(tuning, tables)


def _rows(problems: Iterable[Given]) -> list[Given]:
    given = list(problems) if isinstance(problems, Iterable) else []
    if not given or not all(isinstance(problem, Mapping) for problem in given):
        raise InputError('problems must be a list of mappings, such as [{"m": 64, "n": 128}].')
    return [{name: native(value) for name, value in problem.items()} for problem in given]


def _workload_result(tuning: Tuning, tables: TableSettings) -> WorkloadResult:
    cases = cases_of(tuning)
    if not cases:
        raise NoResultError(skipped_by(tuning, ())[0].reason)
    table = learn_table(tuning.context, cases, tables.limits, tables.kind)
    remember(tuning.store, table, cases)
    return WorkloadResult(
        table=table,
        results=with_table_results(tuning, [result_of(tuning, case) for case in cases], table),
        evaluated=tuning.evaluator.calls.total(),
        cached=tuning.cached,
        failed=len(tuning.evaluator.failures),
    )
