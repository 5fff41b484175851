"""Times a loop's assembly with llvm-mca, which knows LLVM's model of the pipeline and no memory."""

import re
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from runners.processes.programs import Finished, run_process
from runners.runner import Outcome, Runner, Status, Trust
from runners.rvv.assembly import around_loop, loop_body
from runners.settings import Seconds, Text, ToolSettings
from search_spaces.errors import InputError
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.files.sections import validated
from search_spaces.rvv.core import core_of
from search_spaces.rvv.strips import Program, Trips, programs
from search_spaces.target import Target

VERSION = 1
OLDEST_LLVM = 22
"""Debian's unversioned llvm-mca has no vector cores, and 19 fails on the X60's vector code."""
NEWEST_SOUGHT = 30
ITERATIONS = 50


class McaSettings(ToolSettings):
    program: Text = ""
    cpu: Text = ""
    timeout: Seconds = 60


def find_program() -> str | None:
    names = [f"llvm-mca-{version}" for version in range(NEWEST_SOUGHT, OLDEST_LLVM - 1, -1)]
    return next(filter(shutil.which, [*names, "llvm-mca"]), None)


class LlvmMca(Runner):
    name = "llvm-mca"
    trust = Trust.OUTSIDE_SIMULATOR
    spread = "threads"
    accuracy = "On timed loops, llvm-mca's LMUL costs 1.01x the best. It knows no memory."

    def __init__(self, settings: Given, folder: Path) -> None:
        given = validated(McaSettings, dict(settings))
        program = given.program or find_program()
        if not program:
            raise InputError(
                f'llvm-mca is missing. Install llvm-{OLDEST_LLVM}, or set "program" to its path.'
            )
        self._program = str((folder / program).absolute()) if "/" in program else program
        self._cpu, self._timeout = given.cpu, given.timeout
        self._known: dict[tuple[str, str], float | Finished] = {}

    @cached_property
    def _version(self) -> str:
        printed = run_process([self._program, "--version"], timeout=self._timeout).stdout
        found = re.search(r"LLVM version ((\d+)\S*)", printed)
        if not found or int(found[2]) < OLDEST_LLVM:
            what = f"LLVM {found[1]}" if found else "not llvm-mca"
            raise InputError(f"{self._program} is {what}. Install llvm-{OLDEST_LLVM} or newer.")
        return found[1]

    def _cpu_of(self, target: Target) -> str:
        if cpu := self._cpu or target.fields["llvm_cpu"]:
            return str(cpu)
        raise InputError(
            f"LLVM has no pipeline model of {target.name}. Use the sim runner, or borrow another "
            'core\'s with cpu = "spacemit-x60" under [runner].'
        )

    def identity(self, target: Target) -> JsonObject:
        cpu, vlen = self._cpu_of(target), target.fields["vlen"]
        return {"version": VERSION, "llvm": self._version, "cpu": cpu, "vlen": vlen}

    def _cycles(self, cpu: str, lines: Sequence[str]) -> float | Finished:
        """For one pass through the lines, in a long run of them."""
        text = "\n".join(["loop:", *lines, ""])
        if (cpu, text) not in self._known and self._version:
            flags = [
                f"-mcpu={cpu}",
                f"-iterations={ITERATIONS}",
                "-all-views=false",
                "-summary-view",
            ]
            command = [self._program, "-mtriple=riscv64", *flags]
            finished = run_process(command, timeout=self._timeout, stdin=text)
            if "is not a recognized processor" in finished.stderr:
                raise InputError(f'LLVM {self._version} knows no cpu "{cpu}".')
            total = re.search(r"Total Cycles:\s*(\d+)", finished.stdout)
            # It skips a line that it cannot assemble, and times the rest.
            is_whole = finished.ok and "error:" not in finished.stderr
            self._known[cpu, text] = int(total[1]) / ITERATIONS if total and is_whole else finished
        return self._known[cpu, text]

    def _outcome(self, built: Program, target: Target, n: int) -> Outcome:
        unroll, cost = built.attributes.unroll, 0.0
        trips = Trips.of(n, core_of(target).vlmax(built.ratio), unroll)
        for times, lines in (
            (trips.rounds, loop_body(built, unroll)),
            (trips.whole_strips + bool(trips.last_vl), loop_body(built, 1)),
            (1, around_loop(built)),
        ):
            cycles = self._cycles(self._cpu_of(target), lines) if times and lines else 0.0
            if isinstance(cycles, Finished):
                return Outcome(
                    Status.TIMEOUT if cycles.timed_out else Status.FAILED, log=cycles.log
                )
            cost += times * cycles
        return Outcome(cost=cost)

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for built in programs(problem, configs):
            yield self._outcome(built, target, problem["n"])
