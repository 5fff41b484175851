"""Reads a table's file, and judges its picks, alone or beside another's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from autotune._core.context import Context
from autotune._evidence.weighing import TIE_MARGIN, Case
from autotune._tables.description import counted, rule_text
from autotune._tables.rows import chosen_row
from autotune._tables.scoring import TablePick, picks, quality
from autotune._tables.table import Quality, Table
from search_spaces.errors import InputError, at, unknown
from search_spaces.expressions.tree import names
from search_spaces.fields import Config, Problem
from search_spaces.files.text import File, parse_json, read_text

LARGEST_BYTES = 2**24


@dataclass(frozen=True)
class ConfigChange:
    problem: Problem
    old: Config | None
    new: Config | None
    speedup: float
    """Of the new config over the old. An unknown cost counts as it does in a `Quality`."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    quality: Quality
    """Of the older table."""
    added: Sequence[str]
    removed: Sequence[str]
    """Rules, as text."""
    faster: int
    slower: int
    """Problems, by more than a tie."""
    changes: Sequence[ConfigChange]
    """The problems whose config differs, the most slowed first."""


@dataclass(frozen=True, kw_only=True)
class TableCheck:
    space: str
    target: str
    evidence: str
    quality: Quality
    faults: Sequence[str]
    """Why the table fails the check; empty if it passes."""
    compared: Comparison | None
    evaluated: int = 0
    """Runner calls that a workload needed."""
    outside: int = 0
    """The problems that lie outside the ranges that the table was fitted on."""


def read_table(file: File) -> Table:
    with at(file):
        if Path(file).suffix.lower() != ".json":
            raise InputError(
                "only the JSON form of a table can be read. Write it with --out X.json."
            )
        content = parse_json(read_text(Path(file), LARGEST_BYTES))
        try:
            found = Table.from_json(content)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = (
                f"{error} is missing" if type(error) is KeyError else "a part has the wrong form"
            )
            raise InputError(f"this is not a rule table: {cause}.") from None
        if not (isinstance(found.space, str) and isinstance(found.target, str)):
            raise InputError("this is not a rule table: its space and target must be text.")
    return found


class Chooser(Protocol):
    """What is checked: a table, or a heuristic's retuned constants."""

    @property
    def lines(self) -> Sequence[str]:
        """Its parts as text, for a comparison with another."""

    @property
    def configs(self) -> Sequence[Config]:
        """Those that it chooses among, if they are few."""

    def choose(self, problem: Problem) -> Config | None: ...

    def picks(self, cases: Sequence[Case]) -> list[TablePick]: ...


class TableChooser:
    def __init__(self, table: Table, context: Context) -> None:
        """Checks the table against the space as it is today."""
        space = context.space
        if table.space != space.name:
            raise InputError(f'it is a table for space "{table.space}", not "{space.name}".')
        columns = [field.name for field in space.problem_fields]
        rules = []
        for number, rule in enumerate(table.rules, 1):
            with at(f"rule {number}"):
                named = set().union(*map(names, rule.expressions)) - rule.quantities.keys()
                for name in sorted(named - set(columns), key=str):
                    raise unknown("column", name, columns)
                is_baseline = rule.cost and not rule.config
                rules.append(
                    rule if is_baseline else replace(rule, config=space.config(rule.config))
                )
        self._context = context
        self._rules = rules
        self.lines = [rule_text(rule) for rule in rules]
        self.configs = [rule.config for rule in rules if rule.config]

    def choose(self, problem: Problem) -> Config | None:
        defaults = {field.name: field.default for field in self._context.space.problem_fields}
        row = chosen_row(self._rules, defaults | problem)
        return row.config if row and row.config else None

    def picks(self, cases: Sequence[Case]) -> list[TablePick]:
        return picks(self._context, self._rules, cases)


def faults_of(found: Quality, max_loss: float | None) -> list[str]:
    faults, loss = [], round(1 - found.geometric_mean, 9)
    if found.failed:
        faults.append(f"on {counted(found.failed, 'problem')} its config failed or is illegal.")
    if max_loss is not None and loss > max_loss:
        faults.append(f"it loses {loss:.2%} of the best speed, and the limit is {max_loss:.2%}.")
    return faults


def comparison(
    now: Sequence[str], before: Sequence[str], new: Sequence[TablePick], old: Sequence[TablePick]
) -> Comparison:
    """Takes each table's lines, then each one's picks."""
    changes = [
        ConfigChange(one.problem, other.config, one.config, round(one.share / other.share, 4))
        for one, other in zip(new, old, strict=True)
        if one.config != other.config
    ]
    return Comparison(
        quality=quality(old),
        added=[rule for rule in now if rule not in before],
        removed=[rule for rule in before if rule not in now],
        faster=sum(1 / change.speedup < 1 - TIE_MARGIN for change in changes if change.speedup),
        slower=sum(change.speedup < 1 - TIE_MARGIN for change in changes),
        changes=sorted(changes, key=lambda change: change.speedup),
    )
