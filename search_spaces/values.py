"""Values that are neither numbers nor text: None, tuples, lists, dtypes and members of an enum.

Inside a config each is its Python spelling between backticks, such as "`(32, 32)`". So it can be
hashed, stored and compared like any text, and is turned back only where a user receives it.
"""

import ast
import copy
import math
import sys
from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from typing import Any

import numpy as np

from search_spaces.errors import InputError

Value = int | float | str | bool
Originals = Mapping[tuple[str, Value], Any]
"""The very objects that a user gave, by their name and their stored form."""

NONE = "`None`"
ABSENT = "`absent`"
"""In a column of values, where a config has no such parameter. No config holds it."""
DEEPEST_NESTING = 8
_PYTHON_TYPES = {kind.__name__: kind for kind in (bool, int, float, complex)}
_LITERALS = (ast.Constant, ast.Tuple, ast.List, ast.UnaryOp, ast.USub, ast.Load)
_NAMES = (ast.Name, ast.Attribute, ast.Call)


def native(given: Any) -> Any:
    """A numpy number as Python's. Anything else stays as it is."""
    return given.item() if isinstance(given, np.generic) else given


def scalar(given: Any) -> Value:
    value = native(given)
    if not isinstance(value, int | float | str):
        raise InputError(f"{given!r} is not a number, text, true or false. Give each part a name.")
    if not isinstance(value, str) and not (abs(value) < 2**62 and math.isfinite(value)):
        raise InputError("a number must be finite, and below 2^62.")
    return value


def _is_scalar(given: Any) -> bool:
    return isinstance(given, int | float | str | np.generic)


def as_stored(given: Any) -> Value:
    return scalar(given) if _is_scalar(given) else f"`{_spelling(given, DEEPEST_NESTING)}`"


def _spelling(given: Any, depth: int) -> str:
    if _is_scalar(given):
        value = scalar(given)
        return repr(value.value if isinstance(value, Enum) else value)
    if given is None:
        return "None"
    if isinstance(given, tuple | list) and depth:
        items = ", ".join(_spelling(item, depth - 1) for item in given)
        if isinstance(given, list):
            return f"[{items}]"
        return f"({items},)" if len(given) == 1 else f"({items})"
    if name := _name_of(given):
        return name
    raise InputError(
        f"{given!r:.60} is not a number, text, true, false, None, a dtype, an enum's member, or a "
        "list of those. Give it a name, and look that up in your function."
    )


def _name_of(given: Any) -> str | None:
    """How a program would name a dtype or an enum's member."""
    if isinstance(given, np.dtype):
        return f"numpy.dtype({given.name if given.isnative and not given.names else given.str!r})"
    if isinstance(given, Enum):
        kind = type(given)
        module = kind.__module__ if kind.__module__.replace(".", "_").isidentifier() else "__main__"
        return f"{module}.{kind.__qualname__.replace('<locals>.', '')}.{given.name}"
    if any(given is kind for kind in _PYTHON_TYPES.values()):
        return str(given.__name__)
    is_class = isinstance(given, type)
    if is_class and not (issubclass(given, np.generic) or hasattr(given, "dtype")):
        return None
    if not (is_class or "dtype" in type(given).__name__.lower()):
        return None
    parts = (given if is_class else type(given)).__module__.split(".")
    own_name = getattr(given, "__name__", None) or str(given).rpartition(".")[2]
    for module in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
        members = getattr(sys.modules.get(module), "__dict__", {})
        names = sorted(name for name, member in list(members.items()) if member is given)
        if names:
            return f"{module}.{own_name if own_name in names else names[0]}"
    return None


@lru_cache(maxsize=4096)
def _tree_of(text: str) -> ast.expr | None:
    try:
        tree = ast.parse(text[1:-1], mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    # A user's own text may stand between backticks too, as a shell's command does.
    is_word = isinstance(tree, ast.Name | ast.Constant | ast.UnaryOp)
    if is_word and text not in (NONE, ABSENT) and text[1:-1] not in _PYTHON_TYPES:
        return None
    nodes = list(ast.walk(tree))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    is_sound = all(isinstance(node, (*_LITERALS, *_NAMES)) for node in nodes)
    return tree if is_sound and all(map(_is_numpy_dtype, calls)) else None


def _is_numpy_dtype(call: ast.Call) -> bool:
    is_text = [isinstance(each, ast.Constant) and type(each.value) is str for each in call.args]
    return ast.unparse(call.func) == "numpy.dtype" and is_text == [True]


def tree_of(value: Any) -> ast.expr | None:
    """What a stored value spells; None for a number or plain text."""
    is_marked = isinstance(value, str) and len(value) > 2 and value[0] == value[-1] == "`"
    return _tree_of(value) if is_marked else None


def shown(value: Any) -> Any:
    """As a person reads it. A number or plain text stays as it is."""
    if tree_of(value):
        return value[1:-1]
    return value if _is_scalar(value) else _name_of(value) or value


def as_given(value: Any) -> Any:
    """A name is looked up only in a module that is loaded already, and otherwise stays text."""
    tree = tree_of(value)
    return value if tree is None else _built(tree, resolves=True)


def as_json(value: Any) -> Any:
    """As nearly as JSON can hold it: a name is text."""
    tree = tree_of(value)
    return value if tree is None else _built(tree, resolves=False)


def restored(values: Mapping[str, Any], originals: Originals | None = None) -> dict[str, Any]:
    """Each value as it was given. A list is a copy, which its receiver may change."""
    given = {}
    for name, value in values.items():
        own = (originals or {}).get((name, value), value) if isinstance(value, str) else value
        given[name] = copy.deepcopy(own) if isinstance(own, list) else as_given(own)
    return given


def _built(node: ast.expr, *, resolves: bool) -> Any:
    if isinstance(node, ast.Tuple | ast.List):
        items = [_built(item, resolves=resolves) for item in node.elts]
        return tuple(items) if resolves and isinstance(node, ast.Tuple) else items
    if not isinstance(node, _NAMES):
        try:
            return ast.literal_eval(node)
        except ValueError:
            return ast.unparse(node)
    found = _named(node) if resolves else None
    if found is not None:
        return found
    return ast.literal_eval(node.args[0]) if isinstance(node, ast.Call) else ast.unparse(node)


def _named(node: ast.expr) -> Any:
    """Only ever a dtype or an enum's member, whatever a stored file may say."""
    if isinstance(node, ast.Call):
        try:
            return np.dtype(ast.literal_eval(node.args[0]))
        except (TypeError, ValueError, SyntaxError):
            return None
    first, *rest = ast.unparse(node).split(".")
    found: Any = sys.modules.get(first) if rest else _PYTHON_TYPES.get(first)
    for name in rest:
        is_enum = isinstance(found, type) and issubclass(found, Enum)
        found = (found.__members__ if is_enum else getattr(found, "__dict__", {})).get(name)
    return found if _name_of(found) else None


def problem_value(given: Any) -> Value:
    """A table tests a problem's keys, so None and a dtype are their plain names there."""
    if given is None:
        return "None"
    name = None if _is_scalar(given) else _name_of(given)
    if name is None:
        return scalar(given)
    return str(as_json(f"`{name}`")).removeprefix("numpy.")
