"""Tunes one problem with a Python function."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from optuna.samplers import BaseSampler

from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._core.records import Entry, Purpose, Record
from autotune._core.results import Trial, TuneResult
from autotune._evidence.weighing import Evidence
from autotune._search.execution.workers import Workers
from autotune._search.strategies.samplers import SAMPLERS
from autotune._search.tuning import Tuning
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._study.spaces import plugin_for
from autotune._study.study_file import Search
from autotune._study.study_runners import Measuring, function_runner
from runners.generic.function import Measure
from runners.runner import Status
from search_spaces.declared.declaration import Space, scalar
from search_spaces.errors import InputError, NoResultError, at, unknown
from search_spaces.files.sections import validated
from search_spaces.files.text import File
from search_spaces.target import Target


def tune(
    space: Space | str,
    measure: Measure,
    *,
    target: TargetName | Mapping[str, Any] = "local",
    problem: Mapping[str, Any] | None = None,
    budget: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    sampler: str | BaseSampler = "guided",
    jobs: int = 1,
    retry_failed: bool = False,
    db: Location = None,
    unit: str = "",
    warmup: int = 0,
    repeats: int = 1,
    timeout: float | None = None,
    version: str | int = "",
    watch: Sequence[File] = (),
) -> TuneResult:
    """Searches for the config with the lowest `measure(problem, config)`, storing each result.

    An exception, or a cost that is not a number above zero, is a failure of that config alone.
    With a `timeout` the function runs in a child process, where it may also crash or hang.
    `target` is a label, a TOML file, or a mapping of figures with a "name".
    Raises NoResultError if no config succeeds.
    """
    if not callable(measure):
        raise InputError("measure must be a function of a problem and a config.")
    if not isinstance(sampler, BaseSampler) and sampler not in SAMPLERS:
        raise unknown("sampler", sampler, SAMPLERS)
    with at("problem"):
        values = {name: scalar(value) for name, value in (problem or {}).items()}
    plugin = registry.load(space) if isinstance(space, str) else plugin_for(space, [values], unit)
    if isinstance(target, Mapping) and not plugin.space.is_users:
        raise InputError("a built-in space's target is a name or a TOML file.")
    context = Context.of(plugin, _described(target) if isinstance(target, Mapping) else target)
    files = [watch] if isinstance(watch, str | os.PathLike) else watch
    keys: dict[str, Any] = {"unit": unit, "warmup": warmup, "repeats": repeats, "timeout": timeout}
    keys |= {"version": str(version), "watch": list(map(str, files))}
    runner = function_runner(measure, validated(Measuring, keys), plugin.space, Path())
    numbers = {"budget": budget, "seed": seed, "time_limit": time_limit}
    search = validated(Search, {n: v if v is None else scalar(v) for n, v in numbers.items()})
    workers, entry = Workers(jobs), Entry(plugin.space.problem(values))
    plan = search.plan(runner, jobs, sampler=sampler, retry_failed=retry_failed)
    kept = search.model_dump() | {
        "sampler": sampler if isinstance(sampler, str) else type(sampler).__name__
    }
    with open_store(db, create=True) as store:
        tuning = Tuning(store, context, [entry], runner, plugin.space.name, kept, workers=workers)
        tuning.search(plan, time_limit or math.inf)
        tuning.remeasure()
        tuning.finish()
        if not (cases := tuning.cases()):
            raise NoResultError(tuning.skipped(cases)[0].reason)
        records = store.records(plugin.space.name, context.target.name, entry.problem)
        return TuneResult(
            best=tuning.result(cases[0]),
            trials=_trials(records, cases[0].evidence),
            evaluated=tuning.evaluator.calls[Purpose.SEARCH],
            cached=tuning.cached,
            failed=len(tuning.evaluator.failures),
        )


def _described(target: Mapping[str, Any]) -> Target:
    if "name" not in target:
        raise InputError('target: key "name" is missing.')
    with at("target"):
        return Target(str(target["name"]), {k: scalar(v) for k, v in target.items() if k != "name"})


def _trials(records: Sequence[Record], evidence: Evidence) -> list[Trial]:
    latest = {r.config_key: r for r in records if r.source_id == evidence.source.id}
    return [
        Trial(config=record.config, cost=tally.cost, status=Status.OK, log="")
        if (tally := evidence.usable.get(name))
        else Trial(
            config=record.config,
            cost=record.outcome.cost,
            status=record.outcome.status,
            log=record.outcome.log,
        )
        for name, record in latest.items()
    ]
