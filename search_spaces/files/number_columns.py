"""Decides from a whole column whether it holds numbers, and which mark parts their decimals."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from search_spaces.files.numbers import NUMBER, plain_spelling, read_with_comma, read_with_dot

_GROUP_WITH_A_LEADING_ZERO = re.compile(r"\d\D0\d\d")


@dataclass(frozen=True)
class Reading:
    plain: Mapping[str, str] = field(default_factory=dict)
    """A cell as a program would write it. One that is not here stays as it is."""
    doubtful: Collection[str] = ()
    """The cells that could be read in two ways."""


@dataclass(frozen=True)
class Column:
    cells: Collection[str]
    by_dot: Mapping[str, str] | None
    """Every cell read with a dot for its decimal mark. None if one cannot be."""
    by_comma: Mapping[str, str] | None

    @classmethod
    def of(cls, cells: Collection[str]) -> "Column":
        """Whole numbers read alike in every way, so they are left out."""
        others = [cell for cell in cells if not cell.isdigit()]
        by_dot = {cell: plain for cell in others if (plain := read_with_dot(cell))}
        by_comma = {cell: plain for cell in others if (plain := read_with_comma(cell))}
        return cls(
            cells,
            by_dot if len(by_dot) == len(others) else None,
            by_comma if len(by_comma) == len(others) else None,
        )

    @property
    def mark(self) -> str:
        """Its decimal mark, where a cell such as 12,5 can be read only one way."""
        if (self.by_dot is None) == (self.by_comma is None):
            return ""
        return "," if self.by_dot is None else "."

    @property
    def two_way_cells(self) -> list[str]:
        if self.by_dot is None or self.by_comma is None:
            return []
        return [cell for cell, plain in self.by_dot.items() if self.by_comma[cell] != plain]

    def as_numbers(self, file_mark: str) -> Reading:
        """For a column that is known to hold numbers. `file_mark` may be empty."""
        mark = self.mark or file_mark
        if not mark and self.two_way_cells:
            return Reading(doubtful=set(self.two_way_cells))
        plain = self.by_comma if mark == "," else self.by_dot
        if plain is None:
            # Only the cell that is no number should be reported.
            plain = {cell: plain_spelling(cell, mark) for cell in self.cells}
        return Reading(plain)

    def as_found(self, file_mark: str) -> Reading:
        """For a column that may as well hold text, such as the tiles "8,8" or 128_128."""
        is_text = self.by_dot is None and (self.by_comma is None or file_mark != ",")
        if is_text or any("_" in cell for cell in self.cells):
            return Reading()
        reading = self.as_numbers(file_mark)
        respelled = [cell for cell, plain in reading.plain.items() if cell != plain]
        if (self.mark or file_mark) == ",":
            numbers = {Decimal(reading.plain[cell]) for cell in respelled}
            return reading if len(numbers) == len(respelled) else Reading()
        shows_numbers = any(map(NUMBER.fullmatch, self.cells)) or any(
            map(_GROUP_WITH_A_LEADING_ZERO.search, respelled)
        )
        if respelled and not shows_numbers:
            return Reading(doubtful={cell for cell in respelled if "," in cell})
        return reading
