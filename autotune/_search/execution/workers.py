"""Spreads evaluations over this machine's threads or processes, through joblib."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from joblib import Parallel, delayed

from runners.processes.warden import end_with
from runners.runner import Effort, Outcome, Runner
from search_spaces.errors import InputError
from search_spaces.fields import Config, Problem
from search_spaces.target import Target

MOST_JOBS = 1024

_processes = threading.Lock()
"""joblib has one pool of processes for all threads, and a study that ends early kills it."""

Arrivals = Iterator[tuple["Task", Sequence[Outcome]]]


@dataclass(frozen=True)
class Task:
    """Consecutive configs of a search's batch."""

    search: int
    """Which of the searches that were started together."""
    first: int
    """The position of its first config in that search's batch."""
    problem: Problem
    configs: Sequence[Config]
    effort: Effort = field(default_factory=Effort)


def evaluate(task: Task, runner: Runner, target: Target) -> tuple[Task, list[Outcome]]:
    return task, list(runner.with_effort(task.effort).run(task.problem, target, task.configs))


class Workers:
    def __init__(self, jobs: int) -> None:
        if type(jobs) is not int or not 1 <= jobs <= MOST_JOBS:
            raise InputError(f"jobs is {jobs}, but must be from 1 to {MOST_JOBS:,}.")
        self.jobs = jobs
        self._has_processes = False

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """While tasks may be in flight. A study that finds the processes taken uses threads."""
        is_taking = self.jobs > 1 and _processes.acquire(blocking=False)
        self._has_processes = is_taking
        try:
            yield
        finally:
            if is_taking:
                self._has_processes = False
                _processes.release()

    def shares_out(self, runner: Runner) -> bool:
        """Whether the runner's work leaves this thread."""
        return self.jobs > 1 and runner.spread != "none"

    def place(self, runner: Runner, targets: Sequence[Target]) -> Runner:
        """The runner, once it knows the devices that these workers have."""
        return runner

    def start(self, tasks: Sequence[Task], runner: Runner, target: Target) -> Arrivals:
        """Sets the tasks going, and gives each one's outcomes as they come."""
        uses_processes = runner.spread == "processes" and self._has_processes
        for_processes = {"initializer": end_with, "initargs": (os.getpid(),)}
        parallel = Parallel(
            self.jobs,
            return_as="generator_unordered",
            prefer="processes" if uses_processes else "threads",
            pre_dispatch="all",
            batch_size=1,
            max_nbytes=None,
            **(for_processes if uses_processes else {}),
        )
        arrivals: Arrivals = parallel(delayed(evaluate)(task, runner, target) for task in tasks)
        return arrivals
