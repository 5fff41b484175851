"""Fits text to a terminal. What goes to a pipe or a file is never wrapped."""

import os
import sys
import textwrap
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import TextIO

USUAL_WIDTH = 80
LEAST_WIDTH = 40
LONGEST_WORD = 24
"""A column may break a longer word to fit."""
GAP = "  "

Rows = Sequence[Sequence[str]]


def width(stream: TextIO | None = None) -> int | None:
    """None for a pipe or a file, unless COLUMNS asks for a width."""
    stream = stream or sys.stdout
    asked = os.environ.get("COLUMNS", "")
    if asked.isdecimal() and int(asked):
        return max(int(asked), LEAST_WIDTH)
    if not stream.isatty():
        return None
    return max(os.get_terminal_size(stream.fileno()).columns or USUAL_WIDTH, LEAST_WIDTH)


def say(text: str, stream: TextIO | None = None, hang: int = 2) -> None:
    """A path or a flag is never broken, so that it can be copied."""
    room = width(stream)
    if room is None:
        print(text, file=stream)
        return
    for line in text.split("\n"):
        indent = " " * (len(line) - len(line.lstrip()) + hang)
        wrapped = textwrap.fill(
            line, room, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
        print(wrapped, file=stream)


def print_columns(rows: Rows, right: Collection[int] = (), *, headed: bool = False) -> None:
    """Aligned columns, without the empty ones. On a terminal, the widest wrap.

    Where that is not enough, each row under a heading becomes a paragraph.
    """
    columns = list(zip(*rows, strict=True))
    widths = [max(map(len, column)) for column in columns]
    room = width()
    if room is not None:
        least = [_longest_word(column) for column in columns]
        if headed and _total(least) > room:
            _print_paragraphs(rows)
            return
        widths = _narrowed(widths, least, room)
    for row in rows:
        cells = [_lines(cell, size) for cell, size in zip(row, widths, strict=True)]
        for line in zip_longest(*cells, fillvalue=""):
            padded = (
                text.rjust(size) if position in right else text.ljust(size)
                for position, (text, size) in enumerate(zip(line, widths, strict=True))
                if size
            )
            print(GAP.join(padded).rstrip())


def _total(widths: Sequence[int]) -> int:
    return sum(size + len(GAP) for size in widths if size) - len(GAP)


def _longest_word(column: Sequence[str]) -> int:
    longest = max((len(word) for cell in column for word in cell.split()), default=0)
    return min(longest, LONGEST_WORD)


def _narrowed(widths: Sequence[int], least: Sequence[int], room: int) -> list[int]:
    narrowed = [min(size, room) for size in widths]
    while _total(narrowed) > room:
        spare = [at for at, size in enumerate(narrowed) if size > least[at]]
        narrowed[max(spare or range(len(narrowed)), key=narrowed.__getitem__)] -= 1
    return narrowed


def _lines(cell: str, size: int) -> list[str]:
    return [cell] if len(cell) <= size else textwrap.wrap(cell, size, break_on_hyphens=False)


def _print_paragraphs(rows: Rows) -> None:
    heading, *others = rows
    for first, *cells in filter(any, others):
        say(first)
        parts = zip(heading[1:], cells, strict=True)
        say(GAP + "; ".join(f"{name} {cell}".strip() for name, cell in parts if cell), hang=0)
