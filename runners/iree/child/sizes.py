"""Follows dynamic sizes: from a model's inputs to its calls, and from a call to an op's loops."""

import math
import re
from dataclasses import replace
from typing import Any

from iree.compiler import ir

from runners.iree.child.trees import Op, descendants, producer
from runners.iree.sites import OpenSize, Step

CASTS = ("arith.index_cast", "arith.index_castui", "arith.extsi", "arith.extui", "arith.trunci")
_LARGEST_BOUND = 2**31
"""A bound from here up says only what the index type can hold."""
_LISTING_SIZES = ("tensor.empty", "hal.interface.binding.subspan", "tensor.expand_shape")
_SLICING = ("iree_tensor_ext.dispatch.tensor.load", "tensor.extract_slice", "memref.subview")
_KEEPING_SHAPE = ("iree_codegen.load_from_buffer", "amdgpu.fat_raw_buffer_cast", "arith.")


class Arithmetic:
    """The integer arithmetic of a module's host code, as steps."""

    def __init__(self, root: Op) -> None:
        self.steps: list[Step] = []
        self._positions: dict[Any, int] = {}
        for op in descendants(root):
            self._add(op)

    def position(self, value: Any) -> int | None:
        return self._positions.get(value)

    def _add(self, op: Op) -> None:
        if op.name == "util.assume.int" or op.name in CASTS:
            pairs = zip(op.operands, op.results, strict=True)
            self._positions |= {new: self._positions[x] for x, new in pairs if x in self._positions}
        elif step := self._step(op):
            self._positions[op.result] = len(self.steps)
            self.steps.append(step)

    def _step(self, op: Op) -> Step | None:
        if op.name == "hal.buffer_view.dim" and producer(op.operands[0]) is None:
            argument = ir.BlockArgument(op.operands[0]).arg_number
            return Step("input", value=f"arg{argument}_{op.attributes['index'].value}")
        if not op.name.startswith("arith.") or len(op.results) != 1:
            return None
        if op.name == "arith.constant":
            value = op.attributes["value"]
            return (
                Step("constant", value=value.value) if isinstance(value, ir.IntegerAttr) else None
            )
        if any(operand not in self._positions for operand in op.operands):
            return None
        operands = tuple(self._positions[operand] for operand in op.operands)
        predicate = op.attributes["predicate"].value if op.name == "arith.cmpi" else 0
        return Step(op.name.removeprefix("arith."), operands, predicate)


def axis_size(value: Any, axis: int) -> int | OpenSize:
    """The length of an axis of a tensor or buffer within a dispatch."""
    shape = _shape(value)
    if shape[axis] >= 0:
        return int(shape[axis])
    op = producer(value)
    if op is None:
        return OpenSize()
    if op.name.startswith(("linalg.", "iree_linalg_ext.")):
        position = ir.OpResult(value).result_number - len(op.results)
        return axis_size(list(op.operands)[position], axis)
    dynamic = [i for i, size in enumerate(shape) if size < 0]
    if op.name in (*_LISTING_SIZES, "memref.expand_shape"):
        return _number(list(op.operands)[dynamic.index(axis) - len(dynamic)])
    if op.name in _SLICING:
        # The sizes come just before the strides.
        *_, sizes, strides = op.attributes["operandSegmentSizes"]
        first = len(op.operands) - strides - sizes
        return _number(op.operands[first + dynamic.index(axis)])
    if op.name.startswith(_KEEPING_SHAPE) and _shape(op.operands[0]) == shape:
        return axis_size(op.operands[0], axis)
    return OpenSize()


def _shape(value: Any) -> list[int]:
    """Read from the text, since the type of a binding has no accessors."""
    sizes = re.search(r"<((?:(?:\d+|\?)x)*)[^<]*?(?:[,>]|$)", str(value.type))
    return [-1 if size == "?" else int(size) for size in sizes[1].split("x")[:-1]] if sizes else []


def _number(value: Any) -> OpenSize:
    op = producer(value)
    if op is None:
        return OpenSize()
    if op.name == "iree_tensor_ext.dispatch.workload.ordinal":
        return replace(_number(op.operands[0]), ordinal=op.attributes["ordinal"].value)
    if op.name == "util.assume.int":
        position = ir.OpResult(value).result_number
        return _bounded(_number(op.operands[position]), op.attributes["assumptions"][position])
    if op.name in ("tensor.dim", "memref.dim") and (index := producer(op.operands[1])):
        size = axis_size(op.operands[0], index.attributes["value"].value)
        return size if isinstance(size, OpenSize) else OpenSize()
    if op.name == "affine.apply" and len(op.operands) == 1:
        scaling = re.search(r"-> \([sd]0 (floordiv|\*) (\d+)\)", str(op.attributes["map"]))
        if scaling:
            size, by = _number(op.operands[0]), int(scaling[2])
            return replace(size, factor=size.factor * by if scaling[1] == "*" else size.factor / by)
    return OpenSize()


def _bounded(size: OpenSize, assumptions: Any) -> OpenSize:
    """There is an assumption for each call, and the bounds hold for them all."""
    rows = [dict(re.findall(r"(\w+) = (\d+)", str(each))) for each in assumptions]
    high = max(int(row.get("umax", _LARGEST_BOUND)) for row in rows)
    return replace(
        size,
        low=max(size.low, min(int(row.get("umin", 0)) for row in rows)),
        high=high if high < _LARGEST_BOUND else size.high,
        multiple=math.lcm(size.multiple, math.gcd(*(int(row.get("udiv", 1)) for row in rows)) or 1),
    )
