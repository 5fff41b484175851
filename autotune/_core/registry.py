"""Finds a space by name, loading only the one that is asked for."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from pkgutil import iter_modules, resolve_name
from typing import Any

from autotune._core.plugin import Plugin
from autotune._core.user_plugin import user_plugin
from search_spaces.errors import InputError, unknown

ENTRY_POINT_GROUP = "autotune.spaces"
# The built-in spaces are found by name, as outside ones are, but without the cost of a scan.
_BUILT_IN = {
    module.name: f"autotune._builtin.{module.name}:PLUGIN"
    for module in iter_modules([str(Path(__file__).parents[1] / "_builtin")])
    if not module.name.startswith("_")
}


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)} | _BUILT_IN


def installed_names() -> list[str]:
    return sorted(_installed())


def is_installed(name: str) -> bool:
    return name in _BUILT_IN or name in _installed()


def load(name: str, stored: Mapping[str, Mapping[str, Any]] | None = None) -> Plugin:
    """An installed space, or one of those that a store has definitions of."""
    definitions = {key: value for key, value in (stored or {}).items() if value}
    # A space that a user named first keeps its name when a later release gains one like it.
    if name in definitions:
        return user_plugin(name, definitions[name])
    if not is_installed(name):
        raise unknown("space", name, [*installed_names(), *definitions])
    plugin = resolve_name(_BUILT_IN.get(name) or _installed()[name])
    if not isinstance(plugin, Plugin):
        raise InputError(f'the entry point of space "{name}" is not an autotune.Plugin.')
    return plugin
