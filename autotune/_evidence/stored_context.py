"""Resolves the names in a query against what is installed and what a store remembers."""

import os
from dataclasses import replace

from autotune._core import registry
from autotune._core.context import AS_TUNED, Context, Ranking, TargetName
from autotune._evidence.declaring import as_declared
from autotune._evidence.objectives import chosen
from autotune._store.sources import uses
from autotune._store.store import Store
from runners.objective import TIME, Objective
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
    *,
    ranking: Ranking = AS_TUNED,
    only: Given | None = None,
) -> Context:
    """A query of `only` one problem is spared reading the declarations of the others."""
    plugin = registry.load(space, store.definitions(space))
    found = find_target(store, plugin.space, target)
    if plugin.space.is_users:
        problem = None if only is None else plugin.space.problem(only)
        is_label = not is_file(os.fspath(target))
        plugin, found = as_declared(store, plugin, found, is_label=is_label, only=problem)
    context = replace(Context.of(plugin, found, options, heuristic), ranking=ranking)
    used = uses(store, space, found.name)
    sources = [use.source for use in used]
    objective = chosen(ranking, used, sources)
    metrics = {name for source in sources for name in (source.objective.name, *source.metrics)}
    asked = Objective.of(ranking.objective, None, ranking.bounds or ())
    for name in sorted({asked.name, *asked.bounded} - {TIME, *metrics}):
        raise unknown("metric", name, sorted(metrics))
    return replace(context, objective=objective)
