"""Reads the program text that `migraphx-driver read` prints."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from search_spaces.errors import InputError, at
from search_spaces.files.text import MIB, read_text
from search_spaces.ir.graph import Graph, Operation, Tensor
from search_spaces.shapes import MOST_DIMENSIONS

LARGEST_FILE_BYTES = 64 * MIB
MOST_NUMBERS = 2**14
"""A longer literal is read for its shape alone."""
_KINDS = {"gather": "gather", "dot": "matmul", "convolution": "conv"}
_DTYPES = {"float": "f32", "half": "f16", "double": "f64", "bf16": "bf16", "bool": "bool"} | {
    f"{word}{bits}": f"{word[0]}{bits}" for word in ("int", "uint") for bits in (8, 16, 32, 64)
}
_LITERALS = ("@literal", "hip_copy_literal", "literal")
_OPERATOR = re.compile(r"(?:\w+::)?(@?\w+)")
_SHAPE = re.compile(r"\s*(\w+)_type,\s*\{")
_WHOLE = re.compile(r"\s*(-?\d{1,18})\s*")
_RANGE = re.compile(r"\[\s*(\d{1,18}),\s*(\d{1,18})[^\[\]]*\]")
_ATTRIBUTE = re.compile(r"[\[,]\s?(axis|group)=(-?\d{1,9})[,\]]")


def read(path: Path, dims: Mapping[str, int]) -> Graph:
    program = _Program(dims)
    for number, line in enumerate(read_text(path, LARGEST_FILE_BYTES).split("\n"), 1):
        name, equals, rest = line.strip().partition(" = ")
        if equals and (operator := _OPERATOR.match(rest)):
            with at(f"line {number}"):
                program.add(_plain(name), operator[1], rest)
    if not program.tensors:
        raise InputError("it is not what `migraphx-driver read` prints. Name a CSV file .csv.")
    return Graph(program.operations, program.open_sizes)


def _plain(name: str) -> str:
    return name.strip().removeprefix("main:")


def _numbers(text: str) -> list[int] | None:
    if text.count(",") >= MOST_NUMBERS:
        return None
    found = [_WHOLE.fullmatch(word) for word in text.split(",")] if text.strip() else []
    return [int(each[1]) for each in found if each] if all(found) else None


def _check_rank(name: str, rank: int) -> None:
    if rank > MOST_DIMENSIONS:
        raise InputError(f"{name} has more than {MOST_DIMENSIONS} dimensions.")


@dataclass
class _Program:
    dims: Mapping[str, int]
    tensors: dict[str, Tensor] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)
    open_sizes: set[str] = field(default_factory=set)

    def add(self, name: str, operator: str, text: str) -> None:
        call, _, result = text.partition(" -> ")
        # A module's name may follow the operands, as in `if(@1), [then, else]`.
        names = list(map(_plain, call.rpartition("(")[2].partition(")")[0].split(",")))
        names = names if "(" in call and not operator.startswith("@") else []
        compiled = operator == "code_object" and "symbol_name=gather_kernel" in call
        kind = "gather" if compiled else _KINDS.get(operator.removeprefix("quant_"))
        operands = [self.tensors.get(each) for each in names]
        constant = operator in _LITERALS or bool(
            operands and all(t and t.constant for t in operands)
        )
        values = (
            _numbers(call.partition("{")[2].partition("}")[0]) if operator == "@literal" else None
        )
        made = self._tensor(name, result, constant, values, is_shape=operator == "dimensions_of")
        if kind:
            if made is None or len(names) < 2:
                raise InputError(f"{name} needs two operands and a shape. Is the line cut short?")
            first, second = (self._defined(each, name) for each in names[:2])
            attributes = {key: int(value) for key, value in _ATTRIBUTE.findall(call)}
            if compiled:
                attributes = {"axis": _axis(first, second, made)}
            self.operations.append(Operation(kind, name, (first, second), made, attributes))
        if made:
            self.tensors[name] = made

    def _defined(self, name: str, user: str) -> Tensor:
        if name not in self.tensors:
            raise InputError(f'{user} uses "{name}", which no earlier line gives a shape.')
        return self.tensors[name]

    def _tensor(
        self, name: str, text: str, constant: bool, values: Sequence[int] | None, *, is_shape: bool
    ) -> Tensor | None:
        """From `float_type, {4, 8}, {8, 1}`: the lengths, then the strides."""
        if not (start := _SHAPE.match(text)):
            return None
        dtype = "f8" if start[1].startswith("fp8") else _DTYPES.get(start[1], start[1])
        rest = text[start.end() :].partition("#")[0]
        if rest.lstrip().startswith("["):
            ranges = list(islice(_RANGE.finditer(rest), MOST_DIMENSIONS + 1))
            _check_rank(name, len(ranges))
            shape = [self._size(name, i, *each.groups()) for i, each in enumerate(ranges)]
            wanted = tuple(size for size in shape if isinstance(size, str))
            return Tensor(name, tuple(shape), dtype, constant, is_shape=is_shape, wanted=wanted)
        listed, _, rest = rest.partition("}")
        steps, closed, _ = rest.partition("{")[2].partition("}")
        lengths, strides = _numbers(listed), _numbers(steps)
        if lengths is None or strides is None or len(lengths) != len(strides) or not closed:
            return None
        _check_rank(name, len(lengths))
        packed = (
            s == math.prod(lengths[i + 1 :]) or lengths[i] == 1 for i, s in enumerate(strides)
        )
        return Tensor(
            name,
            () if (lengths, strides) == ([1], [0]) else tuple(lengths),
            dtype,
            constant,
            # MIGraphX folds a view of a literal into a new, packed one.
            contiguous=all(packed) or constant,
            transposed=strides[-2:-1] == [1] and strides[-1] > 1,
            repeated=len(strides) > 2 and not any(strides[:-2]),
            is_shape=is_shape,
            value=np.array(values) if values else None,
        )

    def _size(self, tensor: str, axis: int, low: str, high: str) -> int | str:
        if low == high:
            return int(low)
        self.open_sizes.add(name := f"{tensor}:{axis}")
        return self.dims.get(name, name)


def _axis(data: Tensor, indices: Tensor, result: Tensor) -> int:
    """A compiled gather no longer says its axis, so it is the first that gives the result."""
    lengths = data.lengths
    for axis in range(len(lengths)):
        if (*lengths[:axis], *indices.lengths, *lengths[axis + 1 :]) == result.lengths:
            return axis
    raise InputError(f"no axis gives the shape of {result.name}. Use the text from `read`.")
