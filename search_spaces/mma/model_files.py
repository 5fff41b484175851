"""The matrix products and convolutions in a model."""

import math
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from search_spaces.errors import InputError
from search_spaces.ir.graph import Operation, lengths_of
from search_spaces.ir.readers import migraphx_reader, onnx_reader
from search_spaces.mma.problems import ELEMENT_BITS


def _types(operation: Operation) -> tuple[list[str], str]:
    """Of the operands as the product takes them, and what the user should know of that."""
    stored = [each.quantised for each in operation.operands]
    types, doubt = [each.dtype for each in operation.operands], ""
    if set(stored) <= {"i8", "u8"} or set(stored) == {"f8"}:
        types, doubt = stored, "both operands are dequantised, so their 8-bit type is listed"
    elif any(stored):
        origin = " and ".join(filter(None, stored))
        doubt = f"an operand is dequantised from {origin}, so the product runs in {types[0]}"
    if "u8" in types:
        doubt = doubt or "unsigned operands are listed as i8"
    return [each.replace("u8", "i8") for each in types], doubt


def _problem(operation: Operation, **columns: Any) -> Mapping[str, Any] | str:
    (dtype, other), doubt = _types(operation)
    if operation.is_of_constants:
        return "products of constants, which a compiler folds away"
    if dtype not in ELEMENT_BITS or other not in (dtype, "undefined"):
        named = " by ".join(dict.fromkeys([dtype, other]))
        return f"nodes of type {named}, which has no matrix instruction"
    if 0 in (columns["m"], columns["n"], columns["k"], columns["batch"]):
        return "nodes of no elements"
    return columns | {"dtype": dtype, "doubt": doubt}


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


def _einsum(operation: Operation) -> Mapping[str, Any] | str:
    """An index is of the batch, M, N or K, by which of the three tensors have it."""
    equation = str(operation.attributes.get("equation", "")).replace(" ", "")
    terms, arrow, output = equation.partition("->")
    shapes = lengths_of(*operation.operands)
    if terms.count(",") != 1:
        raise InputError(f'its equation "{equation}" does not have two operands.')
    left, right = map(_indices, terms.split(","), map(len, shapes))
    if [len(left), len(right)] != list(map(len, shapes)):
        raise InputError(f'its equation "{equation}" does not fit its operands.')
    a, b = (
        {index: size for index, size in zip(indices, shape, strict=True) if size != 1}
        for indices, shape in zip((left, right), shapes, strict=True)
    )
    once = {index for index in (*left, *right) if terms.count(index) == 1}
    kept = {*(output if arrow else once), *(x for x in (*left, *right) if x.isdigit())}
    summed = [index for index in a if index in b and index not in kept]
    has_repeats = len(set(left)) < len(left) or len(set(right)) < len(right)
    if not summed or has_repeats or not (a.keys() ^ b.keys()) <= kept:
        return f"Einsums that are no matrix product ({equation})"
    if any(a[index] != b[index] for index in a.keys() & b.keys()):
        raise InputError("its operands' sizes do not agree. Check each --dim.")
    rows, columns = [x for x in a if x not in b], [x for x in b if x not in a]
    # What counts is whether K or the operand's own size lies innermost.
    a_last, b_last = ([x for x in each if x in (*summed, *rows, *columns)][-1] for each in (a, b))
    return _problem(
        operation,
        m=math.prod(a[index] for index in rows),
        n=math.prod(b[index] for index in columns),
        k=math.prod(a[index] for index in summed),
        batch=math.prod(a[index] for index in a if index in b and index in kept),
        layout=("n" if a_last in summed else "t") + ("t" if b_last in summed else "n"),
    )


def _indices(term: str, rank: int) -> list[str]:
    """The dimensions that an ellipsis stands for are numbered from the last."""
    before, ellipsis, after = term.partition("...")
    count = rank - len(before) - len(after) if ellipsis else 0
    return [*before, *map(str, reversed(range(count))), *after]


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


read_onnx = onnx_reader(matmul=_matmul, einsum=_einsum, conv=_conv)
read_migraphx = migraphx_reader(matmul=_matmul, conv=_conv)
