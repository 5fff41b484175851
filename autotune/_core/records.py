"""What the store holds, and how it is keyed."""

import hashlib
import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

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


class Purpose(StrEnum):
    SEARCH = "search"
    TABLE = "table"
    """Evaluated to compare a table's configs across problems, and not charged to a budget."""
    REMEASURE = "remeasure"
    """A leader measured again, because its runner is noisy."""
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

    @classmethod
    def named(cls, kind: str, name: str, trust: Trust, identity: JsonObject) -> "Source":
        return cls(digest(kind, name, trust, identity), kind, name, trust, identity)

    @classmethod
    def of(cls, runner: Runner, target: Target) -> "Source":
        return cls.named(runner.name, runner.name, runner.trust, runner.identity(target))

    def unit(self, space: SearchSpace) -> str:
        """A user's space may be measured in another unit by each source."""
        return str(self.identity.get("unit", space.unit))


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

    @property
    def config(self) -> Config:
        config: Config = json.loads(self.config_key)
        return config
