"""Reads a shape as MIGraphX prints it: static, dynamic or symbolic."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from search_spaces.errors import InputError
from search_spaces.ir.graph import Tensor
from search_spaces.shapes import MOST_DIMENSIONS

MOST_NUMBERS = 2**14
"""A longer literal is read for its shape alone."""
_DTYPES = {"float": "f32", "half": "f16", "double": "f64", "bf16": "bf16", "bool": "bool"} | {
    f"{word}{bits}": f"{word[0]}{bits}" for word in ("int", "uint") for bits in (8, 16, 32, 64)
}
_START = re.compile(r"\s*(dynamic,\s*)?(\w+)_type,\s*\{")
_WHOLE = re.compile(r"\s*(-?\d{1,18})\s*")
_LENGTH = re.compile(r"\s*([^,\[\]{}]*+)(?:\[([^\[\]]*+)\])?\s*([,}])")
_BOUNDS = re.compile(r"\s*(\d{1,20})\s*(?:,|\.\.)\s*(\d{1,20})")


def numbers(text: str) -> list[int] | None:
    if text.count(",") >= MOST_NUMBERS:
        return None
    found = [_WHOLE.fullmatch(word) for word in text.split(",")] if text.strip() else []
    return [int(each[1]) for each in found if each] if all(found) else None


@dataclass
class Shapes:
    dims: Mapping[str, int]
    open_sizes: set[str] = field(default_factory=set)
    _inputs_by_bounds: dict[tuple[int, int], list[str]] = field(default_factory=dict)

    def tensor(self, name: str, text: str, *, is_input: bool) -> Tensor | None:
        """From `float_type, {4, 8}, {8, 1}`: the lengths, then the strides. None if it is not."""
        if not (start := _START.match(text)):
            return None
        dtype = "f8" if start[2].startswith("fp8") else _DTYPES.get(start[2], start[2])
        lengths: list[int | str] = []
        position, is_closed = start.end(), text.startswith("}", start.end())
        is_dynamic = bool(start[1])
        while not is_closed:
            found = _LENGTH.match(text, position)
            if len(lengths) == MOST_DIMENSIONS:
                raise InputError(f"{name} has more than {MOST_DIMENSIONS} dimensions.")
            if not found or not (found[1] or found[2]):
                return None
            is_dynamic = is_dynamic or bool(found[2]) or not _WHOLE.fullmatch(found[1])
            lengths.append(self._length(f"{name}:{len(lengths)}", found, is_input))
            position, is_closed = found.end(), found[3] == "}"
        if is_dynamic:
            wanted = tuple(size for size in lengths if isinstance(size, str))
            return Tensor(name, tuple(lengths), dtype, wanted=wanted)
        steps, closed, _ = text[position:].partition("#")[0].partition("{")[2].partition("}")
        strides = numbers(steps)
        if strides is None or len(strides) != len(lengths) or not closed:
            return None
        return _strided(name, dtype, list(map(int, lengths)), strides)

    def _length(self, place: str, found: re.Match[str], is_input: bool) -> int | str:
        """An open size goes by its symbol, or by the input that has the same bounds."""
        symbol, written = found[1].strip(), _BOUNDS.match(found[2] or "")
        if _WHOLE.fullmatch(symbol):
            return int(symbol)
        low, high = map(int, written.groups()) if written else (0, 2**64)
        if low == high:
            return low
        alike = self._inputs_by_bounds.setdefault((low, high), [])
        if is_input and not symbol and place not in alike:
            alike.append(place)
        self.open_sizes.update(filter(None, [place, symbol]))
        if symbol or is_input or place in self.dims or not alike:
            name = place if place in self.dims else symbol or place
        else:
            is_certain = len({self.dims.get(each) for each in alike} - {None}) <= 1
            name = next((each for each in alike if each in self.dims), alike[0])
            name = name if is_certain else place
        if name in self.dims and not low <= self.dims[name] <= high:
            raise InputError(f"dim {name} is {self.dims[name]}, but may be from {low} to {high}.")
        return self.dims.get(name, name)


def _strided(name: str, dtype: str, lengths: list[int], strides: list[int]) -> Tensor:
    packed = (s == math.prod(lengths[i + 1 :]) or lengths[i] == 1 for i, s in enumerate(strides))
    spread = [stride == 0 and length > 1 for length, stride in zip(lengths, strides, strict=True)]
    return Tensor(
        name,
        () if (lengths, strides) == ([1], [0]) else tuple(lengths),
        dtype,
        contiguous=all(packed),
        transposed=strides[-2:-1] == [1] and strides[-1] > 1,
        repeated=len(strides) > 2 and not any(strides[:-2]),
        is_broadcast=any(spread[-2:]),
    )
