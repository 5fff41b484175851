"""Measures by running the user's own programs: a build, the timed command, and a check."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners.generic.sampling import RunFailedError, as_cost, sampled
from runners.processes.programs import Finished, run_process
from runners.processes.turns import TURNS
from runners.runner import Outcome, Runner, Status, Trust
from runners.units import convert
from search_spaces.errors import InputError, unknown
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.target import Target

DEVICE_VARIABLE = "AUTOTUNE_DEVICE"
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_WITH_ESCAPES = re.compile(rf"\{{\{{|\}}\}}|{_PLACEHOLDER.pattern}")


def filled(template: str, values: Given) -> str:
    """Replaces each `{name}`. Other braces stay, and doubled ones are halved where `{{` is used."""

    def replacement(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        if match[1] not in values:
            error = unknown("placeholder", match[1], values)
            raise InputError(f"runner: {error} Write {{{match[0]}}} for the braces themselves.")
        value = values[match[1]]
        return str(value).lower() if isinstance(value, bool) else str(value)

    return (_WITH_ESCAPES if "{{" in template else _PLACEHOLDER).sub(replacement, template)


def _from_json(output: str, path: str) -> Any:
    """The value under a dotted path, in the whole output or the last line that has it."""
    for text in (output, *reversed(output.splitlines())):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            value = json.loads(text)
            for part in path.split("."):
                value = value[int(part) if isinstance(value, list) else part]
            return value
    return None


@dataclass(kw_only=True)
class CommandRunner(Runner):
    folder: Path
    command: Sequence[str]
    build: Sequence[str] = ()
    check: Sequence[str] = ()
    cost: str = ""
    cost_key: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    unit: str
    stored_unit: str
    timeout: float
    warmup: int
    repeats: int
    devices: Sequence[str] = ()
    exclusive: bool = True
    trust: Trust = Trust.HARDWARE
    marks: JsonObject = field(default_factory=dict)

    name = "command"
    spread = "threads"

    def __post_init__(self) -> None:
        self.noisy = self.repeats > 1

    def identity(self, target: Target) -> JsonObject:
        steps = {name: getattr(self, name) for name in ("command", "build", "check", "env")}
        reading = {"cost": self.cost, "cost_key": self.cost_key, "gives": self.unit}
        named = _PLACEHOLDER.findall(json.dumps(steps))
        figures = {name: target.fields[name] for name in named if name in target.fields}
        return {**steps, **reading, "unit": self.stored_unit, "target": figures, **self.marks}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for config in configs:
            with tempfile.TemporaryDirectory(prefix="autotune-", ignore_cleanup_errors=True) as own:
                device = os.environ.get(DEVICE_VARIABLE, "")
                given = {"target": target.name, "scratch": own, "device": device}
                try:
                    outcome = self._evaluate(target.figures | given, problem | config)
                except RunFailedError as failure:
                    outcome = failure.outcome
            yield outcome

    def _evaluate(self, given: dict[str, Any], own: Mapping[str, Any]) -> Outcome:
        values = given | dict(own)
        if self.build:
            with TURNS.building():
                self._step(self.build, values, Status.COMPILE_ERROR)
        unchecked = bool(self.check)

        def once() -> float:
            nonlocal unchecked
            ended = self._step(self.command, values, Status.FAILED)
            if unchecked:
                self._step(self.check, values, Status.WRONG_RESULT, stdin=ended.stdout)
                unchecked = False
            return convert(self._cost(ended), self.unit, self.stored_unit)

        takes_turns = self.exclusive or self.devices
        with TURNS.timing(self.devices) if takes_turns else nullcontext("") as device:
            if device:
                values |= {"device": own.get("device", device), DEVICE_VARIABLE: device}
            return sampled(once, self.warmup, self.repeats)

    def _step(
        self, arguments: Sequence[str], values: Given, fault: Status, stdin: str = ""
    ) -> Finished:
        env = {name: filled(value, values) for name, value in self.env.items()}
        ended = run_process(
            [filled(argument, values) for argument in arguments],
            timeout=self.timeout,
            stdin=stdin,
            cwd=self.folder,
            env=env | {name: values[name] for name in [DEVICE_VARIABLE] if name in values},
        )
        if not ended.ok:
            raise RunFailedError(Status.TIMEOUT if ended.timed_out else fault, ended.log)
        return ended

    def _cost(self, ended: Finished) -> float:
        if self.cost_key:
            found = _from_json(ended.stdout, self.cost_key)
        elif self.cost:
            outputs = (ended.stderr, ended.stdout)
            matches = [m for text in outputs for m in re.finditer(self.cost, text, re.MULTILINE)]
            found = _whole_number(matches[-1]) if matches else None
        else:
            return convert(ended.seconds, "s", self.unit)
        if found is None:
            sought = self.cost_key or self.cost
            raise RunFailedError(Status.FAILED, f"no cost ({sought}) in its output\n{ended.log}")
        return as_cost(found, ended.log)


def _whole_number(match: re.Match[str]) -> str | None:
    """The captured text, with what a pattern like `[0-9.]+` would cut from 1.5e-05 or 1,234."""
    group = min(match.re.groups, 1)
    text, after = match[group], match.string[match.end(group) : match.end(group) + 20]
    may_group = text and text.isdigit() and match.end(group) == match.end()
    rest = re.match(r"[eE][+-]?\d+" + r"|,\d[\d,.]*" * bool(may_group), after)
    return text and text + (rest[0] if rest else "")
