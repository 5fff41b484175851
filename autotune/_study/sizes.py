"""The values of `dims`: one size or several for each name that a file leaves open."""

import logging
import math
from collections.abc import Iterable

from search_spaces.errors import InputError
from search_spaces.fields import Given, whole_number
from search_spaces.files.numbers import is_comma_grouped

LARGEST_DIM = 2**62
MOST_COMBINATIONS = 4096
_POWERS_OF_TWO = {"128", "256", "512"}
log = logging.getLogger("autotune")

Sizes = dict[str, list[int]]


def parse_dims(dims: Given | None) -> Sizes:
    """A value is a number, text such as `1,8,32`, or a list of either."""
    sizes = {name: _sizes_of(name, given) for name, given in (dims or {}).items()}
    count = math.prod(map(len, sizes.values()))
    if count > MOST_COMBINATIONS:
        raise InputError(
            f"the dims have {count:,} combinations, and {MOST_COMBINATIONS:,} is the limit. "
            "Give fewer sizes, or draw problems from ranges."
        )
    return sizes


def _sizes_of(name: str, given: object) -> list[int]:
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    words: list[object] = []
    for item in items:
        words += _split(name, item.strip()) if isinstance(item, str) else [item]
    if not words:
        raise InputError(f"dim {name} has no size. Give one, or a list of them.")
    return list(dict.fromkeys(whole_number(f"dim {name}", 0, LARGEST_DIM, w) for w in words))


def _split(name: str, text: str) -> list[str]:
    """A comma parts the sizes of a list, but it may also group the thousands of one size."""
    words = [word.strip() for word in text.removeprefix("[").removesuffix("]").split(",")]
    has_leading_zero = any(word.startswith("0") and word != "0" for word in words[1:])
    if not is_comma_grouped(text):
        if has_leading_zero:
            raise InputError(f'dim {name}: write the sizes in "{text}" with no comma inside one.')
        return [word for word in words if word]
    if has_leading_zero:
        return [text]
    whole = "".join(words)
    if _POWERS_OF_TWO.issuperset(words[1:]):
        log.warning("dim %s=%s is read as a list. For one size, write %s.", name, text, whole)
        return words
    log.warning("dim %s=%s is read as %s. For a list, end it with a comma.", name, text, whole)
    return [text]
