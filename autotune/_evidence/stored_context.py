"""Resolves the names in a query against what is installed and what a store remembers."""

import os

from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._store.store import Store
from search_spaces.errors import InputError, nearest, unknown
from search_spaces.fields import Given
from search_spaces.space import SearchSpace
from search_spaces.target import Target, is_file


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
    is_label = space.is_declared and not is_file(name)
    return (store.target(space.name, name) if is_label else None) or found


def stored_context(
    store: Store,
    space: str,
    target: TargetName,
    options: Given | None,
    heuristic: str | None,
) -> Context:
    plugin = registry.load(space, store.definitions(space))
    return Context.of(plugin, find_target(store, plugin.space, target), options, heuristic)
