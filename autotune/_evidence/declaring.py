"""Records how a study declared its space, and reads a space back as it was declared."""

import time
from collections.abc import Sequence
from dataclasses import replace

from autotune._core.context import Context
from autotune._core.plugin import Plugin
from autotune._core.records import Run, key
from autotune._core.user_plugin import user_plugin
from autotune._core.warning import warn_once
from autotune._store.declarations import (
    Declaration,
    declarations,
    declare,
    is_declared_elsewhere,
    latest_declaration,
)
from autotune._store.store import Store
from search_spaces.declared.recorded import (
    RecordedSpace,
    continuing,
    parameter_names,
    rules_of,
)
from search_spaces.fields import JsonObject, Problem
from search_spaces.space import SearchSpace
from search_spaces.target import Target


def declare_for_study(
    store: Store, context: Context, run: Run, problems: Sequence[Problem]
) -> None:
    """Makes the study's rules those of its own problems on its own target."""
    definition = context.space.definition()
    if not definition:
        return
    before = store.definitions(run.space)[run.space]
    old_names, new_names = parameter_names(before), parameter_names(definition)
    if old_names != new_names:
        warn_once(
            store.place,
            f'space "{run.space}" has the parameters {", ".join(sorted(new_names))}, but is stored '
            f"with {', '.join(sorted(old_names))}. If it is another space, give it another name.",
        )
    elif rules_of(before) != rules_of(definition) and is_declared_elsewhere(store, run):
        warn_once(
            store.place,
            f'space "{run.space}" is declared differently for other stored problems or targets. '
            "Each keeps its own rules until it is tuned again.",
        )
    declare(store, run, problems, Declaration(definition, context.target, time.time_ns()))
    store.redefine(run.space, definition)


def declaration_for_import(store: Store, space: SearchSpace, target: Target) -> Declaration:
    """The rules that hold on the target now. Those of other targets do not bind its results."""
    definition, precedence = space.definition(), -time.time_ns()
    latest = latest_declaration(store, space.name, target.name)
    if latest and parameter_names(latest.definition) == parameter_names(definition):
        return latest._replace(precedence=precedence)
    is_open = {"is_open": True} if space.is_declared else {}
    return Declaration({**definition, **is_open}, target, precedence)


def as_declared(
    store: Store, plugin: Plugin, target: Target, *, is_label: bool, only: Problem | None
) -> tuple[Plugin, Target]:
    """A user's space under the rules of each problem on the target, or of that `only` one.

    A target that `is_label` also gets the figures that each was declared with.
    """
    name, anywhere = plugin.space.name, plugin.space.definition()
    latest = latest_declaration(store, name, target.name)
    if latest is None:
        return plugin, target
    if only is None:
        holding = declarations(store, name, target.name)
    else:
        own = latest_declaration(store, name, target.name, only) or latest
        holding = [(own, [only])]
        if parameter_names(own.definition) != parameter_names(latest.definition):
            latest = own
    plugin = user_plugin(name, continuing(latest.definition, anywhere))
    others = {_essence(each) for each, _ in holding} - {_essence(latest)}
    if plugin.space.is_declared and others:
        plugin = replace(plugin, space=_per_problem(plugin.space, holding, is_label))
    return plugin, latest.target if is_label else target


def _essence(declared: Declaration) -> str:
    """Equal for declarations that give the same answers."""
    definition = declared.definition
    return key([sorted(parameter_names(definition)), rules_of(definition), declared.target.fields])


def _per_problem(
    space: SearchSpace,
    holding: Sequence[tuple[Declaration, list[Problem]]],
    is_label: bool,
) -> SearchSpace:
    from search_spaces.declared.per_problem import PerProblemSpace, Rules

    alike: dict[str, tuple[Declaration, list[Problem]]] = {}
    for declared, problems in holding:
        alike.setdefault(_essence(declared), (declared, []))[1].extend(problems)
    groups = [
        Rules(_space(space.name, each.definition), each.target if is_label else None, problems)
        for each, problems in alike.values()
    ]
    return PerProblemSpace(space.name, space.definition(), groups)


def _space(name: str, definition: JsonObject) -> RecordedSpace:
    space = user_plugin(name, definition).space
    assert isinstance(space, RecordedSpace)
    return space
