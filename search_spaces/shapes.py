"""Tensor shapes, which are kept as text: `30522x384`, or `scalar`."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from search_spaces.errors import InputError
from search_spaces.fields import Field, whole_number

SCALAR = "scalar"
DYNAMIC = -1
"""The length of an axis or loop that is known only when the model runs."""
MOST_DIMENSIONS = 32
MOST_ELEMENTS = 2**48


def shape_text(lengths: Sequence[int]) -> str:
    return "x".join(map(str, lengths)) or SCALAR


@lru_cache(maxsize=4096)
def lengths(shape: str) -> tuple[int, ...]:
    return () if shape == SCALAR else tuple(map(int, shape.split("x")))


def size(shape: str) -> int:
    return math.prod(lengths(shape))


def rank(shape: str) -> int:
    return len(lengths(shape))


def extent(shape: str, axis: int) -> int:
    return lengths(shape)[axis]


def shape_field(name: str) -> Field:
    """Also takes a list, and text such as `[30522, 384]` or `{30522, 384}`."""

    def parse(given: Any) -> str:
        words = given if isinstance(given, list | tuple) else _words(name, str(given))
        if len(words) > MOST_DIMENSIONS:
            raise InputError(f"{name} may have {MOST_DIMENSIONS} dimensions at most.")
        found = [whole_number(f"a length of {name}", 1, MOST_ELEMENTS, word) for word in words]
        if math.prod(found) > MOST_ELEMENTS:
            raise InputError(f"{name} may hold 2^48 elements at most.")
        return shape_text(found)

    return Field(name, str, parse)


def _words(name: str, text: str) -> list[str]:
    bare = text.strip().lower()
    bracketed = bare[:1] + bare[-1:] in ("[]", "()", "{}")
    inner = bare[1:-1].strip().removesuffix(",") if bracketed else bare
    if inner == SCALAR or (bracketed and not inner):
        return []
    # Outside brackets a comma could as well group thousands, as in 30,522x384.
    words = re.split("[x*\u00d7,]" if bracketed else "[x*\u00d7]", inner, maxsplit=MOST_DIMENSIONS)
    grouped = len(words) == 1 and "," in inner
    if grouped or not all(word.strip()[:1].isdigit() for word in words):
        raise InputError(f'{name} "{text[:80]}" is not a shape. Write 30522x384, 128 or scalar.')
    return words
