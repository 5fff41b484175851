"""Refuses an argument of the wrong kind to a public function, going by its annotations."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from search_spaces.errors import InputError, unknown

_WORDS: dict[Any, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    os.PathLike: "a path",
    Mapping: "a mapping by name",
    Sequence: "a list",
    Iterable: "a list",
    Callable: "a function",
}


class CallError(InputError, TypeError):
    """Python itself would raise a TypeError for it, which a program may be catching."""


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _fits(value: Any, hint: Any) -> bool:
    """It is lenient: numpy's numbers are numbers, and any collection is a list."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind in (Sequence, Iterable):
        if isinstance(value, Sequence | set | frozenset) and _is_collection(value):
            return all(_fits(item, parts[0]) for item in value)
        # Most lists may also be given as their one item.
        return _is_collection(value) or _fits(value, parts[0])
    if kind is Mapping:
        return hasattr(value, "items") and all(isinstance(name, str) for name, _ in value.items())
    if kind is bool:
        return isinstance(value, Integral) or type(value).__name__ == "bool"
    if kind in (int, float):
        return not isinstance(value, bool) and isinstance(value, Integral if kind is int else Real)
    return kind is Any or not isinstance(kind, type) or isinstance(value, kind)


def _in_words(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return " or ".join(dict.fromkeys(_in_words(part) for part in parts if part is not NoneType))
    words = _WORDS.get(kind, f"a {getattr(kind, '__name__', kind)}")
    return f"{words}, each {_in_words(parts[0])}" if kind in (Sequence, Iterable) else words


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    signature, hints = inspect.signature(function), get_type_hints(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - signature.parameters.keys():
            raise CallError(unknown(f"{function.__name__}: argument", name, signature.parameters))
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise CallError(f"{function.__name__}: {error}.") from None
        for name, given in bound.arguments.items():
            parameter = signature.parameters[name]
            for value in given if parameter.kind == parameter.VAR_POSITIONAL else [given]:
                # None stands for an empty default.
                if value is None and parameter.default in ((), ""):
                    bound.arguments[name] = parameter.default
                elif not _fits(value, hints[name]):
                    raise InputError(f"{name} must be {_in_words(hints[name])}, not {value!r:.60}.")
        return function(*bound.args, **bound.kwargs)

    # That is where pickle looks for it.
    call.__module__ = "autotune"
    return call
