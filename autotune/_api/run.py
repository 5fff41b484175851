"""Runs a study."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from autotune._api.arguments import as_list
from autotune._core.context import TargetName
from autotune._core.results import Interrupted, RunReport
from autotune._search.execution.cluster import cluster
from autotune._search.execution.workers import Workers
from autotune._search.progress import Progress
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._study.conducting import StudyRun
from autotune._study.study_file import load_study
from autotune._tables.emit.outputs import DEFAULT_OUT
from search_spaces.files.output import make_folder
from search_spaces.files.text import File


def run(
    study: File,
    *,
    target: TargetName | Sequence[TargetName] = (),
    budget: int | None = None,
    total: int | None = None,
    time_limit: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    retry_failed: bool = False,
    out: File = DEFAULT_OUT,
    db: Location = None,
    progress: Progress | None = None,
) -> RunReport:
    """Tunes every problem on every target, stores each result, and writes the tables to `out`.

    On Ctrl-C it raises Interrupted, a KeyboardInterrupt whose `report` has the best so far.
    """
    loaded = load_study(
        study, as_list(target), budget=budget, total=total, seed=seed, time_limit=time_limit
    )
    make_folder(Path(out))
    local = Workers(1 if jobs is None else jobs)
    with (
        cluster(scheduler, jobs) if scheduler else nullcontext(local) as workers,
        open_store(db, create=True) as store,
    ):
        plan = loaded.search.plan(loaded.runner, workers.jobs)
        study_run = StudyRun(
            study=loaded,
            plan=replace(plan, runners_up=bool(loaded.verifier), retry_failed=retry_failed),
            store=store,
            workers=workers,
            local_jobs=local.jobs,
            folder=Path(out),
            progress=progress,
        )
        try:
            study_run.tune_every_target()
        except KeyboardInterrupt:
            store.roll_back()
            raise Interrupted(study_run.report(interrupted=True)) from None
        return study_run.report(interrupted=False)
