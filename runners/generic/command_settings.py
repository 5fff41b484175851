"""Sets up a command's runner."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field

from runners.generic.command import CommandRunner
from runners.generic.settings import Measuring
from runners.runner import Runner
from runners.settings import MOST_REPEATS, Command, Seconds, Words
from runners.units import NANOSECONDS
from search_spaces.errors import InputError
from search_spaces.files.sections import validated
from search_spaces.space import SearchSpace


class CommandSettings(Measuring):
    command: Command
    build: Words = Field(default=[])
    check: Words = Field(default=[])
    cost: str = ""
    cost_key: str = ""
    env: dict[str, str] = Field(default={})
    devices: list[str | int] = Field(default=[])
    exclusive: bool = True
    warmup: int = Field(default=1, ge=0, le=MOST_REPEATS)
    repeats: int = Field(default=3, ge=1, le=MOST_REPEATS)
    timeout: Seconds = 60


def command_runner(settings: dict[str, Any], space: SearchSpace, folder: Path) -> Runner:
    if isinstance(settings.get("command"), str):
        raise InputError(f"no shell is used, so write command = {settings['command'].split()}.")
    given = validated(CommandSettings, settings)
    unit = _unit(given)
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
        timeout=given.timeout,
        **given.common(space, folder, unit),
    )


def _unit(given: CommandSettings) -> str:
    """That of the command's cost, once it is clear how the cost is to be read."""
    if given.cost and given.cost_key:
        raise InputError('give "cost" or "cost_key", not both.')
    try:
        re.compile(given.cost)
    except (re.error, RecursionError, OverflowError) as error:
        raise InputError(f"cost is not a regular expression: {error}.") from None
    if given.cost or given.cost_key:
        return given.unit
    if given.unit and given.unit not in NANOSECONDS:
        raise InputError(f'with no "cost" the command is timed, which cannot give {given.unit}.')
    return given.unit or "s"
