"""The runs that an import is stored under: one for each target and source."""

import time
from collections import defaultdict

from autotune._core.records import Entry, Run, Source, key
from autotune._evidence.declaring import declaration_for_import
from autotune._exchange.history import exported_uses, first_export_times, redeclare
from autotune._exchange.results_file import ResultsFile
from autotune._store.declarations import Declaration, declare
from autotune._store.sources import add_metrics, add_state
from autotune._store.store import Store
from search_spaces.fields import JsonObject, Problem
from search_spaces.space import SearchSpace
from search_spaces.target import Target


class IntakeRuns:
    def __init__(self, store: Store, space: SearchSpace, results: ResultsFile, name: str) -> None:
        self._store, self._space, self._name = store, space, name
        self._context, self._objective = results.context, results.objective
        self.targets: dict[str, Target] = {}
        self._runs: dict[tuple[str, str], Run] = {}
        self._problems: dict[Run, dict[str, Problem]] = defaultdict(dict)
        self._latest: dict[Run, int] = {}
        """When the latest exported result of each was measured."""

    def run_for(self, target: Target, source: Source, problem_id: str, problem: Problem) -> Run:
        run = self._runs.get((target.name, source.id))
        if run is None:
            self.targets[target.name] = target
            run = self._runs[target.name, source.id] = self._begin(target, source)
        self._problems[run][problem_id] = problem
        return run

    def _begin(self, target: Target, source: Source) -> Run:
        store = self._store
        uses = exported_uses(self._history(target.name), source.id)
        usual = None if self._context else self._objective
        objective = uses[-1].objective if uses else usual
        run = store.begin_run(self._space, target, source, self._name, {}, objective)
        exported = self._context.get("sources", {}).get(source.id, {})
        add_metrics(store, store.source(source.id), exported.get("metrics", {}))
        add_state(store, source, map(str, exported.get("state", ())))
        return run

    def _history(self, target: str) -> JsonObject:
        history: JsonObject = self._context.get("history", {}).get(target, {})
        return history

    def measured_at(self, run: Run, at: int) -> None:
        self._latest[run] = max(at, self._latest.get(run, 1))

    def finish(self) -> None:
        """The problems must be stored by now."""
        for name, target in self.targets.items():
            runs = [run for run in self._runs.values() if run.target == name]
            latest = {run.source_id: self._latest[run] for run in runs if run in self._latest}
            times = first_export_times(self._context.get("ranking", {}).get(name, ()), latest)
            for run in runs:
                if self._space.is_users:
                    self._declare(run, target)
                self._finish(run, target, times.get(run.source_id) or time.time_ns())

    def _declare(self, run: Run, target: Target) -> None:
        problems = {key(problem): problem for problem in self._problems[run].values()}
        done = redeclare(self._store, run, self._history(target.name), problems)
        declared = declaration_for_import(self._store, self._space, target)
        if definition := self._context.get("definition"):
            declared = Declaration(definition, target, declared.precedence)
        declare(self._store, run, [problems[name] for name in problems.keys() - done], declared)

    def _finish(self, run: Run, target: Target, usual_time: int) -> None:
        """An exported source that was used for several objectives gets a run for each."""
        store = self._store
        labels = [Entry(**entry) for entry in self._context.get("labels", {}).get(run.target, ())]
        labelled = {key(entry.problem): entry for entry in labels}
        uses = exported_uses(self._history(target.name), run.source_id)
        for use in uses:
            own = run
            if use is not uses[-1]:
                source = store.source(run.source_id)
                own = store.begin_run(self._space, target, source, self._name, {}, use.objective)
            problems = use.problems or ([*self._problems[run].values()] if len(uses) == 1 else [])
            store.add_workload(own, [labelled.get(key(p), Entry(p)) for p in problems])
            store.finish_run(own, instant=use.at)
        if not uses:
            own_problems = self._problems[run].values() if run in self._latest else ()
            store.add_workload(
                run, [labelled.get(key(p), Entry(p)) for p in own_problems] or labels
            )
            store.finish_run(run, instant=usual_time)
