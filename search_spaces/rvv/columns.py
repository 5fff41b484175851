"""The columns of a problem, as a user writes them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from search_spaces.errors import InputError
from search_spaces.fields import LARGEST_SIZE, Field, boolean, choice, integer, whole_number
from search_spaces.rvv.instructions import instruction
from search_spaces.rvv.vtype import LMULS, WIDTHS

AUTO, NONE, ALL = "auto", "none", "all"
MOST_OPS = 512
MOST_GROUPS = 256


def _words(name: str, given: Any) -> list[str]:
    text = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    words = text.lower().replace(",", " ").replace(";", " ").split(maxsplit=MOST_OPS)
    if not 0 < len(words) <= MOST_OPS:
        raise InputError(f"{name} must list from 1 to {MOST_OPS} items.")
    return words


def _listing(name: str, item: Callable[[str], Any], default: str | None, **whole: str) -> Field:
    """Items separated by spaces. `whole` maps the words that may stand for the entire list."""

    def parse(given: Any) -> str:
        words = _words(name, given)
        if len(words) == 1 and words[0] in (default, *whole):
            return whole.get(words[0], words[0])
        return " ".join(str(item(word)) for word in words)

    return Field(name, str, parse, default, sparse=default is not None)


def _width(name: str, given: Any) -> int:
    bits = whole_number(name, 0, 2**31, str(given).strip().lower().removeprefix("e"))
    if bits not in WIDTHS:
        raise InputError(f"{name} is {bits}, but must be 8, 16, 32 or 64.")
    return bits


def _mnemonic(word: str) -> str:
    return instruction(word).mnemonic


_LANES = (AUTO, "dead", "live")
FIELDS = (
    _listing("ops", _mnemonic, None),
    Field("sew", int, partial(_width, "sew")),
    integer("n"),
    integer("live_groups", high=MOST_GROUPS),
    choice("tail_lanes", _LANES, AUTO),
    _listing(
        "masked", partial(whole_number, "masked", 1, MOST_OPS), NONE, all=ALL, true=ALL, false=NONE
    ),
    Field("masked_lanes", str, choice("masked_lanes", _LANES[1:]).parse, "live", sparse=True),
    boolean("reorder", False, sparse=True),
    _listing("carried", partial(whole_number, "carried", 1, MOST_OPS), AUTO, none=NONE),
    _listing("widths", partial(_width, "widths"), AUTO),
    _listing("after", _mnemonic, NONE),
    _listing("only", choice("only", [*LMULS, "segment"]).parse, ALL),
    integer("stride", 0, low=-LARGEST_SIZE, sparse=True),
)
DEFAULTS = {field.name: field.default for field in FIELDS if field.default is not None}
