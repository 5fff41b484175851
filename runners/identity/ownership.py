"""Tells the user's own code from a library's."""

import linecache
import sys
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from itertools import count, takewhile
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from runners.identity.fingerprint import is_library

_WRAPPED = ("__wrapped__", "py_func", "pyfunc", "fn", "func", "_fun")
"""Where decorators and JIT compilers keep the function that they were given."""


class Ownership:
    """The package of the function that is measured is the user's even if it is installed."""

    def __init__(self, entry: Any) -> None:
        while isinstance(entry, partial):
            entry = entry.func
        entry = getattr(entry, "__func__", entry)
        function = entry if isinstance(entry, FunctionType) else type(entry).__call__
        self.home: Mapping[str, Any] = getattr(function, "__globals__", {})
        """That function's globals."""
        self.folder = Path(self.home.get("__file__") or "unsaved").absolute().parent
        package = str(self.home.get("__name__")).partition(".")[0]
        # A library's decorator has put its own function in the place of the user's.
        is_users = not hasattr(entry, "__wrapped__") and package not in sys.stdlib_module_names
        self._package = package if is_users else None

    def has_module(self, name: str | None, file: str | None) -> bool:
        package = str(name).partition(".")[0]
        if package == "autotune" or not file:
            return False
        return package == self._package or not is_library(file)

    def has_class(self, kind: type) -> bool:
        """One from a script that was run by its path has no module to look up."""
        module = sys.modules.get(kind.__module__)
        if module is None or kind.__module__ == "__main__":
            return True
        return self.has_module(kind.__module__, vars(module).get("__file__"))

    def has_function(self, value: Any) -> bool:
        if not isinstance(value, FunctionType):
            return False
        return self.has_module(value.__globals__.get("__name__"), value.__code__.co_filename)

    def folder_of(self, package: str) -> Path | None:
        """Where one of the user's packages would be imported from. It is not imported."""
        try:
            spec = find_spec(package)
        except (ImportError, ValueError):
            return None
        if spec is None or not (spec.has_location or spec.submodule_search_locations):
            return None
        place = next(iter(spec.submodule_search_locations or [spec.origin or ""]))
        return Path(place).parent if self.has_module(package, place) else None

    def extends_a_library(self, kind: type) -> bool:
        """Python's own base classes do not count."""
        bases = (base for base in kind.__mro__ if not self.has_class(base))
        return any(
            base.__module__.partition(".")[0] not in sys.stdlib_module_names for base in bases
        )


def wrapped_by(value: Any) -> dict[str, Any]:
    """What a library's object stands for, under the name of its attribute. It may be nothing."""
    own = getattr(value, "__dict__", {})
    return next(({name: own[name]} for name in _WRAPPED if own.get(name) is not None), {})


def decorators_of(code: CodeType) -> str:
    """Their text, where there is a file to read it from."""
    lines = (linecache.getline(code.co_filename, n).strip() for n in count(code.co_firstlineno))
    text = "".join(takewhile(lambda line: line and not line.startswith("def "), lines))
    return text if text.startswith("@") else ""
