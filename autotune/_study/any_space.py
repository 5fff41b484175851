"""Finds a space that may be installed, stored or a T1 file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from autotune._core import registry
from autotune._core.context import TargetName
from autotune._core.plugin import Plugin
from autotune._evidence.declaring import as_declared
from autotune._evidence.stored_context import find_target
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._study.spaces import names_t1
from search_spaces.target import Target


class AnySpace(NamedTuple):
    plugin: Plugin
    find: Callable[[TargetName], Target]
    on: Callable[[Target], Plugin]
    """The space as it was declared for a target."""


@contextmanager
def any_space(space: str, db: Location) -> Iterator[AnySpace]:
    """It opens the store only for a space that is not installed."""
    if registry.is_installed(space):
        plugin = registry.load(space)
        yield AnySpace(plugin, lambda name: plugin.space.target(os.fspath(name)), lambda _: plugin)
        return
    with open_store(db, create=False) as store:
        if names_t1(space):
            from autotune._study.spaces import plugin_for
            from search_spaces.declared.declaration import Space

            plugin = plugin_for(Space.from_t1(space), [])
        else:
            plugin = registry.load(space, store.definitions(space))

        def on(target: Target) -> Plugin:
            if names_t1(space):
                return plugin
            return as_declared(store, plugin, target, is_label=False, only=None)[0]

        yield AnySpace(plugin, partial(find_target, store, plugin.space), on)
