"""What every search space provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from search_spaces.configs import Array, Configs, Floats
from search_spaces.expressions.tree import Expression, Name
from search_spaces.fields import (
    Config,
    Field,
    Given,
    JsonObject,
    Options,
    Problem,
    Value,
    describe,
    parse_fields,
)
from search_spaces.heuristic import Heuristic
from search_spaces.target import Target
from search_spaces.values import Originals, restored


@dataclass(frozen=True)
class Candidates:
    configs: Configs
    notes: tuple[str, ...] = ()
    """What the user should know of how they were chosen; with no configs, why there are none."""
    sampled: bool = False
    """Whether there were too many to list, so that these are only some."""


@dataclass(frozen=True)
class GainRange:
    """Where real measurements put a speed-up that was only estimated."""

    basis: str
    """A sentence on what the range was checked on, or on why there is none."""
    low: float | None = None
    high: float | None = None


class SearchSpace(ABC):
    name: str
    unit: str
    problem_fields: Sequence[Field]
    config_fields: Sequence[Field]
    option_fields: Sequence[Field] = ()
    opt_ins: Options = MappingProxyType({})
    """Options that a search waits to be given, but that hold for a config that the user names."""
    fact_names: Sequence[str] = ()
    heuristics: Sequence[Heuristic] = ()
    """The first is the default baseline."""
    config_legend: str = ""
    """How to read `summarize_config`."""
    doubt_note: str = ""
    """A sentence on what `doubts` charges for, and how to lift that."""
    is_users: bool = False
    """Whether a user declared or imported it, so that the store keeps its `definition`."""
    is_declared: bool = False
    """Whether a user declared its parameters and constraints."""
    originals: Originals = MappingProxyType({})

    def problem(self, values: Given) -> Problem:
        return parse_fields(self.problem_fields, values, "problem key")

    def require_a_config(self, problem: Problem) -> None:  # noqa: B027
        """Raises InputError if no config is legal on any target, so that it is never drawn."""

    def config(self, values: Given) -> Config:
        return parse_fields(self.config_fields, values, "config key")

    def as_given(self, values: Given) -> dict[str, Any]:
        """A config or a problem as a user's code receives it. See `search_spaces.values`."""
        return restored(values, self.originals) if self.is_users else dict(values)

    def settle(self, problem: Problem, config: Config) -> Config:
        """A config that a user gave, with any values that depend on the problem filled in."""
        return config

    def refuse(self, key: str) -> None:  # noqa: B027
        """Raises InputError for a key that is no field, if there is more to say than "unknown"."""

    def options(self, values: Given) -> Options:
        return parse_fields(self.option_fields, values, "option")

    def target(self, name_or_path: str) -> Target:
        """Unless a space knows hardware, a target is only a label."""
        return Target(name_or_path, {})

    def restore_target(self, stored: Target) -> Target:
        """A target from a store, with defaults for any fields that are newer than it."""
        return stored

    def target_names(self) -> Sequence[str]:
        return ()

    @abstractmethod
    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        """The legal configs that are worth searching, in a fixed order."""

    @abstractmethod
    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        """Why each config is illegal; empty for a legal one."""

    def near(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[Config]:
        """Legal configs a step from this one, with which a search goes beyond sampled ones."""
        return ()

    def alternatives(self, problem: Problem, options: Options) -> Mapping[str, Options]:
        """Other options, by a label, under which a study also searches and reports its answer."""
        return {}

    def facts(self, problem: Problem, target: Target, configs: Configs) -> Mapping[str, Array]:
        """What is known of each config without running it, under `fact_names`."""
        return {}

    def notes(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[str]:
        """What a user of this config should be told."""
        return ()

    def winner_notes(
        self, winners: Sequence[tuple[Problem, Config]], target: Target, options: Options
    ) -> Sequence[Sequence[str]]:
        """For each of the answers that are given together, notes that agree with all of them."""
        return [()] * len(winners)

    def trace(self, problem: Problem, target: Target) -> Sequence[str]:
        """How the compiler sees the problem and why it chooses as it does, for `explain`."""
        return ()

    def validated(self, problem: Problem, target: Target, config: Config) -> bool:
        """Whether the space's model and simulator were checked on measurements like this."""
        return False

    def doubts(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> Floats | None:
        """A factor from 1 for each config, by which its estimated cost counts more in any choice.

        It is above 1 for a config unlike those that the model and simulator were checked on. None
        charges nothing.
        """
        return None

    def gain_range(
        self,
        problem: Problem,
        target: Target,
        runner: str,
        configs: tuple[Config, Config],
        costs: tuple[float, float],
    ) -> GainRange | None:
        """For a config and then its baseline, as costed by the model or simulator of that name."""
        return None

    def features(self) -> Sequence[Expression | str]:
        """The quantities that a table's rules may test, such as `"m * n"`."""
        return [Name(field.name) for field in self.problem_fields]

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression | str | None:
        """A condition under which a config that is legal for `problem` is legal for another.

        Text such as `"trips % 4 == 0"` may name the problem's fields. With None, a table gives the
        config only to problems that it was found legal for.
        """
        return None

    def cost_terms(self, config: Config, target: Target) -> Mapping[str, Expression | str]:
        """Quantities of a problem under this config, by name, for a scored table's formulas.

        `tiles` (the independent pieces of work) and `steps` (the length of each) replace those
        that are otherwise found from the results. Any other is a term that a cost may grow with.
        """
        return {}

    def derived(self, config: Config, target: Target) -> Mapping[str, Value]:
        """What the compiler needs that follows from a config, for a table's header to hold."""
        return {}

    def summarize_problem(self, problem: Problem) -> str:
        return describe(problem)

    def summarize_config(self, config: Config) -> str:
        return describe(config)

    def has_todays_parameters(self, problem: Problem) -> bool:
        """False for a problem that a user tuned when the space had other parameters."""
        return True

    def definition(self) -> JsonObject:
        """What the store must keep to rebuild this space; nothing for one that is installed."""
        return {}
