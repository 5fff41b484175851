"""Gathers the problems of a list, in this space's terms, and what is to be said of them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from search_spaces.errors import InputError
from search_spaces.fields import LARGEST_SIZE, Given, whole_number
from search_spaces.mma.problems import SCALE_BLOCK
from search_spaces.workloads import Found

_TYPES = {
    "f16": "fp?16|(float|half)16|half",
    "bf16": "b(f|fp|float)16",
    "f32": "fp?32|float(32)?|single|tf32|xf32",
    "i8": "s?i8|int8|s8",
    "f8": "(b?f|b?fp|b?float)8(e4m3|e5m2)?(fn)?(fnuz)?|e4m3(fn)?(uz)?|e5m2",
    "f4": "(f|fp|mxfp|float)4(e2m1)?(fn)?(x2)?",
}
_NO_INSTRUCTION = re.compile(
    r"(f|fp|float)64|double|\w+\dc|.*complex.*|(b?f|fp|float)6(e\dm\d\w*)?"
    r"|(u|i|si|u?int)(4|16|32|64)|u8|uint8|float8e8m0fnu"
)
_TRANSPOSED = {"t", "c", "true", "1", "y", "yes", "trans", "transpose", "transposed"}
_AS_STORED = {"n", "false", "0", "no", "none", "notrans", "notranspose", "nontranspose"}
_BY_ORDER = {"row": "n", "r": "n", "rowmajor": "n", "col": "t", "column": "t", "c": "t"}
_BY_ORDER |= {"colmajor": "t", "columnmajor": "t", "n": "n", "t": "t"}


def _bare(word: object) -> str:
    text = str(word).strip().lower().removesuffix("_r")
    return re.sub(r"^(torch|dtypes|tl|np)\.|^\w+_op(eration)?_|[_ -]", "", text)


def element_type(word: str) -> str:
    """This space's name for another tool's. A word that it has no name for stays as it is."""
    bare = _bare(word)
    return next((name for name, known in _TYPES.items() if re.fullmatch(known, bare)), word.strip())


def transposition(name: str, word: str) -> str:
    """`t` or `n`, from a flag such as BLAS's T or Python's True."""
    if _bare(word) not in _TRANSPOSED | _AS_STORED:
        raise InputError(f'{name} "{word}" is neither N nor T.')
    return "t" if _bare(word) in _TRANSPOSED else "n"


def storage_order(name: str, word: str) -> str:
    """`n` for a matrix that is stored by rows, and `t` by columns."""
    if _bare(word) not in _BY_ORDER:
        raise InputError(f'{name} "{word}" is neither row nor col.')
    return _BY_ORDER[_bare(word)]


def from_blas(row: Given) -> dict[str, Any]:
    """BLAS is column-major, so it is handed a row-major product with its operands swapped."""
    return {**row, "m": row["n"], "n": row["m"], "layout": row["layout"][::-1]}


@dataclass
class Listing:
    rows: list[dict[str, Any]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    remarks: dict[str, None] = field(default_factory=dict)

    def skip(self, what: str) -> None:
        self.skipped[what] += 1

    def remark(self, text: str) -> None:
        self.remarks[text] = None

    def add(self, line: int, row: Given, type_words: Sequence[str]) -> None:
        """`type_words` are those of A and of B, as the tool writes them. Either may be blank."""
        words = [word for word in type_words if word.strip()]
        types = list(dict.fromkeys(map(element_type, words)))
        sizes = {name: whole_number(name, 0, LARGEST_SIZE, row[name]) for name in "mnk"}
        problem = {**row, **sizes, "dtype": types[0] if types else ""}
        if problem["dtype"] == "f4" and not problem.get("kind"):
            problem["kind"] = "scaled"
        if any(_NO_INSTRUCTION.fullmatch(_bare(word)) for word in words) or len(types) > 1:
            self.skip(f"products of {' by '.join(types)}, which has no matrix instruction")
        elif 0 in sizes.values() or str(row.get("batch")) == "0":
            self.skip("products of no elements")
        elif problem.get("kind") == "scaled" and sizes["k"] % SCALE_BLOCK:
            self.skip(f"scaled products whose K is no multiple of {SCALE_BLOCK}")
        else:
            self._remark_on_types(" ".join(words).lower())
            self.rows.append(problem)
            self.lines.append(line)

    def _remark_on_types(self, words: str) -> None:
        if re.search("e5m2|bfp?8", words):
            self.remark("E5M2 is listed as f8, for which schedules are built in E4M3.")
        if re.search("[tx]f32", words):
            self.remark("TF32 is listed as f32.")

    def add_convolution(self, line: int, shape: "Convolution", row: Given, type_word: str) -> None:
        """As an implicit GEMM with channels innermost, and a batch of its groups."""
        if shape.channels % shape.groups or shape.filters % shape.groups:
            raise InputError(f"its {shape.groups} groups do not divide its channels.")
        if min(shape.pixels) < 1:
            raise InputError("its filter is larger than its padded input.")
        if shape.groups > 1 and shape.channels == shape.groups:
            self.skip("depthwise convolutions, which use no matrix instruction")
            return
        taps = math.prod(shape.window)
        columns = {
            "m": shape.images * math.prod(shape.pixels),
            "n": shape.filters // shape.groups,
            "k": shape.channels // shape.groups * taps,
            "batch": shape.groups,
            "layout": "nt",
            "kind": "conv",
            "out_h": math.prod(shape.pixels[:-1]),
            "out_w": shape.pixels[-1],
            "taps": taps,
        }
        self.add(line, columns | dict(row), [type_word])

    def found(self) -> Found:
        notes = [f"skipped {count} {what}." for what, count in self.skipped.items()]
        places = [f"line {line}" for line in self.lines]
        return Found(self.rows, [*self.remarks, *notes], places=places)


@dataclass(frozen=True)
class Convolution:
    images: int
    channels: int
    filters: int
    pixels: Sequence[int]
    """Of the output."""
    window: Sequence[int]
    groups: int = 1


CHANNELS_FIRST = "convolutions with channels first are listed as if their channels were last."
