"""A compiler's own way of choosing a config."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from search_spaces.fields import Config, Options, Problem
from search_spaces.target import Target

Parameters = Mapping[str, float]

Rule = Callable[[Problem, Target, Parameters], Config | None]
NEVER = 2**63 - 1
"""The value of a threshold that no problem should pass."""


def in_words(value: float) -> str:
    """A parameter's value, for a person to read."""
    return "never" if value == NEVER else f"{value:,}"


@dataclass(frozen=True)
class Threshold:
    """A whole number that the rule only compares with one positive quantity of the problem.

    The test must be `quantity > threshold`, or its opposite, `quantity <= threshold`. That promise
    is what lets `retune` find the exact optimum.
    """

    quantity: Callable[[Problem, Target], float]
    label: str = ""
    """The quantity in words, such as "output elements"."""


@dataclass(frozen=True)
class Choices:
    """Any other parameter, with the values worth trying on a target."""

    values: Callable[[Target], Sequence[float]]

    @classmethod
    def of(cls, *values: float) -> "Choices":
        return cls(lambda _: values)


@dataclass(frozen=True)
class Constants:
    """One target's part of a header."""

    target: Target
    values: Parameters
    """Every parameter, retuned or not."""
    remark: str
    """The gain and its evidence, as one line that is safe in a comment."""
    identifier: str
    """The target's name as a C++ identifier, distinct within the header."""


@dataclass(frozen=True)
class Heuristic:
    """Its constants are laid open as named parameters, so that they can be retuned."""

    name: str
    parameters: Callable[[Target], Parameters]
    rule: Rule
    tunable: Mapping[str, Threshold | Choices] = field(default_factory=dict, compare=False)
    """What `retune` changes unless told otherwise; if empty, every parameter. One that is not
    listed is tried at a quarter to four times its stock value."""
    sweep: Callable[[], Sequence[Mapping[str, Any]]] | None = None
    """Workload rows to retune on when none are given. By default, the space's starter study."""
    header: Callable[[Sequence[Constants], Options], str] | None = None
    """Retuned constants as C++ in the compiler's own terms. By default, a namespace a target."""
    options: Options = field(default_factory=dict, compare=False)
    """The space's options that its choices need. Naming the heuristic sets them."""
    sources: Sequence[Path] = ()
    """Code that the compiler needs in order to follow it, which is written beside the header."""

    def choose(self, problem: Problem, target: Target) -> Config | None:
        """The choice under the stock constants, or None where the heuristic makes none."""
        return self.rule(problem, target, self.parameters(target))
