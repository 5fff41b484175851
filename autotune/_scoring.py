"""Questions to a space, its model and its heuristics that need no results."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from autotune._core.context import Setting, TargetName
from autotune._core.plugin import ModelRunner, Plugin
from autotune._core.records import key
from autotune._evidence.stored_context import any_space
from autotune._rows import rows_by_target
from autotune._store.connection import Location
from runners.runner import Runner, Status
from search_spaces.configs import Configs
from search_spaces.errors import InputError, NoResultError, at
from search_spaces.fields import Config, Problem
from search_spaces.files.columns import read_columns
from search_spaces.files.csv_file import Row, Sheet
from search_spaces.files.text import File
from search_spaces.space import SearchSpace
from search_spaces.target import Target

Rows = list[dict[str, Any]]
log = logging.getLogger("autotune")


def candidates(
    space: str,
    problem: Mapping[str, Any],
    *,
    target: TargetName,
    options: Mapping[str, Any] | None = None,
    db: Location = None,
) -> Rows:
    """Every candidate with its predicted `cost`, best first. Raises NoResultError for none."""
    with any_space(space, db) as (plugin, find):
        setting = Setting.of(plugin, find(target), options)
    canonical = setting.space.problem(problem)
    found, costs = setting.ranked(canonical)
    if not len(found.configs):
        raise NoResultError(" ".join(found.notes))
    for note in found.notes:
        log.warning("%s", note)
    rows = found.configs.rows()
    predicted = [None] * len(rows) if costs is None else costs.tolist()
    facts = fact_rows(setting, canonical, found.configs)
    return [
        config | {"cost": cost, "unit": setting.space.unit} | estimates | config
        for config, cost, estimates in zip(rows, predicted, facts, strict=True)
    ]


def fact_rows(setting: Setting, problem: Problem, configs: Configs) -> Rows:
    facts = setting.space.facts(problem, setting.target, configs)
    columns = {f"est_{name}": column.tolist() for name, column in facts.items()}
    return [{name: column[i] for name, column in columns.items()} for i in range(len(configs))]


def score(
    space: str,
    file: File,
    *,
    target: TargetName | None = None,
    runner: str = ModelRunner.name,
    options: Mapping[str, Any] | None = None,
    db: Location = None,
) -> Rows:
    """Each row of a CSV file, plus `legal`, `reason`, `cost`, `unit` and the `est_*` facts."""
    with any_space(space, db) as (plugin, find):
        fields = [*plugin.space.problem_fields, *plugin.space.config_fields]
        # A user's space may have no model, and can still say what is legal.
        scorer = None if runner == ModelRunner.name and not plugin.model else plugin.runner(runner)
        sheet = read_columns(file, fields, ["target"], strict=False)
        groups = list(_groups(plugin, sheet, rows_by_target(sheet, target, find), options, None))
    added = {}
    for group in groups:
        configs = [_config(plugin.space, sheet, row) for row in group.rows]
        scores = _scores(group.setting, scorer, group.problem, [c for c in configs if c])
        blank = {"legal": False, "reason": "the row has no config", "unit": plugin.space.unit}
        for row, config in zip(group.rows, configs, strict=True):
            added[row.place] = next(scores) if config else blank
    facts = [f"est_{name}" for name in plugin.space.fact_names]
    seen = (name for row in added.values() for name in row)
    columns = dict.fromkeys(["legal", "reason", "cost", "unit", *facts, *seen])
    return _extended(sheet, list(columns), added)


def _config(space: SearchSpace, sheet: Sheet, row: Row) -> Config | None:
    """None for the empty config that `baseline` prints where a heuristic has no choice."""
    values = sheet.values(row, [field.name for field in space.config_fields])
    with at(row.place):
        return space.config(values) if any(values.values()) else None


def _scores(
    setting: Setting, runner: Runner | None, problem: Problem, configs: Sequence[Config]
) -> Iterator[dict[str, Any]]:
    reasons = setting.reasons(problem, configs)
    legal = [config for config, reason in zip(configs, reasons, strict=True) if not reason]
    outcomes = runner.run(problem, setting.target, legal) if runner else iter(())
    for reason, facts in zip(
        reasons, fact_rows(setting, problem, Configs.from_rows(configs)), strict=True
    ):
        scored = {"legal": not reason, "reason": reason, "unit": setting.space.unit} | facts
        if runner and not reason:
            outcome = next(outcomes)
            failure = "" if outcome.status == Status.OK else f"{outcome.status}: {outcome.log}"
            scored |= {"cost": outcome.cost, "reason": failure or facts.get("est_warning", "")}
            scored |= {f"{runner.name}_{name}": fact for name, fact in outcome.facts.items()}
        yield scored


def baseline(
    space: str,
    file: File,
    *,
    target: TargetName | None = None,
    heuristic: str | None = None,
    db: Location = None,
) -> Rows:
    """Each row of a CSV file, plus the config that the heuristic picks (None where it has none)."""
    with any_space(space, db) as (plugin, find):
        if plugin.heuristic(heuristic) is None:
            raise InputError(f'space "{space}" has no heuristic.')
        sheet = read_columns(file, plugin.space.problem_fields, ["target"], strict=False)
        groups = list(_groups(plugin, sheet, rows_by_target(sheet, target, find), None, heuristic))
    added: dict[str, Config] = {}
    for group in groups:
        config = group.setting.baseline(group.problem)
        added |= {row.place: config or {} for row in group.rows}
    return _extended(sheet, [field.name for field in plugin.space.config_fields], added)


@dataclass(frozen=True)
class _Group:
    setting: Setting
    problem: Problem
    rows: Sequence[Row]


def _groups(
    plugin: Plugin,
    sheet: Sheet,
    by_target: Sequence[tuple[Target, Sequence[Row]]],
    options: Mapping[str, Any] | None,
    heuristic: str | None,
) -> Iterator[_Group]:
    space = plugin.space
    names = [field.name for field in space.problem_fields]
    for found, rows in by_target:
        setting = Setting.of(plugin, found, options, heuristic)
        by_problem: dict[str, list[tuple[Problem, Row]]] = defaultdict(list)
        for row in rows:
            with at(row.place):
                problem = space.problem(sheet.values(row, names))
            by_problem[key(problem)].append((problem, row))
        for pairs in by_problem.values():
            yield _Group(setting, pairs[0][0], [row for _, row in pairs])


def _extended(sheet: Sheet, columns: Sequence[str], added: Mapping[str, Mapping[str, Any]]) -> Rows:
    """The rows that something was added to, in the file's order."""
    if replaced := [column for column in columns if column in sheet.columns]:
        log.warning("%s: replacing its columns %s.", sheet.path, ", ".join(replaced))
    return [
        row.cells | {column: added[row.place].get(column) for column in columns}
        for row in sheet.rows
        if row.place in added
    ]
