"""Replaces the guessed constants in a compiler's heuristics with tuned ones.

The public names are listed in `__init__.pyi`. Each loads when first used, so that a query does not
pay for the search's imports.
"""

import re
import threading
from importlib import import_module
from pathlib import Path
from types import FunctionType

_STUB = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_HOMES = {name: module for module, name in re.findall(r"^from (\S+) import (\w+)", _STUB, re.M)}
__all__ = sorted(_HOMES)
_loading = threading.RLock()
"""Threads that import two ends of a library's import circle would each get it half loaded."""


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'autotune' has no attribute {name!r}")
    with _loading:
        if name not in globals():
            found = getattr(import_module(_HOMES[name]), name)
            if isinstance(found, FunctionType):
                found = import_module("autotune._api.checking").checked(found)
            globals()[name] = found
    return globals()[name]
