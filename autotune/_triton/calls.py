"""A launch's arguments: its tensors, and the problem that the store knows it by."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from autotune._exchange.triton_cache import dtype_column, dtypes_in_words
from autotune._triton.catalogue import storable
from autotune._triton.settings import Arguments
from search_spaces.errors import InputError
from search_spaces.fields import Problem, Value
from search_spaces.values import problem_value, shown


@dataclass(frozen=True)
class Call:
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    """With `grid` and `warmup`."""
    named: Arguments
    """Both of those."""


def dtype_of(value: Any) -> Any:
    """Of a tensor, a descriptor or a tuple of them. For any other value it is that value's type."""
    if isinstance(value, tuple):
        return tuple(map(dtype_of, value))
    holder = value if hasattr(value, "dtype") else getattr(value, "base", value)
    return getattr(holder, "dtype", type(value))


def _flattened(named: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in named.items():
        if isinstance(value, tuple):
            yield from _flattened({f"{name}[{n}]": each for n, each in enumerate(value)})
        else:
            yield name, value


def _pointer(value: Any) -> Any:
    """A descriptor and a reinterpreted tensor each hold theirs as `base`."""
    held = value if isinstance(value, torch.Tensor) else getattr(value, "base", value)
    return held if hasattr(held, "data_ptr") else None


def pointers_in(named: Mapping[str, Any]) -> dict[str, Any]:
    pointers = {name: _pointer(value) for name, value in _flattened(named)}
    return {name: pointer for name, pointer in pointers.items() if pointer is not None}


def constexpr_names(function: Any) -> set[str]:
    parameters = inspect.signature(function).parameters
    return {name for name, each in parameters.items() if "constexpr" in str(each.annotation)}


def problem_of(
    function: Any, keys: Sequence[str], named: Arguments, parameters: Sequence[str]
) -> Problem:
    """The key's values and the tensors' dtypes. A None counts as a tensor that was left out."""
    signature = inspect.signature(function).parameters
    given = {name: named.get(name, each.default) for name, each in signature.items()}
    given = {n: v for n, v in given.items() if v is not inspect.Parameter.empty}
    given = {n: v for n, v in given.items() if n not in parameters}
    problem = {name: _key_value(given[name]) for name in keys if name in given}
    constants = constexpr_names(function)
    dtypes = [
        None if value is None else dtype_of(value)
        for _, value in _flattened({n: v for n, v in given.items() if n not in constants})
        if value is None or isinstance(value, Dtyped) or _pointer(value) is not None
    ]
    return problem | {dtype_column([*problem, *parameters]): dtypes_in_words(dtypes)}


@dataclass(frozen=True)
class Dtyped:
    """Stands for a tensor of which only the dtype is known."""

    dtype: Any


def _key_value(value: Any) -> Value:
    if isinstance(value, torch.Tensor):
        return "x".join(map(str, value.shape)) or "scalar"
    try:
        plain = problem_value(value)
    except InputError:
        plain = shown(storable(value))
    return repr(plain) if plain == "" else plain
