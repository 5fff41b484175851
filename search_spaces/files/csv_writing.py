"""Writes CSV that a spreadsheet shows and never runs, and whose text reads back as it was.

Text that a spreadsheet or a reader would change begins with an apostrophe, as a spreadsheet's
users write it themselves.
"""

import re
from collections.abc import Iterable

from search_spaces.files.numbers import NUMBER

TOTAL = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)
_FORMULA_OR_FRAGILE = re.compile(r"\A([=+\-@'#\s\ufeff]|```)|\s\Z|[\x00-\x1f]")
_LIKE_A_NUMBER_OR_DATE = re.compile(r"[\d.,_][\d,._'/:% -]*([eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[,;|"\t\n]')
# Readers and editors change a carriage return and refuse a NUL, so these are written as their
# Unicode pictures. A picture that is meant as itself follows the picture of DEL.
_CONTROL_OR_PICTURE = re.compile(r"[\x00-\x08\x0b-\x1f\u2400-\u2421]")
_PICTURED = re.compile(r"\u2421(.)|[\u2400-\u241f]")
_FIRST_PICTURE = 0x2400


class Verbatim(str):
    """A cell that was marked as text, and so is neither trimmed nor read as a number."""

    __slots__ = ()


def csv_line(values: Iterable[object], *, digits_are_text: bool = False) -> str:
    """With its line end. Unless `digits_are_text`, text such as "512" is left to be a number."""
    cells = (_quoted(_cell(value, digits_are_text)) for value in values)
    return ",".join(cells) + "\n"


def unmarked(cell: str) -> str:
    """What `csv_line` was given for this cell."""
    text = cell[1:]
    if cell.startswith("'") and (_may_need_mark(text) or _PICTURED.search(text)):
        return Verbatim(_PICTURED.sub(_unpictured, text))
    return cell


def _may_need_mark(text: str) -> bool:
    return bool(_is_fragile(text) or _LIKE_A_NUMBER_OR_DATE.fullmatch(text))


def _is_fragile(text: str) -> bool:
    return bool(_FORMULA_OR_FRAGILE.search(text) or TOTAL.fullmatch(text))


def _cell(value: object, digits_are_text: bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if digits_are_text or isinstance(value, Verbatim):
        needs_mark = _may_need_mark(value)
    else:
        needs_mark = _is_fragile(value) and not NUMBER.fullmatch(value)
    return "'" + _CONTROL_OR_PICTURE.sub(_pictured, value) if needs_mark else value


def _quoted(cell: str) -> str:
    """Also for the delimiters that a spreadsheet of another country would split it on."""
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def _pictured(found: re.Match[str]) -> str:
    code = ord(found[0])
    return chr(_FIRST_PICTURE + code) if code < _FIRST_PICTURE else "\u2421" + found[0]


def _unpictured(found: re.Match[str]) -> str:
    return found[1] or chr(ord(found[0]) - _FIRST_PICTURE)
