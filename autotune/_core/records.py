"""What the store holds, and how it is keyed."""

import hashlib
import json
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from runners.objective import Objective
from runners.runner import Outcome, Runner, Trust
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.space import SearchSpace
from search_spaces.target import Target

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def key(value: Any) -> str:
    """The one spelling of a canonical problem or config."""
    return _ENCODER.encode(value)


def digest(*parts: Any) -> str:
    return hashlib.blake2b(key(parts).encode(), digest_size=16).hexdigest()


IMPORT_KIND = "import"
RECORDED_KINDS = (IMPORT_KIND, "replay")
"""The kinds of source that repeat what was measured elsewhere."""


class Purpose(StrEnum):
    SEARCH = "search"
    TABLE = "table"
    """Evaluated to compare a table's configs across problems, and not charged to a budget."""
    REMEASURE = "remeasure"
    """A leader measured again, because its runner is noisy."""
    DOUBTED = "doubted"
    """A failure that may have been a spoiled process's. A later search tries the config again."""
    VERIFY = "verify"
    IMPORT = "import"


@dataclass(frozen=True)
class Source:
    """A runner, with whatever changes its answers."""

    id: str
    kind: str
    name: str
    trust: Trust
    identity: JsonObject
    metrics: dict[str, str] = field(default_factory=dict, compare=False)
    """The unit of each named metric that it has given so far."""

    @classmethod
    def named(cls, kind: str, name: str, trust: Trust, identity: JsonObject) -> "Source":
        return cls(digest(kind, name, trust, identity), kind, name, trust, identity)

    @classmethod
    def of(cls, runner: Runner, target: Target) -> "Source":
        return cls.named(runner.name, runner.name, runner.trust, runner.identity(target))

    @cached_property
    def objective(self) -> Objective:
        """What the `cost` of its results is."""
        unit = str(self.identity.get("unit", ""))
        return Objective.of(self.identity.get("objective"), None, unit=unit)

    def gives(self, metric: str) -> bool:
        return metric == self.objective.name or metric in self.metrics

    def unit(self, space: SearchSpace, metric: str | None = None) -> str:
        """Of its cost, or of another metric. Each source of a user's space may have its own."""
        if metric in (None, self.objective.name):
            declared = str(self.identity.get("unit", space.unit))
            return declared or self.metrics.get(self.objective.name, "")
        return self.metrics.get(str(metric), "")


@dataclass(frozen=True)
class Entry:
    """A problem in a workload."""

    problem: Problem
    name: str = ""
    count: float = 1


@dataclass(frozen=True)
class Run:
    id: str
    space: str
    target: str
    source_id: str


@dataclass(frozen=True)
class Record:
    """One stored result of a problem on a target."""

    config_key: str
    source_id: str
    purpose: Purpose
    outcome: Outcome
    source_kind: str = ""
    source_trust: Trust = Trust.MODEL
    series: int | None = None
    """Shared by the timings of one run. Unlike the run's id, it is kept through an export."""

    @property
    def config(self) -> Config:
        config: Config = json.loads(self.config_key)
        return config
