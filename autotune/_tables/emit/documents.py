"""A table as Markdown or CSV. Whatever a user named stays text."""

import re
from collections.abc import Iterator
from typing import Any

from autotune._tables.description import condition_text, description, printable
from autotune._tables.table import Table
from search_spaces.files.csv_writing import csv_line

_HARMLESS = re.compile(r"(?:[\w '%*/+=!.,()>-]|<[ =])*")


def _rows(table: Table) -> Iterator[tuple[str, list[Any]]]:
    for rule, when in zip(table.rules, table.conditions(), strict=True):
        values = (rule.config.get(c.name, c.default) for c in table.config_columns)
        yield condition_text(when), [str(v).lower() if type(v) is bool else v for v in values]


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
        "The first rule that holds gives the config. With none, the compiler chooses.",
        "",
    ]
    rows = [["Rule", "When", *(_escaped(column.name) for column in table.config_columns)]]
    rows.append(["---"] * len(rows[0]))
    for number, (when, values) in enumerate(_rows(table), 1):
        shown = f"`{when}`" if _HARMLESS.fullmatch(when) else _escaped(when)
        rows.append([str(number), shown, *map(_escaped, values)])
    return "\n".join([*lines, *(f"| {' | '.join(row)} |" for row in rows)]) + "\n"


def as_csv(table: Table) -> str:
    """One row a rule. The table's description is in the last column of the first."""
    names = [column.name for column in table.config_columns]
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
