"""What every cost model provides."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.target import Target


@dataclass(frozen=True)
class Term:
    name: str
    value: float
    unit: str


@dataclass(frozen=True)
class Breakdown:
    bound: str
    """What limits the config, in words."""
    terms: Sequence[Term]


class CostModel(Protocol):
    accuracy: str
    """The known error, to be printed beside any figure that rests on the model."""
    section: str
    """The table of a target's fields that holds the coefficients, which `calibrate` fits."""
    priors: Mapping[str, float]
    """The coefficients as physical reasoning gives them, where the shipped ones' fit began."""
    separate: Collection[str]
    """The coefficients that targets fitted together do not share."""

    def identity(self, target: Target) -> JsonObject:
        """Everything that changes the model's answers: a version, and what it reads of a target."""

    def predict(self, problem: Problem, target: Target, configs: Configs) -> Floats:
        """The cost of each legal config, in the space's unit."""

    def explain(self, problem: Problem, target: Target, config: Config) -> Breakdown: ...
