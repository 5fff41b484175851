"""Turns the arguments that `tune` and `tune_many` share into a context and a runner."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from autotune._api.arguments import as_list
from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._core.plugin import Plugin
from autotune._search.plan import SearchSettings
from autotune._study.spaces import plugin_for
from runners.generic.function import Measure
from runners.generic.function_settings import function_runner
from runners.generic.settings import Measuring
from runners.runner import Runner
from search_spaces.declared.declaration import Space
from search_spaces.errors import InputError, at
from search_spaces.fields import Given
from search_spaces.files.sections import validated
from search_spaces.files.text import File
from search_spaces.target import Target
from search_spaces.values import scalar


def _target(plugin: Plugin, given: TargetName | Given) -> TargetName | Target:
    if given == "":
        raise InputError("target must have a name.")
    if not isinstance(given, Mapping):
        return given
    if not plugin.space.is_users:
        raise InputError("a built-in space's target is a name or a TOML file.")
    if "name" not in given:
        raise InputError('target: key "name" is missing.')
    with at("target"):
        figures = {name: scalar(value) for name, value in given.items() if name != "name"}
    return Target(str(given["name"]), figures)


def search_settings(**numbers: float | None) -> SearchSettings:
    """A numpy number is taken as the Python number that it holds."""
    given = {name: scalar(value) for name, value in numbers.items() if value is not None}
    return validated(SearchSettings, given)


def context_and_runner(
    space: Space | str,
    measure: Measure,
    problems: Sequence[Given],
    target: TargetName | Given,
    *,
    unit: str | Mapping[str, str],
    bounds: Sequence[str],
    version: object,
    watch: Sequence[File],
    **settings: object,
) -> tuple[Context, Runner]:
    """`problems` give a user's space its columns, and `settings` are the runner's other keys."""
    plugin = registry.load(space) if isinstance(space, str) else plugin_for(space, problems, unit)
    context = Context.of(plugin, _target(plugin, target))
    measuring = settings | {
        "unit": unit if isinstance(unit, str) else dict(unit),
        "bounds": bounds if isinstance(bounds, str) else list(bounds),
        "version": str(version),
        "watch": [str(file) for file in as_list(watch)],
    }
    return context, function_runner(measure, validated(Measuring, measuring), plugin.space, Path())
