"""Groups the rows of a CSV file by target and problem, and adds columns to them."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from autotune._core.context import Context
from autotune._core.plugin import Plugin
from autotune._core.records import key
from search_spaces.errors import at
from search_spaces.fields import Given, Problem
from search_spaces.files.csv_file import Row, Sheet
from search_spaces.target import Target

Rows = list[dict[str, Any]]
log = logging.getLogger("autotune")


@dataclass(frozen=True)
class ProblemGroup:
    context: Context
    problem: Problem
    rows: Sequence[Row]


def problem_groups(
    plugin_on: Callable[[Target], Plugin],
    sheet: Sheet,
    by_target: Sequence[tuple[Target, Sequence[Row]]],
    options: Given | None,
    heuristic: str | None,
) -> Iterator[ProblemGroup]:
    for found, rows in by_target:
        context = Context.of(plugin_on(found), found, options, heuristic)
        space = context.space
        names = [field.name for field in space.problem_fields]
        by_problem: dict[str, list[tuple[Problem, Row]]] = defaultdict(list)
        for row in rows:
            with at(row.place):
                problem = space.problem(sheet.values(row, names))
            by_problem[key(problem)].append((problem, row))
        for pairs in by_problem.values():
            yield ProblemGroup(context, pairs[0][0], [row for _, row in pairs])


def with_columns(
    sheet: Sheet, columns: Sequence[str], added: Mapping[str, Mapping[str, Any]]
) -> Rows:
    """The rows that something was added to, in the file's order."""
    if replaced := [column for column in columns if column in sheet.columns]:
        log.warning("%s: replacing its columns %s.", sheet.path, ", ".join(replaced))
    return [
        row.cells | {column: added[row.place].get(column) for column in columns}
        for row in sheet.rows
        if row.place in added
    ]
