"""The operators and functions of the expression language, on numbers or numpy columns.

Python's meaning is kept: whole numbers never wrap, because a column that could outgrow 64 bits
is computed on Python's own integers.
"""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from search_spaces import shapes

WORD_BITS = 62
MOST_BITS = 1024
COMPARISON = 4
_CALL = 9

Binary = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Operator:
    node: type[ast.AST]
    function: Callable[..., Any]
    precedence: int
    arity: int = 0
    """Zero folds a binary function over two or more operands."""


def _number(value: Any) -> Any:
    """Refuses text, which Python would repeat or join; truth values count as 0 and 1."""
    if not isinstance(value, np.ndarray | np.generic):
        if isinstance(value, str):
            raise TypeError(value)
        return value
    if value.dtype.kind in "US" or (value.dtype == object and str in set(map(type, value.flat))):
        raise TypeError(value)
    if not value.ndim:
        return value.item()
    return value.astype(np.int64) if value.dtype == np.bool_ else value


def _largest(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return abs(value)
    return max(abs(_number(value.max(initial=0))), abs(_number(value.min(initial=0))))


def _bits(value: Any) -> int:
    """Of the largest whole number; floats cannot wrap, and count as none."""
    largest = _largest(value)
    return largest.bit_length() if isinstance(largest, int) else 0


def _exact(function: Binary, result_bits: Callable[[Any, Any], float]) -> Binary:
    def apply(a: Any, b: Any) -> Any:
        a, b = _number(a), _number(b)
        bits = result_bits(a, b)
        if bits > MOST_BITS:
            raise OverflowError
        if bits > WORD_BITS:
            a, b = (x.astype(object) if isinstance(x, np.ndarray) else x for x in (a, b))
        with np.errstate(all="ignore"):
            return function(a, b)

    return apply


def _sum_bits(a: Any, b: Any) -> int:
    return max(_bits(a), _bits(b)) + 1


def _dividing(function: Binary) -> Binary:
    def apply(a: Any, b: Any) -> Any:
        zero = b == 0
        if not isinstance(zero, np.ndarray):
            return a * math.nan if zero else function(a, b)
        quotient = function(a, np.where(zero, 1, b))
        return np.where(zero, math.nan, quotient) if zero.any() else quotient

    return _exact(apply, _sum_bits)


def _power(a: Any, b: Any) -> Any:
    is_whole = all(np.asarray(x).dtype.kind != "f" for x in (a, b)) and not np.any(b < 0)
    return a**b if is_whole else np.float_power(np.asarray(a, float), np.asarray(b, float))


def _power_bits(a: Any, b: Any) -> float:
    return max(_sum_bits(a, b), math.log2(max(_largest(a), 1)) * _largest(b) + 1)


def _truth(value: Any) -> Any:
    return value.astype(np.bool_, copy=False) if isinstance(value, np.ndarray) else bool(value)


def _choose(condition: Any, yes: Any, no: Any) -> Any:
    if not isinstance(condition, np.ndarray):
        return yes if condition else no
    has_text = any(np.asarray(side).dtype.kind in "US" for side in (yes, no))
    return np.where(_truth(condition), np.asarray(yes, dtype=object if has_text else None), no)


def _extreme(on_columns: Binary, on_numbers: Binary) -> Binary:
    def apply(a: Any, b: Any) -> Any:
        has_column = isinstance(a, np.ndarray) or isinstance(b, np.ndarray)
        return (on_columns if has_column else on_numbers)(a, b)

    return _exact(apply, _sum_bits)


def _rounding(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(value: Any) -> Any:
        result = function(np.asarray(_number(value), dtype=float))
        fits = np.all(np.abs(result) < 2**WORD_BITS)
        return _number(result.astype(np.int64) if fits else result)

    return apply


def _log2(value: Any) -> Any:
    with np.errstate(all="ignore"):
        return _number(np.log2(np.asarray(_number(value), dtype=float)))


def _of_shapes(function: Callable[..., int]) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        try:
            result = np.frompyfunc(function, len(operands), 1)(*operands)
        except (AttributeError, IndexError, ValueError):
            raise TypeError(operands) from None
        return result.astype(np.int64) if isinstance(result, np.ndarray) else result

    return apply


OPERATORS = {
    "if": Operator(ast.IfExp, _choose, 0, arity=3),
    "or": Operator(ast.Or, lambda a, b: _truth(a) | _truth(b), 1),
    "and": Operator(ast.And, lambda a, b: _truth(a) & _truth(b), 2),
    "not": Operator(ast.Not, lambda a: _truth(a) ^ True, 3, arity=1),
    "==": Operator(ast.Eq, operator.eq, COMPARISON),
    "!=": Operator(ast.NotEq, operator.ne, COMPARISON),
    "<": Operator(ast.Lt, operator.lt, COMPARISON),
    "<=": Operator(ast.LtE, operator.le, COMPARISON),
    ">": Operator(ast.Gt, operator.gt, COMPARISON),
    ">=": Operator(ast.GtE, operator.ge, COMPARISON),
    "+": Operator(ast.Add, _exact(operator.add, _sum_bits), 5),
    "-": Operator(ast.Sub, _exact(operator.sub, _sum_bits), 5),
    "*": Operator(ast.Mult, _exact(operator.mul, lambda a, b: _bits(a) + _bits(b)), 6),
    "/": Operator(ast.Div, _dividing(operator.truediv), 6),
    "//": Operator(ast.FloorDiv, _dividing(operator.floordiv), 6),
    "%": Operator(ast.Mod, _dividing(operator.mod), 6),
    "**": Operator(ast.Pow, _exact(_power, _power_bits), 8),
}
FUNCTIONS = {
    "min": Operator(ast.Call, _extreme(np.minimum, min), _CALL),
    "max": Operator(ast.Call, _extreme(np.maximum, max), _CALL),
    "abs": Operator(ast.Call, lambda a: abs(_number(a)), _CALL, arity=1),
    "ceil": Operator(ast.Call, _rounding(np.ceil), _CALL, arity=1),
    "floor": Operator(ast.Call, _rounding(np.floor), _CALL, arity=1),
    "log2": Operator(ast.Call, _log2, _CALL, arity=1),
    "size": Operator(ast.Call, _of_shapes(shapes.size), _CALL, arity=1),
    "rank": Operator(ast.Call, _of_shapes(shapes.rank), _CALL, arity=1),
    "extent": Operator(ast.Call, _of_shapes(shapes.extent), _CALL, arity=2),
}
