"""Constraints, and the conditions of parameters, on columns of any kind of value."""

import ast
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from search_spaces.configs import Array
from search_spaces.expressions.operators import COMPARISON
from search_spaces.expressions.parsing import convert, syntax_tree
from search_spaces.expressions.tree import (
    TRUE,
    Constant,
    Expression,
    Name,
    Operation,
    evaluate,
    names,
    precedence,
    substitute,
)
from search_spaces.values import ABSENT, Value, as_json, tree_of

_NONE = Constant("None")
_ITEM = re.compile(r"(.+)\[(-?\d+)\]")


class _Nothing(float):
    """Equal only to None, false, and in any sum or order no number at all."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Nothing) or other == _NONE.value

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __bool__(self) -> bool:
        return False

    __hash__ = float.__hash__


class _Named(str):
    """A dtype, which is also equal to its last name: `torch.float16` to "float16"."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self.rpartition(".")[2] == other.rpartition(".")[2]

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class _Items(str):
    """A tuple or a list. It is text, so that numpy takes it for one value."""

    items: list[Any]


_IS_NONE, _IS_ABSENT = _Nothing("nan"), _Nothing("nan")


def _operand(plain: Any) -> Any:
    if isinstance(plain, list):
        items = _Items(plain)
        items.items = list(map(_operand, plain))
        return items
    return _IS_NONE if plain is None else plain


def operand(value: Value) -> Any:
    """What stands for a stored value in an expression."""
    if tree_of(value) is None:
        return value
    plain = as_json(value)
    if isinstance(plain, str):
        return _IS_ABSENT if value == ABSENT else _Named(plain)
    return _operand(plain)


def as_column(values: Iterable[Value]) -> Array:
    values = list(values)
    if any(isinstance(value, str) for value in values):
        return np.array(list(map(operand, values)), dtype=object)
    return np.array(values)


class _Respelling(ast.NodeTransformer):
    """Into the expression language: `None` and `torch.float16` as text, `tile[0]` as a name."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Constant(_NONE.value) if node.value is None else node

    def visit_Is(self, _: ast.Is) -> ast.cmpop:
        return ast.Eq()

    def visit_IsNot(self, _: ast.IsNot) -> ast.cmpop:
        return ast.NotEq()

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        is_dtype = re.fullmatch(r"(torch|numpy|np|tl|jnp)\.\w+", ast.unparse(node))
        return ast.Constant(ast.unparse(node)) if is_dtype else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        is_item = re.fullmatch(r"\w+(\[-?\d+\])+", ast.unparse(node))
        return ast.Name(ast.unparse(node)) if is_item else node


def parse_declared(text: str) -> Expression:
    tree = syntax_tree(text)
    # Converting refuses a tree that is too deep, and respelling one would overflow the stack.
    is_plain = not re.search(r"\b(None|is)\b|\w\[|[a-z]\.[a-z]", text)
    try:
        return convert(tree if is_plain else _Respelling().visit(tree))
    except RecursionError:
        return convert(tree)


def base_names(expression: Expression) -> set[str]:
    """`tile` for `tile[0]`."""
    return {name.partition("[")[0] for name in names(expression)}


def _item(name: str, values: Mapping[str, Any]) -> Any:
    """One that a tuple lacks is like a parameter that a config lacks."""
    indexed = None if name in values else _ITEM.fullmatch(name)
    if indexed is None:
        return values[name]
    index = int(indexed[2])

    def pick(whole: Any) -> Any:
        items = whole.items if isinstance(whole, _Items) else []
        if isinstance(whole, _Nothing):
            return whole
        return items[index] if -len(items) <= index < len(items) else _IS_ABSENT

    return np.frompyfunc(pick, 1, 1)(_boxed(_item(indexed[1], values)))


def _boxed(value: Any) -> Any:
    """Given a bare value, numpy would make it a plain one."""
    return value if isinstance(value, np.ndarray) else np.array(value, dtype=object)


def with_items(expression: Expression, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that it names, as far as they are given, with the items of tuples."""
    known = (name for name in names(expression) if name.partition("[")[0] in values)
    return {name: _item(name, values) for name in known}


