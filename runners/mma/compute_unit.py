"""An event simulation of the waves on one CU, queueing for its matrix units, LDS and L1.

Waves of a workgroup that sit side by side on the SIMDs do the same things in the same order, and a
barrier waits for the last of them. So they are played as one team.
"""

import heapq
import math
from collections.abc import Generator
from dataclasses import dataclass

from runners.mma.program import Program
from runners.mma.timings import Timings

WARM_UP_STEPS = 2
TIMED_STEPS = 4
SLICES = 2
"""A step's reads and arithmetic are played in this many pieces, so that they overlap."""
PORT_RIVALS = 2
"""One wave of a SIMD multiplies while another reads. Any more wait, and use no register port."""

Team = Generator[float | None, float, None]
"""Yields the time at which it can go on, or None at a barrier, and is sent the time."""


@dataclass(frozen=True)
class Memory:
    """What lies beyond L1, as one CU sees it while the others work."""

    latency_cycles: float
    backlog_cycles: float
    """A load's wait behind those of the other CUs."""
    bytes_per_cycle: float


class _Unit:
    """Serves requests in the order that they come."""

    __slots__ = ("free_at",)

    def __init__(self) -> None:
        self.free_at = 0.0

    def serve(self, now: float, cycles: float) -> float:
        self.free_at = (now if now > self.free_at else self.free_at) + cycles
        return self.free_at


class _ComputeUnit:
    def __init__(
        self, program: Program, workgroups: int, memory: Memory, timings: Timings, simds: int
    ) -> None:
        self.program, self.timings = program, timings
        self.team_size = size = math.gcd(program.waves, simds)
        self.matrix = [_Unit() for _ in range(simds // size)]
        self.lds, self.l1, self.l2 = _Unit(), _Unit(), _Unit()
        self._l2_cycles = size * program.l2_bytes / memory.bytes_per_cycle
        self._l1_cycles = size * program.l1_cycles + timings.queueing * self._l2_cycles
        self._wait = memory.latency_cycles * program.round_trips + memory.backlog_cycles
        crowding = math.sqrt(min(workgroups * program.waves / simds / PORT_RIVALS, 1))
        port_cycles = program.port_cycles * timings.register_port_share * crowding
        self._multiply_cycles = program.matrix_cycles + port_cycles

    def _request(self, now: float) -> tuple[float, float]:
        """When the team has issued its loads, and when their data has come."""
        issued = self.l1.serve(now, self._l1_cycles)
        streamed = self.l2.serve(now, self._l2_cycles)
        return issued, max(issued, streamed) + self._wait

    def _write(self, now: float) -> float:
        p, t = self.program, self.timings
        written = self.lds.serve(now, self.team_size * p.write_cycles)
        return max(written, now + p.write_instructions * t.lds_instruction_cycles)

    def team(self, matrix: _Unit, ends: list[float] | None) -> Team:
        p, t, lds, size = self.program, self.timings, self.lds, self.team_size
        read, multiply = size * p.read_cycles / SLICES, self._multiply_cycles / SLICES
        issue = p.read_instructions * t.lds_instruction_cycles / SLICES
        now = yield 0.0
        arrivals = [now] * p.lookahead
        while True:
            issued, arrival = self._request(now)
            arrivals.append(arrival)
            if p.direct:
                # The loads write to LDS without the wave, which waits for the oldest of them.
                lds.serve(now, size * p.write_cycles)
                yield max(issued, arrivals[-1 - p.lookahead])
                now = yield None
            elif p.lookahead:
                now = yield issued
            else:
                now = yield arrival
                yield self._write(now)
                now = yield None
            now = done = now + p.stall_cycles
            for _ in range(SLICES):
                now = yield max(lds.serve(now, read), now + issue)
                done = matrix.serve(max(now + t.lds_latency_cycles, done), multiply)
            if p.scratch_cycles:
                done += self.l1.serve(now, size * p.scratch_cycles) - now
            if p.lookahead and not p.direct:
                now = yield None
                now = yield max(now, done, arrival)
                yield self._write(now)
            else:
                yield done
            now = yield None
            if ends is not None:
                ends.append(now)


def step_cycles(
    program: Program, workgroups: int, memory: Memory, timings: Timings, simds: int
) -> float:
    """The cycles in which `workgroups` that share a CU each advance a step, once they settle."""
    unit = _ComputeUnit(program, workgroups, memory, timings, simds)
    size = program.waves // unit.team_size
    ends: list[list[float]] = [[] for _ in range(workgroups)]
    teams = [
        unit.team(unit.matrix[i % len(unit.matrix)], None if i % size else ends[i // size])
        for i in range(workgroups * size)
    ]
    events = [(next(team) or 0.0, i) for i, team in enumerate(teams)]
    waiting, last = [0] * workgroups, WARM_UP_STEPS + TIMED_STEPS
    # Early workgroups run on, so that the late ones are timed under the same contention.
    while True:
        now, i = heapq.heappop(events)
        until = teams[i].send(now)
        if until is not None:
            heapq.heappush(events, (until, i))
            continue
        group = i // size
        waiting[group] += 1
        if waiting[group] == size:
            if min(map(len, ends)) >= last:
                break
            waiting[group] = 0
            for member in range(group * size, (group + 1) * size):
                heapq.heappush(events, (now, member))
    return (
        sum(times[last - 1] - times[WARM_UP_STEPS - 1] for times in ends) / TIMED_STEPS / workgroups
    )
