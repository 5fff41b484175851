"""Evaluates what a table picks on a workload, beside the baseline and some rivals."""

import logging
import os
from collections.abc import Sequence

from autotune._core.context import Context
from autotune._evidence.reader import Reader
from autotune._evidence.weighing import Case
from autotune._search import phases
from autotune._search.answers import cases_of
from autotune._search.execution.workers import Workers
from autotune._search.progress import Progress
from autotune._search.tuning import Tuning
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._study.study_file import load_study
from autotune._study.workloads import load_entries
from autotune._tables.checking import Chooser
from runners.runner import Runner
from search_spaces.errors import InputError, NoResultError
from search_spaces.fields import Config, Given, Problem
from search_spaces.files.text import File
from search_spaces.target import is_file

RUN_NAME = "check"
FAVOURITES = 16
"""Of the model's, which stand for a problem's best config where the runner is cheap."""
log = logging.getLogger("autotune")


def try_on_workload(
    context: Context,
    choosers: Sequence[Chooser],
    workloads: Sequence[File],
    *,
    dims: Given | None,
    runner: File | None,
    source: str | None,
    db: Location,
    progress: Progress | None,
) -> tuple[list[Case], int]:
    """The problems that have results, and the number of runner calls that it took."""
    entries = load_entries(context.plugin, workloads, dims=dims)
    evaluating = None if source else _runner(context, runner)
    calls = 0
    with open_store(db, create=evaluating is not None) as store:
        if evaluating:
            tuning = Tuning.begin(
                store,
                context,
                entries=entries,
                runner=evaluating,
                workers=Workers(1),
                name=RUN_NAME,
                settings={},
                progress=progress,
            )
            phases.compare(tuning, lambda problem: _wanted(tuning, choosers, problem))
            tuning.finish()
            cases = cases_of(tuning)
            calls = tuning.evaluator.calls.total()
        else:
            cases = Reader(store, context, source).cases(entries)
    way_out = (
        "" if evaluating else " Name a study whose runner can measure them: --with STUDY.toml."
    )
    if not cases:
        raise NoResultError(f"no problem of the workload has a usable result.{way_out}")
    if len(cases) < len(entries):
        message = "%d of %d problems have no usable result, and are left out.%s"
        log.warning(message, len(entries) - len(cases), len(entries), way_out)
    return cases, calls


def _runner(context: Context, given: File | None) -> Runner | None:
    """None for a space that has only its stored results to go by."""
    name = None if given is None else os.fspath(given)
    if name and is_file(name):
        study = load_study(name, [context.target.name] if context.space.is_users else ())
        if study.contexts[0].space.name != context.space.name:
            raise InputError(f'{name}: it is not a study of space "{context.space.name}".')
        return study.runner
    if name is None and not context.plugin.simulator:
        return None
    return context.plugin.runner(name)


def _wanted(tuning: Tuning, choosers: Sequence[Chooser], problem: Problem) -> list[Config]:
    context = tuning.context
    wanted = [context.baseline(problem), *(chooser.choose(problem) for chooser in choosers)]
    if tuning.evaluator.runner.policy.is_costly:
        wanted += choosers[0].configs
    else:
        wanted += context.ranked(problem, FAVOURITES)[0].configs.take(slice(FAVOURITES)).rows()
    return [config for config in wanted if config]
