"""Reads CSV as people and spreadsheets save it."""

import math
import re
import sys
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from search_spaces.errors import InputError, at
from search_spaces.files.csv_records import find_header, folded, records
from search_spaces.files.csv_writing import TOTAL, Verbatim, unmarked
from search_spaces.files.number_columns import Column, Reading
from search_spaces.files.numbers import parse_number
from search_spaces.files.text import File, read_text

MOST_CELLS = 10**8
MOST_ROWS = 10**7


@dataclass(frozen=True)
class Row:
    place: str
    """The file and line, for messages."""
    cells: dict[str, str]
    """As written, by column."""
    line: int


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: Sequence[str]
    cells: Sequence[tuple[str, ...]]
    lines: Sequence[int]
    delimiter: str
    types: Mapping[str, type] = field(default_factory=dict)
    """Of the columns whose type is known; `object` where it matters too little to refuse a file.
    The others' type is found from all of their cells."""

    def __iter__(self) -> Iterator[Row]:
        """The rows, without holding them all as `rows` does."""
        return map(self.row, self.lines, self.cells)

    def row(self, line: int, cells: Sequence[str]) -> Row:
        return Row(f"{self.path}, line {line}", dict(zip(self.columns, cells, strict=True)), line)

    @cached_property
    def rows(self) -> list[Row]:
        return list(self)

    def _written(self, column: str) -> set[str]:
        position = self.columns.index(column)
        cells = (row[position] for row in self.cells)
        return {cell.strip() for cell in {c for c in cells if type(c) is not Verbatim}} - {""}

    @cached_property
    def _numbers(self) -> dict[str, Column]:
        """Of every column that may hold numbers."""
        names = (name for name in self.columns if self.types.get(name) not in (str, bool))
        return {name: Column.of(self._written(name)) for name in names}

    @cached_property
    def _shown_marks(self) -> set[str]:
        # Between commas, "8,8" is a pair of numbers unless its column is known to hold one.
        return {
            column.mark
            for name, column in self._numbers.items()
            if column.mark == "." or self.delimiter != "," or self.types.get(name) in (int, float)
        } - {""}

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        """A column that shows no decimal mark follows the others, or else the delimiter."""
        usual = "" if self.delimiter == ";" else "."
        mark = min(self._shown_marks) if len(self._shown_marks) == 1 else usual
        readings = dict.fromkeys(self.columns, Reading())
        for name, column in self._numbers.items():
            is_number = self.types.get(name) in (int, float)
            reading = column.as_numbers(mark) if is_number else column.as_found(mark)
            if self.types.get(name) is int and "," not in self._shown_marks:
                # A whole number's own parser knows that 4,096 has no decimals and 4.096 may.
                reading = Reading(reading.plain)
            readings[name] = Reading(reading.plain) if self.types.get(name) is object else reading
        return readings

    def distinct(self, column: str) -> set[str]:
        position, plain = self.columns.index(column), self._readings[column].plain
        marked = {row[position] for row in self.cells if type(row[position]) is Verbatim}
        return marked | {plain.get(cell, cell) for cell in self._written(column)}

    def values(self, row: Row, names: Collection[str]) -> dict[str, str]:
        """Trimmed, and with numbers as a program would write them."""
        return {name: self._value(name, row.cells[name]) for name in names if name in row.cells}

    def _value(self, name: str, cell: str) -> str:
        if type(cell) is Verbatim:
            return cell
        text, reading = cell.strip(), self._readings[name]
        if text in reading.doubtful:
            raise _two_ways(name, text, " If it is text, put an apostrophe before it.")
        return reading.plain.get(text, text)

    @cached_property
    def _measures(self) -> dict[str, Reading]:
        return {}

    def positive_number(self, row: Row, name: str) -> float:
        """A wrong guess would be a thousand times out, so no other column can say that it is."""
        if name not in self._measures:
            column, marks = self._numbers[name], self._shown_marks
            has_comma = any("," in cell for cell in column.two_way_cells)
            is_dotted = "," not in marks and ("." in marks or self.delimiter != ";")
            self._measures[name] = column.as_numbers("." if is_dotted and not has_comma else "")
        text, reading = row.cells[name].strip(), self._measures[name]
        if text in reading.doubtful:
            raise _two_ways(name, text)
        text = reading.plain.get(text, text)
        if parse_number(text) is None or not 0 < float(text) < math.inf:
            raise InputError(f'{name} "{text}" is not a number above zero.')
        return float(text)


def _two_ways(name: str, text: str, more: str = "") -> InputError:
    return InputError(
        f'{name} "{text}" could be {text.replace(",", ".")} or {re.sub("[,.]", "", text)}. '
        f"Write it without grouping, or with a fourth decimal.{more}"
    )


def read_header(text: str, known: Collection[str]) -> list[str]:
    """The columns that `read_sheet` would find, without reading the rows."""
    by_folded = {folded(name): name for name in known}
    _, _, cells = find_header(text, by_folded)
    return [c.strip() if c.strip() in known else by_folded.get(folded(c), c) for c in cells]


def read_sheet(
    file: File,
    known: Collection[str],
    text: str | None = None,
    types: Mapping[str, type] | None = None,
) -> Sheet:
    """`known` columns mark the header row, and are matched whatever their case or spacing."""
    path = Path(file)
    with at(path):
        text = read_text(path) if text is None else text
        delimiter, header_line, _ = find_header(text, set(map(folded, known)))
        _check_size(text, delimiter, header_line)
    rows: list[tuple[str, ...]] = []
    numbers, has_marks = array("q"), "'" in text
    try:
        lines = records(text, delimiter, header_line)
        header = next(lines)[1]
        columns = _columns(header, header_line, known)
        named = [position for position, column in enumerate(columns) if column]
        width = named[-1] + 1
        for number, cells in lines:
            if len(cells) < width or any(cell.strip() for cell in cells[len(columns) :]):
                raise InputError(f"line {number}: {len(cells)} cells, but the header has {width}.")
            if cells != header:
                # Most cells repeat, and a million rows fit in memory only if they share them.
                row = tuple([sys.intern(cells[position]) for position in named])
                rows.append(tuple(map(unmarked, row)) if has_marks else row)
                numbers.append(number)
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    last = rows[-1][0] if len(rows) > 1 else ""
    if type(last) is not Verbatim and TOTAL.fullmatch(last.strip()) and last != rows[-2][0]:
        raise InputError(f'{path}, line {numbers[-1]}: "{last}" sums other rows. Remove it.')
    kept = [columns[position] for position in named]
    return Sheet(path, kept, rows, numbers, delimiter, types or {})


def _columns(header: Sequence[str], line: int, known: Collection[str]) -> list[str]:
    by_folded = {folded(name): name for name in known}
    titles = [str(unmarked(cell)) if cell.startswith("'") else cell.strip() for cell in header]
    columns = [each if each in known else by_folded.get(folded(each), each) for each in titles]
    for name, count in Counter(columns).items():
        if name and count > 1:
            raise InputError(f'line {line}: column "{name}" appears twice.')
    return columns


def _check_size(text: str, delimiter: str, header_line: int) -> None:
    """By counting characters, which is a hundred times quicker than parsing them."""
    rows = text.count("\n") - text.endswith("\n") + 1 - header_line
    if rows > MOST_ROWS:
        raise InputError(f"it has over {MOST_ROWS:,} rows, which is the limit. Split it.")
    if text.count(delimiter) + rows > MOST_CELLS:
        raise InputError(f"it has over {MOST_CELLS:,} cells, which is the limit. Split it.")
