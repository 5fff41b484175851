"""What a real compiler makes of a workload, given a file that was written for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from search_spaces.fields import Config, Facts, Problem
from search_spaces.target import Target


@dataclass(frozen=True, kw_only=True)
class CheckedOp:
    name: str
    problem: Problem | None
    """None for an op that is no problem of the space."""
    rule: str | None
    """None where the compiler keeps its default."""
    config: Config | None = None
    facts: Facts = field(default_factory=dict)
    status: str = "ok"
    """`ok`, `changed` or `error`."""
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Verification:
    space: str
    compiler: str
    ops: Sequence[CheckedOp]
    unmatched: Sequence[str]
    """Rules that match no op."""
    shadowed: Sequence[str]
    """Rules that match only ops which an earlier rule takes."""

    @property
    def ok(self) -> bool:
        return not self.unmatched and all(op.status == "ok" for op in self.ops)


def combined(parts: Sequence[Verification]) -> Verification:
    """For several workloads together: a rule need only apply in one of them."""
    idle = [
        rule
        for rule in (*parts[0].unmatched, *parts[0].shadowed)
        if all(rule in (*part.unmatched, *part.shadowed) for part in parts)
    ]
    unmatched = [rule for rule in idle if all(rule in part.unmatched for part in parts)]
    return replace(
        parts[0],
        ops=[op for part in parts for op in part.ops],
        unmatched=unmatched,
        shadowed=[rule for rule in idle if rule not in unmatched],
    )


@dataclass(frozen=True)
class Workload:
    path: Path
    problems: Callable[[], Sequence[tuple[str, Problem]]]
    """Reads its problems, each with a name, for a checker that cannot compile the file itself."""


Checker = Callable[[Path, Target, Workload, int], Verification]
"""Takes the file to check, a target, a workload, and how many jobs to run at once."""
