"""Runs what searches ask for, in parallel if wanted, and commits each result as it arrives."""

import math
import threading
import time
import warnings
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from autotune._core.records import Purpose, Record, Run, key
from autotune._evidence.failures import commonest
from autotune._evidence.tallies import for_search
from autotune._search.execution.faults import Attempt, FaultGuard
from autotune._search.execution.metrics import as_stored, require_bounded_metrics
from autotune._search.execution.state import StateWatch
from autotune._search.execution.steps import Glances, OpenSearch, Steps, one_batch
from autotune._search.execution.workers import Arrivals, Task, Workers
from autotune._search.progress import Meter
from autotune._store.store import Store
from runners.processes.programs import Family
from runners.runner import Effort, Outcome, Runner, Status
from search_spaces.errors import NoResultError
from search_spaces.fields import Problem
from search_spaces.target import Target

FAILURES_BEFORE_GIVING_UP = 12
"""On one problem, with no success."""
FAILURES_BEFORE_STOPPING = 48
"""In the whole study, with no success."""
SEARCHES_PER_JOB = 4
"""Searches kept open in a lane, so that no worker waits for a single search's next batch."""
_hushing = threading.Lock()
"""Warning filters are the whole process's, so two threads must not each restore the other's."""


@dataclass
class _Lane:
    """Searches whose batches were started together."""

    searches: Sequence[OpenSearch] = ()
    arrivals: Arrivals | tuple[()] = ()


def _abandon(lanes: Iterable[_Lane], family: Family) -> None:
    family.stop()
    # joblib would warn that the tasks in flight were wasted.
    with _hushing, warnings.catch_warnings(action="ignore"):
        for lane in lanes:
            if isinstance(lane.arrivals, Generator):
                lane.arrivals.close()


