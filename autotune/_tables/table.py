"""A table, and its JSON form."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from autotune._tables.names import identifiers
from autotune._tables.rows import Rule, chosen_row, is_scored
from search_spaces.errors import InputError, at, unknown
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import Expression, names, to_python
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.values import as_json, as_stored, problem_value, restored, shown, tree_of

FORMAT_VERSIONS = {"rules": 1, "scored": 2}
"""By kind, so that a reader of rules alone refuses a scored table."""
KINDS = (*FORMAT_VERSIONS, "auto")
DEFAULT_MAX_RULES = 16


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """`int`, `float`, `bool` or `str`."""
    default: Any = None
    """None for a column that must be given."""


@dataclass(frozen=True)
class Limits:
    max_rules: int = DEFAULT_MAX_RULES
    max_configs: int | None = None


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
    much_slower_count: int | None = None
    """Of those, how many lose more than a tenth. None in a table of the first release."""
    baseline_count: int | None = None
    """The problems that the table leaves to the compiler."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """Gives a problem its config: by the first rule that holds or, if scored, by the cheapest."""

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
    left_out: str = "problems"
    """What each fold of that left out whole: `problems`, `families` of them, or `models`."""
    reach: str = "anywhere"
    """Where it answers: `anywhere`, in its `range`, `near` its problems, or only the `tuned`."""
    share_beyond: float | None = None
    """If it answers anywhere: the share of the best on the quickest or the slowest tenth of its
    problems, whichever is less, when fitted without them."""
    usual_ranges: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Beside that: the middle half of each size."""
    rules: Sequence[Rule]

    @property
    def kind(self) -> str:
        return "scored" if is_scored(self.rules) else "rules"

    @property
    def identifiers(self) -> dict[str, str]:
        """How each problem column is spelt in a condition's text."""
        return identifiers(column.name for column in self.problem_columns)

    def spelt_rules(self) -> list[Rule]:
        """The rules, on the columns' identifiers."""
        spellings = self.identifiers
        return [rule.renamed(spellings) for rule in self.rules]

    def conditions(self) -> list[Expression]:
        return [rule.when for rule in self.spelt_rules()]

    def _filled(self, problem: Given) -> dict[str, Any]:
        values = {c.name: problem.get(c.name, c.default) for c in self.problem_columns}
        for name, value in values.items():
            if value is None and "None" not in self.fitted_ranges.get(name, ()):
                raise InputError(f'problem key "{name}" is missing.')
            if not isinstance(value, int | float | str):
                with suppress(InputError):
                    values[name] = problem_value(value)
        return values

    def select(self, /, **problem: Any) -> Config | None:
        """None leaves the choice to the compiler."""
        row = chosen_row(self.rules, self._filled(problem))
        return restored(row.config) if row and row.config else None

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
            "format_version": FORMAT_VERSIONS[self.kind],
            "kind": self.kind,
            **vars(self),
            "problem_columns": [
                asdict(column) | ({"identifier": spelt} if spelt != column.name else {})
                for column, spelt in zip(
                    self.problem_columns, self.identifiers.values(), strict=True
                )
            ],
            "config_columns": list(map(asdict, self.config_columns)),
            "held_out": asdict(self.held_out) if self.held_out else None,
            "rules": [_rule_to_json(rule) for rule in self.spelt_rules()],
        }

    @classmethod
    def from_json(cls, content: JsonObject) -> "Table":
        if not isinstance(content, Mapping) or "format_version" not in content:
            raise InputError("it is not a table's JSON: it has no format_version.")
        fields = dict(content)
        fields.pop("kind", None)
        version = fields.pop("format_version")
        if version > max(FORMAT_VERSIONS.values()):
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
                rules.append(_rule_from_json(rule, columns))
        if is_scored(rules) and not all(rule.cost for rule in rules):
            raise InputError("some of its rules have a cost and some have none.")
        fields["rules"] = rules
        return cls(**fields)


def _rule_to_json(rule: Rule) -> JsonObject:
    config = {name: as_json(value) for name, value in rule.config.items()}
    content: dict[str, Any] = {"when": to_python(rule.when), "config": config or None}
    # JSON cannot tell a tuple from a list, or a dtype from text.
    if spelt := {name: shown(v) for name, v in rule.config.items() if tree_of(v)}:
        content["python"] = spelt
    if rule.cost:
        content["quantities"] = {name: to_python(value) for name, value in rule.quantities.items()}
        content["cost"] = to_python(rule.cost)
    if rule.derived:
        content["derived"] = rule.derived
    return content


def _rule_from_json(content: JsonObject, columns: Mapping[str, str]) -> Rule:
    """`columns` gives each column's name by its identifier."""
    quantities = {
        name: _parsed(text, columns) for name, text in content.get("quantities", {}).items()
    }
    cost = _parsed(content["cost"], [*columns, *quantities]) if "cost" in content else None
    config = {} if cost and content["config"] is None else dict(content["config"])
    for name, value in config.items():
        spelt = f"`{content.get('python', {}).get(name, '')}`"
        config[name] = spelt if tree_of(spelt) and as_json(spelt) == value else as_stored(value)
    when = _parsed(content["when"], columns)
    return Rule(when, config, cost, quantities, dict(content.get("derived", {}))).renamed(columns)


def _parsed(text: str, known: Collection[str]) -> Expression:
    expression = parse(text)
    for name in sorted(names(expression) - set(known)):
        raise unknown("column", name, known)
    return expression
