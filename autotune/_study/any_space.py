"""Finds a space that may be installed, stored or a T1 file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from autotune._core import registry
from autotune._core.context import TargetName
from autotune._core.plugin import Plugin
from autotune._evidence.stored_context import find_target
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._study.spaces import names_t1
from search_spaces.target import Target


@contextmanager
def any_space(space: str, db: Location) -> Iterator[tuple[Plugin, Callable[[TargetName], Target]]]:
    """A space and the way to its targets, opening the store only for one that is not installed."""
    if registry.is_installed(space):
        plugin = registry.load(space)
        yield plugin, lambda target: plugin.space.target(os.fspath(target))
        return
    with open_store(db, create=False) as store:
        if names_t1(space):
            from autotune._study.spaces import plugin_for
            from search_spaces.declared.declaration import Space

            plugin = plugin_for(Space.from_t1(space), [])
        else:
            plugin = registry.load(space, store.definitions(space))
        yield plugin, partial(find_target, store, plugin.space)
