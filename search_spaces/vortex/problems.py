"""A kernel at a size: the columns that describe it."""

import ast
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from search_spaces.errors import InputError, at, unknown
from search_spaces.expressions.parsing import LONGEST_TEXT, convert, parse
from search_spaces.expressions.tree import Expression, names, to_python
from search_spaces.fields import Field, Given, Problem, integer
from search_spaces.files.numbers import parse_number
from search_spaces.vortex.accesses import MOST_COUNT, format_accesses, parse_accesses

Block = tuple[int, int]

FORMULA_NAMES = ("block_x", "block_y", "items_x", "items_y")
COUNTS = ("int_ops", "float_ops", "barriers", "local_bytes")
ACCESS_COLUMNS = ("loads", "stores")
FACTS = ("items_x", "items_y", *COUNTS, *ACCESS_COLUMNS)
"""The columns that `by_block` may replace."""
LARGEST_BLOCK_SIDE = 2**20
MOST_VARIANTS = 64


def _count(name: str) -> Field:
    def parse(given: Any) -> float:
        text = str(given).strip()
        if parse_number(text) is None or not 0 <= float(text) <= MOST_COUNT:
            raise InputError(f'{name} "{text[:80]}" is not a number from 0 to {MOST_COUNT:g}.')
        return int(float(text)) if float(text).is_integer() else float(text)

    return Field(name, float, parse, default=0)


def _accesses(name: str) -> Field:
    def parse(given: Any) -> str:
        with at(name):
            accesses = parse_accesses(str(given))
            for access in accesses:
                for part in (access.x, access.y, access.z, access.count):
                    if isinstance(part, str):
                        formula(part)
        return format_accesses(accesses)

    return Field(name, str, parse, default="")


@lru_cache(maxsize=1024)
def formula(text: str) -> Expression:
    return _in_block(parse(text))


def _in_block(expression: Expression) -> Expression:
    for name in sorted(names(expression) - set(FORMULA_NAMES)):
        raise unknown("name", name, FORMULA_NAMES)
    return expression


@lru_cache(maxsize=1024)
def formulas(text: str) -> Mapping[str, Expression]:
    """The assignments of a `by_block` column, such as `local_bytes=4 * block_x, barriers=2`."""
    try:
        too_long = len(text) > LONGEST_TEXT
        call = None if too_long else ast.parse(f"f({text})", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        call = None
    if not isinstance(call, ast.Call) or call.args or not isinstance(call.func, ast.Name):
        raise InputError(f'"{text[:80]}" is not a list such as "local_bytes=4 * block_x, ...".')
    for keyword in call.keywords:
        if keyword.arg not in FACTS:
            raise unknown("column", keyword.arg, FACTS)
    return {str(each.arg): _in_block(convert(each.value)) for each in call.keywords}


def format_formulas(by_name: Mapping[str, Expression]) -> str:
    return ", ".join(f"{n}={to_python(by_name[n])}" for n in FACTS if n in by_name)


def _by_block(given: Any) -> str:
    with at("by_block"):
        return format_formulas(formulas(str(given)))


def parse_variants(text: str) -> list[Block]:
    words = text.replace(",", " ").split()
    if len(words) > MOST_VARIANTS:
        raise InputError(f"it has {len(words):,} variants, but may have {MOST_VARIANTS}.")
    blocks = []
    for word in words:
        match = re.fullmatch(r"([1-9]\d{0,6})(?:[xX]([1-9]\d{0,6}))?", word)
        if not match or max(map(int, match.groups("1"))) > LARGEST_BLOCK_SIDE:
            raise InputError(f'variant "{word[:80]}" is not a block such as 32x1.')
        blocks.append((int(match[1]), int(match[2] or 1)))
    return blocks


def format_variants(blocks: Iterable[Block]) -> str:
    return " ".join(f"{x}x{y}" for x, y in blocks)


def _variants(given: Any) -> str:
    text = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    return format_variants(parse_variants(text))


def variants(problem: Problem) -> list[Block]:
    """The blocks that the kernel was compiled for, in the order of the file's regions."""
    return parse_variants(problem["variants"])


def _regions(given: Any) -> str:
    words = str(given).split()
    if not all(re.fullmatch(r"\d{1,4}(\.\d{1,4})*", word) for word in words):
        raise InputError(f'regions "{str(given)[:80]}" is not a list such as "0 2 3.1".')
    return " ".join(words)


def regions(problem: Problem) -> dict[Block, str]:
    """Each block's index among the alternatives; `1.0` is the first of those nested in the second.
    Where variants share a block, it stands for the first."""
    blocks = variants(problem)
    indices = problem.get("regions", "").split() or list(map(str, range(len(blocks))))
    if len(indices) != len(blocks):
        raise InputError(f"there are {len(blocks)} variants but {len(indices)} regions.")
    return {block: indices[blocks.index(block)] for block in blocks}


FIELDS = (
    integer("items_x"),
    integer("items_y", 1),
    _count("int_ops"),
    _count("float_ops"),
    *map(_accesses, ACCESS_COLUMNS),
    _count("barriers"),
    integer("local_bytes", 0, low=0),
    Field("variants", str, _variants, default=""),
    Field("regions", str, _regions, default="", sparse=True),
    Field("by_block", str, _by_block, default="", sparse=True),
    Field("site", str, lambda given: str(given).strip(), default="", sparse=True),
)


def with_formulas_moved(values: Given) -> Mapping[str, Any]:
    """A formula typed in a count's own column goes to `by_block`, so that the column stays a
    number for tables to test."""
    texts = {name: str(values.get(name, "")) for name in COUNTS}
    moved = {n: text for n, text in texts.items() if re.search("block|items", text)}
    if not moved:
        return values
    with at("by_block"):
        by_name = dict(formulas(str(values.get("by_block") or "")))
    for name, text in moved.items():
        with at(name):
            by_name[name] = formula(text)
    return {**values, **dict.fromkeys(moved, 0), "by_block": format_formulas(by_name)}
