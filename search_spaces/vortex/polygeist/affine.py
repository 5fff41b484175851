"""The index expressions of the affine dialect."""

import ast
import re
from collections.abc import Mapping

from search_spaces.ir.mlir_ops import Op
from search_spaces.ir.mlir_tokens import VALUE
from search_spaces.vortex.polygeist import values
from search_spaces.vortex.polygeist.values import Value

LONGEST_EXPRESSION = 500
# Python's @ binds as tightly as its *, and so stands in for ceildiv.
_WORDS = {"floordiv": "//", "ceildiv": "@", "mod": "%", "symbol": ""}
_KINDS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "div",
    ast.MatMult: "ceildiv",
    ast.Mod: "rem",
}
_MAP = re.compile(r"affine_map<\(([^()]*)\)(?:\[([^\[\]]*)\])?\s*->\s*\(([^<>]*)\)>")


def indices(text: str, known: Mapping[str, Value]) -> list[Value]:
    """The values of a list such as `%i * 16 + symbol(%j), 3`, or of a plain list of values."""
    named: dict[str, Value] = {}

    def rename(match: re.Match[str]) -> str:
        named[name := f"v{len(named)}"] = known.get(match[0], Value())
        return name

    return _evaluated(re.sub(VALUE, rename, text), named)


def applied(op: Op, known: Mapping[str, Value], aliases: Mapping[str, Op]) -> Value:
    """The first result of an `affine.apply`."""
    given, alias = values.operands(op, known), re.search(r"#[A-Za-z_][\w.$]*", op.text)
    found = _MAP.search(aliases[alias[0]].text if alias and alias[0] in aliases else op.text)
    if not found:
        return values.opaque(given)
    names = re.findall(r"\w+", f"{found[1]} {found[2] or ''}")
    results = _evaluated(found[3], dict(zip(names, given, strict=False)))
    return results[0] if results else values.opaque(given)


def _evaluated(text: str, named: Mapping[str, Value]) -> list[Value]:
    unknown = values.opaque(list(named.values()))

    def value(node: ast.expr) -> Value:
        match node:
            case ast.Name(id=name) if name in named:
                return named[name]
            case ast.Constant(value=int() as number) if abs(number) < values.LARGEST:
                return Value(number)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return values.multiply(value(operand), Value(-1))
            case ast.BinOp(left=left, op=symbol, right=right) if type(symbol) in _KINDS:
                return values.BINARY[_KINDS[type(symbol)]](value(left), value(right))
        return unknown

    source = re.sub(r"[a-z]+", lambda word: _WORDS.get(word[0], word[0]), text)
    try:
        too_long = len(source) > LONGEST_EXPRESSION
        tree = None if too_long else ast.parse(f"[{source}]", mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        tree = None
    return list(map(value, tree.elts)) if isinstance(tree, ast.List) else [unknown]
