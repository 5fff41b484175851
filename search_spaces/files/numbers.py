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


def plain_spelling(text: str, mark: str) -> str:
    """A number with this decimal mark as a program would write it. Other text stays as it is."""
    return (read_with_comma(text) if mark == "," else read_with_dot(text)) or text


def read_with_dot(text: str) -> str | None:
    """A number whose decimal mark is a dot, without its grouping. None if it is not one."""
    if NUMBER.fullmatch(text):
        return text
    is_grouped = is_comma_grouped(text) or _SPACE_GROUPED.fullmatch(text)
    return _without_grouping(text) if is_grouped else None


def read_with_comma(text: str) -> str | None:
    """A number whose decimal mark is a comma, as a program would write it."""
    if _COMMA_DECIMAL.fullmatch(text) or _DOT_GROUPED.fullmatch(text):
        return re.sub(r"[.\s]", "", text).replace(",", ".")
    return None if "." in text or "," in text else read_with_dot(text)


def _without_grouping(text: str) -> str:
    return re.sub(r"[^\d.+-]", "", text)


def is_comma_grouped(text: str) -> bool:
    """Whether its commas could be grouping, as in 1,250."""
    return bool(_COMMA_GROUPED.fullmatch(text))
