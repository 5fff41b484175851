"""What every runner provides."""

import math
import statistics
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

from runners.identity.fingerprint import Fingerprint
from runners.objective import Objective
from runners.policy import MEASURING, PREDICTING, SIMULATING, TIMING, Policy
from search_spaces.fields import Config, Facts, JsonObject, Problem
from search_spaces.target import Target

NOT_RECORDED = "the recording has no result for this config"
"""A replay's failure that says nothing of the config."""


class Trust(IntEnum):
    """Ranks evidence. The values are stored. The gaps leave room for new kinds."""

    MODEL = 10
    BUILT_IN_SIMULATOR = 20
    OUTSIDE_SIMULATOR = 30
    HARDWARE = 40

    @property
    def evidence(self) -> str:
        return {Trust.MODEL: "predicted", Trust.HARDWARE: "measured"}.get(self, "simulated")


TRUST_OF_EVIDENCE = {
    "measured": Trust.HARDWARE,
    "simulated": Trust.OUTSIDE_SIMULATOR,
    "predicted": Trust.MODEL,
}
"""For results from outside, by what the user says they are."""


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    TIMEOUT = "timeout"
    COMPILE_ERROR = "compile_error"
    WRONG_RESULT = "wrong_result"
    REJECTED = "rejected"
    """It compiles, but not into what was asked for."""

    @property
    def vetoes(self) -> bool:
        """Whether the fault lies in the config itself, so that no other source can redeem it."""
        return self in (Status.COMPILE_ERROR, Status.WRONG_RESULT, Status.REJECTED)


@dataclass(frozen=True)
class Metric:
    samples: Sequence[float]
    unit: str = ""

    @property
    def value(self) -> float:
        return statistics.median(self.samples)


Metrics = Mapping[str, Metric]


@dataclass(frozen=True)
class Outcome:
    status: Status = Status.OK
    cost: float | None = None
    samples: Sequence[float] = ()
    facts: Facts = field(default_factory=dict)
    log: str = ""
    metrics: Metrics = field(default_factory=dict)
    """All that was measured, by name, where there is more to it than the cost."""


@dataclass(frozen=True)
class Effort:
    """How much of its usual timing a runner should give to each config of a batch."""

    is_glance: bool = False
    """A short look will do, because whatever matters is timed again."""
    leader: float = math.inf
    """The best cost so far. A config that is far behind it need not be timed to the end."""


OnWorker = Callable[[Target, Callable[[], Any]], Any]
"""Calls a function on a worker that measures the target. It gives None if there is no such one."""


class Runner(ABC):
    name: str
    trust: Trust
    accuracy: str = ""
    """The known error, to be printed beside its figures; empty for a measurement."""
    spread: Literal["processes", "threads", "none"] = "processes"
    """How several jobs share the work: `threads` for a runner that waits on child processes, and
    `none` for one that must have whole batches to itself."""

    needs_device: bool = False
    """Whether its batches go to a cluster's workers even though it does not `spread`."""
    noisy: bool = False
    """Whether the leaders are worth measuring again before a winner is named."""
    glances: int = 1
    """How many glances at a config make up one whole evaluation. See `Effort`."""
    objective: Objective = Objective()
    """What its costs are."""
    section: str = ""
    priors: Mapping[str, float] = MappingProxyType({})
    """As for a cost model: where a simulator's coefficients lie, and where their fit began."""

    @property
    def policy(self) -> Policy:
        policies = {
            Trust.MODEL: PREDICTING,
            Trust.BUILT_IN_SIMULATOR: SIMULATING,
            Trust.HARDWARE: TIMING,
        }
        return policies.get(self.trust, MEASURING)

    @abstractmethod
    def identity(self, target: Target) -> JsonObject:
        """Everything that changes the runner's answers. Timeouts and repeats do not."""

    @abstractmethod
    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        """One outcome a config, in order, each as soon as it is known."""

    def with_effort(self, effort: Effort) -> "Runner":
        """The same runner, sparing what it can. By default it spares nothing."""
        return self

    def fingerprint(self, mentioned: Sequence[str]) -> Fingerprint | None:
        """The user's code that it would run now, beyond what its `identity` says.

        `mentioned` holds the space's text values, since one of those may name a program.
        """
        return None

    def local_target(self) -> Target | None:
        """A description of the device that it measures on, for when no target is named."""
        return None

    def placed(self, targets: Sequence[Target], on_worker: OnWorker) -> "Runner":
        """The runner to use on a cluster, for one whose source depends on the workers' devices."""
        return self


RunnerFactory = Callable[[Mapping[str, Any], Path], Runner]
"""Takes the keys of a study's `[runner]`, and the folder that their paths are relative to."""
