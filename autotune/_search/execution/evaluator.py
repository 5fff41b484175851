"""Runs what searches ask for, in parallel if wanted, and commits each result as it arrives."""

import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from autotune._core.records import Purpose, Record, Run, key
from autotune._search.execution.workers import Arrivals, Task, Workers
from autotune._search.problem_search import FAILURES_BEFORE_GIVING_UP, Steps
from autotune._store.store import Store
from runners.processes.programs import stop_children
from runners.runner import Outcome, Runner, Status, Trust
from search_spaces.errors import NoResultError
from search_spaces.fields import Config, Problem
from search_spaces.target import Target

FAILURES_BEFORE_STOPPING = 48
SEARCHES_PER_JOB = 4
"""Searches kept open in a lane, so that no worker waits for a single search's next batch."""


@dataclass
class _Batch:
    problem: Problem
    steps: Steps
    configs: Sequence[Config] = ()
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    results: int = 0

    def advance(self) -> bool:
        """Takes its search's next configs; false once the search is over."""
        outcomes = [self.outcomes[position] for position in range(len(self.configs))]
        try:
            self.configs = self.steps.send(outcomes) if outcomes else next(self.steps)
        except StopIteration:
            return False
        self.outcomes = {}
        return True


@dataclass
class Evaluator:
    store: Store
    run: Run
    runner: Runner
    target: Target
    workers: Workers
    calls: Counter[Purpose] = field(default_factory=Counter, init=False)
    failures: list[Outcome] = field(default_factory=list, init=False)
    has_worked: bool = field(default=False, init=False)
    """Whether the source is known to have succeeded on anything."""

    @property
    def patience(self) -> int:
        """While nothing at all has worked, later problems get only a short try."""
        is_doubtful = len(self.failures) >= FAILURES_BEFORE_GIVING_UP and not self.has_worked
        return FAILURES_BEFORE_GIVING_UP // (4 if is_doubtful else 1)

    @property
    def width(self) -> int:
        """How many searches share a lane."""
        return SEARCHES_PER_JOB * self.workers.jobs if self._is_shared else 1

    @property
    def _is_shared(self) -> bool:
        return self.runner.trust != Trust.MODEL and self.workers.shares_out(self.runner)

    def drive(
        self,
        searches: Iterable[tuple[Problem, Steps]],
        purpose: Purpose,
        done: Callable[[], None],
        arrived: Callable[[int], None] = lambda _: None,
    ) -> None:
        """Takes every search to its end, calling `done` after each.

        `arrived` is told, as each result comes, how many the open searches have had.

        A simulator is about as quick as the search that feeds it, so its searches take turns in
        two lanes: one is being simulated while the other chooses.
        """
        waiting = (_Batch(problem, steps) for problem, steps in searches)
        lane_count = 2 if self._is_shared and self.runner.trust == Trust.BUILT_IN_SIMULATOR else 1
        lanes: deque[tuple[list[_Batch], Arrivals]] = deque([([], iter(()))] * lane_count)
        try:
            while lanes:
                batches, arrivals = lanes[0]
                for task, outcomes in arrivals:
                    self._commit(batches[task.batch], task, outcomes, purpose)
                    arrived(sum(batch.results for batch in batches))
                lanes.popleft()
                going: list[_Batch] = []
                for batch in chain(batches, waiting):
                    if batch.advance():
                        going.append(batch)
                    else:
                        done()
                    if len(going) == self.width:
                        break
                if going:
                    lanes.append((going, self._start(going)))
        except BaseException:
            stop_children()
            # joblib would warn that the tasks in flight were wasted.
            with warnings.catch_warnings(action="ignore"):
                for _, abandoned in lanes:
                    getattr(abandoned, "close", lambda: None)()
            raise

    def _start(self, batches: Sequence[_Batch]) -> Arrivals:
        if not self._is_shared:
            return self._in_turn(batches)
        # Only what is cheap to lose travels in company.
        size = max(1, sum(len(batch.configs) for batch in batches) // (2 * self.workers.jobs))
        size = min(size, 32) if self.runner.trust == Trust.BUILT_IN_SIMULATOR else 1
        tasks = [
            Task(which, first, batch.problem, batch.configs[first : first + step])
            for which, batch in enumerate(batches)
            for step in [len(batch.configs) if self.runner.spread == "none" else size]
            for first in range(0, len(batch.configs), step)
        ]
        return self.workers.start(tasks, self.runner, self.target)

    def _in_turn(self, batches: Sequence[_Batch]) -> Iterator[tuple[Task, Sequence[Outcome]]]:
        for which, batch in enumerate(batches):
            outcomes = self.runner.run(batch.problem, self.target, batch.configs)
            if self.runner.trust == Trust.MODEL:
                yield Task(which, 0, batch.problem, batch.configs), list(outcomes)
                continue
            for first, outcome in enumerate(outcomes):
                yield Task(which, first, batch.problem, [batch.configs[first]]), [outcome]

    def _commit(
        self, batch: _Batch, task: Task, outcomes: Sequence[Outcome], purpose: Purpose
    ) -> None:
        records = [
            Record(key(config), self.run.source_id, purpose, outcome)
            for config, outcome in zip(task.configs, outcomes, strict=True)
        ]
        self.store.add_results(self.run, batch.problem, records)
        self.store.commit()
        batch.outcomes.update(enumerate(outcomes, task.first))
        batch.results += len(outcomes)
        # A model's answer is no runner call.
        self.calls[purpose] += len(outcomes) * (self.runner.trust != Trust.MODEL)
        self.failures += [outcome for outcome in outcomes if outcome.status != Status.OK]
        self.has_worked |= any(outcome.status == Status.OK for outcome in outcomes)
        hopeless = len(self.failures) >= FAILURES_BEFORE_STOPPING and not self.has_worked
        if hopeless and purpose == Purpose.SEARCH:
            first = self.failures[0]
            raise NoResultError(
                f"the first {len(self.failures)} configs on {self.target.name} all failed, so the "
                f"search stopped. The first failure ({first.status}): {first.log}"
            )
