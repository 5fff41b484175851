"""The runners that work with any space, and the keys of a study's `[runner]` that set them up."""

import hashlib
import re
import runpy
import statistics
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from autotune._core.plugin import Plugin
from autotune._core.records import key
from autotune._exchange.reading import read_results
from runners.generic.command import CommandRunner
from runners.generic.function import FunctionRunner, Measure
from runners.generic.replay import ReplayRunner
from runners.processes.isolated import Isolated
from runners.runner import TRUST_OF_EVIDENCE, Outcome, Runner
from runners.settings import LONGEST_WAIT_S, watched
from runners.units import NANOSECONDS, convert, require_convertible
from search_spaces.errors import InputError, at, unknown
from search_spaces.fields import Config, Problem
from search_spaces.files.sections import Section, validated
from search_spaces.files.text import read_bytes
from search_spaces.space import SearchSpace
from search_spaces.target import Target

MOST_REPEATS = 10_000
Words = list[str | int | float]


class _Outside(Section):
    evidence: Literal["measured", "simulated"] = "measured"


class Measuring(_Outside):
    unit: str = ""
    warmup: int = Field(default=0, ge=0, le=MOST_REPEATS)
    repeats: int = Field(default=1, ge=1, le=MOST_REPEATS)
    timeout: float | None = Field(default=None, gt=0, le=LONGEST_WAIT_S)
    watch: list[str] = Field(default=[])
    version: str | int | float = ""

    def common(self, space: SearchSpace, folder: Path, unit: str) -> dict[str, Any]:
        # A user's space keeps each source's own unit.
        given, stored = unit or space.unit, unit if space.definition() else space.unit
        if not space.definition():
            require_convertible(given, stored, space.name)
        return {
            "unit": unit if space.definition() else given,
            "stored_unit": stored,
            "warmup": self.warmup,
            "repeats": self.repeats,
            "trust": TRUST_OF_EVIDENCE[self.evidence],
            "marks": {"version": self.version, "watch": watched(folder, self.watch)},
        }


class _Function(Measuring):
    function: str


class _Command(Measuring):
    command: Words = Field(min_length=1)
    build: Words = Field(default=[])
    check: Words = Field(default=[])
    cost: str = ""
    cost_key: str = ""
    env: dict[str, str] = Field(default={})
    devices: list[str | int] = Field(default=[])
    exclusive: bool = True
    warmup: int = Field(default=1, ge=0, le=MOST_REPEATS)
    repeats: int = Field(default=3, ge=1, le=MOST_REPEATS)
    timeout: float = Field(default=60, gt=0, le=LONGEST_WAIT_S)


class _Replay(_Outside):
    file: str


def function_runner(measure: Measure, given: Measuring, space: SearchSpace, folder: Path) -> Runner:
    """Only a child can be stopped, so a function with a timeout runs in one."""
    runner = FunctionRunner(measure, **given.common(space, folder, given.unit))
    return Isolated(runner, given.timeout) if given.timeout else runner


def _function(settings: dict[str, Any], space: SearchSpace, folder: Path) -> Runner:
    given = validated(_Function, settings)
    file, _, name = given.function.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f'function "{given.function}" must be written as "file.py:name".')
    path = (folder / file).absolute()
    sys.path.append(str(path.parent))
    try:
        defined = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise InputError(f"{folder / file} cannot be run: {error!r}.") from None
    if not callable(defined.get(name)):
        raise unknown("function", name, [n for n, value in defined.items() if callable(value)])
    with_file = given.model_copy(update={"watch": [*given.watch, file]})
    return function_runner(defined[name], with_file, space, folder)


def _command(settings: dict[str, Any], space: SearchSpace, folder: Path) -> Runner:
    if isinstance(settings.get("command"), str):
        raise InputError(f"no shell is used, so write command = {settings['command'].split()}.")
    given = validated(_Command, settings)
    if given.cost and given.cost_key:
        raise InputError('give "cost" or "cost_key", not both.')
    try:
        re.compile(given.cost)
    except (re.error, RecursionError, OverflowError) as error:
        raise InputError(f"cost is not a regular expression: {error}.") from None
    unit = given.unit if given.cost or given.cost_key else given.unit or "s"
    if not (given.cost or given.cost_key or unit in NANOSECONDS):
        raise InputError(f'with no "cost" the command is timed, which cannot give {unit}.')
    names = ("command", "build", "check", "devices")
    lists: dict[str, Any] = {name: list(map(str, getattr(given, name))) for name in names}
    return CommandRunner(
        folder=folder.absolute(),
        **lists,
        **given.model_dump(include={"cost", "cost_key", "env", "exclusive", "timeout"}),
        **given.common(space, folder, unit),
    )


def _replay(settings: dict[str, Any], space: SearchSpace, folder: Path) -> Runner:
    given = validated(_Replay, settings)
    path = folder / given.file
    results = read_results(path, space.config_fields)
    unit = results.unit if space.definition() else space.unit
    require_convertible(results.unit, unit, space.name)
    # A recording with no problem columns answers for any problem.
    has_problems = any(field.name in results.columns for field in space.problem_fields)
    recorded: dict[str, list[Outcome]] = {}
    for item in results.items():
        with at(item.place):
            problem, config = (
                {f.name: item.values[f.name] for f in fields if f.name in item.values}
                for fields in (space.problem_fields, space.config_fields)
            )
            problem, config = space.problem(problem) if has_problems else {}, space.config(config)
            config = space.settle(problem, config) if has_problems else config
            cost = item.outcome.cost and convert(item.outcome.cost, results.unit, unit)
            outcome = Outcome(item.outcome.status, cost, log=item.outcome.log)
            recorded.setdefault(key([item.target.lower(), problem, config]), []).append(outcome)

    def find(problem: Problem, target: Target, config: Config) -> Outcome | None:
        asked = problem if has_problems else {}
        names = (key([name, asked, config]) for name in (target.name.lower(), ""))
        outcomes: list[Outcome] = next(filter(None, map(recorded.get, names)), [])
        if (costs := [o.cost for o in outcomes if o.cost]) and not any(
            o.status.vetoes for o in outcomes
        ):
            return Outcome(cost=statistics.median(costs))
        return max(outcomes, key=lambda outcome: outcome.status.vetoes, default=None)

    marks = {"unit": unit, "recording": hashlib.sha256(read_bytes(path)).hexdigest()}
    return ReplayRunner(find, marks, TRUST_OF_EVIDENCE[given.evidence])


KINDS: Mapping[str, Callable[[dict[str, Any], SearchSpace, Path], Runner]] = {
    "command": _command,
    "function": _function,
    "replay": _replay,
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
