"""Prints conditions as C or C++ that decides as Python does.

Arithmetic on whole numbers goes through the header's helpers, which saturate and round down.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce

from search_spaces.expressions.tree import Constant, Expression, Name, Operation, operand_texts
from search_spaces.fields import Value
from search_spaces.files.templates import string_literal

LARGEST = 2**63 - 1
LARGEST_UNROLLED_POWER = 8

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_WHOLE = {
    "+": "plus",
    "-": "minus",
    "*": "times",
    "//": "quotient",
    "%": "modulo",
    "min": "lesser",
    "max": "greater",
    "abs": "magnitude",
    "size": "size",
    "rank": "rank",
    "extent": "extent",
}
_REAL = {"/": "ratio", "//": "real_quotient", "%": "real_modulo"}
_ROUNDINGS = {"ceil": "round_up", "floor": "round_down"}
_LIBRARY = {"**": "pow", "min": "fmin", "max": "fmax", "abs": "fabs", "log2": "log2"}
_NEEDS = {
    "minus": ["plus"],
    "size": ["times", "rank", "extent"],
    "extent": ["rank", "plus", "times"],
    "real_quotient": ["math"],
    "real_modulo": ["math"],
    "round_up": ["math", "whole"],
    "round_down": ["math", "whole"],
}


def literal(value: Value) -> str:
    if isinstance(value, str):
        return string_literal(value)
    return json.dumps(float(value) if abs(value) > LARGEST else value)


def type_of(value: Value) -> str:
    return "float" if type(value) is int and abs(value) > LARGEST else type(value).__name__


@dataclass
class Printer:
    """Names are members of `problem`. The header defines `helpers`, under `prefix`."""

    types: Mapping[str, str]
    prefix: str
    cpp: bool
    helpers: set[str] = field(default_factory=set)
    locals: dict[str, str] = field(default_factory=dict)

    def define(self, name: str, value: Expression) -> tuple[str, str, str]:
        """The type, name and value of a local variable, which later conditions may use."""
        self.locals[name] = self._type(value)
        return self.locals[name], name, self(value)

    def __call__(self, expression: Expression) -> str:
        if isinstance(expression, Name):
            return f"{'problem.' * (expression.name not in self.locals)}{expression.name}"
        if isinstance(expression, Constant):
            return literal(expression.value)
        symbol, operands = expression.symbol, expression.operands
        if symbol in _COMPARISONS:
            return self._comparison(expression)
        if symbol == "not":
            return f"!({self.truth(operands[0])})"
        if symbol in ("and", "or"):
            return (" && " if symbol == "and" else " || ").join(
                operand_texts(expression, self.truth)
            )
        if symbol == "if":
            return f"({self.truth(operands[0])}) ? ({self(operands[1])}) : ({self(operands[2])})"
        return self._arithmetic(expression)

    def real(self, expression: Expression) -> str:
        """Computed in doubles throughout, which cannot overflow and read as the formula does."""
        match expression:
            case Constant(int() | float() as value):
                return repr(float(value))
            case Operation("+" | "-" | "*" | "/" as symbol, (left, right)):
                first, second = operand_texts(expression, self.real)
                if not (self._is_real(left) or self._is_real(right)):
                    first = f"(double){first}"
                return f"{first} {symbol} {second}"
            case Operation("ceil" | "floor" as symbol, (operand,)):
                self.helpers.add("math")
                return f"{'std::' if self.cpp else ''}{symbol}({self.real(operand)})"
            case Operation("if", (condition, yes, no)):
                return f"{self.truth(condition)} ? ({self.real(yes)}) : ({self.real(no)})"
        return self(expression)

    def _is_real(self, expression: Expression) -> bool:
        """Whether `real` prints it as a double."""
        match expression:
            case Constant() | Operation("+" | "-" | "*" | "/" | "ceil" | "floor" | "if"):
                return True
        return self._type(expression) == "float"

    def truth(self, expression: Expression) -> str:
        kind = self._type(expression)
        if kind == "bool":
            return self(expression)
        return self(Operation("!=", (expression, Constant("" if kind == "str" else 0))))

    def _type(self, expression: Expression) -> str:
        if isinstance(expression, Name):
            return self.locals.get(expression.name) or self.types[expression.name]
        if isinstance(expression, Constant):
            return type_of(expression.value)
        symbol, operands = expression.symbol, expression.operands
        if symbol in (*_COMPARISONS, "and", "or", "not"):
            return "bool"
        if symbol in _ROUNDINGS:
            return "int"
        kinds = set(map(self._type, operands[symbol == "if" :]))
        if symbol == "if" and len(kinds) == 1:
            return kinds.pop()
        is_whole = symbol in (*_WHOLE, "if") or _unrolled(expression) is not None
        return "int" if is_whole and "float" not in kinds else "float"

    def _comparison(self, comparison: Operation) -> str:
        symbol, (left, right) = comparison.symbol, comparison.operands
        kinds = [self._type(left), self._type(right)]
        if kinds.count("str") == 1:
            return literal(symbol == "!=")
        if "str" in kinds and not self.cpp:
            return f"strcmp({self(left)}, {self(right)}) {symbol} 0"
        match comparison:
            # Whether a remainder is zero does not depend on how division rounds.
            case Operation("==" | "!=", (Operation("%") as rest, Constant(0))) if kinds[0] == "int":
                return f"{' % '.join(operand_texts(rest, self))} {symbol} 0"
        texts = list(operand_texts(comparison, self))
        if "str" in kinds and not isinstance(left, Name):
            texts[0] = f"std::string_view({self(left)})"
        return f" {symbol} ".join(texts)

    def _arithmetic(self, operation: Operation) -> str:
        symbol, is_whole = operation.symbol, self._type(operation) == "int"
        if is_whole and (product := _unrolled(operation)):
            return self(product)
        if not is_whole and symbol in ("+", "-", "*"):
            return f" {symbol} ".join(operand_texts(operation, self))
        helper = (_WHOLE | _ROUNDINGS if is_whole else _REAL).get(symbol)
        self.helpers |= {helper, *_NEEDS.get(helper, ())} if helper else {"math"}
        name = self.prefix + helper if helper else "std::" * self.cpp + _LIBRARY[symbol]
        first, *rest = map(self, operation.operands)
        return reduce(lambda a, b: f"{name}({a}, {b})", rest, first) if rest else f"{name}({first})"


def _unrolled(power: Operation) -> Expression | None:
    """A small whole power, as a product."""
    match power:
        case Operation("**", (base, Constant(int(times)))) if 0 <= times <= LARGEST_UNROLLED_POWER:
            return Operation("*", (Constant(1), *[base] * times)) if times else Constant(1)
    return None
