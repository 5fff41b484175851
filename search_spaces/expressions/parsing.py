"""Reads an expression from text, without running it."""

import ast
from itertools import pairwise

from search_spaces.errors import InputError, unknown
from search_spaces.expressions.operators import COMPARISON, FUNCTIONS, OPERATORS
from search_spaces.expressions.tree import (
    Constant,
    Expression,
    Name,
    Operation,
    precedence,
)

LONGEST_TEXT = 100_000
DEEPEST_NESTING = 100
_SYMBOLS = {entry.node: symbol for symbol, entry in OPERATORS.items()}


def parse(text: str) -> Expression:
    return convert(syntax_tree(text))


def syntax_tree(text: str) -> ast.expr:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"an expression may have {LONGEST_TEXT:,} characters at most.")
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else "it is too deep or not text"
        raise InputError(f'"{text[:80]}" is not an expression: {cause}.') from None


def convert(node: ast.expr, depth: int = DEEPEST_NESTING) -> Expression:
    """The expression that a piece of Python's syntax tree stands for."""
    if not depth:
        raise InputError(f"an expression may nest {DEEPEST_NESTING} deep at most.")
    operands: list[ast.expr]
    match node:
        case ast.Name(id=name):
            return Constant(name == "true") if name in ("true", "false") else Name(name)
        case ast.Constant(value=int() | float() | str() as value):
            return Constant(value)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):
            return Constant(-value)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return Operation("-", (Constant(0), convert(operand, depth - 1)))
        case ast.Compare():
            return _comparisons(node, depth - 1)
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
            return _call(name, tuple(convert(operand, depth - 1) for operand in operands))
    symbol, operands = _parts(node)
    return Operation(_symbol(symbol), tuple(convert(operand, depth - 1) for operand in operands))


def _parts(node: ast.expr) -> tuple[ast.AST, list[ast.expr]]:
    match node:
        case ast.BoolOp():
            return node.op, node.values
        case ast.BinOp():
            return node.op, [node.left, node.right]
        case ast.UnaryOp():
            return node.op, [node.operand]
        case ast.IfExp():
            return node, [node.test, node.body, node.orelse]
    return node, []


def _symbol(node: ast.AST) -> str:
    if type(node) not in _SYMBOLS:
        raise InputError(
            f"an expression cannot hold Python's {type(node).__name__}. It may use names, numbers, "
            f"text, in, {', '.join([*OPERATORS, *FUNCTIONS])}."
        )
    return _SYMBOLS[type(node)]


def _call(name: str, operands: tuple[Expression, ...]) -> Expression:
    if name not in FUNCTIONS:
        raise unknown("function", name, FUNCTIONS)
    arity = FUNCTIONS[name].arity
    if len(operands) != arity if arity else len(operands) < 2:
        counts = ("two or more arguments", "one argument", "two arguments")
        raise InputError(f"{name} takes {counts[arity]}.")
    return Operation(name, operands)


def _comparisons(node: ast.Compare, depth: int) -> Expression:
    # Each side is converted once: a middle one is shared by two tests, and may be large.
    sides = [
        [convert(item, depth) for item in side.elts]
        if isinstance(side, ast.Tuple | ast.List | ast.Set)
        else convert(side, depth)
        for side in (node.left, *node.comparators)
    ]
    tests: list[Expression] = []
    for symbol, (left, right) in zip(node.ops, pairwise(sides), strict=True):
        is_membership = isinstance(symbol, ast.In | ast.NotIn)
        if isinstance(left, list) or isinstance(right, list) != is_membership or right == []:
            raise InputError('a list belongs after "in", as in x in [1, 2].')
        if (is_membership or len(sides) > 2) and _compares(left, right):
            raise InputError('a chain or "in" cannot compare comparisons. Use "and".')
        if isinstance(right, list):
            join, test = ("or", "==") if isinstance(symbol, ast.In) else ("and", "!=")
            each = tuple(Operation(test, (left, item)) for item in right)
            tests.append(Operation(join, each) if len(each) > 1 else each[0])
        else:
            tests.append(Operation(_symbol(symbol), (left, right)))
    return tests[0] if len(tests) == 1 else Operation("and", tuple(tests))


def _compares(*parts: Expression | list[Expression]) -> bool:
    """Sharing a comparison between tests, level upon level, would double the tree each time."""
    return any(
        isinstance(part, Operation)
        and (precedence(part) == COMPARISON or _compares(*part.operands))
        for part in parts
    )
