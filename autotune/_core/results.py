"""What the public functions return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from runners.coverage import Coverage
from runners.objective import MINIMIZE, TIME, Objective
from search_spaces.fields import Config, Problem


@dataclass(frozen=True)
class Baseline:
    config: Config
    cost: float


@dataclass(frozen=True, kw_only=True)
class Result:
    """The config for one problem. Its cost and its baseline's come from the same source."""

    target: str
    problem: Problem
    config: Config
    cost: float | None
    """None only for a table's choice in a space that has no model."""
    unit: str
    evidence: str
    """`predicted`, `simulated` or `measured`."""
    source: str
    validated: bool
    """Whether real measurements cover configs like this one and its baseline."""
    baseline: Baseline | None
    accuracy: str = ""
    """The known error of a built-in model or simulator."""
    notes: Sequence[str] = ()
    alternatives: Mapping[str, Baseline] = field(default_factory=dict)
    """A study's answers under other options, where the space offers any."""
    name: str = ""
    origin: str = "cache"
    """`cache`, `table` or `model`."""
    objective: str = TIME
    """The metric that `cost` is."""
    direction: str = MINIMIZE
    bounds: Sequence[str] = ()
    metrics: Mapping[str, float] = field(default_factory=dict)
    """Each metric of the config, where its runner gave several."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Those of the metrics."""
    speedup_low: float | None = None
    speedup_high: float | None = None
    """The range in which hardware confirmed estimates like this speed-up, if it was ever asked."""
    speedup_basis: str = ""
    """What that range was checked on, or why there is none. Empty for a measured speed-up."""

    @property
    def goal(self) -> str:
        """In words, unless it is simply the lowest time."""
        objective = Objective(self.objective, self.direction, tuple(self.bounds))
        return "" if objective == Objective() else str(objective)

    @property
    def speedup(self) -> float | None:
        """Above 1 where the config is better than the baseline, in either direction."""
        if not (self.baseline and self.baseline.cost and self.cost):
            return None
        is_lowest = self.direction == MINIMIZE
        return self.baseline.cost / self.cost if is_lowest else self.cost / self.baseline.cost


@dataclass(frozen=True, kw_only=True)
class Skipped:
    """A problem that has no config, and why."""

    target: str
    problem: Problem
    name: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class TableSummary:
    """A target's table, and how it did on the problems that it left out."""

    target: str
    kind: str
    rows: int
    problems: int
    evidence: str
    reach: str
    left_out: str
    share_of_best: float | None
    """Of the best that the study found. This and the rest are None for a table of one problem."""
    speedup: float | None
    much_slower_share: float | None
    """Of the problems, those that lose more than a tenth to the baseline."""
    worst_speedup: float | None
    """None where no problem loses."""


@dataclass(frozen=True, kw_only=True)
class RunReport:
    space: str
    evaluated: int
    """Runner calls that the search made."""
    cached: int
    """Stored results that it reused."""
    failed: int
    remeasured: int
    """Further runner calls, made to confirm the leaders of a noisy runner."""
    filled: int
    """Further runner calls, made to compare a table's configs across the problems."""
    verified: int
    """Winners that were checked with the real compiler."""
    files: Sequence[Path]
    results: Sequence[Result]
    skipped: Sequence[Skipped]
    accuracy: str
    """The known error of the source; empty for a measurement."""
    total: int | None = None
    """The cap on each target's calls, in a study of the workload as a whole."""
    tables: Sequence[TableSummary] = ()
    commonest_failure: str = ""
    """In one line, with how many of the failures it accounts for."""
    coverage: Sequence[Coverage] = ()
    """For each target that got a tuning spec: how much of the workload that reaches."""
    other_spaces: Sequence["RunReport"] = ()
    """Of what else was tuned into the same spec, such as a model's attention. The counts above
    include theirs."""


@dataclass(frozen=True, kw_only=True)
class ImportReport:
    added: int
    already_stored: int
    failed: int
    """Rows of the file that record a failure."""
    targets: Sequence[str]


class Interrupted(KeyboardInterrupt):
    def __init__(self, report: RunReport) -> None:
        super().__init__()
        self.report = report
        """The best so far. Every result in it is stored."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    config: Config
    cost: float | None
    """None for a failure."""
    status: str
    log: str
    metrics: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class TuneResult:
    best: Result
    trials: Sequence[Trial]
    """One for each config that the function has been asked about, now or before, in that order."""
    evaluated: int
    cached: int
    failed: int
    commonest_failure: str = ""
