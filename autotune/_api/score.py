"""Adds legality, cost and facts to each row of a CSV file."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from autotune._core.context import Context, TargetName
from autotune._core.facts import fact_rows
from autotune._core.plugin import ModelRunner
from autotune._exchange.target_column import rows_by_target
from autotune._store.connection import Location
from autotune._study.any_space import any_space
from autotune._study.sheets import Rows, problem_groups, with_columns
from runners.runner import Runner, Status
from search_spaces.configs import Configs
from search_spaces.errors import at
from search_spaces.fields import Config, Given, Problem
from search_spaces.files.columns import read_columns
from search_spaces.files.csv_file import Row, Sheet
from search_spaces.files.text import File
from search_spaces.space import SearchSpace

log = logging.getLogger("autotune")


def score(
    space: str,
    file: File,
    *,
    target: TargetName | None = None,
    runner: str = ModelRunner.name,
    options: Given | None = None,
    db: Location = None,
) -> Rows:
    """Each row of a CSV file, plus `legal`, `reason`, `cost`, `unit` and the `est_*` facts."""
    with any_space(space, db) as (plugin, find, plugin_on):
        fields = [*plugin.space.problem_fields, *plugin.space.config_fields]
        # A user's space may have no model, and can still say what is legal.
        scorer = None if runner == ModelRunner.name and not plugin.model else plugin.runner(runner)
        sheet = read_columns(file, fields, ["target"], strict=False)
        groups = list(
            problem_groups(plugin_on, sheet, rows_by_target(sheet, target, find), options, None)
        )
    added = {}
    for group in groups:
        configs = [_config(plugin.space, sheet, row) for row in group.rows]
        scores = _scores(group.context.opted_in(), scorer, group.problem, [c for c in configs if c])
        blank = {"legal": False, "reason": "the row has no config", "unit": plugin.space.unit}
        for row, config in zip(group.rows, configs, strict=True):
            added[row.place] = next(scores) if config else blank
    facts = [f"est_{name}" for name in plugin.space.fact_names]
    seen = (name for row in added.values() for name in row)
    columns = dict.fromkeys(["legal", "reason", "cost", "unit", *facts, *seen])
    return with_columns(sheet, list(columns), added)


def _config(space: SearchSpace, sheet: Sheet, row: Row) -> Config | None:
    """None for the empty config that `baseline` prints where a heuristic has no choice."""
    values = sheet.values(row, [field.name for field in space.config_fields])
    with at(row.place):
        return space.config(values) if any(values.values()) else None


def _scores(
    context: Context, runner: Runner | None, problem: Problem, configs: Sequence[Config]
) -> Iterator[dict[str, Any]]:
    reasons = context.reasons(problem, configs)
    legal = [config for config, reason in zip(configs, reasons, strict=True) if not reason]
    outcomes = runner.run(problem, context.target, legal) if runner else iter(())
    for reason, facts in zip(
        reasons, fact_rows(context, problem, Configs.from_rows(configs)), strict=True
    ):
        scored = {"legal": not reason, "reason": reason, "unit": context.space.unit} | facts
        if runner and not reason:
            outcome = next(outcomes)
            failure = "" if outcome.status == Status.OK else f"{outcome.status}: {outcome.log}"
            scored |= {"cost": outcome.cost, "reason": failure or facts.get("est_warning", "")}
            scored |= {f"{runner.name}_{name}": fact for name, fact in outcome.facts.items()}
        yield scored
