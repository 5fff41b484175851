"""The gathers in a model."""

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
    """Where the file gives the indices. A batch of sequences that each count up is sequential."""
    if (
        indices.value is None
        or indices.value.size < FEWEST_FOR_A_PATTERN
        or indices.value.dtype.kind != "i"
    ):
        return "random"
    flat = indices.value.ravel()
    rows = flat.reshape(-1, indices.value.shape[-1]) if indices.value.shape[-1] > 1 else flat[None]
    if (rows == rows[0, 0] + np.arange(rows.shape[1])).all():
        return "sequential"
    return "sorted" if (np.diff(flat) >= 0).all() else "random"


def _gather(operation: Operation) -> Mapping[str, Any] | str:
    data, indices = operation.operands
    if data.is_shape:
        return "Gathers that only look up a shape, and are no kernels"
    data_lengths, indices_lengths = lengths_of(data, indices)
    if 0 in (*data_lengths, *indices_lengths):
        return "Gathers of no elements"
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
