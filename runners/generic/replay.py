"""Answers from recorded results, so that a search can be tried without the hardware."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runners.runner import Outcome, Runner, Status, Trust
from search_spaces.fields import Config, Problem
from search_spaces.target import Target

_MISSING = Outcome(Status.FAILED, log="the recording has no result for this config")


@dataclass
class ReplayRunner(Runner):
    find: Callable[[Problem, Target, Config], Outcome | None]
    marks: Mapping[str, Any]
    """The recording's digest and unit."""
    trust: Trust = Trust.HARDWARE

    name = "replay"
    spread = "none"

    def identity(self, target: Target) -> Mapping[str, Any]:
        return self.marks

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        return (self.find(problem, target, config) or _MISSING for config in configs)