@dataclass
class Evaluator:
    store: Store
    run: Run
    runner: Runner
    target: Target
    workers: Workers
    watch: StateWatch | None = None
    calls: Counter[Purpose] = field(default_factory=Counter, init=False)
    calls_left: float = field(default=math.inf, init=False)
    failures: list[Outcome] = field(default_factory=list, init=False)
    has_worked: bool = field(default=False, init=False)
    """Whether the source is known to have succeeded on anything."""

    def __post_init__(self) -> None:
        self._source = self.store.source(self.run.source_id)
        policy = self.runner.policy
        self._series = time.time_ns() if policy.on_hardware or self.runner.noisy else None
        self._guard = FaultGuard(self.store, self.run, self._works) if policy.on_hardware else None
        self._leaders: dict[str, float] = {}
        """The lowest cost of this run, by the problem's key."""

    @property
    def patience(self) -> int:
        """While nothing at all has worked, later problems get only a short try."""
        if len(self.failures) >= FAILURES_BEFORE_GIVING_UP and not self.has_worked:
            return FAILURES_BEFORE_GIVING_UP // 4
        return FAILURES_BEFORE_GIVING_UP

    @property
    def width(self) -> int:
        """How many searches share a lane."""
        return SEARCHES_PER_JOB * self.workers.jobs if self._is_parallel else 1

    @property
    def _is_parallel(self) -> bool:
        return not self.runner.policy.predicts and self.workers.shares_out(self.runner)

    def drive(self, work: Iterable[tuple[Problem, Steps]], purpose: Purpose, meter: Meter) -> None:
        """Takes each problem's steps to their end."""
        calls_before = self.calls.total()
        try:
            with self.workers.reserved():
                self._take_turns(work, purpose, meter)
                if self._guard and self.calls.total() > calls_before:
                    self._guard.check(self.calls_left, is_over=True)
        except BaseException:
            # If it was the database that failed, that is the error to show.
            with suppress(Exception):
                self._save_what_was_learned()
            raise
        if self.watch and self.calls.total() > calls_before:
            self.watch.look(self.store)
            self.store.commit()

    def _take_turns(
        self, work: Iterable[tuple[Problem, Steps]], purpose: Purpose, meter: Meter
    ) -> None:
        """The lanes take turns.

        A lane's results are committed, its searches choose their next batches, waiting ones take
        the places of those that ended, and it starts again.
        """
        family = Family()
        waiting = (OpenSearch(problem, steps) for problem, steps in work)
        lane_count = self.runner.policy.lanes if self._is_parallel else 1
        lanes = deque(_Lane() for _ in range(lane_count))
        try:
            while lanes:
                lane = lanes[0]
                for task, outcomes in lane.arrivals:
                    self._commit(lane.searches[task.search], task, outcomes, purpose)
                    meter.show(sum(search.results for search in lane.searches))
                lanes.popleft()
                if self._guard:
                    self._guard.check(self.calls_left)
                ready = self._advanced(chain(lane.searches, waiting), meter)
                searches = list(islice(ready, self.width))
                if searches:
                    lanes.append(_Lane(searches, self._start(searches)))
        except BaseException:
            _abandon(lanes, family)
            raise

    def _save_what_was_learned(self) -> None:
        self.store.roll_back()
        if self.watch:
            self.watch.look(self.store)
        if self._guard:
            self._guard.leave_in_doubt()
        self.store.commit()

    def _works(self, attempt: Attempt) -> bool:
        """A check of the process, whose result is not stored."""
        search = OpenSearch(attempt.problem, one_batch(Glances([attempt.config])))
        search.advance()
        self.calls[Purpose.REMEASURE] += 1
        self.calls_left -= 1
        ((_, (outcome,)),) = self._start([search])
        return outcome.status == Status.OK

    def _effort(self, search: OpenSearch) -> Effort:
        return Effort(search.is_glance, self._leaders.get(key(search.problem), math.inf))

    def _advanced(self, searches: Iterable[OpenSearch], meter: Meter) -> Iterator[OpenSearch]:
        """Those that have another batch. The last call that is allowed ends them all."""
        for search in searches:
            if self.calls_left > 0 and search.advance():
                if len(search.configs) > self.calls_left:
                    search.configs = search.configs[: int(self.calls_left)]
                self.calls_left -= len(search.configs)
                yield search
            else:
                meter.finish_problem()

    def _start(self, searches: Sequence[OpenSearch]) -> Arrivals:
        if self._is_parallel:
            return self.workers.start(list(self._tasks(searches)), self.runner, self.target)
        return self._run_here(searches)

    def _tasks(self, searches: Sequence[OpenSearch]) -> Iterator[Task]:
        """About two for each job, unless the runner's policy wants them smaller."""
        count = sum(len(search.configs) for search in searches)
        usual_size = min(max(1, count // (2 * self.workers.jobs)), self.runner.policy.most_per_task)
        for number, search in enumerate(searches):
            size = len(search.configs) if self.runner.spread == "none" else usual_size
            for first in range(0, len(search.configs), size):
                configs = search.configs[first : first + size]
                yield Task(number, first, search.problem, configs, self._effort(search))

    def _run_here(self, searches: Sequence[OpenSearch]) -> Arrivals:
        """Each result arrives alone, so that an interrupt loses none. Predictions come at once."""
        for number, search in enumerate(searches):
            runner = self.runner.with_effort(self._effort(search))
            outcomes = runner.run(search.problem, self.target, search.configs)
            if self.runner.policy.predicts:
                yield Task(number, 0, search.problem, search.configs), list(outcomes)
                continue
            for position, outcome in enumerate(outcomes):
                yield Task(number, position, search.problem, [search.configs[position]]), [outcome]

    def _commit(
        self, search: OpenSearch, task: Task, outcomes: Sequence[Outcome], purpose: Purpose
    ) -> None:
        source, objective = self._source, self.runner.objective
        if self.watch and not self.calls.total():
            self.watch.look(self.store)
        outcomes = [as_stored(self.store, source, objective, outcome) for outcome in outcomes]
        records = [
            Record(key(config), source.id, purpose, outcome, series=self._series)
            for config, outcome in zip(task.configs, outcomes, strict=True)
        ]
        result_ids = self.store.add_results(self.run, search.problem, records)
        self.store.commit()
        if self._guard:
            for config, result_id, outcome in zip(task.configs, result_ids, outcomes, strict=True):
                self._guard.note(Attempt(search.problem, config, result_id, outcome))
        if any(outcome.status == Status.OK for outcome in outcomes):
            require_bounded_metrics(source, objective)
        scored = [for_search(outcome, source, objective) for outcome in outcomes]
        search.outcomes.update(enumerate(scored, task.first))
        costs = [outcome.cost or math.inf for outcome in scored]
        self._leaders[key(search.problem)] = min(self._effort(search).leader, *costs)
        search.results += len(outcomes)
        if not self.runner.policy.predicts:
            self.calls[purpose] += len(outcomes)
        self.failures += [outcome for outcome in outcomes if outcome.status != Status.OK]
        self.has_worked |= any(outcome.status == Status.OK for outcome in outcomes)
        if purpose == Purpose.SEARCH:
            self._stop_if_hopeless()

    def _stop_if_hopeless(self) -> None:
        if len(self.failures) >= FAILURES_BEFORE_STOPPING and not self.has_worked:
            usual, _ = commonest(self.failures)
            raise NoResultError(
                f"the first {len(self.failures)} configs on {self.target.name} all failed, so the "
                f"search stopped. The commonest failure ({usual.status}): {usual.log}"
            )
