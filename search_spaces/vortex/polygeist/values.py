"""What can be known of an integer without running the kernel: its value, or its slopes."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from search_spaces.ir.mlir_ops import Op

Slope = int | None
LARGEST = 2**63
UNIFORM: tuple[Slope, ...] = (0, 0, 0)


@dataclass(frozen=True)
class Value:
    constant: int | None = None
    slopes: tuple[Slope, ...] = UNIFORM
    """How it grows with the thread's x, y and z. None is unknown."""
    needs: frozenset[str] = frozenset()
    """The host function's arguments that it depends on, and that have no value."""
    quotient: tuple[int, int] | None = None
    """The numerator and divisor of a constant that a division rounded down."""
    is_local: bool = False
    """For a pointer, whether it points into local memory."""

    @property
    def varies(self) -> bool:
        return self.slopes != UNIFORM


def _apply(function: Callable[[int, int], int], a: Slope, b: Slope) -> Slope:
    result = None if a is None or b is None else function(a, b)
    return result if result is not None and abs(result) < LARGEST else None


def add(a: Value, b: Value) -> Value:
    slopes = tuple(_apply(operator.add, *pair) for pair in zip(a.slopes, b.slopes, strict=True))
    quotient = None
    for divided, other in ((a, b), (b, a)):
        if divided.quotient and other.constant is not None:
            numerator, divisor = divided.quotient
            quotient = numerator + other.constant * divisor, divisor
    total = _apply(operator.add, a.constant, b.constant)
    return Value(total, slopes, a.needs | b.needs, quotient, a.is_local or b.is_local)


def multiply(a: Value, b: Value) -> Value:
    if a.varies and b.varies:
        return opaque([a, b])
    varying, factor = (a, b.constant) if a.varies else (b, a.constant)
    slopes = tuple(slope and _apply(operator.mul, slope, factor) for slope in varying.slopes)
    return Value(_apply(operator.mul, a.constant, b.constant), slopes, a.needs | b.needs)


def _subtract(a: Value, b: Value) -> Value:
    return add(a, multiply(b, Value(-1)))


def _divide(a: Value, b: Value) -> Value:
    if b.varies or b.constant == 0:
        return opaque([a, b])
    if a.constant is not None and b.constant:
        return Value(a.constant // b.constant, quotient=(a.constant, b.constant))
    # An index divided by a row's length is the row, which neighbouring threads share.
    slopes = tuple(s and (int(s / b.constant) if b.constant else 0) for s in a.slopes)
    return Value(None, slopes, a.needs | b.needs)


def _divide_up(a: Value, b: Value) -> Value:
    return _divide(add(a, add(b, Value(-1))), b)


def _power_of_two(b: Value) -> Value:
    known = b.constant is not None and 0 <= b.constant < LARGEST.bit_length()
    return Value(2 ** (b.constant or 0)) if known else opaque([b])


def _piecewise(function: Callable[[int, int], int]) -> Callable[[Value, Value], Value]:
    """A wrap, mask or clamp leaves most neighbouring threads as far apart as they were."""

    def apply(a: Value, b: Value) -> Value:
        if a.varies and b.varies:
            return opaque([a, b])
        constant = _apply(function, a.constant, b.constant)
        return Value(constant, (a if a.varies else b).slopes, a.needs | b.needs)

    return apply


def opaque(operands: Sequence[Value]) -> Value:
    """The result of any op that is not understood."""
    axes = zip(UNIFORM, *(operand.slopes for operand in operands), strict=True)
    slopes = tuple(0 if set(axis) == {0} else None for axis in axes)
    return Value(None, slopes, frozenset().union(*(operand.needs for operand in operands)))


BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "add": add,
    "sub": _subtract,
    "mul": multiply,
    "div": _divide,
    "floordiv": _divide,
    "ceildiv": _divide_up,
    "shl": lambda a, b: multiply(a, _power_of_two(b)),
    "shr": lambda a, b: _divide(a, _power_of_two(b)),
    "rem": _piecewise(lambda a, b: a % b if b else LARGEST),
    "and": _piecewise(operator.and_),
    "or": _piecewise(operator.or_),
    "xor": _piecewise(operator.xor),
    "min": _piecewise(min),
    "max": _piecewise(max),
}
_INTEGER_OP = re.compile(rf"(?:arith|llvm|index)\.[su]?({'|'.join(BINARY)})[su]?i?")
_CAST = re.compile(r"\w+\.(\w*cast\w*|[sz]ext|ext[su]i|trunci?|memref2pointer|pointer2memref)")
_CONSTANT = re.compile(r"(?:^\s*\(?|value = )(-?\d{1,19})(?![\w.])")


def integer_op(op: Op) -> str | None:
    match = _INTEGER_OP.fullmatch(op.name)
    return match[1] if match else None


def operands(op: Op, known: Mapping[str, Value]) -> list[Value]:
    return [known.get(name, Value()) for name in op.operands]


def result(op: Op, known: Mapping[str, Value]) -> Value:
    given = operands(op, known)
    if op.name.endswith(".constant") and (number := _CONSTANT.search(op.text)):
        return Value(int(number[1]))
    if (kind := integer_op(op)) and len(given) == 2:
        return BINARY[kind](*given)
    if _CAST.fullmatch(op.name) and given:
        return given[0]
    if op.name.endswith(".select") and len(given) == 3:
        return replace(max(given[1:], key=lambda v: v.varies), constant=None, quotient=None)
    return opaque(given)
