"""Splits CSV text into records, and finds its delimiter and header."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from search_spaces.errors import InputError

LONGEST_CELL = 2**24
DELIMITERS = ",;\t|"
LINES_SAMPLED = 60
_LINE = re.compile(r".*\n|.+")

Record = tuple[int, list[str]]
"""The line that it starts on, and its cells."""


def folded(name: str) -> str:
    """A column's name, whatever its case and spacing."""
    return re.sub(r"[\s-]+", "_", name.strip().lstrip("#\ufeff ").lower())


def find_header(text: str, names: Collection[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells that give the most known columns, else the most columns."""
    start, scored = text[: 2**20], []
    for delimiter in DELIMITERS:
        with suppress(InputError):
            for number, cells, _ in islice(_split(start, delimiter), LINES_SAMPLED):
                known = sum(folded(cell) in names for cell in cells)
                scored.append((known, sum(map(bool, cells)), -number, delimiter, cells))
    if not scored:
        raise InputError("it is empty.")
    *_, line, delimiter, cells = max(scored, key=lambda score: score[:3])
    return delimiter, -line, cells


def records(text: str, delimiter: str, first_line: int) -> Iterator[Record]:
    """Those that hold something, from the header on. An error begins with its line."""
    apart = re.escape(delimiter)
    cell = rf' *+(?:"(?:[^"]++|"")*+" *+|[^"{apart}\n][^{apart}\n]*+|)'
    well_quoted = re.compile(rf"{cell}(?:{apart}{cell})*+\s*")
    for number, cells, written in _split(text, delimiter):
        if number < first_line:
            continue
        if '"' in written and (not well_quoted.fullmatch(written) or _holds_rows(cells, delimiter)):
            raise InputError(
                f"line {number}: a quote opens a cell here, and does not close at its end. "
                'Close it, and write a quote inside a cell as "".'
            )
        yield number, cells


def _holds_rows(cells: list[str], delimiter: str) -> bool:
    """Two stray quotes make one cell of the rows between them."""
    in_a_row = len(cells) - 1
    counts = (c.count(delimiter) for c in cells if "\n" in c and not c.startswith("'"))
    return any(count >= in_a_row > 0 and count % in_a_row == 0 for count in counts)


def _split(text: str, delimiter: str) -> Iterator[tuple[int, list[str], str]]:
    """Each record's line, its cells, and its text as written."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    start = end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text):
            end = line.end()
            yield line[0]

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            is_remark = bool(cells) and cells[0].startswith(("#", "```")) and not any(cells[1:])
            if not is_remark and any(cell.strip(" \t\u00a0\x1a") for cell in cells):
                yield number, cells, text[start:end]
            number, start = reader.line_num + 1, end
    except csv.Error as error:
        raise InputError(f"line {number}: {error}. Is a quote left open?") from None
