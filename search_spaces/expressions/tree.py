"""An expression as a tree, which evaluates on numbers or numpy columns and prints as Python."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

from search_spaces.errors import InputError
from search_spaces.expressions.operators import COMPARISON, FUNCTIONS, OPERATORS
from search_spaces.fields import Value


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Constant:
    value: Value


@dataclass(frozen=True)
class Operation:
    symbol: str
    """A key of OPERATORS or FUNCTIONS. `if` takes the condition, then the two values."""
    operands: tuple["Expression", ...]


Expression = Name | Constant | Operation
TRUE = Constant(True)


def compare(name: str, symbol: str, value: Value) -> Expression:
    return Operation(symbol, (Name(name), Constant(value)))


def all_of(conditions: Iterable[Expression]) -> Expression:
    """The conjunction, flattened and without repeats."""
    terms = tuple(dict.fromkeys(term for condition in conditions for term in conjuncts(condition)))
    return Operation("and", terms) if len(terms) > 1 else terms[0] if terms else TRUE


def conjuncts(condition: Expression) -> tuple[Expression, ...]:
    if isinstance(condition, Operation) and condition.symbol == "and":
        return condition.operands
    return () if condition == TRUE else (condition,)


def names(expression: Expression) -> set[str]:
    if isinstance(expression, Operation):
        return set().union(*map(names, expression.operands))
    return {expression.name} if isinstance(expression, Name) else set()


def substitute(expression: Expression, values: Mapping[str, Any]) -> Expression:
    """With those names replaced by their values, and whatever is then known worked out."""
    if names(expression) <= values.keys():
        return Constant(evaluate(expression, values))
    if not isinstance(expression, Operation):
        return expression
    return Operation(expression.symbol, tuple(substitute(o, values) for o in expression.operands))


def evaluate(expression: Expression, values: Mapping[str, Any]) -> Any:
    """Whole numbers stay exact at any size. A division by zero gives NaN, which passes no test."""
    try:
        return _evaluate(expression, values)
    except (TypeError, OverflowError) as error:
        cause = (
            "its value is too large"
            if type(error) is OverflowError
            else "it mixes text and numbers"
        )
        raise InputError(f'"{to_python(expression)[:80]}" cannot be computed: {cause}.') from None


def _evaluate(expression: Expression, values: Mapping[str, Any]) -> Any:
    if isinstance(expression, Name):
        return values[expression.name]
    if isinstance(expression, Constant):
        return expression.value
    entry = OPERATORS.get(expression.symbol) or FUNCTIONS[expression.symbol]
    operands = (_evaluate(operand, values) for operand in expression.operands)
    return entry.function(*operands) if entry.arity else reduce(entry.function, operands)


def to_python(expression: Expression) -> str:
    if isinstance(expression, Name):
        return expression.name
    if isinstance(expression, Constant):
        return repr(expression.value)
    if expression.symbol in FUNCTIONS:
        return f"{expression.symbol}({', '.join(map(to_python, expression.operands))})"
    texts = list(operand_texts(expression, to_python))
    if expression.symbol == "if":
        return "{1} if {0} else {2}".format(*texts)
    return f"not {texts[0]}" if expression.symbol == "not" else f" {expression.symbol} ".join(texts)


def precedence(operation: Operation) -> int:
    return (OPERATORS.get(operation.symbol) or FUNCTIONS[operation.symbol]).precedence


def operand_texts(parent: Operation, render: Callable[[Expression], str]) -> Iterable[str]:
    """Each operand, in brackets where the parent's operator needs them."""
    outer = precedence(parent)
    for position, operand in enumerate(parent.operands):
        bare = parent.symbol != "**" or isinstance(operand, Name)
        if isinstance(operand, Operation):
            inner, chains = precedence(operand), parent.symbol not in ("**", "if")
            leads_a_chain = chains and inner == outer != COMPARISON and position == 0
            # C++ compilers warn of && inside ||, though it needs no brackets.
            bare = (inner > outer and operand.symbol != "and") or leads_a_chain
        yield render(operand) if bare else f"({render(operand)})"
