"""The gathers in a model."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from search_spaces.gather.problems import ELEMENT_BYTES
from search_spaces.ir.graph import Operation, Tensor, lengths_of
from search_spaces.ir.readers import migraphx_reader, onnx_reader
from search_spaces.shapes import shape_text

FEWEST_FOR_A_PATTERN = 8
"""Fewer indices are often in order by chance, and their order costs nothing."""


def _pattern(indices: Tensor) -> str:
    """Empty unless the file gives indices with an order. A batch of runs counts as sequential."""
    if (
        indices.value is None
        or indices.value.size < FEWEST_FOR_A_PATTERN
        or indices.value.dtype.kind != "i"
    ):
        return ""
    flat = indices.value.ravel()
    rows = flat.reshape(-1, indices.value.shape[-1]) if indices.value.shape[-1] > 1 else flat[None]
    if (rows == rows[0, 0] + np.arange(rows.shape[1])).all():
        return "sequential"
    return "sorted" if (np.diff(flat) >= 0).all() else ""


def _is_slice(operation: Operation) -> bool:
    """Whether its indices are one constant, or constants that count up."""
    indices = operation.operands[1]
    if operation.is_compiled or not indices.constant:
        return False
    if indices.is_known and math.prod(indices.lengths) == 1:
        return True
    if indices.value is None or indices.value.dtype.kind != "i":
        return False
    flat = indices.value.ravel()
    return bool((np.diff(flat) == 1).all() and not flat[0] < 0 <= flat[-1])


def _gather(operation: Operation) -> Mapping[str, Any] | str:
    data, indices = operation.operands
    if data.is_shape:
        return "Gathers that only look up a shape, and are no kernels"
    if operation.is_of_constants:
        return "Gathers of constants, which MIGraphX folds away"
    data_lengths, indices_lengths = lengths_of(data, indices)
    if 0 in (*data_lengths, *indices_lengths):
        return "Gathers of no elements"
    if _is_slice(operation):
        return "Gathers at constant indices, which MIGraphX turns into slices"
    if data.dtype not in ELEMENT_BYTES:
        return f"Gathers of type {data.dtype}"
    return {
        "data_shape": shape_text(data_lengths or (1,)),
        "indices_shape": shape_text(indices_lengths),
        "axis": operation.attributes.get("axis", 0),
        "dtype": data.dtype,
        "constant": data.constant,
        "contiguous": data.contiguous,
        "pattern": _pattern(indices),
    }


read_onnx = onnx_reader(gather=_gather)
read_migraphx = migraphx_reader(gather=_gather)
