"""Inputs for attention, and numpy's verdict on what a device made of them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runners.attention.iree import forms
from runners.iree.kinds import Bytes, Operand
from search_spaces.attention.problems import Attention
from search_spaces.fields import Problem

CHECKED_ROWS = 96
"""Queries of each head, with the first and the last among them."""
SHARPNESS = 3
"""The spread of the scores. A few keys then decide each row, so a lost key shows."""
TOLERANCES = {"f16": 0.03, "bf16": 0.2, "f32": 0.002}
"""For results of about 1. IREE rounds the scaled queries and the weights to the inputs' type."""


def scale(problem: Problem) -> float:
    return round(SHARPNESS / math.sqrt(problem["head_dim"]), 4)


def _encoded(values: NDArray[np.float32], dtype: str) -> NDArray[Any]:
    if dtype == "bf16":
        return (values.view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(np.float16 if dtype == "f16" else np.float32)


def _decoded(bits: NDArray[Any], dtype: str) -> NDArray[np.float32]:
    if dtype == "bf16":
        return (bits.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return bits.view(np.float16 if dtype == "f16" else np.float32).astype(np.float32)


def operands(problem: Problem) -> list[Operand]:
    op, rng = Attention(**problem), np.random.default_rng(0)
    shapes = forms.canonical(problem).shapes_at(forms.loops_of(problem))
    given = [
        Operand(op.dtype, _encoded(rng.standard_normal(shape, np.float32), op.dtype))
        for shape in shapes[:3]
    ]
    if op.causal:
        visible = np.tri(op.m, op.kv, max(op.kv - op.m, 0), np.uint8)
        given.append(Operand("i1", np.tile(visible, (op.batch, 1, 1)).reshape(shapes[4])))
    return given


def judge(problem: Problem, given: Sequence[Operand]) -> Callable[[Bytes], str]:
    op = Attention(**problem)
    rows = np.unique(np.linspace(0, op.m - 1, CHECKED_ROWS).round().astype(int))
    q = _decoded(given[0].values, op.dtype).reshape(op.batch, op.m, op.head_dim)[:, rows]
    k, v = (_decoded(x.values, op.dtype).reshape(op.batch, op.kv, -1) for x in given[1:3])
    scores = q @ k.swapaxes(1, 2) * scale(problem)
    if op.causal:
        scores[given[3].values.reshape(op.batch, op.m, op.kv)[:, rows] == 0] = -np.inf
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    expected = weights / weights.sum(axis=-1, keepdims=True) @ v

    def mistake(result: Bytes) -> str:
        values = _decoded(result, op.dtype).reshape(op.batch, op.m, op.n)[:, rows]
        wrong = np.count_nonzero(~(np.abs(values - expected) <= TOLERANCES[op.dtype]))
        return f"{wrong} of {expected.size} checked results differ from numpy's" if wrong else ""

    return mistake
