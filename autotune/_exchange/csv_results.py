"""Results as CSV: a row each."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from autotune._core.records import IMPORT_KIND
from autotune._exchange.metric_names import metrics_of, unit_in_name
from autotune._exchange.results_file import OWN_KEY, Item, ResultsFile, failure
from runners.objective import TIME, Objective
from runners.runner import Outcome
from runners.units import NANOSECONDS
from search_spaces.errors import InputError, at, unknown
from search_spaces.fields import Field, Given
from search_spaces.files.columns import check_columns, types_of, warn_of_assumptions
from search_spaces.files.csv_file import Row, Sheet, read_sheet
from search_spaces.files.csv_writing import csv_line
from search_spaces.files.text import parse_json
from search_spaces.values import shown

COST_COLUMNS = {f"time_{unit}": unit for unit in NANOSECONDS} | {"cycles": "cycles"}
COST, SOURCE, EVIDENCE, RECORD = (
    f"{OWN_KEY}.{x}" for x in ("cost", "source", "evidence", "record")
)
RESERVED = (*COST_COLUMNS, "status", "target", COST, SOURCE, EVIDENCE, RECORD)
SUCCESS = ("", "ok")

log = logging.getLogger("autotune")


def read_csv(
    path: Path, text: str, fields: Sequence[Field], named: Sequence[str], objective: str | None
) -> ResultsFile:
    """`fields` are those of a known space, and `named` the columns that the user has named."""
    known = [*(field.name for field in fields), *named]
    sheet = read_sheet(path, [*known, *RESERVED, *filter(None, [objective])], text)
    is_for_known_space = bool(fields) and RECORD not in sheet.columns
    if is_for_known_space:
        check_columns(sheet, fields, ["status", "target"])
        warn_of_assumptions(sheet, fields)
    objective = TIME if objective is None or objective in COST_COLUMNS else objective
    metrics = _metric_columns(sheet, objective)
    cost = metrics[objective]
    columns = [column for column in sheet.columns if column not in (*RESERVED, cost)]
    types: dict[str, type] = dict.fromkeys(RESERVED, str)
    types |= dict.fromkeys(metrics.values(), float)
    if is_for_known_space:
        facts = [column for column in columns if column not in (*known, *metrics)]
        metrics |= {column: column for column in facts}
        types |= dict.fromkeys(facts, object) | types_of(fields)
    sheet = replace(sheet, types=types)
    units = {name: COST_COLUMNS.get(each) or unit_in_name(each) for name, each in metrics.items()}

    _warn_of_timed_failures(sheet, cost)

    def items() -> Iterator[Item]:
        for row in sheet:
            with at(row.place):
                item = _item(sheet, row, columns, cost)
                if len(metrics) > 1 and item.outcome.cost:
                    item = _with_metrics(item, sheet.values(row, metrics.values()), metrics, units)
            yield item

    return ResultsFile(
        items=items,
        columns=columns,
        unit=units[objective],
        objective=Objective.of(objective, None, unit=units[objective]),
        source=IMPORT_KIND,
        context=_context(sheet),
        distinct=sheet.distinct,
    )


def _metric_columns(sheet: Sheet, objective: str) -> dict[str, str]:
    """The column of the time, if there is one, and of the objective. Its name may end in a unit."""
    times = [column for column in (*COST_COLUMNS, COST) if column in sheet.columns]
    if len(times) > 1 or (objective == TIME and not times):
        raise InputError(
            f"{sheet.path}: it needs exactly one cost column of {', '.join(COST_COLUMNS)}, or "
            f"--objective to name another. Its columns are: {', '.join(sheet.columns)}."
        )
    columns = {TIME: times[0]} if times else {}
    if objective == TIME:
        return columns
    with_unit = (c for c in sheet.columns if unit_in_name(c) and c.rpartition("_")[0] == objective)
    own = objective if objective in sheet.columns else next(with_unit, None)
    if own is None:
        with at(sheet.path):
            raise unknown("objective column", objective, sheet.columns)
    return columns | {objective: own}


def _with_metrics(
    item: Item, cells: Given, columns: Mapping[str, str], units: Mapping[str, str]
) -> Item:
    values = {name: cells.get(column) for name, column in columns.items()}
    return replace(item, outcome=replace(item.outcome, metrics=metrics_of(values, units)))


def _warn_of_timed_failures(sheet: Sheet, cost: str) -> None:
    """A word like "passed" would otherwise turn every result into a failure in silence."""
    if "status" in sheet.columns:
        status, time = map(sheet.columns.index, ("status", cost))
        words = {row[status].strip() for row in sheet.cells if row[time].strip()}
        if failures := sorted(word for word in words if word.lower() not in SUCCESS):
            message = '%s: only the status "ok" is a success, so timed rows with %s are failures.'
            log.warning(message, sheet.path, ", ".join(f'"{word}"' for word in failures[:5]))


def _context(sheet: Sheet) -> Any:
    """An export has it in one row, wherever sorting may have moved that."""
    for row in sheet if RECORD in sheet.columns else ():
        if row.cells[RECORD].startswith('{"context"'):
            with at(row.place):
                return parse_json(row.cells[RECORD])["context"]
    return {}


def _item(sheet: Sheet, row: Row, columns: Sequence[str], cost: str) -> Item:
    values, target = sheet.values(row, columns), sheet.values(row, ["target"]).get("target", "")
    status, record = row.cells.get("status", "").strip(), {}
    if row.cells.get(RECORD):
        record = parse_json(row.cells[RECORD])
    if status.lower() not in SUCCESS:
        outcome = failure(status)
    elif record and not row.cells[cost]:
        outcome = Outcome()
    else:
        outcome = Outcome(cost=sheet.positive_number(row, cost))
    return Item(row.place, values, outcome, target, record)


def write_csv(results: ResultsFile, path: Path) -> None:
    cost = next((column for column, unit in COST_COLUMNS.items() if unit == results.unit), COST)
    if clashes := [column for column in results.columns if column in RESERVED]:
        raise InputError(f'CSV has another use for the column "{clashes[0]}". Export to T4.')
    sources = results.context["sources"]
    with path.open("w", newline="", encoding="utf-8") as file:
        header = ["target", *results.columns, cost, "status", SOURCE, EVIDENCE, RECORD]
        file.write(csv_line(header, digits_are_text=True))
        leads = chain([{"context": results.context}], iter(dict, None))
        for item, lead in zip(results.items(), leads, strict=False):
            source, outcome = sources[item.record["source"]], item.outcome
            cells = [
                item.target,
                *(shown(item.values.get(column, "")) for column in results.columns),
            ]
            cells += [outcome.cost, outcome.status, source["name"], source["evidence"]]
            record = json.dumps({**lead, **item.record}, separators=(",", ":"))
            file.write(csv_line([*cells, record], digits_are_text=True))
