"""Plays out a gather: sampled index streams through waves, caches and one CU's queues."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from runners.gather.caches import DATA, OUTPUT, STREAMS, missed_lines, requested_lines
from runners.gather.compute_unit import CU_PIPES, PIPES, Block, Step, play
from runners.gather.waves import Launch, Trace, trace
from runners.runner import Outcome, Runner, Trust
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.gather.gpu import SECTION, Rates, rates_of
from search_spaces.gather.kernels import Launches, identity, launches
from search_spaces.target import Target

VERSION = 2
PLAYED_WAVE_PASSES = 128


class GatherSimulator(Runner):
    name = "sim"
    trust = Trust.BUILT_IN_SIMULATOR
    section = SECTION
    priors = asdict(Rates())
    accuracy = (
        "On H100 gathers that it was not fitted on, the simulator's pick takes 1.03x the best, "
        "with a median error of 6%. Other GPUs were timed only on streaming kernels (12%)."
    )

    def identity(self, target: Target) -> JsonObject:
        return {"version": VERSION, **identity(target)}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        if configs:
            each = launches(problem, target, Configs.from_rows(configs))
            yield from (Outcome(cost=us) for us in simulate(each, rates_of(target)))


def simulate(each: Launches, rates: Rates) -> Iterator[float]:
    """Each launch's time in microseconds."""
    for row in range(len(each.threads)):
        launch = Launch.of(each, row)
        # One CU is played, and the slowest of the chip's is later.
        late_ns = rates.straggler_ns * math.log2(min(launch.blocks, launch.gpu.cus))
        yield rates.launch_us + (_kernel_ns(launch, rates) + late_ns) / 1e3


