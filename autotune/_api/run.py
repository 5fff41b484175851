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
from autotune._study.built_run import BuiltRun
from autotune._study.conducting import StudyRun
from autotune._study.study_file import Study, load_study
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
    local = Workers(1 if jobs is None else jobs)
    search = {"budget": budget, "total": total, "seed": seed, "time_limit": time_limit}
    loaded = load_study(study, as_list(target), jobs=local.jobs, **search)
    make_folder(Path(out))
    with (
        cluster(scheduler, jobs) if scheduler else nullcontext(local) as workers,
        open_store(db, create=True) as store,
    ):

        def begin(part: Study) -> StudyRun:
            runner = workers.place(part.runner, [context.target for context in part.contexts])
            plan = part.search.plan(runner, workers.jobs)
            runners_up = bool(part.verifier or part.builds)
            return StudyRun(
                study=replace(part, runner=runner),
                plan=replace(plan, runners_up=runners_up, retry_failed=retry_failed),
                store=store,
                workers=workers,
                local_jobs=local.jobs,
                folder=Path(out),
                progress=progress,
            )

        built = BuiltRun(study=loaded, begin=begin, folder=Path(out))
        study_run = built if loaded.builds else begin(loaded)
        try:
            study_run.tune_every_target()
        except KeyboardInterrupt:
            store.roll_back()
            raise Interrupted(study_run.report(interrupted=True)) from None
        return study_run.report(interrupted=False)
