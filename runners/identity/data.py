"""Spells data in a way that is the same in every process."""

import itertools
import marshal
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from io import IOBase
from pathlib import PurePath
from types import CodeType, MemberDescriptorType
from typing import Any

import numpy as np

from runners.identity.fingerprint import short_digest

SCALARS = (str, bytes, int, float, complex, type(None), range, Enum, PurePath, np.generic)
COLLECTIONS = (list, tuple, deque, set, frozenset, dict)
SAMPLED_ELEMENTS = 2**16
LONGEST_KEY = 60
LONGEST_SPELT = 256
UNSHARED_MARSHAL = 2
"""Later versions of that format depend on which values are the same object."""

_ADDRESS = re.compile(r"0x[0-9a-f]{6,}|\bid=|\bhandle\b", re.IGNORECASE)
_STATEFUL_MODULES = {
    *("_thread", "threading", "queue", "multiprocessing", "concurrent", "logging", "os"),
    *("random", "numpy.random", "tempfile", "tqdm", "rich", "autotune"),
}


class NotPlainError(Exception):
    """It holds something that must be looked into, such as a function."""


def spelt(value: Any) -> str:
    """A scalar, or collections of scalars. It copies those, as a thread may be changing them."""
    if isinstance(value, SCALARS):
        return repr(value)
    if isinstance(value, dict | list | tuple) and len(value) > LONGEST_SPELT:
        # A table of timings may hold a million numbers, and is read again after every round.
        with suppress(ValueError):
            return short_digest(marshal.dumps(value, UNSHARED_MARSHAL))
    if isinstance(value, dict):
        return f"{{{sorted(map(spelt, list(value.items())))}}}"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(spelt, list(value))))}}}"
    if isinstance(value, COLLECTIONS):
        return f"[{', '.join(map(spelt, list(value)))}]"
    raise NotPlainError


def spelt_code(code: CodeType) -> str:
    """Without its line numbers, so that moving a function changes nothing."""
    constants = [spelt_code(c) if isinstance(c, CodeType) else _constant(c) for c in code.co_consts]
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return repr([code.co_code, code.co_names, arguments, constants])


def _constant(value: Any) -> str:
    return spelt(value) if isinstance(value, frozenset) else repr(value)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def is_array(value: Any) -> bool:
    return all(hasattr(type(value), name) for name in ("shape", "dtype"))


def array_contents(array: np.ndarray[Any, Any]) -> bytes:
    """Of a large one, an even sample."""
    sample = array.flat[:: max(array.size // SAMPLED_ELEMENTS, 1)]
    return repr(sample.tolist()).encode() if array.dtype.hasobject else sample.tobytes()


def is_stateful(value: Any) -> bool:
    """Whether it is of a kind that changes as it is used, and says nothing of what is measured."""
    module = type(value).__module__
    is_listed = any(module == name or module.startswith(f"{name}.") for name in _STATEFUL_MODULES)
    return is_listed or isinstance(value, itertools.count | IOBase)


def described(value: Any) -> str | None:
    """How a library's object describes itself. None if that is by its address."""
    try:
        text = repr(value)
    except Exception:
        return None
    return None if _ADDRESS.search(text) else text


def as_arguments(values: Mapping[str, Any]) -> dict[str, Any]:
    """A set that is passed as an argument is a setting, like a frozen one."""
    return {name: frozenset(v) if isinstance(v, set) else v for name, v in values.items()}


def items_of(collection: Any) -> dict[str, Any]:
    """By a text for each key or position, in an order that is the same in every process."""
    if isinstance(collection, Mapping):
        items = {_key_text(key): each for key, each in list(collection.items())}
    elif isinstance(collection, set | frozenset):
        items = {_key_text(each): each for each in list(collection)}
    else:
        return {str(position): each for position, each in enumerate(list(collection))}
    return {key: items[key] for key in sorted(items)}


def _key_text(key: Any) -> str:
    try:
        text = spelt(key)
    except NotPlainError:
        text = described(key) or getattr(key, "__qualname__", type(key).__qualname__)
    return text if len(text) <= LONGEST_KEY else f"{text[:LONGEST_KEY]}...{short_digest(text)}"


def attributes_of(value: Any) -> dict[str, Any]:
    """Without running any property."""
    members = (each for base in type(value).__mro__ for each in vars(base).items())
    slots = [name for name, member in members if isinstance(member, MemberDescriptorType)]
    filled = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return filled | dict(getattr(value, "__dict__", {}))
