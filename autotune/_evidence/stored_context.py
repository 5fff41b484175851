"""Resolves the names in a query against what is installed and what a store remembers."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from autotune._core import registry
from autotune._core.context import Setting, TargetName
from autotune._core.plugin import Plugin
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from search_spaces.errors import InputError, nearest, unknown
from search_spaces.space import SearchSpace
from search_spaces.target import Target, is_file


def names_t1(space: str) -> bool:
    return space.lower().endswith((".json", ".json.gz"))


def find_target(store: Store, space: SearchSpace, target: TargetName) -> Target:
    """A file, a built-in target, or the name of a user's target that the store has seen."""
    name = os.fspath(target)
    try:
        found = space.target(name)
    except InputError:
        if is_file(name):
            raise
        if remembered := store.target(space.name, name):
            return space.restore_target(remembered)
        others = set(store.target_names(space.name)) - set(space.target_names())
        if nearest(name, others, slip=True):
            raise unknown("target", name, [*space.target_names(), *sorted(others)]) from None
        raise
    # A label stands for the figures that it was last tuned with.
    is_label = "parameters" in space.definition() and not is_file(name)
    return (store.target(space.name, name) if is_label else None) or found


def stored_setting(
    store: Store,
    space: str,
    target: TargetName,
    options: Mapping[str, Any] | None,
    heuristic: str | None,
) -> Setting:
    plugin = registry.load(space, store.definitions(space))
    return Setting.of(plugin, find_target(store, plugin.space, target), options, heuristic)


@contextmanager
def any_space(space: str, db: Location) -> Iterator[tuple[Plugin, Callable[[TargetName], Target]]]:
    """A space and the way to its targets, opening the store only for one that is not installed."""
    if registry.is_installed(space):
        plugin = registry.load(space)
        yield plugin, lambda target: plugin.space.target(os.fspath(target))
        return
    with open_store(db, create=False) as store:
        if names_t1(space):
            from autotune._user_spaces import bound
            from search_spaces.declared.declaration import Space

            plugin = bound(Space.from_t1(space), [])
        else:
            plugin = registry.load(space, store.definitions(space))
        yield plugin, partial(find_target, store, plugin.space)
