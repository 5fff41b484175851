"""Plays out a launch on Vortex: the boot, the spawn, and rounds of blocks on each warp."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from runners.runner import Outcome, Runner, Trust
from runners.vortex.cores import Socket
from runners.vortex.program import ARRAY_SPACING, Kind, Step, Timings, program
from runners.vortex.warps import Warp, place_warps
from search_spaces.configs import Configs
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.target import Target
from search_spaces.vortex.launches import Launches, fields_read
from search_spaces.vortex.machine import Machine, machine_of

VERSION = 2
SECTION = "vortex_sim"
PRIORS = asdict(Timings())
STACK_BYTES = 8192
STEP_BUDGET = 1500
"""About how many steps are played, over all warps. The rounds beyond are extrapolated."""
ROUNDS_PLAYED = (3, 5, 9)
"""One, and then a power of two: lines are used up in cycles of such lengths."""
UNCROWDED_LINES = 8
CACHE_SIZES = ("l1_bytes", "l2_bytes", "l3_bytes")


def _stack(kind: Kind, registers: float) -> list[Step]:
    """Each thread's stack is on lines of its own, and all of them fall in one cache set."""
    return [Step(kind, 0, 0, registers, -ARRAY_SPACING, 0, 0, STACK_BYTES, registers, waits=True)]


def _all_warps(machine: Machine) -> list[Warp]:
    lanes = ((0, 0),) * machine.threads
    return [
        Warp(number // machine.warps, number, number * machine.threads, lanes, [(0, 0)])
        for number in range(min(machine.cores, machine.cores_per_l1) * machine.warps)
    ]


def _boot_cycles(machine: Machine, t: Timings) -> float:
    """Every thread of every core sets up its storage, whether or not it will get work."""
    socket = Socket(machine, t, max(1, machine.cores / machine.cores_per_l1))
    return socket.play(_all_warps(machine), _stack(Kind.STORE, t.boot_stores), 0)[-1]


def _kernel_cycles(launches: Launches, index: int, t: Timings) -> float:
    machine, steps = launches.machine, program(launches, index, t)
    cores, resident = int(launches.active_cores[index]), int(launches.resident[index])
    groups = int(launches.groups_per_core[index])
    a_round = len(steps) * min(cores, machine.cores_per_l1) * machine.warps
    played = max([ROUNDS_PLAYED[0], *(n for n in ROUNDS_PLAYED if n * a_round <= STEP_BUDGET)])
    skipped = max(0, groups // resident - played)
    warps = place_warps(launches, index, groups - skipped * resident)
    once = [replace(warp, origins=[(0, 0)]) for warp in warps]
    # Where the lines that are played stand for many more, the caches shrink in proportion.
    share = min(1, UNCROWDED_LINES / max(s.fresh if s.kind is Kind.LOAD else 1 for s in steps))
    least = machine.l1_ways * machine.line_bytes
    caches: dict[str, Any] = {n: max(least, int(getattr(machine, n) * share)) for n in CACHE_SIZES}
    socket, now = Socket(replace(machine, **caches), t, max(1, cores / machine.cores_per_l1)), 0.0
    if machine.software:
        now = socket.play(once, _stack(Kind.STORE, t.saved_registers), now)[-1]
    ends = socket.play(warps, steps, now)
    now = max(ends)
    if machine.software:
        now = socket.play(once, _stack(Kind.LOAD, t.saved_registers), now)[-1]
    # The first round starts on cold caches, so the pace is taken from those after it.
    return now + (skipped and skipped * (ends[played - 1] - ends[0]) / (played - 1))


class VortexSimulator(Runner):
    name = "sim"
    trust = Trust.BUILT_IN_SIMULATOR
    section = SECTION
    priors = PRIORS
    accuracy = (
        "On simx runs of kernels that it was not fitted on, the simulator's median error is 6%."
    )

    def identity(self, target: Target) -> JsonObject:
        own = {"version": VERSION, "timings": target.fields[SECTION]}
        return own | fields_read(machine_of(target))

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        machine, timings = machine_of(target), Timings(**target.fields[SECTION])
        launches = Launches.of(problem, machine, Configs.from_rows(configs))
        before = timings.start_cycles + machine.software * _boot_cycles(machine, timings)
        for index in range(len(configs)):
            yield Outcome(cost=float(round(before + _kernel_cycles(launches, index, timings))))
