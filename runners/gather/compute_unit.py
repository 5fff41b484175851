"""Plays waves through one CU's queues, event by event."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

CU_PIPES, PIPES = 3, 6
"""L1; the CU's ports for reads and for stores; its share of L2, the last-level cache and memory."""


@dataclass(frozen=True)
class Step:
    """Some arithmetic, then one access to memory."""

    issue_ns: float
    alone_ns: float
    """The arithmetic's time with the SIMD to itself."""
    pipe_ns: Sequence[float]
    latency_ns: float | None
    """None for a store, which the wave does not wait for."""


@dataclass(frozen=True)
class Block:
    slot: int
    ready_ns: float
    """When the dispatcher reaches it."""
    waves: Sequence[Sequence[Step]]


def play(blocks: Sequence[Block], simds: int, turnaround_ns: float) -> float:
    """When the last wave is done and the last store has drained. A slot's blocks run in order."""
    waiting: dict[int, list[Block]] = defaultdict(list)
    for block in reversed(blocks):
        waiting[block.slot].append(block)
    events: list[tuple[float, int, int, int, Sequence[Step]]] = []
    running, simd_free, pipe_free = Counter[int](), [0.0] * simds, [0.0] * PIPES
    started, now = 0, 0.0

    def start(slot: int, earliest: float) -> None:
        nonlocal started
        block = waiting[slot].pop()
        running[slot] = len(block.waves)
        for steps in block.waves:
            heapq.heappush(events, (max(earliest, block.ready_ns), started, 0, slot, steps))
            started += 1

    for slot in list(waiting):
        start(slot, 0.0)
    while events:
        now, wave, stage, slot, steps = heapq.heappop(events)
        if stage == 2 * len(steps):
            running[slot] -= 1
            if not running[slot] and waiting[slot]:
                start(slot, now + turnaround_ns)
            continue
        step = steps[stage // 2]
        if stage % 2:
            then = _access(step, now, pipe_free)
        else:
            simd_free[wave % simds] = max(simd_free[wave % simds], now) + step.issue_ns
            then = max(simd_free[wave % simds], now + step.alone_ns)
        heapq.heappush(events, (then, wave, stage + 1, slot, steps))
    return max(now, *pipe_free)


def _access(step: Step, now: float, pipe_free: list[float]) -> float:
    served = now
    for pipe, busy in enumerate(step.pipe_ns):
        if busy:
            free = pipe_free[pipe]
            pipe_free[pipe] = free = (free if free > now else now) + busy
            served = free if free > served else served
    return pipe_free[0] if step.latency_ns is None else served + step.latency_ns
