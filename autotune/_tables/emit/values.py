"""None, tuples, dtypes and absent parameters, in a table's code."""

import ast
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from autotune._tables.rows import Rule
from autotune._tables.table import Column
from search_spaces.expressions.c_text import type_of
from search_spaces.values import NONE, Value, as_json, tree_of

DTYPE_MODULES = ("numpy", "torch", "triton.language", "jax.numpy", "ml_dtypes", "tensorflow")
"""What a generated module may import. Any other name, such as an enum's member, is text."""
_PYTHON_TYPES = ("bool", "int", "float", "complex")

Member = tuple[str, str, list[Value]]
"""Its name, its declared type, and its value in each rule."""


def _module_of(node: ast.AST) -> str | None:
    module = ast.unparse(node.value) if isinstance(node, ast.Attribute) else None
    return module if module in DTYPE_MODULES else None


def _python(node: ast.expr) -> str:
    if isinstance(node, ast.List):
        return f"[{', '.join(map(_python, node.elts))}]"
    if isinstance(node, ast.Tuple):
        items = list(map(_python, node.elts))
        return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
    text = ast.unparse(node)
    is_name = isinstance(node, ast.Name | ast.Attribute)
    return repr(text) if is_name and not (_module_of(node) or text in _PYTHON_TYPES) else text


def in_python(value: Value) -> str:
    tree = tree_of(value)
    return repr(value) if tree is None else _python(tree)


def modules_named(rules: Sequence[Rule]) -> list[str]:
    trees = filter(None, (tree_of(value) for rule in rules for value in rule.config.values()))
    modules = (_module_of(node) for tree in trees for node in ast.walk(tree))
    return sorted(set(filter(None, modules)))


def flattened(column: Column, rules: Sequence[Rule], taken: Collection[str]) -> Iterator[Member]:
    """A parameter as members of a C struct, whose names avoid those that are `taken`.

    A tuple has one for each item, as in `tile_0`. What some rule lacks comes with a `has_` flag.
    """
    # Only a user's parameter has the empty text for its default.
    missing = NONE if column.default == "" else column.default
    values = [as_json(rule.config.get(column.name, missing)) for rule in rules]
    return _members(column.name, column.type, values, taken)


def _members(name: str, kind: str, values: list[Any], taken: Collection[str]) -> Iterator[Member]:
    def free(wanted: str) -> str:
        return free(f"{wanted}_") if wanted in taken else wanted

    present = [value for value in values if value is not None]
    if present and all(isinstance(value, list) for value in present):
        for index in range(max(*map(len, present), 1)):
            items = [each[index] if each and index < len(each) else None for each in values]
            own = (type_of(item) for item in items if isinstance(item, int | float | str))
            yield from _members(free(f"{name}_{index}"), next(own, "int"), items, taken)
        return
    blank = {"int": 0, "float": 0.0, "bool": False}.get(kind, "")
    plain = [str(value) if isinstance(value, list) else value for value in values]
    yield name, kind, [blank if value is None else value for value in plain]
    if len(present) < len(values):
        yield free(f"has_{name}"), "bool", [value is not None for value in values]
