"""The matrix products and convolutions in a model."""

import math
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from search_spaces.errors import InputError
from search_spaces.ir.graph import Operation, lengths_of
from search_spaces.ir.readers import migraphx_reader, onnx_reader
from search_spaces.mma.problems import ELEMENT_BITS


def _problem(operation: Operation, **columns: Any) -> Mapping[str, Any] | str:
    dtype = operation.operands[0].dtype.replace("u8", "i8")
    if dtype not in ELEMENT_BITS:
        return f"nodes of type {dtype}, which has no matrix instruction"
    if 0 in (columns["m"], columns["n"], columns["k"], columns["batch"]):
        return "nodes of no elements"
    return columns | {"dtype": dtype}


def _matmul(operation: Operation) -> Mapping[str, Any] | str:
    left, right = operation.operands
    a, b = lengths_of(left, right)
    if not (a and b):
        raise InputError("a scalar cannot be an operand of a matrix product.")
    flip_a, flip_b = (bool(operation.attributes.get(name)) for name in ("transA", "transB"))
    *batch_a, m, k = a[::-1] if flip_a and len(a) > 1 else a if len(a) > 1 else (1, *a)
    *batch_b, depth, n = b[::-1] if flip_b and len(b) > 1 else b if len(b) > 1 else (*b, 1)
    if k != depth:
        raise InputError(f"its operands' inner sizes are {k} and {depth}. Check each --dim.")
    pairs = zip_longest(reversed(batch_a), reversed(batch_b), fillvalue=1)
    batch = math.prod(y if x == 1 else x for x, y in pairs)
    if right.repeated or math.prod(batch_b) == 1:
        m, batch = m * batch, 1
    layout = "nt"[flip_a != left.transposed] + "nt"[flip_b != right.transposed]
    return _problem(operation, m=m, n=n, k=k, batch=batch, layout=layout)


def _conv(operation: Operation) -> Mapping[str, Any] | str:
    """As an implicit GEMM with channels innermost, and a batch of its groups."""
    _, weights, result = lengths_of(*operation.operands, operation.result)
    groups = operation.attributes.get("group", 1)
    if not 2 < len(weights) == len(result) or groups < 1 or weights[0] % groups:
        raise InputError("its weights do not fit its result and its groups.")
    (filters, channels, *window), (images, _, *pixels) = weights, result
    if groups > 1 and channels == 1:
        return "depthwise convolutions, which use no matrix instruction"
    return _problem(
        operation,
        m=images * math.prod(pixels),
        n=filters // groups,
        k=channels * math.prod(window),
        batch=groups,
        layout="nt",
        kind="conv",
        out_h=math.prod(pixels[:-1]),
        out_w=pixels[-1],
        taps=math.prod(window),
    )


read_onnx = onnx_reader(matmul=_matmul, conv=_conv)
read_migraphx = migraphx_reader(matmul=_matmul, conv=_conv)
