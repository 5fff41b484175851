"""Takes a study through its phases on each target, writes its files, and reports."""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autotune._core.context import Context
from autotune._core.records import Purpose, key
from autotune._core.results import Result, RunReport, Skipped
from autotune._evidence.failures import commonest_in_words
from autotune._evidence.weighing import Case
from autotune._search import phases
from autotune._search.answers import alternative_cases, cases_of, result_of, skipped_by
from autotune._search.execution.workers import Workers
from autotune._search.plan import UNLIMITED, Plan
from autotune._search.progress import Progress
from autotune._search.remeasuring import turns_allowed
from autotune._search.tuning import Tuning
from autotune._store.store import Store
from autotune._study.study_file import Study
from autotune._study.whole_workload import tune_whole, with_table_results
from autotune._tables.description import summary_of
from autotune._tables.emit.outputs import Tuned, safe_stem, write_outputs
from autotune._tables.learn.learning import learn_table
from autotune._tables.learn.rules import SHORTLIST_PER_RULE, shortlist
from autotune._tables.stored import remember
from autotune._tables.table import Table

MOST_COUNTED = 16
"""Problems whose candidates are listed only to say how many calls a study may make."""
log = logging.getLogger("autotune")


@dataclass(kw_only=True)
class StudyRun:
    study: Study
    plan: Plan
    store: Store
    workers: Workers
    local_jobs: int
    """For work that stays on this machine, such as compiling a spec."""
    folder: Path
    progress: Progress | None
    _tunings: list[Tuning] = field(default_factory=list, init=False)
    _cases: dict[str, Sequence[Case]] = field(default_factory=dict, init=False)
    """Of each target whose phases are over, by its name."""
    _tables: dict[str, Table] = field(default_factory=dict, init=False)
    _files: list[Path] = field(default_factory=list, init=False)

    @property
    def tunings(self) -> Sequence[Tuning]:
        return self._tunings

    def tune_every_target(self) -> None:
        """Each target has an equal share of the time that is left when it begins."""
        contexts = self.study.contexts
        self._say_most_calls()
        end = time.monotonic() + (self.study.search.time_limit or math.inf)
        for position, context in enumerate(contexts):
            seconds = (end - time.monotonic()) / (len(contexts) - position)
            tuning = self._begin(context)
            self._tunings.append(tuning)
            self._run_phases(tuning, seconds)
            cases = cases_of(tuning)
            self._cases[context.target.name] = cases
            self._files += self._write_files(tuning, cases)
            tuning.finish()

    @property
    def _total(self) -> int | None:
        return self.study.search.total_for(len(self.study.entries))

    @property
    def _compares_shortlist(self) -> bool:
        return bool(self.study.tables.formats) and len(self.study.entries) > 1

    def _say_most_calls(self) -> None:
        """A budget is for one problem's search, and a study makes more calls than that."""
        study, problems = self.study, len(self.study.entries)
        if self._total or self.plan.budget == UNLIMITED or study.runner.policy.predicts:
            return
        context = study.contexts[0]
        others = max((len(context.alternatives(e.problem)) for e in study.entries), default=0)
        configs = self._most_configs()
        searched = min(self.plan.budget, configs)
        each = {"to search": searched * (1 + others)}
        if self._compares_shortlist and searched < configs:
            shortlisted = SHORTLIST_PER_RULE * study.tables.max_rules
            each["for the table"] = min(shortlisted, configs - searched)
        if study.runner.noisy:
            each["to measure again"] = turns_allowed(study.runner.glances, sum(each.values()))
        if len(each) > 1:
            log.warning(
                "up to %s runner calls a target: %s. `--total N` caps them all.",
                f"{problems * sum(each.values()):,}",
                ", ".join(f"{problems * calls:,} {purpose}" for purpose, calls in each.items()),
            )

    def _most_configs(self) -> int:
        """A user's own space may be smaller than the budget. The baseline may lie outside it."""
        context, entries = self.study.contexts[0], self.study.entries
        if not context.space.is_declared or len(entries) > MOST_COUNTED:
            return UNLIMITED
        counts = (
            len(context.space.candidates(entry.problem, each.target, each.options).configs)
            for each in self.study.contexts
            for entry in entries
        )
        return max(counts, default=0) + (1 if context.heuristic else 0)

    def _begin(self, context: Context) -> Tuning:
        settings = self.study.search.model_dump() | {
            "budget": None if self.plan.budget == UNLIMITED else self.plan.budget,
            "batch": self.plan.batch,
            "options": self.study.options,
            "heuristic": context.heuristic.name if context.heuristic else None,
        }
        return Tuning.begin(
            self.store,
            context,
            entries=self.study.entries,
            runner=self.study.runner,
            workers=self.workers,
            name=self.study.name,
            settings=settings,
            progress=self.progress,
        )

    def _run_phases(self, tuning: Tuning, seconds: float) -> None:
        study = self.study
        if self._total:
            tune_whole(
                tuning,
                self.plan,
                total=self._total,
                tables=study.tables,
                seconds=seconds,
                verifier=study.verifier,
            )
            return
        phases.search(tuning, self.plan, seconds)
        if study.verifier:
            phases.verify(tuning, study.verifier)
        if self._compares_shortlist:
            self._compare_shortlist(tuning)
        phases.remeasure(tuning)
        if study.verifier:
            phases.verify(tuning, study.verifier)

    def _compare_shortlist(self, tuning: Tuning) -> None:
        """Evaluates the configs that a table may use on every problem that has an answer."""
        # If later results could change the shortlist, every rerun would have more to evaluate.
        searched = cases_of(tuning, ignoring=[Purpose.TABLE, Purpose.REMEASURE])
        max_rules = self.study.tables.max_rules
        configs = shortlist(tuning.context, searched, max_rules) if searched else []
        answered = {key(case.entry.problem) for case in searched}
        phases.compare(tuning, lambda problem: configs if key(problem) in answered else ())

    def _write_files(self, tuning: Tuning, cases: Sequence[Case]) -> list[Path]:
        context, tables = tuning.context, self.study.tables
        alternatives = alternative_cases(tuning)
        # With no answer under the study's own options, a space's writers may still give another.
        formats = [name for name in tables.formats if cases or name in context.plugin.writers]
        learned_from = cases or next(iter(alternatives.values()), ())
        if not (formats and learned_from):
            return []
        table = learn_table(context, learned_from, tables.limits, tables.kind)
        if cases:
            remember(self.store, table, cases)
            self._tables[context.target.name] = table
        tuned = Tuned(
            stem=safe_stem(self.study.name, context.target.name),
            context=context,
            cases=cases,
            table=table,
            max_rules=tables.max_rules,
            workloads=self.study.workloads,
            sizes=self.study.sizes,
            jobs=self.local_jobs,
            folder=self.folder,
            alternatives=alternatives,
        )
        return write_outputs(tuned, formats, self.folder)

    def report(self, *, interrupted: bool) -> RunReport:
        """After an interrupt, a problem with no result was not skipped, only not reached."""
        calls: Counter[Purpose] = Counter()
        results: list[Result] = []
        skipped: list[Skipped] = []
        for tuning in self._tunings:
            cases = self._cases.get(tuning.context.target.name) or cases_of(tuning)
            calls += tuning.evaluator.calls
            found = [result_of(tuning, case) for case in cases]
            table = self._tables.get(tuning.context.target.name)
            if self._total and table:
                found = with_table_results(tuning, found, table)
            results += tuning.context.with_winner_notes(found)
            if not interrupted:
                skipped += skipped_by(tuning, found)
        failures = [each for tuning in self._tunings for each in tuning.evaluator.failures]
        return RunReport(
            space=self.study.contexts[0].space.name,
            evaluated=calls[Purpose.SEARCH],
            cached=sum(tuning.cached for tuning in self._tunings),
            failed=len(failures),
            remeasured=calls[Purpose.REMEASURE],
            filled=calls[Purpose.TABLE],
            verified=sum(tuning.verified for tuning in self._tunings),
            files=self._files,
            results=results,
            skipped=skipped,
            accuracy=self.study.runner.accuracy,
            total=self._total,
            tables=[summary_of(table) for table in self._tables.values()],
            commonest_failure=commonest_in_words(failures),
        )
