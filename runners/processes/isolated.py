"""Runs another runner in a child process, one candidate each, so that it may crash or hang."""

from collections.abc import Iterator, Sequence
from functools import partial

from runners.identity.fingerprint import Fingerprint
from runners.policy import Policy
from runners.processes.child import ChildError, call_once
from runners.runner import Effort, Outcome, Runner
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.target import Target


class Isolated(Runner):
    spread = "threads"

    def __init__(self, inner: Runner, timeout: float) -> None:
        self._inner, self._timeout = inner, timeout
        self.name, self.trust = inner.name, inner.trust
        self.accuracy, self.noisy = inner.accuracy, inner.noisy
        self.objective, self.glances = inner.objective, inner.glances

    @property
    def policy(self) -> Policy:
        return self._inner.policy

    def identity(self, target: Target) -> JsonObject:
        return self._inner.identity(target)

    def with_effort(self, effort: Effort) -> Runner:
        return Isolated(self._inner.with_effort(effort), self._timeout)

    def fingerprint(self, mentioned: Sequence[str]) -> Fingerprint | None:
        return self._inner.fingerprint(mentioned)

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for config in configs:
            evaluate = partial(_evaluate, self._inner, problem, target, config)
            try:
                outcome = call_once(evaluate, timeout=self._timeout)
            except ChildError as error:
                outcome = error.outcome
            yield outcome


def _evaluate(runner: Runner, problem: Problem, target: Target, config: Config) -> Outcome:
    return next(runner.run(problem, target, [config]))
