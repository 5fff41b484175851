"""The ops that multiply matrices in a model, and the dispatches that hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from runners.iree.kinds import Form, OpKind
from search_spaces.fields import Config


@dataclass(frozen=True)
class OpenSize:
    """The length of a dynamic loop: a multiple of one of the numbers that its dispatch is given."""

    ordinal: int | None = None
    """Which of those numbers; None where that cannot be told."""
    factor: Fraction = Fraction(1)
    low: int = 0
    high: int | None = None
    multiple: int = 1
    """These three are what the IR promises of the number."""


@dataclass(frozen=True)
class Step:
    """One line of the arithmetic by which a model gets from its inputs' sizes to a dispatch's."""

    operation: str
    operands: tuple[int, ...] = ()
    """Earlier steps, by position."""
    value: int | str = 0
    """A constant, or the name of an input's size."""


@dataclass(frozen=True)
class Call:
    count: int
    counted: bool = True
    """False where a loop of unknown length was counted as one pass."""
    workload: tuple[int | None, ...] = ()
    """The step that gives each number; None for one that depends on the data."""


@dataclass(frozen=True)
class Host:
    """The part of a model that calls its dispatches."""

    calls: Mapping[str, Sequence[Call]]
    """By function: one for each workload that it is called with."""
    steps: Sequence[Step]
    locations: Sequence[str]
    """Of every call."""


@dataclass(frozen=True, kw_only=True)
class Site:
    """An op that multiplies matrices."""

    name: str
    function: str
    op: str
    location: str = ""
    kind: OpKind[Any]
    form: Form | None
    loops: tuple[int | OpenSize, ...]
    reason: str = ""
    """Why it has no form, or why no rule can reach it."""
    calls: Sequence[Call] = ()
    slices: int = 1
    """Of a split reduction, whose form is that of one slice."""
    alone: bool = False
    """Whether its dispatch holds nothing else, and it starts from zero."""
    preset: str = ""
    """What gives it a schedule before any spec could: a ukernel, or an attribute in the model."""
    default: dict[str, str] = field(default_factory=dict, compare=False)
    """The attributes that would give it the compiler's own schedule; empty if that is unknown."""

    @property
    def count(self) -> int:
        return sum(call.count for call in self.calls)

    @property
    def has_matrix_default(self) -> bool:
        return any("mma_kind" in text for text in self.default.values())

    @property
    def default_config(self) -> Config | None:
        """None where that is no schedule of its space."""
        text = " ".join(self.default.values())
        return self.kind.read_config(self.form, text) if self.form and text else None


@dataclass(frozen=True)
class Dispatch:
    name: str
    path: Path | None
    """A file that compiles alone; None for ops that were only read as written."""
    sites: Sequence[Site]
    error: str = ""
    """Why the compiler gave it no default."""
