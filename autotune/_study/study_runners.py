"""Makes the runner that a study's `[runner]` asks for: a generic one, or one of its space's own."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from autotune._core.plugin import Plugin
from autotune._exchange.reading import read_results
from runners.generic.command_settings import command_runner
from runners.generic.function_settings import function_file_runner
from runners.generic.replay import ReplayRunner, ReplaySettings
from runners.generic.settings import Measuring
from runners.objective import Objective
from runners.processes.isolated import Isolated
from runners.runner import Runner
from runners.settings import LONGEST_WAIT_S
from search_spaces.errors import InputError, at, unknown
from search_spaces.files.sections import validated
from search_spaces.space import SearchSpace


def _replay_runner(settings: dict[str, Any], space: SearchSpace, folder: Path) -> Runner:
    """It is made here because the readers of results lie above the runners."""
    given = validated(ReplaySettings, settings)
    path = folder / given.file
    file = read_results(path, space.config_fields, objective=given.objective)
    bounds = [given.bounds] if isinstance(given.bounds, str) else given.bounds
    objective = Objective.of(file.objective.name, given.direction, bounds, file.unit)
    runner = ReplayRunner(
        space, path, objective=objective, unit=file.unit, columns=file.columns, trust=given.trust
    )
    for item in file.items():
        with at(item.place):
            runner.add(item.target, item.exact_values, item.outcome)
    return runner


KINDS: Mapping[str, Callable[[dict[str, Any], SearchSpace, Path], Runner]] = {
    "command": command_runner,
    "function": function_file_runner,
    "replay": _replay_runner,
}


def make_runner(plugin: Plugin, kind: str | None, settings: dict[str, Any], folder: Path) -> Runner:
    if kind is None and "command" in settings and not plugin.runners:
        kind = "command"
    if kind and kind in KINDS:
        return KINDS[kind](settings, plugin.space, folder)
    own = [*plugin.built_in_runners, *plugin.runners]
    if kind is not None and kind not in own:
        raise unknown("runner", kind, [*own, *KINDS])
    if kind is None and not plugin.built_in_runners:
        raise InputError(f'key "kind" is missing. Choose from: {", ".join([*own, *KINDS])}.')
    if kind not in plugin.runners and "timeout" in settings:
        timeout = validated(Measuring, {"timeout": settings.pop("timeout")}).timeout
        return Isolated(plugin.runner(kind, settings, folder), timeout or LONGEST_WAIT_S)
    return plugin.runner(kind, settings, folder)
