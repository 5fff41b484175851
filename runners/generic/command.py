"""Measures by running the user's own programs: a build, the timed command, and a check."""

import json
import math
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners.generic import printed_costs
from runners.generic.placeholders import PLAIN, arguments, filled, has_no_value, placeholders
from runners.generic.sampling import Figure, Reading, RunFailedError, SampledRunner, as_cost
from runners.identity.files import command_fingerprint
from runners.identity.fingerprint import Fingerprint
from runners.objective import MAXIMIZE, implied_direction
from runners.processes.programs import Finished, run_process
from runners.processes.turns import TURNS
from runners.runner import Outcome, Status
from runners.units import is_known
from search_spaces.errors import InputError
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.target import Target

DEVICE_VARIABLE = "AUTOTUNE_DEVICE"


@dataclass(kw_only=True)
class CommandRunner(SampledRunner):
    folder: Path
    command: Sequence[str]
    build: Sequence[str] = ()
    check: Sequence[str] = ()
    cost: str | Mapping[str, str] = ""
    cost_key: str | Mapping[str, str] = ""
    """Each finds the objective, or several metrics by name."""
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float
    devices: Sequence[str] = ()
    exclusive: bool = True
    defaults: Given = field(default_factory=dict)
    """For the placeholders of fields that a problem or config leaves out."""
    keys: Sequence[str] = ()
    """The names of the space's fields."""

    name = "command"

    def identity(self, target: Target) -> JsonObject:
        steps = {name: getattr(self, name) for name in ("command", "build", "check", "env")}
        reading = {"cost": self.cost, "cost_key": self.cost_key}
        templates = [*self.build, *self.command, *self.check, *self.env.values()]
        used = placeholders(templates, {*self.keys, *target.figures})
        named = [*PLAIN.findall(json.dumps(steps)), *(each["name"] for each in used)]
        figures = {name: target.fields[name] for name in named if name in target.fields}
        identity = {**steps, **reading, "target": figures, **self.shared_identity()}
        # The first release left all but the plain ones unfilled, so its results are of no use.
        is_plain = all(PLAIN.fullmatch(each[0]) for each in used)
        return identity if is_plain else identity | {"placeholders": "all"}

    def fingerprint(self, mentioned: Sequence[str]) -> Fingerprint:
        steps = [self.build, self.command, self.check]
        has_watch = bool(self.marks.get("watch"))
        return command_fingerprint(
            self.folder, steps, self.env, mentioned, is_vouched_for=has_watch
        )

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for config in configs:
            with tempfile.TemporaryDirectory(prefix="autotune-", ignore_cleanup_errors=True) as own:
                device = os.environ.get(DEVICE_VARIABLE, "")
                given = {**self.defaults, "target": target.name, "scratch": own, "device": device}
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

        def once() -> Reading:
            nonlocal unchecked
            ended = self._step(self.command, values, Status.FAILED)
            if unchecked:
                self._step(self.check, values, Status.WRONG_RESULT, stdin=ended.stdout)
                unchecked = False
            return self._reading(ended)

        takes_turns = self.exclusive or self.devices
        with TURNS.timing(self.devices) if takes_turns else nullcontext("") as device:
            if device:
                values |= {"device": own.get("device", device), DEVICE_VARIABLE: device}
            return self.sampled(once)

    def _step(self, step: Sequence[str], values: Given, fault: Status, stdin: str = "") -> Finished:
        env = {
            name: filled(text, values)
            for name, text in self.env.items()
            if filled(text, values) or not has_no_value(text, values)
        }
        ended = run_process(
            arguments(step, values) or [""],
            timeout=self.timeout,
            stdin=stdin,
            cwd=self.folder,
            env=env | {name: values[name] for name in [DEVICE_VARIABLE] if name in values},
        )
        if not ended.ok:
            raise RunFailedError(Status.TIMEOUT if ended.timed_out else fault, ended.log)
        return ended

    def _reading(self, ended: Finished) -> Reading:
        """A metric that is not the objective may be missing."""
        wanted, sought = self.objective.name, self.cost_key or self.cost
        if not sought:
            return {wanted: self.figure(wanted, ended.seconds, "s")}
        reading = {}
        for metric, how in ({wanted: sought} if isinstance(sought, str) else sought).items():
            found, printed = self._find(how, ended)
            if metric == wanted:
                if found is None:
                    raise RunFailedError(
                        Status.FAILED, f"no cost ({how}) in its output\n{ended.log}"
                    )
                as_cost(printed if math.isnan(found.value) else found.value, ended.log)
                self._refuse_to_minimize_a_rate(found.unit)
            if found and not math.isnan(found.value):
                reading[metric] = self.figure(metric, found.value, self._unit(metric, found.unit))
        return reading

    def _refuse_to_minimize_a_rate(self, printed: str) -> None:
        is_undeclared = not self.units.get(self.objective.name)
        is_rate = implied_direction("", printed) == MAXIMIZE
        if is_undeclared and is_rate and self.objective.direction != MAXIMIZE:
            raise InputError(
                f"runner: the cost is printed in {printed}, where more is better. "
                f'Say unit = "{printed}".'
            )

    def _find(self, how: str, ended: Finished) -> tuple[Figure | None, Any]:
        """Also gives what was printed for it."""
        if self.cost_key:
            value = printed_costs.in_json(ended.stdout, how)
            return (None if value is None else printed_costs.from_value(value)), value
        return printed_costs.from_pattern(how, (ended.stderr, ended.stdout)) or (None, "")

    def _unit(self, metric: str, printed: str) -> str:
        """`1.4 ms per call` is in the unit `ms/call`. A user's own unit is never overruled."""
        declared = self.units.get(metric, "")
        if not (printed and declared):
            return printed
        if not is_known(declared):
            return ""
        amount, _, per = printed.partition("/")
        declared_per = declared.partition("/")[2]
        if per == "s" or declared_per == "s" or (per and declared_per):
            return printed
        return f"{amount}/{declared_per}" if declared_per else amount
