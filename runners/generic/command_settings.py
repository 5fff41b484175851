"""Sets up a command's runner."""

import logging
import re
from pathlib import Path
from typing import Any

from pydantic import Field

from runners.generic.command import CommandRunner
from runners.generic.settings import Measuring
from runners.runner import Runner
from runners.settings import MOST_REPEATS, Command, Seconds, Words
from runners.units import converts
from search_spaces.errors import InputError, unknown
from search_spaces.fields import sparse_defaults
from search_spaces.files.sections import validated
from search_spaces.space import SearchSpace
from search_spaces.values import NONE

_READS_TRUE = re.compile(r"\+\+|\b(nvcc|hipcc|cmake|meson|java)\b|\.(cpp|cc|cxx|cu|hip)\b")
log = logging.getLogger("autotune")


class CommandSettings(Measuring):
    command: Command
    build: Words = Field(default=[])
    check: Words = Field(default=[])
    cost: str | dict[str, str] = ""
    cost_key: str | dict[str, str] = ""
    env: dict[str, str] = Field(default={})
    devices: list[str | int] = Field(default=[])
    exclusive: bool = True
    warmup: int = Field(default=1, ge=0, le=MOST_REPEATS)
    repeats: int = Field(default=3, ge=1, le=MOST_REPEATS)
    timeout: Seconds = 60


def command_runner(settings: dict[str, Any], space: SearchSpace, folder: Path) -> Runner:
    if isinstance(settings.get("command"), str):
        raise InputError(f"no shell is used, so write command = {settings['command'].split()}.")
    given = _completed(validated(CommandSettings, settings), space)
    _warn_of_booleans_in_c(given, space)
    fields = [*space.problem_fields, *space.config_fields]
    lacking = {field.name: NONE for field in space.config_fields if space.is_declared}
    return CommandRunner(
        folder=folder.absolute(),
        command=given.command,
        build=given.build,
        check=given.check,
        cost=given.cost,
        cost_key=given.cost_key,
        env=given.env,
        devices=list(map(str, given.devices)),
        exclusive=given.exclusive,
        defaults=sparse_defaults(fields) | lacking,
        timeout=given.timeout,
        keys=[field.name for field in fields],
        is_slow_to_start=bool(given.build),
        **given.common(space, folder),
    )


def _warn_of_booleans_in_c(given: CommandSettings, space: SearchSpace) -> None:
    """Released studies rely on `true`, so it cannot become 1 by itself."""
    declared = space.definition().get("parameters", {})
    names = [f.name for f in (*space.problem_fields, *space.config_fields) if f.type is bool]
    names += [name for name, values in declared.items() if bool in map(type, values)]
    for step in (given.build, given.command, given.env.values()):
        line = " ".join(step)
        is_c = re.search(r"\.cl?\b", line) or not _READS_TRUE.search(line)
        for name in dict.fromkeys(names) if is_c else ():
            if re.search(rf"-D ?\w+=\{{{re.escape(name)}\}}", line):
                message = (
                    "{%s} gives true or false, and C's #if reads both as 0. {%s:d} gives 1 or 0."
                )
                log.warning(message, name, name)


def _completed(given: CommandSettings, space: SearchSpace) -> CommandSettings:
    """Checks how the cost is to be read. A command that prints none is timed in seconds."""
    if given.cost and given.cost_key:
        raise InputError('give "cost" or "cost_key", not both.')
    for pattern in [given.cost] if isinstance(given.cost, str) else given.cost.values():
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise InputError(f"cost is not a regular expression: {error}.") from None
    sought = given.cost or given.cost_key
    objective, units = given.aim(space)
    metrics = list(sought) if sought and isinstance(sought, dict) else [objective.name]
    for name in sorted({objective.name, *objective.bounded, *units} - set(metrics)):
        mistake = unknown("metric", name, metrics)
        raise InputError(f'{mistake} "cost" or "cost_key" may be a table of several.')
    if sought:
        return given
    unit = units.get(objective.name, "s")
    if not converts(unit, "s"):
        raise InputError(f'with no "cost" the command is timed, which cannot give {unit}.')
    return given.model_copy(update={"unit": unit})