def _is_absent(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.frompyfunc(lambda each: each is _IS_ABSENT, 1, 1)(value).astype(bool)
    return value is _IS_ABSENT


def _tested_for_none(expression: Expression) -> set[str]:
    if not isinstance(expression, Operation):
        return set()
    if _NONE in expression.operands:
        return {each.name for each in expression.operands if isinstance(each, Name)}
    return set().union(*map(_tested_for_none, expression.operands))


def _settled(expression: Expression) -> Expression:
    """A test of something with no number is decided, and any other constant is a plain value."""
    if isinstance(expression, Constant) and isinstance(expression.value, str):
        return Constant(str(expression.value))
    if not isinstance(expression, Operation):
        return expression
    if precedence(expression) == COMPARISON and _has_no_number(expression):
        return Constant(expression.symbol == "!=")
    return Operation(expression.symbol, tuple(map(_settled, expression.operands)))


def _has_no_number(expression: Expression) -> bool:
    if isinstance(expression, Operation):
        return any(map(_has_no_number, expression.operands))
    value = expression.value if isinstance(expression, Constant) else 0
    return isinstance(value, float) and math.isnan(value)


@dataclass(frozen=True)
class Constraint:
    """It does not apply to a config that lacks a parameter it names, unless it tests for None."""

    text: str
    expression: Expression
    parameters: frozenset[str]

    def _truth(self, values: Mapping[str, Any]) -> tuple[Any, Any]:
        """Where the expression holds, and where it names something that is absent."""
        named = with_items(self.expression, values)
        with np.errstate(invalid="ignore"):
            result = np.asarray(evaluate(self.expression, named))
        # A division by zero gives NaN, which differs from itself.
        return result.astype(bool) & (result == result), self._lacks(named)

    def _lacks(self, named: Mapping[str, Any]) -> Any:
        lacks: Any = False
        for name in named.keys() - _tested_for_none(self.expression):
            lacks = lacks | _is_absent(named[name])
        return lacks

    def holds(self, values: Mapping[str, Any], shape: tuple[int, ...]) -> Array:
        truth, lacks = self._truth(values)
        return np.broadcast_to(truth | lacks, shape)

    def guard(self, values: Mapping[str, Any]) -> Expression:
        """What is left to test of a problem, given one config's values and the target's."""
        named = with_items(self.expression, values)
        return TRUE if self._lacks(named) else _settled(substitute(self.expression, named))


@dataclass(frozen=True)
class Condition(Constraint):
    """A config has the parameter where the expression holds, and only there."""

    parameter: str = ""

    def holds(self, values: Mapping[str, Any], shape: tuple[int, ...]) -> Array:
        truth, lacks = self._truth(values)
        is_wanted = truth & np.logical_not(lacks)
        return np.broadcast_to(is_wanted != _is_absent(values[self.parameter]), shape)

    def guard(self, values: Mapping[str, Any]) -> Expression:
        if self._lacks(with_items(self.expression, values)):
            return TRUE
        test = super().guard(values)
        return Operation("not", (test,)) if _is_absent(values[self.parameter]) else test


def constraints_of(
    texts: Iterable[str], only_if: Mapping[str, str], parameters: Iterable[str]
) -> list[Constraint]:
    found: list[Constraint] = []
    for name, text in only_if.items():
        tree = parse_declared(text)
        named = frozenset({name, *base_names(tree).intersection(parameters)})
        found.append(Condition(f"{name} only if {text}", tree, named, name))
    for text in dict.fromkeys(texts):
        tree = parse_declared(text)
        found.append(Constraint(text, tree, frozenset(base_names(tree).intersection(parameters))))
    return found
