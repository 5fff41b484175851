"""What must be known of a kind of op, such as a matrix product, to tune it through IREE."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from runners.runner import Runner
from search_spaces.configs import Bools, Configs
from search_spaces.fields import Config, Facts, Problem
from search_spaces.shapes import DYNAMIC
from search_spaces.space import SearchSpace
from search_spaces.target import Target

HEAVY_SPILLS = 50
"""Timed schedules that spill more than this ran a median 17.6 times slower than the default."""
Bytes = NDArray[np.uint8]


class UnsupportedError(Exception):
    """The op multiplies matrices, but is no problem of its space."""


@dataclass(frozen=True)
class Form:
    """An op as IREE's code generator, and so a tuning spec, meets it. One rule serves one form."""

    maps: tuple[str, ...]
    shapes: tuple[tuple[int, ...], ...]
    elements: tuple[str, ...]
    """These three hold the inputs and then the results."""
    loops: tuple[int, ...]
    """The loops that a schedule tiles."""
    roles: str
    """A letter a loop."""

    def sizes(self, roles: str, loops: Sequence[int] = ()) -> list[int]:
        """Those with one of the roles: of its own loops, or of the same at one call's sizes."""
        pairs = zip(loops or self.loops, self.roles, strict=True)
        return [size for size, role in pairs if role in roles]

    @property
    def is_dynamic(self) -> bool:
        return DYNAMIC in self.loops

    def shapes_at(self, loops: Sequence[int]) -> list[tuple[int, ...]]:
        """With each dynamic axis as long as its loop is in `loops`."""
        return [
            tuple(
                loops[int(index[1:])] if size == DYNAMIC else size
                for size, index in zip(shape, indices(each), strict=True)
            )
            for shape, each in zip(self.shapes, self.maps, strict=True)
        ]

    def place(self, loop: int) -> tuple[int, int]:
        """An operand and its axis whose length is the loop's."""
        return next(
            (operand, indices(each).index(f"d{loop}"))
            for operand, each in enumerate(self.maps)
            if f"d{loop}" in indices(each)
        )


def indices(affine_map: str) -> list[str]:
    """The expression that indexes each axis."""
    return re.findall(r"[^,\s][^,]*", affine_map.partition("-> (")[2].removesuffix(")>"))


def maps_and_shapes(
    sizes: Mapping[str, int], operands: Sequence[Sequence[str]]
) -> tuple[tuple[str, ...], tuple[tuple[int, ...], ...]]:
    """Each index of an operand is a loop's letter, or two letters for their sum.

    A letter that `sizes` lacks is left out.
    """
    names = {letter: f"d{position}" for position, letter in enumerate(sizes)}
    kept = [[left for i in each if (left := [x for x in i if x in sizes])] for each in operands]
    results = (", ".join(" + ".join(names[x] for x in index) for index in each) for each in kept)
    return (
        tuple(f"affine_map<({', '.join(names.values())}) -> ({each})>" for each in results),
        tuple(tuple(sum(sizes[x] - 1 for x in index) + 1 for index in each) for each in kept),
    )


@dataclass(frozen=True)
class Operand:
    element: str
    """As IREE spells it. `values` may hold its bits in another type."""
    values: NDArray[Any]


F = TypeVar("F", bound=Form)


@dataclass(frozen=True)
class OpKind(ABC, Generic[F]):
    space: ClassVar[SearchSpace]
    role_names: ClassVar[Mapping[str, str]]
    """The name in `dims` for the whole of each role's loops."""
    trusts_estimates: ClassVar[bool]
    """Whether an estimate may overrule a default that uses matrix instructions and fits."""

    @abstractmethod
    def describe(self, op: Any) -> F | None:
        """None for an op of another kind. It runs in the parser's child."""

    @abstractmethod
    def problem(self, form: F, loops: Sequence[int], slices: int = 1) -> Problem:
        """At these sizes of its loops. Raises InputError if the space has no such problem."""

    @abstractmethod
    def canonical(self, problem: Problem, arch: str) -> F:
        """The plainest op that poses the problem."""

    @abstractmethod
    def loops_of(self, problem: Problem) -> tuple[int, ...]:
        """The canonical form's loops, at the problem's own sizes."""

    def why_vague(self, problem: Problem) -> str:
        """Why the op behind a listed problem cannot be guessed; empty if it can."""
        return ""

    def flops(self, form: F, loops: Sequence[int]) -> int:
        return 2 * math.prod(loops)

    @abstractmethod
    def obstacle(self, form: F, arch: str) -> str:
        """Why no schedule can be given to it; empty if one can. `arch` may be empty."""

    @abstractmethod
    def why_thin(self, form: F) -> str:
        """Why it is better off with no matrix instruction; empty if it is not."""

    @abstractmethod
    def function_text(self, name: str, problem: Problem, arch: str) -> str:
        """A function that holds the canonical form alone."""

    @abstractmethod
    def rule_name(self, form: F) -> str: ...

    @abstractmethod
    def matcher_text(self, form: F) -> str:
        """Transform ops that fail unless `%op` has just this form."""

    def also_matches(self, form: F, other: F) -> bool:
        """Whether the matcher of `form` cannot tell another form from it."""
        return False

    @abstractmethod
    def attributes(self, form: F, config: Config, lanes: int) -> dict[str, str]:
        """What a rule sets on the op, by name."""

    @abstractmethod
    def read_config(self, form: F, text: str) -> Config | None:
        """The schedule in printed attributes; None where it is not one of the space."""

    def objection(self, problem: Problem, target: Target, config: Config, facts: Facts) -> str:
        """Why a schedule that compiled is not the kernel that its cost was estimated for."""
        if facts["spills"] > HEAVY_SPILLS:
            return f"it spills {facts['spills']} registers"
        return "" if facts["matrix_ops"] else "it compiles to no matrix instruction"

    def are_safe(self, configs: Configs) -> Bools:
        """Whether each asks for nothing that a fused or unbounded operand may lack."""
        return np.ones(len(configs), np.bool_)

    def estimate(
        self, runner: Runner, problem: Problem, target: Target, config: Config
    ) -> float | None:
        """What a built-in model or simulator makes of it; None for a config that is not legal."""
        if self.space.reasons(problem, target, self.space.options({}), Configs.from_rows([config]))[
            0
        ]:
            return None
        return next(runner.run(problem, target, [config])).cost

    @abstractmethod
    def operands(self, problem: Problem, arch: str) -> list[Operand]:
        """Seeded random arguments for `function_text`."""

    @abstractmethod
    def judge(
        self, problem: Problem, operands: Sequence[Operand], default: Callable[[], Bytes]
    ) -> Callable[[Bytes], str]:
        """Says what is wrong with a result. `default` runs the compiler's own schedule."""
