"""The problems to tune, from a file or a study."""

import logging
import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from autotune._core.plugin import Plugin
from autotune._core.records import Entry, key
from search_spaces.errors import InputError, NoResultError, at, unknown
from search_spaces.fields import Given, whole_number
from search_spaces.files.columns import read_columns
from search_spaces.files.text import File
from search_spaces.space import SearchSpace

LABELS = ("name", "count")
LARGEST_DIM = 2**62
CSV_SUFFIXES = (".csv", ".tsv", ".txt", ".gz")
log = logging.getLogger("autotune")


def read_workload(plugin: Plugin, file: File, dims: Given) -> list[Entry]:
    path = Path(file)
    reader = plugin.readers.get(path.suffix.lower().lstrip("."))
    if reader is None:
        if dims:
            log.warning("%s: a CSV file has no open sizes, so dims are ignored.", path)
        try:
            return _read_csv(plugin.space, path)
        except InputError as error:
            if path.suffix.lower() in CSV_SUFFIXES or not plugin.readers:
                raise
            kinds = ", ".join(f".{suffix}" for suffix in plugin.readers)
            raise InputError(
                f"{error} It was read as CSV. This space also reads {kinds}."
            ) from None
    sizes = {name: whole_number(f"dim {name}", 0, LARGEST_DIM, v) for name, v in dims.items()}
    found = reader(path, sizes)
    for note in found.notes:
        log.warning("%s: %s", path, note)
    if not found.problems:
        raise NoResultError(f'{path}: it holds no problem of space "{plugin.space.name}".')
    entries = []
    for values in found.problems:
        with at(f"{path}, {values['name']}" if values.get("name") else path):
            entries.append(inline_entry(plugin.space, values))
    return merged(entries)


def _read_csv(space: SearchSpace, file: File) -> list[Entry]:
    names = [field.name for field in space.problem_fields]
    sheet = read_columns(file, space.problem_fields, LABELS)
    if not sheet.rows:
        raise InputError(f"{sheet.path}: it has a header but no problems.")
    if ignored := [column for column in sheet.columns if column not in (*names, *LABELS)]:
        log.warning("%s: ignoring columns %s.", sheet.path, ", ".join(ignored))
    entries = []
    for row in sheet.rows:
        with at(row.place):
            count = sheet.positive_number(row, "count") if row.cells.get("count", "").strip() else 1
            problem = space.problem(sheet.values(row, names))
            entries.append(Entry(problem, row.cells.get("name", "").strip(), count))
    return merged(entries)


def inline_entry(space: SearchSpace, values: Given) -> Entry:
    names = [field.name for field in space.problem_fields]
    for name in values:
        if name not in (*names, *LABELS):
            space.refuse(name)
            raise unknown("key", name, [*names, *LABELS])
    count = values.get("count", 1)
    if type(count) not in (int, float) or not 0 < count < math.inf:
        raise InputError(f'count "{count}" is not a number above zero.')
    problem = space.problem({name: values[name] for name in names if name in values})
    return Entry(problem, str(values.get("name", "")), count)


def merged(entries: Iterable[Entry]) -> list[Entry]:
    """One entry a problem, with the first name and the sum of the counts."""
    by_key: dict[str, Entry] = {}
    for entry in entries:
        first = by_key.get(key(entry.problem), replace(entry, count=0))
        total = float(first.count + entry.count)
        count = int(total) if total.is_integer() else total
        by_key[key(entry.problem)] = Entry(entry.problem, first.name or entry.name, count)
    return list(by_key.values())