def _kernel_ns(launch: Launch, rates: Rates) -> float:
    """A long kernel's first turns are played, and go on at the pace of the last traced ones."""
    traced = trace(launch)
    first, last = int(np.count_nonzero(traced.turn == 0)), int(traced.turn[-1]) + 1
    half = max(2, PLAYED_WAVE_PASSES // first // 2)
    rows = np.flatnonzero((traced.turn < half) | (traced.turn >= last - half))
    steps = _steps(launch, traced, rows, rates)
    turns = np.unique(traced.turn[rows], return_inverse=True)[1]
    played = list(
        zip(
            turns.tolist(),
            traced.slot[rows].tolist(),
            traced.wave[rows].tolist(),
            steps,
            strict=True,
        )
    )
    if len(rows) == traced.total:
        return _play(launch, played, rates)
    # The pace is taken with the first blocks in place, or the wait for them would hide it.
    start = [each for each in played if each[0] < half]
    whole_ns = _play(launch, played, rates, dealt=launch.resident)
    start_ns = _play(launch, start, rates, dealt=launch.resident)
    pace = (whole_ns - start_ns) / max(len(played) - len(start), 1)
    return _play(launch, start, rates) + pace * (traced.total - len(start))


def _play(
    launch: Launch, played: Sequence[tuple[int, int, int, list[Step]]], rates: Rates, dealt: int = 0
) -> float:
    """So many blocks are already `dealt` to the CU when the clock starts."""
    gpu = launch.gpu
    waves: dict[tuple[int, int], dict[int, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for turn, slot, wave, steps in played:
        waves[turn // launch.passes, slot][wave] += steps
    dealt_ns = min(launch.blocks, gpu.cus) * rates.dispatch_cycles / gpu.dispatchers / gpu.clock_ghz
    # The first blocks are dealt while the launch is still under way.
    early = dealt + rates.head_start_ns / dealt_ns
    blocks = [
        Block(slot, max(number - early, 0) * dealt_ns, list(own.values()))
        for number, ((_, slot), own) in enumerate(waves.items(), 1)
    ]
    between_ns = rates.turnaround_ns + rates.store_wait_ns * launch.gather.stores
    return play(blocks, gpu.simds, between_ns)


def _reach(launch: Launch, requests: Floats) -> Floats:
    """The share of L2's requests that reach L2, the last-level cache and memory, by stream."""
    slices = min(launch.gpu.l2_slices, launch.blocks)
    missed = missed_lines(launch.gather, launch.gpu, slices)
    return np.vstack([np.ones(len(STREAMS)), np.minimum(missed / np.maximum(requests, 1), 1)])


def _ns_per_line(
    launch: Launch, stream: int, reach: Floats, sharers: float, rates: Rates
) -> Floats:
    """How long a line that leaves L1 holds each later pipe, for one of so many CUs."""
    g, gpu = launch.gather, launch.gpu
    line_ns = gpu.line_bytes / gpu.clock_ghz
    if stream == OUTPUT:
        ports = [0, line_ns / rates.store_bytes_per_cycle]
        # L2 gathers a line's partial stores, and passes the line on once.
        reach = reach / launch.stores
    else:
        ports = [line_ns / rates.port_bytes_per_cycle, 0]
    l2 = line_ns / gpu.cus / rates.l2_bytes_per_cycle
    last_level = line_ns / gpu.cus / rates.last_level_bytes_per_cycle
    memory_bytes: float = gpu.line_bytes
    if stream == DATA and g.pattern != "sequential":
        memory_bytes += rates.page_open_bytes * min(1, gpu.line_bytes / (g.inner * g.pitch_bytes))
    memory = memory_bytes / (gpu.bandwidth_tbps * 1e3 * rates.memory_efficiency)
    shared = np.array([l2, last_level if gpu.last_level_cache_bytes else 0, memory])
    return np.concatenate([ports, shared * reach * sharers])


def _steps(launch: Launch, traced: Trace, rows: Any, rates: Rates) -> list[list[Step]]:
    gpu, ns = launch.gpu, 1 / launch.gpu.clock_ghz
    untraced = traced.total - len(traced.turn)
    late = traced.turn >= traced.turn[-1] // 2
    cu_lines = traced.lines.sum(axis=0) + untraced * traced.lines[late].mean(axis=0)
    cus_worth = launch.items / (traced.lanes.sum() + untraced * traced.lanes[late].mean())
    requests = cu_lines * cus_worth
    requests[OUTPUT] /= max(launch.stores, 1)
    reach = _reach(launch, requests)
    # Neighbouring blocks ask for a line at once. It is fetched once, but they all wait for it.
    waiting = _reach(launch, np.minimum(requests, requested_lines(launch.gather, gpu)))
    used = [stream for stream in STREAMS if traced.instructions[stream]]
    instructions = launch.instructions / len(used)
    issue_ns = instructions * rates.vector_share * gpu.subgroup_size / gpu.simd_lanes * ns
    alone_ns = instructions * rates.lone_wave_cycles * ns
    # The shared levels' rates were measured under load, and so hold their own queueing.
    contention = [rates.queueing] * CU_PIPES + [1] * (PIPES - CU_PIPES)
    by_stream = []
    for stream in used:
        lines = traced.lines[rows, stream]
        l1 = _l1_cycles(launch, traced, stream, rates)[rows]
        beyond = np.outer(lines, _ns_per_line(launch, stream, reach[:, stream], cus_worth, rates))
        pipes = (np.column_stack([l1 * ns, beyond]) * contention).tolist()
        waits: Sequence[float | None] = [None] * len(rows)
        if stream != OUTPUT:
            draws = np.minimum(lines, traced.rows[rows] if stream == DATA else lines)
            sampling = cus_worth * traced.total / len(rows)
            waits = _latencies(launch, stream, draws, waiting[:, stream], sampling)
        by_stream.append(
            [Step(issue_ns, alone_ns, *each) for each in zip(pipes, waits, strict=True)]
        )
    return [list(steps) for steps in zip(*by_stream, strict=True)]


def _l1_cycles(launch: Launch, traced: Trace, stream: int, rates: Rates) -> Floats:
    cycles: Any = traced.segments[:, stream]
    if stream == DATA:
        moved = traced.lanes * launch.per_thread * launch.gather.pitch_bytes
        cycles = np.maximum(cycles / rates.l1_tags_per_cycle, moved / launch.gpu.l1_bytes_per_cycle)
    addressing = np.maximum(traced.lanes / rates.address_lanes_per_cycle, 1)
    slower: Floats = np.maximum(cycles, traced.instructions[stream] * addressing)
    return slower


def _latencies(
    launch: Launch, stream: int, draws: Any, reach: Floats, sampling: float
) -> list[float]:
    """Deals each level's misses out evenly over the draws. A wave waits for its slowest.

    The first wave takes a miss if any wave on the chip is likely to, since a short kernel lasts
    as long as its slowest wave. Each played wave stands for `sampling` real ones.
    """
    g, gpu = launch.gather, launch.gpu
    waits, dealt = np.full(len(draws), gpu.l1_latency_ns), np.cumsum(draws)
    last_level_ns = gpu.last_level_latency_ns if gpu.last_level_cache_bytes else gpu.l2_latency_ns
    for share, latency in zip(
        reach, (gpu.l2_latency_ns, last_level_ns, gpu.memory_latency_ns), strict=True
    ):
        if dealt[-1] * share * sampling >= 0.5:
            waits[np.diff(np.ceil(dealt * share), prepend=0) > 0] = latency
    # Of a thread's trips, only those to another row of the data leave L1 again.
    leaves_again = stream == DATA and g.inner == 1
    waits += (launch.trips - 1) * (waits if leaves_again else gpu.l1_latency_ns)
    return [float(wait) for wait in waits]
