"""Tunes a workload on one target, in phases: search, compare across problems, verify."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autotune._core.context import Context
from autotune._core.records import Entry, Purpose, Record, Source, key
from autotune._core.results import Baseline, Result, Skipped
from autotune._evidence.weighing import Case, Evidence, weigh
from autotune._search.execution.evaluator import Evaluator
from autotune._search.execution.workers import Workers
from autotune._search.problem_search import UNLIMITED, Plan, ProblemSearch, Steps
from autotune._search.strategies.asker import quiet_optuna
from autotune._search.strategies.transfer import Transfer
from autotune._store.store import Store
from runners.runner import Runner, Status, Trust
from search_spaces.fields import Config, Problem

Progress = Callable[[str, int, int], None]
"""Told a phase's name, how much of it is done, and how much there is."""

LEADERS_REMEASURED = 4
REMEASUREMENTS = 2


@dataclass
class Tuning:
    store: Store
    context: Context
    entries: Sequence[Entry]
    runner: Runner
    name: str
    settings: Mapping[str, Any]
    """Kept with the run, to show how it was made."""
    workers: Workers
    progress: Progress | None = None

    def __post_init__(self) -> None:
        self.source = Source.of(self.runner, self.context.target)
        self.evaluator = self._begin(self.runner)
        self.store.add_workload(self.evaluator.run, self.entries)
        self.store.commit()
        self.cached = self.verified = 0
        self._notes: dict[str, Sequence[str]] = {}

    def _begin(self, runner: Runner) -> Evaluator:
        space, target = self.context.space, self.context.target
        run = self.store.begin_run(
            space, target, Source.of(runner, target), self.name, self.settings
        )
        self.store.commit()
        return Evaluator(self.store, run, runner, target, self.workers)

    def finish(self) -> None:
        self.store.finish_run(self.evaluator.run)
        self.store.commit()

    def _records(self, problem: Problem) -> list[Record]:
        return self.store.records(self.context.space.name, self.context.target.name, problem)

    def _drive(
        self,
        evaluator: Evaluator,
        purpose: Purpose,
        steps: Callable[[Problem], Steps],
        share: int = 1,
    ) -> None:
        """Progress is counted in `share` parts a problem."""
        phase, total = f"{self.context.target.name}: {purpose}", len(self.entries) * share
        over, shown = 0, -1

        def show(results: int) -> None:
            nonlocal shown
            unfinished = min(results * (share > 1), max(total - over * share - 1, 0))
            if self.progress and (count := over * share + unfinished) > shown:
                self.progress(phase, shown := count, total)

        def done() -> None:
            nonlocal over
            over += 1
            show(0)

        show(0)
        evaluator.drive(((e.problem, steps(e.problem)) for e in self.entries), purpose, done, show)

    def _alternatives(self, problem: Problem) -> dict[str, Context]:
        others = self.context.space.alternatives(problem, self.context.options)
        return {label: replace(self.context, options=options) for label, options in others.items()}

    def search(self, plan: Plan, seconds: float = math.inf) -> None:
        """Each problem has an equal share of the time that is left when it begins."""
        transfer = Transfer(self.store, self.context, self.source, self.entries)
        end, waiting = time.monotonic() + seconds, iter(range(len(self.entries), 0, -1))

        def steps(problem: Problem) -> Steps:
            now, share = time.monotonic(), min(self.evaluator.width / next(waiting), 1)
            stored, reused = self._records(problem), set[str]()
            before = {r.config_key: r for r in stored if r.source_id == self.source.id}
            self.evaluator.has_worked |= any(r.outcome.cost for r in before.values())
            for context in (self.context, *self._alternatives(problem).values()):
                limits = (now + (end - now) * share, self.evaluator.patience)
                search = ProblemSearch(context, self.source, plan, problem, transfer, *limits)
                yield from search.steps(
                    stored if context is self.context else self._records(problem)
                )
                self._notes.setdefault(key(problem), search.notes)
                reused |= search.charged & before.keys()
            self.cached += sum(
                not plan.retry_failed or bool(before[n].outcome.cost) for n in reused
            )

        is_slow = self.source.trust > Trust.BUILT_IN_SIMULATOR and plan.budget < UNLIMITED
        with quiet_optuna():
            self._drive(self.evaluator, Purpose.SEARCH, steps, plan.budget if is_slow else 1)

    def remeasure(self) -> None:
        """Measures the search's leaders and the baseline again, in turns, then whichever wins.

        The best of many noisy timings is mostly the luckiest.
        """

        def steps(problem: Problem) -> Steps:
            once = [r for r in self._records(problem) if r.purpose != Purpose.REMEASURE]
            first = weigh(self.context, problem, once, self.source)
            ranked = sorted(first.usable, key=lambda name: (first.usable[name].cost, name))
            leaders = [*ranked[:LEADERS_REMEASURED], key(self.context.baseline(problem))]
            while len(ranked) > 1:
                records = self._records(problem)
                now = weigh(self.context, problem, records, self.source)
                own = (r for r in records if r.source_id == self.source.id)
                again = Counter(r.config_key for r in own if r.purpose == Purpose.REMEASURE)
                names = [*leaders, key(now.winner.config)] if now.usable else []
                due = [
                    n for n in dict.fromkeys(names) if n in now.usable and again[n] < REMEASUREMENTS
                ]
                if not due:
                    return
                yield [self.context.space.config(now.usable[name].config) for name in due]

        if self.runner.noisy:
            self._drive(self.evaluator, Purpose.REMEASURE, steps)

    def evaluate(self, wanted: Callable[[Problem], Sequence[Config]]) -> None:
        """Evaluates each legal, new config that is wanted for a problem, outside any budget."""

        def steps(problem: Problem) -> Steps:
            records = self._records(problem)
            own = {r.config_key for r in records if r.source_id == self.source.id}
            known = own | {r.config_key for r in records if r.outcome.status.vetoes}
            fresh = list({key(c): c for c in wanted(problem) if key(c) not in known}.values())
            reasons = self.context.reasons(problem, fresh)
            if legal := [c for c, reason in zip(fresh, reasons, strict=True) if not reason]:
                yield legal

        self._drive(self.evaluator, Purpose.TABLE, steps)

    def verify(self, verifier: Runner) -> None:
        """Checks each winner. One that is vetoed gives way to the next."""
        evaluator = self._begin(verifier)

        def steps(problem: Problem) -> Steps:
            while True:
                records = self._records(problem)
                evidence = weigh(self.context, problem, records, self.source)
                checked = {r.config_key for r in records if r.source_id == evaluator.run.source_id}
                if not evidence.usable or key(evidence.winner.config) in checked:
                    return
                yield [self.context.space.config(evidence.winner.config)]

        self._drive(evaluator, Purpose.VERIFY, steps)
        self.verified += evaluator.calls[Purpose.VERIFY]
        self.store.finish_run(evaluator.run)

    def cases(self, *, searched_only: bool = False) -> list[Case]:
        cases = []
        for entry in self.entries:
            records = self._records(entry.problem)
            if searched_only:
                # What is measured after the search must not change what the search led to.
                later = (Purpose.TABLE, Purpose.REMEASURE)
                records = [record for record in records if record.purpose not in later]
            evidence = weigh(self.context, entry.problem, records, self.source)
            if evidence.usable:
                cases.append(Case(entry, evidence))
        return cases

    def result(self, case: Case) -> Result:
        problem, alternatives = case.entry.problem, {}
        for label, evidence in self._other_answers(problem):
            config = self.context.space.config(evidence.winner.config)
            alternatives[label] = Baseline(config, evidence.winner.cost)
        result = case.evidence.result(self.context, problem)
        notes = tuple(dict.fromkeys((*self._notes.get(key(problem), ()), *result.notes)))
        return replace(result, name=case.entry.name, notes=notes, alternatives=alternatives)

    def alternatives(self) -> dict[str, list[Case]]:
        found: dict[str, list[Case]] = {}
        for entry in self.entries:
            for label, evidence in self._other_answers(entry.problem):
                found.setdefault(label, []).append(Case(entry, evidence))
        return found

    def _other_answers(self, problem: Problem) -> Iterable[tuple[str, Evidence]]:
        for label, context in self._alternatives(problem).items():
            if (evidence := weigh(context, problem, self._records(problem), self.source)).usable:
                yield label, evidence

    def skipped(self, cases: Sequence[Case]) -> list[Skipped]:
        answered = {key(case.entry.problem) for case in cases}
        return [
            Skipped(
                target=self.context.target.name,
                problem=entry.problem,
                name=entry.name,
                reason=self._why_skipped(entry.problem),
            )
            for entry in self.entries
            if key(entry.problem) not in answered
        ]

    def _why_skipped(self, problem: Problem) -> str:
        reasons = list(self._notes.get(key(problem), ()))
        records = sorted(self._records(problem), key=lambda r: r.source_id != self.source.id)
        failures = (record.outcome for record in records if record.outcome.status != Status.OK)
        if first := next(failures, None):
            reasons.append(f"No config succeeded. The first failure ({first.status}): {first.log}")
        for label, evidence in self._other_answers(problem):
            best = self.context.space.summarize_config(
                self.context.space.config(evidence.winner.config)
            )
            reasons.append(f"Best of {label}: {best}.")
        return " ".join(reasons) or "No config has a cost."
