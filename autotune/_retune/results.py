"""What `retune` returns, and its copy in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from autotune._core.records import Source
from autotune._store.listing import run_settings
from autotune._store.store import Store
from search_spaces.fields import Config, Problem
from search_spaces.space import SearchSpace
from search_spaces.target import Target

RUN_NAME = "retune"


@dataclass(frozen=True, kw_only=True)
class Change:
    old: float
    new: float
    low: float
    high: float
    """With the other parameters at their new values, `low` to `high` are as good as `new`."""
    matters: bool
    """Whether any value changes any problem's config."""
    quantity: str | None
    """What a threshold is compared with; None for any other parameter."""


@dataclass(frozen=True, kw_only=True)
class CostedConfig:
    config: Config | None
    cost: float | None
    """None for a config that is illegal or failed."""
    reason: str
    """Why it has no cost."""


@dataclass(frozen=True, kw_only=True)
class RetunedProblem:
    name: str
    problem: Problem
    count: float
    quantities: Mapping[str, int]
    """What each threshold is compared with."""
    old: CostedConfig
    new: CostedConfig
    best: CostedConfig
    held_out_cost: float | None
    """Under values that were fitted without this problem."""


@dataclass(frozen=True, kw_only=True)
class Retuned:
    target: str
    heuristic: str
    parameters: Mapping[str, Change]
    speedup: float
    """Weighted time under the old values over that under the new. A problem whose old config is
    illegal has no old time, and claims no gain."""
    held_out_speedup: float | None
    """The same, with each problem under values that were fitted without it."""
    remaining: float
    """Weighted time under the new values over that of each problem's best known config."""
    exact: bool
    """Whether the search was certain to find the best values."""
    never: Sequence[str]
    """Choices such as `kernel=optimized` that the heuristic could make, and now makes nowhere."""
    unit: str
    evidence: str
    """The weakest among the problems."""
    sources: Sequence[str]
    validated: bool
    accuracy: str
    problems: Sequence[RetunedProblem]


@dataclass(frozen=True, kw_only=True)
class RetuneReport:
    space: str
    targets: Sequence[Retuned]
    files: Sequence[Path]


def record(store: Store, space: SearchSpace, target: Target, source: Source, new: Retuned) -> None:
    store.finish_run(store.begin_run(space, target, source, RUN_NAME, {"retuned": asdict(new)}))
    store.commit()


def recall(store: Store, space: str, target: str) -> Retuned | None:
    """The latest retuning of the space on the target."""
    every = run_settings(store, space, target, RUN_NAME)
    stored = next((settings["retuned"] for settings in every if "retuned" in settings), None)
    if stored is None:
        return None
    stored["parameters"] = {name: Change(**each) for name, each in stored["parameters"].items()}
    stored["problems"] = [
        RetunedProblem(
            **each | {side: CostedConfig(**each[side]) for side in ("old", "new", "best")}
        )
        for each in stored["problems"]
    ]
    return Retuned(**stored)
