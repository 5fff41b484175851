"""Runs a study."""

import math
import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from autotune._core.context import TargetName
from autotune._core.records import Purpose, key
from autotune._core.results import Interrupted, RunReport
from autotune._evidence.weighing import Case
from autotune._search.execution.cluster import cluster
from autotune._search.execution.workers import Workers
from autotune._search.problem_search import UNLIMITED
from autotune._search.tuning import Progress, Tuning
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._study.study_file import Study, load_study
from autotune._tables.emit.outputs import DEFAULT_OUT, Tuned, safe_stem, write_outputs
from autotune._tables.learn.learning import learn_table, shortlist
from autotune._tables.stored import remember
from search_spaces.files.output import make_folder
from search_spaces.files.text import File


def run(
    study: File,
    *,
    target: TargetName | Sequence[TargetName] = (),
    budget: int | None = None,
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
    targets = [target] if isinstance(target, str | os.PathLike) else target
    loaded = load_study(study, targets, budget=budget, seed=seed, time_limit=time_limit)
    make_folder(Path(out))
    here = nullcontext(Workers(1 if jobs is None else jobs))
    with (
        cluster(scheduler, jobs) if scheduler else here as workers,
        open_store(db, create=True) as store,
    ):
        plan = loaded.search.plan(
            loaded.runner, workers.jobs, runners_up=bool(loaded.verifier), retry_failed=retry_failed
        )
        kept = loaded.search.model_dump() | {"batch": plan.batch, "options": loaded.options}
        kept["budget"] = None if plan.budget == UNLIMITED else plan.budget
        end = time.monotonic() + (loaded.search.time_limit or math.inf)
        tuned: list[tuple[Tuning, Sequence[Case] | None]] = []
        files: list[Path] = []
        try:
            for position, context in enumerate(loaded.contexts):
                work = (store, context, loaded.entries, loaded.runner, loaded.name, kept)
                tuned.append((tuning := Tuning(*work, workers, progress), None))
                tuning.search(plan, (end - time.monotonic()) / (len(loaded.contexts) - position))
                tuned[-1] = (tuning, cases := _settle(tuning, loaded))
                files += _publish(tuning, loaded, cases, Path(out), jobs or 1)
                tuning.finish()
        except KeyboardInterrupt:
            store.link.roll_back()
            raise Interrupted(_report(loaded, tuned, files, interrupted=True)) from None
        return _report(loaded, tuned, files, interrupted=False)


def _report(
    study: Study,
    tuned: Sequence[tuple[Tuning, Sequence[Case] | None]],
    files: Sequence[Path],
    interrupted: bool,
) -> RunReport:
    settled = [(tuning, tuning.cases() if cases is None else cases) for tuning, cases in tuned]
    calls = sum((tuning.evaluator.calls for tuning, _ in tuned), Counter[Purpose]())
    return RunReport(
        space=study.contexts[0].space.name,
        evaluated=calls[Purpose.SEARCH],
        cached=sum(tuning.cached for tuning, _ in tuned),
        failed=sum(len(tuning.evaluator.failures) for tuning, _ in tuned),
        remeasured=calls[Purpose.REMEASURE],
        filled=calls[Purpose.TABLE],
        verified=sum(tuning.verified for tuning, _ in tuned),
        files=files,
        results=[tuning.result(case) for tuning, cases in settled for case in cases],
        skipped=[] if interrupted else [s for t, cases in settled for s in t.skipped(cases)],
        accuracy=study.runner.accuracy,
    )


def _settle(tuning: Tuning, study: Study) -> list[Case]:
    """What follows the search: the table's configs are compared, and the winners confirmed."""
    if study.verifier:
        tuning.verify(study.verifier)
    if study.tables.formats and len(study.entries) > 1:
        # The shortlist rests on the search alone. If what it led to could change it, every rerun
        # would have something new to evaluate.
        searched = tuning.cases(searched_only=True)
        shared = shortlist(tuning.context, searched, study.tables.max_rules) if searched else ()
        answered = {key(case.entry.problem) for case in searched}
        tuning.evaluate(lambda problem: shared if key(problem) in answered else ())
    tuning.remeasure()
    if study.verifier:
        tuning.verify(study.verifier)
    return tuning.cases()


def _publish(
    tuning: Tuning, study: Study, cases: Sequence[Case], folder: Path, jobs: int
) -> list[Path]:
    context, tables, alternatives = tuning.context, study.tables, tuning.alternatives()
    formats = [name for name in tables.formats if cases or name in context.plugin.writers]
    # With no answer under the study's own options, a space's writers may still give another.
    learned_from = cases or next(iter(alternatives.values()), ())
    if not (formats and learned_from):
        return []
    table = learn_table(context, learned_from, **tables.model_dump(exclude={"formats"}))
    if cases:
        remember(tuning.store, table, cases)
    stem = safe_stem(study.name, context.target.name)
    origin = (study.workload, study.dims, jobs, folder, alternatives)
    tuned = Tuned(stem, context, cases, table, tables.max_rules, *origin)
    return write_outputs(tuned, formats, folder)
