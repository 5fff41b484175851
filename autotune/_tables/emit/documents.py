"""A table as Markdown or CSV. Whatever a user named stays text."""

import re
from collections.abc import Iterator
from typing import Any

from autotune._tables.description import (
    HOW_IT_CHOOSES,
    condition_text,
    cost_text,
    description,
    printable,
)
from autotune._tables.table import Table
from search_spaces.files.csv_writing import csv_line
from search_spaces.values import shown

_HARMLESS = re.compile(r"(?:[\w '%*/+=!.,()>-]|<[ =])*")


def _columns(table: Table) -> list[str]:
    names = [column.name for column in table.config_columns]
    return [*names, "cost_" if "cost" in names else "cost"] if table.kind == "scored" else names


def _rows(table: Table) -> Iterator[tuple[str, list[Any]]]:
    """The baseline's row has no values."""
    for rule in table.spelt_rules():
        values = [
            shown(rule.config.get(column.name, column.default)) if rule.config else ""
            for column in table.config_columns
        ]
        values = [str(value).lower() if type(value) is bool else value for value in values]
        yield condition_text(rule.when), [*values, cost_text(rule)] if rule.cost else values


def _escaped(value: Any) -> str:
    """An underscore within a word is no emphasis, and is too common to hide."""
    markup = r"[&<>|`*\[\]\\~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)"
    return re.sub(markup, lambda found: f"&#{ord(found[0])};", printable(str(value)))


def as_markdown(table: Table) -> str:
    lines = [f"# Rules for {_escaped(table.space)} on {_escaped(table.target)}", ""]
    for label, text in description(table):
        lines.append(f"- **{label}:** {_escaped(text)}" if label else f"  - {_escaped(text)}")
    lines += [
        "",
        f"{HOW_IT_CHOOSES[table.kind]} With none, the compiler chooses.",
        "",
    ]
    rows = [["Rule", "When", *map(_escaped, _columns(table))]]
    rows.append(["---"] * len(rows[0]))
    for number, (when, values) in enumerate(_rows(table), 1):
        shown = f"`{when}`" if _HARMLESS.fullmatch(when) else _escaped(when)
        rows.append([str(number), shown, *map(_escaped, values)])
    return "\n".join([*lines, *(f"| {' | '.join(row)} |" for row in rows)]) + "\n"


def as_csv(table: Table) -> str:
    """One row a rule. The table's description is in the last column of the first."""
    names = _columns(table)
    rule, when, about = (name + "_" * (name in names) for name in ("rule", "when", "about"))
    rows: list[list[Any]] = [
        [n, text, *values, ""] for n, (text, values) in enumerate(_rows(table), 1)
    ]
    rows = rows or [[""] * (len(names) + 3)]
    rows[0][-1] = " ".join(
        f"{label}: {text}" if label else text for label, text in description(table)
    )
    rows.insert(0, [rule, when, *names, about])
    return "".join(csv_line(row, digits_are_text=True) for row in rows)
