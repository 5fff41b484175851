"""One workload being tuned on one target: what every phase works on."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from autotune._core.context import Context, Ranking
from autotune._core.records import Entry, Purpose, Record, Source
from autotune._evidence.declaring import declare_for_study
from autotune._evidence.identity import source_for
from autotune._evidence.reader import Reader
from autotune._evidence.weighing import Evidence, weigh
from autotune._search.execution.evaluator import Evaluator
from autotune._search.execution.state import StateWatch
from autotune._search.execution.steps import Steps
from autotune._search.execution.workers import Workers
from autotune._search.progress import Meter, Progress
from autotune._store.store import Store
from runners.runner import Runner
from search_spaces.fields import JsonObject, Problem


def _text_values(context: Context) -> list[str]:
    """Those of a declared space's parameters, any of which may name a file to run."""
    parameters = context.space.definition().get("parameters", {})
    return [value for values in parameters.values() for value in values if isinstance(value, str)]


@dataclass(kw_only=True)
class Tuning:
    store: Store
    context: Context
    entries: Sequence[Entry]
    source: Source
    evaluator: Evaluator
    name: str
    settings: JsonObject
    """Stored with each run, to show how it was made."""
    progress: Progress | None
    cached: int = 0
    verified: int = 0
    notes: dict[str, Sequence[str]] = field(default_factory=dict)
    """What each problem's search had to say, by the problem's key."""

    @classmethod
    def begin(
        cls,
        store: Store,
        context: Context,
        *,
        entries: Sequence[Entry],
        runner: Runner,
        workers: Workers,
        name: str,
        settings: JsonObject,
        progress: Progress | None = None,
    ) -> "Tuning":
        """Stores the run and its workload."""
        objective = runner.objective
        ranking = Ranking(objective.name, objective.direction, objective.bounds)
        context = replace(context, objective=objective, ranking=ranking)
        problems = [entry.problem for entry in entries]
        fingerprint = partial(runner.fingerprint, _text_values(context))
        found = fingerprint()
        source = source_for(store, context, runner, found, problems)
        watch = StateWatch(source, found, fingerprint) if found else None
        run = store.begin_run(context.space, context.target, source, name, settings, objective)
        store.add_workload(run, entries)
        declare_for_study(store, context, run, problems)
        store.commit()
        return cls(
            store=store,
            context=context,
            entries=entries,
            source=store.source(source.id),
            evaluator=Evaluator(store, run, runner, context.target, workers, watch),
            name=name,
            settings=settings,
            progress=progress,
        )

    def with_runner(self, runner: Runner) -> "Tuning":
        """Begins a run of another runner on the same problems."""
        context = self.context
        source = Source.of(runner, context.target)
        run = self.store.begin_run(
            context.space, context.target, source, self.name, self.settings, context.objective
        )
        self.store.commit()
        evaluator = Evaluator(self.store, run, runner, context.target, self.evaluator.workers)
        return replace(self, source=source, evaluator=evaluator)

    @cached_property
    def reader(self) -> Reader:
        """For what other sources say, once the phases are over."""
        return Reader(self.store, self.context)

    def finish(self) -> None:
        self.store.finish_run(self.evaluator.run)
        self.store.commit()

    def records(self, problem: Problem) -> list[Record]:
        """From every source."""
        return self.store.records(self.context.space.name, self.context.target.name, problem)

    def evidence(self, problem: Problem, ignoring: Collection[Purpose] = ()) -> Evidence:
        records = [record for record in self.records(problem) if record.purpose not in ignoring]
        return weigh(self.context, problem, records, self.source)

    def drive(self, purpose: Purpose, steps: Callable[[Problem], Steps], parts: int = 1) -> None:
        """Runs the steps of every problem. Progress is counted in `parts` a problem."""
        meter = Meter(
            self.progress, f"{self.context.target.name}: {purpose}", len(self.entries), parts
        )
        meter.show()
        work = ((entry.problem, steps(entry.problem)) for entry in self.entries)
        self.evaluator.drive(work, purpose, meter)
