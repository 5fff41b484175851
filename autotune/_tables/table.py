"""A rule table, and its JSON form."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from autotune._tables.names import identifiers
from search_spaces.errors import InputError, at, unknown
from search_spaces.expressions.conditions import renamed
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import Expression, evaluate, names, to_python
from search_spaces.fields import Config, Given, JsonObject, Problem

FORMAT_VERSION = 1
DEFAULT_MAX_RULES = 16


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """`int`, `float`, `bool` or `str`."""
    default: Any = None
    """None for a column that must be given."""


@dataclass(frozen=True)
class Rule:
    when: Expression
    config: Config


@dataclass(frozen=True)
class Slower:
    problem: Problem
    speedup: float


@dataclass(frozen=True, kw_only=True)
class Quality:
    """Shares of the best known speed, weighted by each problem's count.

    A pick that failed, or has no stored cost, scores as its problem's slowest config, and as a
    half at most.
    """

    problems: int
    geometric_mean: float
    fifth_percentile: float
    worst: float
    worst_problem: Problem
    failed: int
    unmeasured: int
    where_measured: float | None
    """The geometric mean without the unmeasured picks."""
    speedup: float | None
    """Over the baseline; None where there is none."""
    slower_count: int
    slower: Sequence[Slower]
    """The problems that lose to the baseline by more than a tie, worst first."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """The first rule that holds gives the config. With none, the compiler chooses."""

    space: str
    target: str
    evidence: str
    """The weakest kind that any of its problems rests on."""
    sources: Sequence[str]
    validated: bool
    problem_columns: Sequence[Column]
    config_columns: Sequence[Column]
    fitted_problems: int
    fitted_ranges: Mapping[str, Sequence[Any]]
    """The lowest and highest value of each numeric column, and every value of the others."""
    fitted_quality: float
    """Best cost over chosen cost, as a geometric mean on the problems that it was fitted on."""
    held_out: Quality | None = None
    """By cross-validation; None for a table of one problem."""
    rules: Sequence[Rule]

    @property
    def identifiers(self) -> dict[str, str]:
        """How each problem column is spelt in a condition's text."""
        return identifiers(column.name for column in self.problem_columns)

    def conditions(self) -> list[Expression]:
        """Each rule's condition, on the columns' identifiers."""
        spellings = self.identifiers
        return [renamed(rule.when, spellings) for rule in self.rules]

    def _filled(self, problem: Given) -> dict[str, Any]:
        values = {c.name: problem.get(c.name, c.default) for c in self.problem_columns}
        for name, value in values.items():
            if value is None:
                raise InputError(f'problem key "{name}" is missing.')
        return values

    def select(self, /, **problem: Any) -> Config | None:
        values = self._filled(problem)
        matches = (rule for rule in self.rules if evaluate(rule.when, values))
        return next((dict(rule.config) for rule in matches), None)

    def spans(self, problem: Problem) -> bool:
        """Whether the problem lies within the range that the table was fitted on."""
        values = self._filled(problem)
        return all(
            seen[0] <= values[c.name] <= seen[-1]
            if c.type in ("int", "float")
            else values[c.name] in seen
            for c in self.problem_columns
            if (seen := self.fitted_ranges[c.name])
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            **vars(self),
            "problem_columns": [
                asdict(column) | ({"identifier": spelt} if spelt != column.name else {})
                for column, spelt in zip(
                    self.problem_columns, self.identifiers.values(), strict=True
                )
            ],
            "config_columns": list(map(asdict, self.config_columns)),
            "held_out": asdict(self.held_out) if self.held_out else None,
            "rules": [
                {"when": to_python(when), "config": rule.config}
                for rule, when in zip(self.rules, self.conditions(), strict=True)
            ],
        }

    @classmethod
    def from_json(cls, content: JsonObject) -> "Table":
        fields = dict(content)
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise InputError(
                f"table format {version} is newer than this autotune reads. Upgrade it."
            )
        columns = {c.get("identifier", c["name"]): c["name"] for c in fields["problem_columns"]}
        for part in ("problem_columns", "config_columns"):
            fields[part] = [Column(c["name"], c["type"], c.get("default")) for c in fields[part]]
        if held_out := fields.get("held_out"):
            slower = [Slower(**each) for each in held_out["slower"]]
            fields["held_out"] = Quality(**held_out | {"slower": slower})
        rules = []
        for number, rule in enumerate(fields["rules"], 1):
            with at(f"rule {number}"):
                when = parse(rule["when"])
                for name in sorted(names(when) - columns.keys()):
                    raise unknown("column", name, columns)
            rules.append(Rule(renamed(when, columns), dict(rule["config"])))
        fields["rules"] = rules
        return cls(**fields)
