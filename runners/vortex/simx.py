"""Runs the user's own Vortex command, and reads the cycles from what simx prints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from runners.generic.placeholders import filled
from runners.identity.files import command_fingerprint
from runners.identity.fingerprint import Fingerprint
from runners.processes.programs import run_process
from runners.runner import Outcome, Runner, Status, Trust
from runners.settings import Command, Seconds, ToolSettings, Words, watched
from runners.vortex import logs
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.files.sections import validated
from search_spaces.target import Target
from search_spaces.vortex.machine import machine_of
from search_spaces.vortex.problems import regions


class SimxSettings(ToolSettings):
    command: Command
    timeout: Seconds = 600
    watch: Words = Field(default=[])


def make_runner(settings: Given, folder: Path) -> Runner:
    given = validated(SimxSettings, dict(settings))
    return SimxRunner(folder, given.command, given.timeout, watched(folder, given.watch))


def _hardware(target: Target) -> dict[str, Any]:
    machine = machine_of(target)
    flags = {"l2cache": "--l2cache" * machine.l2, "l3cache": "--l3cache" * machine.l3}
    return {"cores": machine.cores, "warps": machine.warps, "threads": machine.threads, **flags}


@dataclass
class SimxRunner(Runner):
    folder: Path
    command: Sequence[str]
    timeout: float
    watched: Mapping[str, str]

    name = "simx"
    trust = Trust.OUTSIDE_SIMULATOR
    spread = "threads"

    def identity(self, target: Target) -> JsonObject:
        return {"command": list(self.command), "watch": self.watched, **_hardware(target)}

    def fingerprint(self, mentioned: Sequence[str]) -> Fingerprint:
        return command_fingerprint(
            self.folder, [self.command], {}, is_vouched_for=bool(self.watched)
        )

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        shared = {"site": "", **problem, **_hardware(target), "target": target.name}
        shared["items"] = problem["items_x"] * problem["items_y"]
        for config in configs:
            block = config["block_x"], config["block_y"]
            own = {"block": block[0] * block[1], "variant": regions(problem).get(block, -1)}
            arguments = [filled(part, shared | config | own) for part in self.command]
            # A flag that is off leaves no argument behind.
            kept = [
                text
                for text, part in zip(arguments, self.command, strict=True)
                if text or part not in ("{l2cache}", "{l3cache}")
            ]
            yield self._once(kept or [""])

    def _once(self, arguments: Sequence[str]) -> Outcome:
        ended = run_process(arguments, timeout=self.timeout, cwd=self.folder)
        if ended.timed_out:
            return Outcome(Status.TIMEOUT, log=ended.log)
        found = logs.outcome(f"{ended.stderr}\n{ended.stdout}")
        if found.status != Status.OK:
            return replace(found, log=f"{found.log}\n{ended.log}")
        return found if ended.ok else Outcome(Status.FAILED, log=ended.log)
