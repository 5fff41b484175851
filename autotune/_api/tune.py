"""Tunes one problem with a Python function."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from optuna.samplers import BaseSampler

from autotune._api.measuring import context_and_runner, search_settings
from autotune._core.context import TargetName
from autotune._core.records import Entry, Purpose, Record
from autotune._core.results import Trial, TuneResult
from autotune._evidence.failures import commonest_in_words
from autotune._evidence.tallies import samples_of
from autotune._evidence.weighing import Evidence
from autotune._search import phases
from autotune._search.answers import cases_of, result_of, skipped_by
from autotune._search.execution.workers import Workers
from autotune._search.strategies.samplers import SAMPLERS
from autotune._search.tuning import Tuning
from autotune._store.connection import Location
from autotune._store.store import open_store
from runners.generic.function import Measure
from runners.runner import Status
from search_spaces.declared.declaration import Space
from search_spaces.errors import NoResultError, unknown
from search_spaces.fields import Given
from search_spaces.files.text import File
from search_spaces.space import SearchSpace
from search_spaces.values import native


def tune(
    space: Space | str,
    measure: Measure,
    *,
    target: TargetName | Mapping[str, Any] = "local",
    problem: Given | None = None,
    budget: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    sampler: str | BaseSampler = "guided",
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
) -> TuneResult:
    """Searches for the config with the lowest `measure(problem, config)`, storing each result.

    The function may return several metrics by name. The `objective` is the one to optimise, in its
    `direction`, and `bounds` such as "energy <= 2" limit the others.
    An exception, or a cost that is not a number above zero, is a failure of that config alone.
    With a `timeout` the function runs in a child process, where it may also crash or hang.
    `target` is a label, a TOML file, or a mapping of figures with a "name".
    Raises NoResultError if no config succeeds.
    """
    if not isinstance(sampler, BaseSampler) and sampler not in SAMPLERS:
        raise unknown("sampler", sampler, SAMPLERS)
    values = {name: native(value) for name, value in (problem or {}).items()}
    context, runner = context_and_runner(
        space,
        measure,
        [values],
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
    search = search_settings(budget=budget, seed=seed, time_limit=time_limit)
    workers = Workers(jobs)
    plan = replace(search.plan(runner, jobs), sampler=sampler, retry_failed=retry_failed)
    sampler_name = sampler if isinstance(sampler, str) else type(sampler).__name__
    entry = Entry(context.space.problem(values))
    with open_store(db, create=True) as store:
        tuning = Tuning.begin(
            store,
            context,
            entries=[entry],
            runner=runner,
            workers=workers,
            name=context.space.name,
            settings=search.model_dump() | {"sampler": sampler_name},
        )
        phases.search(tuning, plan, time_limit or math.inf)
        phases.remeasure(tuning)
        tuning.finish()
        return _tune_result(tuning)


def _tune_result(tuning: Tuning) -> TuneResult:
    cases = cases_of(tuning)
    if not cases:
        raise NoResultError(skipped_by(tuning, ())[0].reason)
    (case,) = cases
    records = tuning.records(case.entry.problem)
    own = [record for record in records if record.source_id == tuning.source.id]
    latest = {record.config_key: record for record in own}
    latest |= {
        r.config_key: r
        for r in own
        if r.outcome.status != Status.OK and r.config_key in case.evidence.failed
    }
    return TuneResult(
        best=result_of(tuning, case),
        trials=[_trial(tuning.context.space, each, case.evidence) for each in latest.values()],
        evaluated=tuning.evaluator.calls[Purpose.SEARCH],
        cached=tuning.cached,
        failed=len(tuning.evaluator.failures),
        commonest_failure=commonest_in_words(tuning.evaluator.failures),
    )


def _trial(space: SearchSpace, record: Record, evidence: Evidence) -> Trial:
    """A usable config shows its pooled cost, and any other its latest outcome."""
    tally = evidence.usable.get(record.config_key)
    if tally:
        return Trial(
            config=space.as_given(tally.config),
            cost=tally.value,
            status=Status.OK,
            log="",
            metrics=tally.metrics,
        )
    outcome = record.outcome
    samples = samples_of(outcome, evidence.source, evidence.objective.name)
    return Trial(
        config=space.as_given(record.config),
        cost=statistics.median(samples) if samples else None,
        status=outcome.status,
        log=outcome.log,
        metrics={name: metric.value for name, metric in outcome.metrics.items()},
    )
