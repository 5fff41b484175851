"""Scores a table's file against the store, alone or beside another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autotune._core.context import Setting, TargetName
from autotune._evidence.stored_context import stored_setting
from autotune._evidence.weighing import TIE_MARGIN
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._tables.description import condition_text, counted
from autotune._tables.from_store import stored_cases
from autotune._tables.scoring import Pick, picks, quality
from autotune._tables.table import Quality, Rule, Table
from search_spaces.errors import InputError, at, unknown
from search_spaces.expressions.tree import names
from search_spaces.fields import Config, Problem, describe
from search_spaces.files.text import File, parse_json, read_text

LARGEST_BYTES = 2**24


@dataclass(frozen=True)
class Change:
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
    changes: Sequence[Change]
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


def _in_setting(found: Table, setting: Setting) -> list[Rule]:
    """Its rules, checked against the space as it is today."""
    space, rules = setting.space, []
    if found.space != space.name:
        raise InputError(f'it is a table for space "{found.space}", not "{space.name}".')
    columns = [field.name for field in space.problem_fields]
    for number, rule in enumerate(found.rules, 1):
        with at(f"rule {number}"):
            for name in sorted(names(rule.when) - set(columns), key=str):
                raise unknown("column", name, columns)
            rules.append(replace(rule, config=space.config(rule.config)))
    return rules


def _faults(found: Quality, max_loss: float | None) -> list[str]:
    faults, loss = [], round(1 - found.geometric_mean, 9)
    if found.failed:
        faults.append(f"on {counted(found.failed, 'problem')} its config failed or is illegal.")
    if max_loss is not None and loss > max_loss:
        faults.append(f"it loses {loss:.2%} of the best speed, and the limit is {max_loss:.2%}.")
    return faults


def _compared(
    rules: Sequence[Sequence[Rule]], new: Sequence[Pick], old: Sequence[Pick]
) -> Comparison:
    now, before = (
        [f"{condition_text(r.when)}: {describe(r.config)}" for r in own] for own in rules
    )
    changes = [
        Change(one.problem, other.config, one.config, round(one.share / other.share, 4))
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


def check_table(
    file: File,
    *,
    space: str | None = None,
    target: TargetName | None = None,
    max_loss: float | None = None,
    against: File | None = None,
    db: Location = None,
    source: str | None = None,
    heuristic: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> TableCheck:
    """Scores a JSON table on every stored problem of its space and target, or of those given.

    It has a fault if a config that it picks failed or is illegal, or if its geometric mean falls
    short of the best by more than the share `max_loss`. `against` is an older table to compare.
    """
    if max_loss is not None and not 0 <= max_loss < 1:
        raise InputError(f"max_loss is {max_loss:g}, but must be a share, such as 0.05 or 5%.")
    files = [file] if against is None else [file, against]
    tables = list(map(read_table, files))
    with open_store(db, create=False) as store:
        space, target = space or tables[0].space, target or tables[0].target
        setting = stored_setting(store, space, target, options, heuristic)
        rules = []
        for path, found in zip(files, tables, strict=True):
            with at(path):
                rules.append(_in_setting(found, setting))
        cases = stored_cases(store, setting, source)
    chosen = []
    for path, own in zip(files, rules, strict=True):
        with at(path):
            chosen.append(picks(setting, own, cases))
    scored = quality(chosen[0])
    return TableCheck(
        space=setting.space.name,
        target=setting.target.name,
        evidence=min(case.evidence.source.trust for case in cases).evidence,
        quality=scored,
        faults=_faults(scored, max_loss),
        compared=None if against is None else _compared(rules, *chosen),
    )
