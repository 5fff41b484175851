"""Reads CSV as people and spreadsheets save it."""

import csv
import math
import re
import sys
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from search_spaces.errors import InputError, at, nearest
from search_spaces.files.numbers import (
    has_decimal_comma,
    has_decimal_dot,
    is_comma_grouped,
    is_dot_grouped,
    parse_number,
    plain_spelling,
)
from search_spaces.files.text import File, read_text

MOST_CELLS = 10**8
MOST_ROWS = 10**7
LONGEST_CELL = 2**24
DELIMITERS = ",;\t|"
LINES_SAMPLED = 60
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)
_LINE = re.compile(r".*\n|.+")


@dataclass(frozen=True)
class Row:
    place: str
    """The file and line, for messages."""
    cells: dict[str, str]
    """As written, by column."""


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: Sequence[str]
    cells: Sequence[tuple[str, ...]]
    lines: Sequence[int]
    delimiter: str

    def __iter__(self) -> Iterator[Row]:
        """The rows, without holding them all as `rows` does."""
        prefix = f"{self.path}, line "
        for line, cells in zip(self.lines, self.cells, strict=True):
            yield Row(f"{prefix}{line}", dict(zip(self.columns, cells, strict=True)))

    @cached_property
    def rows(self) -> list[Row]:
        return list(self)

    def _written(self, column: str) -> set[str]:
        position = self.columns.index(column)
        return {cell.strip() for cell in {row[position] for row in self.cells}} - {""}

    def distinct(self, column: str) -> set[str]:
        return {plain_spelling(cell, self._marks[column]) for cell in self._written(column)}

    @cached_property
    def _shown_marks(self) -> dict[str, str]:
        """Each column's decimal mark, where a cell such as 12,5 can be read only one way."""
        marks, has_dots = {}, False
        for column in self.columns:
            cells = self._written(column)
            dot = any(map(has_decimal_dot, cells))
            comma = any(map(has_decimal_comma, cells))
            marks[column] = "." if dot else "," if comma else ""
            has_dots = has_dots or dot or (not comma and any(map(is_dot_grouped, cells)))
        # Between commas and beside dotted numbers, "8,8" is a pair of numbers.
        is_dotted = self.delimiter == "," and has_dots
        return {column: "" if is_dotted and m == "," else m for column, m in marks.items()}

    @cached_property
    def _marks(self) -> dict[str, str]:
        """A column that shows none follows the others, or else takes 4,096 for a whole number."""
        shown = set(self._shown_marks.values()) - {""}
        marks = {}
        for column, own in self._shown_marks.items():
            cells = () if own else self._written(column)
            is_whole = all(cell.isdigit() or is_comma_grouped(cell) for cell in cells)
            dot = "." if is_whole and self.delimiter != ";" else ""
            marks[column] = own or ("," if shown == {","} else dot)
        return marks

    def require(self, names: Collection[str], known: Collection[str]) -> None:
        """Refuses a file that lacks a column, pointing at the stray one that may be meant."""
        for name in names:
            if name not in self.columns:
                stray = nearest(name, [column for column in self.columns if column not in known])
                hint = (
                    f'Is "{stray}" meant to be it?'
                    if stray
                    else f"It has: {', '.join(self.columns)}."
                )
                raise InputError(f'{self.path}: column "{name}" is missing. {hint}')

    def values(self, row: Row, names: Collection[str]) -> dict[str, str]:
        return {n: plain_spelling(row.cells[n], self._marks[n]) for n in names if n in row.cells}

    def positive_number(self, row: Row, name: str) -> float:
        """A wrong guess would be a thousand times out, so only the column itself is evidence."""
        own = self._shown_marks[name]
        text = plain_spelling(row.cells[name], own)
        is_doubtful = not own and self._marks[name] == "," and is_dot_grouped(text)
        if is_doubtful or is_comma_grouped(text):
            raise InputError(
                f'{name} "{text}" could be {text.replace(",", ".")} or {re.sub("[,.]", "", text)}. '
                "Write it without grouping, or with a fourth decimal."
            )
        if parse_number(text) is None or not 0 < float(text) < math.inf:
            raise InputError(f'{name} "{text}" is not a number above zero.')
        return float(text)


def read_sheet(file: File, known: Collection[str], text: str | None = None) -> Sheet:
    """`known` columns mark the header row, and are matched whatever their case or spacing."""
    path = Path(file)
    with at(path):
        text = read_text(path) if text is None else text
        names = {_folded(name): name for name in known}
        delimiter, header_line = _find_header(text, names)
    lines = (line for line in _lines(text, delimiter, path) if line[0] >= header_line)
    header = next(lines)[1]
    columns = [
        c.strip() if c.strip() in known else names.get(_folded(c), c.strip()) for c in header
    ]
    named = [position for position, column in enumerate(columns) if column]
    repeated = [name for name, count in Counter(columns).items() if name and count > 1]
    if repeated:
        raise InputError(f'{path}, line {header_line}: column "{repeated[0]}" appears twice.')
    rows: list[tuple[str, ...]] = []
    numbers, most = array("q"), min(MOST_ROWS, MOST_CELLS // len(columns))
    for number, cells in lines:
        if len(cells) <= named[-1] or any(cell.strip() for cell in cells[len(columns) :]):
            width = named[-1] + 1
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells, but the header has {width}."
            )
        if len(rows) == most:
            raise InputError(f"{path}: it has over {most:,} rows, which is the limit. Split it.")
        if cells != header:
            # Most cells repeat, and a million rows fit in memory only if they share them.
            rows.append(tuple([sys.intern(cells[position]) for position in named]))
            numbers.append(number)
    if len(rows) > 1 and _TOTAL.fullmatch(rows[-1][0].strip()) and rows[-1][0] != rows[-2][0]:
        raise InputError(f'{path}, line {numbers[-1]}: "{rows[-1][0]}" sums other rows. Remove it.')
    return Sheet(path, [columns[position] for position in named], rows, numbers, delimiter)


def _folded(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lstrip("#\ufeff ").lower())


def _lines(text: str, delimiter: str, path: Path | None = None) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, with their line numbers. Without a path, a fault ends them."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    lines = (match[0] for match in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            is_remark = bool(cells) and cells[0].startswith(("#", "```")) and not any(cells[1:])
            if not is_remark and any(cell.strip(" \t\u00a0\x1a") for cell in cells):
                yield reader.line_num, cells
    except csv.Error as error:
        if path:
            raise InputError(f"{path}, line {reader.line_num}: {error}.") from None


def _find_header(text: str, names: Collection[str]) -> tuple[str, int]:
    """The delimiter and line that give the most known columns, else the most columns."""
    start = text[: 2**20]
    scored = [
        (sum(_folded(cell) in names for cell in cells), sum(map(bool, cells)), -number, delimiter)
        for delimiter in DELIMITERS
        for number, cells in islice(_lines(start, delimiter), LINES_SAMPLED)
    ]
    if not scored:
        raise InputError("it is empty.")
    *_, line, delimiter = max(scored, key=lambda score: score[:3])
    return delimiter, -line
