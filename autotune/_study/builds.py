"""A study whose workload a real compiler builds: it decides the problems, and what is kept."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from autotune._core.context import Context
from autotune._core.plugin import Plugin
from autotune._core.records import Entry
from autotune._core.results import RunReport
from autotune._search.tuning import Tuning
from runners.coverage import Coverage
from runners.runner import Runner
from search_spaces.fields import Given


@dataclass(frozen=True, kw_only=True)
class BuildRequest:
    """What a plug-in's `builder` is given for one target. It answers with a Build, or None."""

    context: Context
    workloads: Sequence[Path]
    every_dims: Sequence[Mapping[str, int]]
    load_entries: Callable[[Plugin], Sequence[Entry]]
    """The study's problems, as the readers of the given plug-in find them."""
    runner: Runner
    runner_settings: Given
    verifier: Runner | None
    has_own_baseline: bool
    formats: Sequence[str]
    jobs: int


@dataclass(frozen=True, kw_only=True)
class Part:
    """The problems of one space."""

    context: Context
    entries: Sequence[Entry]
    runner: Runner
    verifier: Runner | None


@dataclass(frozen=True)
class TunedPart:
    tuning: Tuning
    report: RunReport


@dataclass(frozen=True, kw_only=True)
class Delivery:
    files: Mapping[str, str]
    """By their paths within the output folder."""
    reports: Sequence[RunReport]
    """Each part's, with the results that the files really hold."""
    coverage: Coverage | None


class Build(Protocol):
    @property
    def parts(self) -> Sequence[Part]:
        """The first is of the study's own space. It may have no entries."""

    def deliver(
        self, tuned: Sequence[TunedPart], *, stem: str, max_rules: int, may_evaluate: bool
    ) -> Delivery:
        """Once every part is tuned. It may evaluate a few more configs, if it is allowed."""
