"""Works out from its operands' shapes what a compiled MIGraphX kernel computes.

Compiling leaves only a symbol, such as `mlir_reshape_dot_add`, and every input of the fused ops.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from search_spaces.errors import InputError
from search_spaces.ir.graph import Operation, Tensor, lengths_of

_RESHAPES = {"reshape", "lazy", "squeeze", "unsqueeze", "flatten", "contiguous"}
_MOVES = _RESHAPES | {"transpose", "slice", "reduce", "pooling", "layout"}


def gather(name: str, operands: Sequence[Tensor], result: Tensor) -> Operation:
    """Its axis is lost, so it is the one that gives the result's shape."""
    data, indices = operands[:2]
    lengths, picks, wanted = lengths_of(data, indices, result)
    axes = [
        axis
        for axis in range(len(lengths))
        if ((*lengths[:axis], *picks, *lengths[axis + 1 :]) or (1,)) == (wanted or (1,))
    ]
    if not axes:
        raise InputError(f"no axis gives the shape of {name}. Use the text from `read`.")
    doubt = "several axes fit a compiled gather, and the first is taken" if axes[1:] else ""
    return Operation("gather", name, (data, indices), result, {"axis": axes[0]}, doubt=doubt)


def fused_product(
    name: str, symbol: str, operands: Sequence[Tensor], result: Tensor
) -> Operation | None:
    """None unless the kernel holds one product, and its operands can be told for certain."""
    words = symbol.split("_")
    places = [place for place, word in enumerate(words) if word in ("dot", "convolution")]
    if len(places) != 1 or words[0] != "mlir" or not all(t.is_known for t in (*operands, result)):
        return None
    before, after = set(words[1 : places[0]]) - {"quant"}, set(words[places[0] + 1 :])
    # The last operand is the buffer for the result.
    inputs = [each for each in operands[:-1] if not each.is_broadcast]
    if words[places[0]] == "convolution":
        is_plain = not (before or after & {*_MOVES, "backwards"})
        found = list(_convolutions(name, inputs, result)) if is_plain else []
    elif before <= _RESHAPES and not after & {"slice", "reduce"}:
        found = list(_dots(name, inputs, result, bool(before), bool(after & _MOVES)))
    else:
        found = []
    shapes = {each.operands[1].shape for each in found}
    return found[0] if len(shapes) == 1 else None


def _dots(
    name: str, inputs: Sequence[Tensor], result: Tensor, is_reshaped: bool, is_result_moved: bool
) -> Iterator[Operation]:
    for left, right in permutations(inputs, 2):
        if len(right.lengths) < 2 or 0 in right.lengths or left.dtype != right.dtype:
            continue
        *batch, k, n = right.lengths
        rows, spare = divmod(math.prod(left.lengths), k * math.prod(batch))
        fits = not spare and rows * math.prod(batch) * n == math.prod(result.lengths)
        fits = fits and (is_reshaped or left.lengths[-1:] == (k,))
        if fits and (is_result_moved or result.lengths[-1:] == (n,)):
            left = replace(left, shape=(*batch, rows, k))
            yield Operation("matmul", name, (left, right), result)


def _convolutions(name: str, inputs: Sequence[Tensor], result: Tensor) -> Iterator[Operation]:
    for image, weights in permutations(inputs, 2):
        x, w, y = lengths_of(image, weights, result)
        if len(x) == len(w) == len(y) > 2 and (x[0], w[0]) == y[:2] and w[1] and x[1] % w[1] == 0:
            yield Operation("conv", name, (image, weights), result, {"group": x[1] // w[1]})
