"""Reads numbers as people, programs and spreadsheets write them."""

import re
from decimal import Decimal

from search_spaces.errors import InputError

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_DIGITS = re.compile(r"[+-]?\d{1,18}")
_SPACES = " \u00a0\u202f"
_FIRST_GROUP = r"[1-9]\d{0,2}"
_COMMA_DECIMAL = re.compile(rf"[+-]?(\d{{1,3}}([.{_SPACES}]\d{{3}})+|\d+),\d+([eE][+-]?\d+)?")
_COMMA_GROUPED = re.compile(rf"[+-]?{_FIRST_GROUP}(,\d{{3}})+(\.\d+)?")
_DOT_GROUPED = re.compile(rf"[+-]?{_FIRST_GROUP}(\.\d{{3}})+")
_SPACE_GROUPED = re.compile(rf"[+-]?{_FIRST_GROUP}(['_\u2019{_SPACES}]\d{{3}})+(\.\d+)?")
# In a whole number a comma can only be grouping, but a dot before three digits may be either.
_WHOLE_GROUPED = re.compile(rf"{_FIRST_GROUP}([,'_{_SPACES}]\d{{3}})+(\.0+)?")
_WHOLE_IN_DOUBT = re.compile(rf"{_FIRST_GROUP}\.\d{{3}}")


def parse_number(text: str) -> int | Decimal | None:
    """The exact value of an ungrouped number. Up to 18 digits and nothing else give an `int`."""
    if _DIGITS.fullmatch(text):
        return int(text)
    return Decimal(text) if NUMBER.fullmatch(text) else None


def parse_whole(name: str, given: object) -> int | Decimal:
    """`4096`, `4,096` or `4096.0`. `name` is for the message."""
    text = str(given).strip()
    if isinstance(given, str) and _WHOLE_IN_DOUBT.fullmatch(text):
        raise InputError(
            f'{name} "{text}" could be {float(text):g} or {text.replace(".", "")}. '
            "Write a whole number without a dot."
        )
    number = parse_number(_without_grouping(text) if _WHOLE_GROUPED.fullmatch(text) else text)
    if number is None or number != Decimal(number).to_integral_value():
        raise InputError(f'{name} "{text}" is not a whole number.')
    return number


def plain_spelling(cell: str, mark: str) -> str:
    """The cell, with a number's grouping removed and a dot for its decimal mark.

    `mark` is the decimal mark that it was written with, or empty if that is not known.
    """
    text = cell.strip()
    if text.isalnum():
        return text
    if mark == "," and (_COMMA_DECIMAL.fullmatch(text) or is_dot_grouped(text)):
        return re.sub(r"[.\s]", "", text).replace(",", ".")
    if _SPACE_GROUPED.fullmatch(text) or (mark == "." and is_comma_grouped(text)):
        return _without_grouping(text)
    return text


def _without_grouping(text: str) -> str:
    return re.sub(r"[^\d.+-]", "", text)


def is_comma_grouped(text: str) -> bool:
    """Whether its commas could be grouping, as in 1,250."""
    return bool(_COMMA_GROUPED.fullmatch(text))


def is_dot_grouped(text: str) -> bool:
    """Whether its dots could be grouping, as in 1.250."""
    return bool(_DOT_GROUPED.fullmatch(text))


def has_decimal_dot(text: str) -> bool:
    """Whether it is a number that can be read in no other way, such as 12.5."""
    is_number = "." in text and (NUMBER.fullmatch(text) or is_comma_grouped(text))
    return bool(is_number) and not is_dot_grouped(text)


def has_decimal_comma(text: str) -> bool:
    """Whether it is a number that can be read in no other way, such as 12,5."""
    return bool(_COMMA_DECIMAL.fullmatch(text)) and not is_comma_grouped(text)
