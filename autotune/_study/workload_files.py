"""Picks the reader for a file of problems."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autotune._core.plugin import Plugin
from autotune._study.entries import LABELS
from search_spaces.errors import InputError, at
from search_spaces.fields import Given
from search_spaces.files.columns import read_columns
from search_spaces.space import SearchSpace
from search_spaces.workloads import Found

CSV_SUFFIXES = (".csv", ".tsv", ".txt", ".gz")


def read_file(plugin: Plugin, path: Path, dims: Mapping[str, int], defaults: Given) -> Found:
    reader = plugin.readers.get(path.suffix.lower().lstrip("."))
    if reader:
        return reader(path, dims)
    try:
        return _read_csv(plugin.space, path, dims, defaults)
    except InputError as error:
        if path.suffix.lower() in CSV_SUFFIXES or not plugin.readers:
            raise
        kinds = ", ".join(f".{suffix}" for suffix in plugin.readers)
        raise InputError(f"{error} It was read as CSV. This space also reads {kinds}.") from None


def _read_csv(space: SearchSpace, path: Path, dims: Mapping[str, int], defaults: Given) -> Found:
    names = [field.name for field in space.problem_fields]
    fields = [field for field in space.problem_fields if field.name not in defaults]
    sheet = read_columns(path, fields, [*defaults, *LABELS])
    if not sheet.cells:
        raise InputError(f"{path}: it has a header but no problems.")
    ignored = [column for column in sheet.columns if column not in (*names, *LABELS)]
    rows = []
    for row in sheet:
        values: dict[str, Any] = sheet.values(row, names)
        values["name"] = row.cells.get("name", "").strip()
        if row.cells.get("count", "").strip():
            with at(row.place):
                values["count"] = sheet.positive_number(row, "count")
        rows.append(values)
    return Found(
        rows,
        notes=[f"ignoring columns {', '.join(ignored)}."] if ignored else [],
        unused_dims=dict.fromkeys(dims, "a CSV file has no open sizes, so dims are ignored."),
        places=[f"line {number}" for number in sheet.lines],
    )
