"""A scalar core that issues in order to a queue, and a vector unit with two chained pipes."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from search_spaces.rvv.core import Core
from search_spaces.rvv.instructions import Kind
from search_spaces.rvv.strips import Step

QUEUE_DEPTH = 8
MEMORY, LANES = range(2)
_WHOLE_GROUP_CLASSES = ("gather", "compress", "mask", "to_scalar")


@dataclass(frozen=True)
class Timings:
    """The defaults are what physical reasoning gives, where the shipped ones' fit began."""

    call_cycles: float = 20.0
    issue_cycles: float = 0.7
    branch_cycles: float = 1.0
    vsetvli_cycles: float = 1.0
    load_scale: float = 1.0
    store_scale: float = 1.0
    segment_scale: float = 1.0
    strided_scale: float = 1.0
    indexed_scale: float = 1.0
    update_scale: float = 1.0
    load_latency_cycles: float = 3.0
    lane_latency_cycles: float = 3.0
    return_cycles: float = 4.0
    """For a result to get from the vector unit back to the scalar core."""
    chaining_lag: float = 0.5
    """The share of its work that a producer does before a consumer can follow it."""


class Decoded(NamedTuple):
    pipe: int
    cycles: float
    scale: str
    """The timing that multiplies `cycles`, if any."""
    addresses: int
    """Of a strided or indexed access."""
    holds_both_pipes: bool
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    sets_vtype: bool
    needs_whole_sources: bool
    gives_whole_result: bool
    returns_scalar: bool


def _decode(step: Step, core: Core, vlmax: int, vl: int) -> Decoded:
    form, cost_class = step.instruction, core.cost_class(step.instruction)
    cycles = core.busy_cycles(
        form, step.width, vlmax, vlmax if step.is_spill else vl, masked=step.masked
    )
    kind = core.access_kind(form, updates=step.updates)
    return Decoded(
        pipe=MEMORY if form.addressing else LANES,
        cycles=cycles * (core.undisturbed_slowdown if step.merges else 1),
        scale=f"{kind}_scale" if kind not in ("", "slow_segment") else "",
        addresses=vl if form.is_scattered else 0,
        holds_both_pipes=cost_class.startswith("strided"),
        reads=tuple(value.number for value in (*step.reads, *step.writes * step.merges)),
        writes=tuple(value.number for value in step.writes),
        sets_vtype=step.sets_vtype,
        needs_whole_sources=cost_class in _WHOLE_GROUP_CLASSES,
        gives_whole_result=form.is_reduction or cost_class == "compress",
        returns_scalar=form.gives(Kind.SCALAR) or form.mnemonic.endswith("ff.v"),
    )


@lru_cache(maxsize=16384)
def decode(steps: tuple[Step, ...], core: Core, vlmax: int, vl: int) -> Sequence[Decoded]:
    return [_decode(step, core, vlmax, vl) for step in steps]


class Pipeline:
    def __init__(self, timings: Timings, stride_cycles: float) -> None:
        self._timings, self._stride_cycles = timings, stride_cycles
        self._clock = self._last_start = self._last_end = 0.0
        self._free = [0.0, 0.0]
        self._queue = deque([0.0] * QUEUE_DEPTH)
        self._first: dict[int, float] = {}
        self._whole: dict[int, float] = {}
        """When each value's first elements, and when all of them, can be read."""

    @property
    def drained_at(self) -> float:
        return max(self._clock, self._last_end)

    def trip(self, body: Sequence[Decoded], pointers: int) -> None:
        """`vsetvli`, the body, then the pointers, the count and the branch."""
        t = self._timings
        self._clock += t.vsetvli_cycles
        self.play(body)
        self._clock += (pointers + 1) * t.issue_cycles + t.branch_cycles

    def play(self, body: Sequence[Decoded]) -> None:
        t, first, whole = self._timings, self._first, self._whole
        for each in body:
            issued = self._clock + t.issue_cycles + each.sets_vtype * t.vsetvli_cycles
            self._clock = max(issued, self._queue.popleft())
            pipes = (MEMORY, LANES) if each.holds_both_pipes else (each.pipe,)
            start = max(self._clock, self._last_start, *(self._free[pipe] for pipe in pipes))
            earliest_end = 0.0
            for value in each.reads:
                if value in whole:
                    start = max(start, (whole if each.needs_whole_sources else first)[value])
                    earliest_end = max(earliest_end, whole[value])
            busy = each.cycles * getattr(t, each.scale) if each.scale else each.cycles
            busy += each.addresses * self._stride_cycles
            end = max(start + busy, earliest_end)
            self._last_start = start
            for pipe in pipes:
                self._free[pipe] = end
            self._queue.append(start)
            latency = t.lane_latency_cycles if each.pipe == LANES else t.load_latency_cycles
            lag = 1 if each.gives_whole_result else min(t.chaining_lag, 1)
            for value in each.writes:
                first[value], whole[value] = start + lag * (busy - 1) + latency, end - 1 + latency
            self._last_end = max(self._last_end, end)
            if each.returns_scalar:
                self._clock = end + t.return_cycles
