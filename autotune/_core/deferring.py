"""Lets a binding name a function without importing it, so a query loads only what it uses."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


def deferred(load: Callable[[], Callable[_Arguments, _Answer]]) -> Callable[_Arguments, _Answer]:
    """Stands for the function that `load` imports and returns."""

    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Answer:
        return load()(*arguments, **keywords)

    return call
