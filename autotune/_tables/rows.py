"""A table's rows, and which of them a problem gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from search_spaces.configs import Array, Floats, Ints
from search_spaces.expressions.conditions import Holds, renamed
from search_spaces.expressions.tree import Expression, evaluate
from search_spaces.fields import Config, Given, Value

Columns = Mapping[str, Array]


@dataclass(frozen=True)
class Rule:
    """One row. Without costs the first that holds wins, and with them the cheapest that holds."""

    when: Expression
    config: Config
    """Empty in the row that stands for the baseline."""
    cost: Expression | None = None
    quantities: Mapping[str, Expression] = field(default_factory=dict)
    """Names that `cost` uses beside the problem's, such as `tiles`."""
    derived: Mapping[str, Value] = field(default_factory=dict)
    """What the compiler needs that follows from the config."""

    @property
    def expressions(self) -> list[Expression]:
        return [self.when, *self.quantities.values(), *filter(None, [self.cost])]

    def cost_at(self, values: Given) -> Floats:
        """For one problem, or for columns of them."""
        assert self.cost, "only a scored table's rows have costs"
        named = {name: evaluate(value, values) for name, value in self.quantities.items()}
        return np.asarray(evaluate(self.cost, {**values, **named}), dtype=float)

    def renamed(self, columns: Mapping[str, str]) -> "Rule":
        """With the problem's columns spelt otherwise."""
        names = {**columns, **{name: name for name in self.quantities}}
        return replace(
            self,
            when=renamed(self.when, columns),
            cost=self.cost and renamed(self.cost, names),
            quantities={name: renamed(value, columns) for name, value in self.quantities.items()},
        )


def is_scored(rules: Sequence[Rule]) -> bool:
    return any(rule.cost for rule in rules)


def chosen_row(rules: Sequence[Rule], problem: Given) -> Rule | None:
    holding = (rule for rule in rules if evaluate(rule.when, problem))
    if is_scored(rules):
        return min(holding, key=lambda rule: float(rule.cost_at(problem)), default=None)
    return next(holding, None)


def chosen_rows(rules: Sequence[Rule], columns: Columns, count: int) -> Ints:
    """The same for many problems: each one's position, or one past the last where none holds."""
    holds = Holds(columns, count)
    if not is_scored(rules):
        return holds.first([rule.when for rule in rules])
    costs = np.array([np.where(holds(rule.when), rule.cost_at(columns), np.inf) for rule in rules])
    return np.where(np.isfinite(costs).any(axis=0), costs.argmin(axis=0), len(rules))
