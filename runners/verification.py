"""What a real compiler makes of a workload, given a file that was written for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from runners.coverage import Coverage
from runners.runner import TRUST_OF_EVIDENCE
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
    """`ok`, `changed`, `no_schedule` or `error`."""
    reason: str = ""
    space: str = ""
    """That of its problem and config."""


@dataclass(frozen=True, kw_only=True)
class Verification:
    space: str
    compiler: str
    ops: Sequence[CheckedOp]
    unmatched: Sequence[str]
    """Rules that match no op."""
    shadowed: Sequence[str]
    """Rules that match only ops which an earlier rule takes, or which have a schedule already."""
    is_empty: bool = False
    """Whether the file has no rule at all."""
    compiled_whole: bool = False
    whole_error: str = ""
    """Why a model does not compile as a whole, though its dispatches do."""
    coverage: Coverage | None = None

    @property
    def ok(self) -> bool:
        is_sound = all(op.status == "ok" for op in self.ops)
        return is_sound and not (self.unmatched or self.is_empty or self.whole_error)


def in_file(found: Verification, path: Path) -> Verification:
    """With the file in each op's name, since two workloads may name their ops alike."""
    ops = [replace(op, name=f"{path.name} {op.name}") for op in found.ops]
    if found.coverage is None:
        return replace(found, ops=ops)
    covered = [replace(op, name=f"{path.name} {op.name}") for op in found.coverage.ops]
    return replace(found, ops=ops, coverage=replace(found.coverage, ops=covered))


def combined(parts: Sequence[Verification]) -> Verification:
    """For several workloads together: a rule need only apply in one of them."""
    idle = [
        rule
        for rule in (*parts[0].unmatched, *parts[0].shadowed)
        if all(rule in (*part.unmatched, *part.shadowed) for part in parts)
    ]
    unmatched = [rule for rule in idle if all(rule in part.unmatched for part in parts)]
    covered = [part.coverage for part in parts if part.coverage]
    ops = [op for each in covered for op in each.ops]
    evidence = min(
        (each.evidence for each in covered), default="", key=TRUST_OF_EVIDENCE.__getitem__
    )
    return replace(
        parts[0],
        compiled_whole=any(part.compiled_whole for part in parts),
        whole_error="; ".join(part.whole_error for part in parts if part.whole_error),
        coverage=Coverage.of(covered[0].target, ops, evidence) if covered else None,
        ops=[op for part in parts for op in part.ops],
        unmatched=unmatched,
        shadowed=[rule for rule in idle if rule not in unmatched],
    )


@dataclass(frozen=True)
class Posed:
    space: str
    name: str
    problem: Problem
    count: float


@dataclass(frozen=True)
class Workload:
    path: Path
    problems: Callable[[], Sequence[Posed]]
    """Reads its problems, for a checker that cannot compile the file itself."""
    every_dims: Sequence[Mapping[str, int]] = ({},)


Checker = Callable[[Path, Target, Workload, int], Verification]
"""Takes the file to check, a target, a workload, and how many jobs to run at once."""
