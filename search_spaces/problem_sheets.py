"""Reads a CSV file that has a problem in each row."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from search_spaces.errors import InputError, at
from search_spaces.fields import Field, Given
from search_spaces.files.columns import check_columns, types_of
from search_spaces.files.csv_file import Row, Sheet, read_header, read_sheet
from search_spaces.workloads import Assumption, Found, TextFile

LABELS = ("name", "count")


def header_of(file: TextFile, known: Collection[str]) -> list[str]:
    with at(file.path):
        return read_header(file.text, [*known, *LABELS])


def open_sheet(file: TextFile, fields: Sequence[Field], others: Collection[str] = ()) -> Sheet:
    known = [*(field.name for field in fields), *others, *LABELS]
    types = types_of(fields) | {"name": str, "count": float}
    sheet = read_sheet(file.path, known, file.text, types)
    if not sheet.cells:
        raise InputError(f"{file.path}: it has a header but no problems.")
    return sheet


def distinct_rows(sheet: Sheet) -> Iterator[tuple[Row, int]]:
    """Each with how often it stands, since a trace may repeat a few rows a million times."""
    repeats = Counter(sheet.cells)
    for line, cells in zip(sheet.lines, sheet.cells, strict=True):
        if cells in repeats:
            yield sheet.row(line, cells), repeats.pop(cells)


def labels_of(sheet: Sheet, row: Row, repeats: int) -> dict[str, Any]:
    count = sheet.positive_number(row, "count") if row.cells.get("count", "").strip() else 1
    return {"name": str(sheet.values(row, ["name"]).get("name", "")), "count": count * repeats}


def ignored_columns(
    sheet: Sheet, fields: Sequence[Field], given: Collection[str], read: Collection[str] = ()
) -> list[str]:
    """A note on the columns that are not read, once none of them could change a problem.

    `given` are the fields that have a value from elsewhere, and `read` other columns that are used.
    """
    known = [*(field.name for field in fields), *read, *LABELS]
    ignored = [column for column in sheet.columns if column not in known]
    wanted = [field for field in fields if field.name not in given]
    present = [name for name in known if name in sheet.columns]
    way_out = "Add it, or give {}=VALUE (in a study, under defaults)."
    check_columns(sheet, wanted, [*present, *LABELS], way_out=way_out)
    return [f"ignoring columns {', '.join(ignored)}."] if ignored else []


def assumptions(fields: Sequence[Field]) -> dict[str, Assumption]:
    return {f.name: Assumption(f.default, f.assumption) for f in fields if f.assumption}


def plain_problems(sheet: Sheet, fields: Sequence[Field], defaults: Given) -> Found:
    notes = ignored_columns(sheet, fields, defaults)
    names = [field.name for field in fields]
    rows, places = [], []
    for row, repeats in distinct_rows(sheet):
        with at(row.place):
            rows.append(sheet.values(row, names) | labels_of(sheet, row, repeats))
        places.append(f"line {row.line}")
    return Found(rows, notes, assumed=assumptions(fields), places=places)
