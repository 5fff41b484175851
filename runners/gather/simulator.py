"""Plays out a gather: sampled index streams through waves, caches and one CU's queues."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from runners.gather.caches import DATA, OUTPUT, STREAMS, shared_miss_shares
from runners.gather.compute_unit import Block, Step, play
from runners.gather.waves import Launch, Trace, trace
from runners.runner import Outcome, Runner, Trust
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.gather.gpu import SECTION, Gpu, Rates, rates_of
from search_spaces.gather.kernels import Launches, identity, launches
from search_spaces.target import Target

VERSION = 1
PLAYED_WAVE_PASSES = 128
RATIO_STEPS_PER_DOUBLING = 8


class GatherSimulator(Runner):
    name = "sim"
    trust = Trust.BUILT_IN_SIMULATOR
    section = SECTION
    priors = asdict(Rates())
    accuracy = (
        "On GPUs that it was not fitted on, the simulator's median error on streaming kernels is "
        "12%. The differences between the five kernels are unvalidated."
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
        yield rates.launch_us + _kernel_ns(Launch.of(each, row), rates) / 1e3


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
    whole_ns = _play(launch, played, rates)
    if len(rows) == traced.total:
        return whole_ns
    start = [each for each in played if each[0] < half]
    pace = (whole_ns - _play(launch, start, rates)) / max(len(played) - len(start), 1)
    return whole_ns + pace * (traced.total - len(played))


def _play(
    launch: Launch, played: Sequence[tuple[int, int, int, list[Step]]], rates: Rates
) -> float:
    gpu = launch.gpu
    waves: dict[tuple[int, int], dict[int, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for turn, slot, wave, steps in played:
        waves[turn // launch.passes, slot][wave] += steps
    dealt_ns = min(launch.blocks, gpu.cus) * rates.dispatch_cycles / gpu.dispatchers / gpu.clock_ghz
    blocks = [
        Block(slot, number * dealt_ns, list(own.values()))
        for number, ((_, slot), own) in enumerate(waves.items(), 1)
    ]
    between_ns = rates.turnaround_ns + rates.store_wait_ns * launch.gather.stores
    return play(blocks, gpu.simds, between_ns)


def _reach(launch: Launch, traced: Trace, requests: Floats) -> Floats:
    """The share of L2's requests that reach L2, the last-level cache and memory, by stream."""
    gpu, shares = launch.gpu, [np.ones(len(STREAMS))]
    slices = min(gpu.l2_slices, launch.blocks)
    for capacity, caches in ((gpu.l2_slice_bytes, slices), (gpu.last_level_cache_bytes, 1)):
        arriving = requests * shares[-1] / caches
        missed = np.ones(len(STREAMS))
        if capacity and arriving.any():
            # Rounded, so that similar configs share a miniature, and its sampling noise with it.
            steps = np.round(np.log2(np.maximum(arriving, 1e-9)) * RATIO_STEPS_PER_DOUBLING)
            rounded = np.exp2(steps / RATIO_STEPS_PER_DOUBLING) * (arriving > 0)
            missed = shared_miss_shares(
                launch.gather, tuple(rounded.tolist()), capacity, gpu.line_bytes
            )
        shares.append(shares[-1] * missed)
    return np.array(shares)


def _ns_per_byte(gpu: Gpu, rates: Rates, sharers: float) -> Floats:
    """For one of so many CUs, from L2, the last-level cache and memory."""
    chip_cycles_per_ns = gpu.cus * gpu.clock_ghz
    l2 = sharers / (rates.l2_bytes_per_cycle * chip_cycles_per_ns)
    port = 1 / (rates.port_bytes_per_cycle * gpu.clock_ghz)
    last_level = sharers / (rates.last_level_bytes_per_cycle * chip_cycles_per_ns)
    memory = sharers / (gpu.bandwidth_tbps * 1e3 * rates.memory_efficiency)
    return np.array([max(l2, port), last_level * (gpu.last_level_cache_bytes > 0), memory])


def _steps(launch: Launch, traced: Trace, rows: Any, rates: Rates) -> list[list[Step]]:
    gpu, ns = launch.gpu, 1 / launch.gpu.clock_ghz
    untraced = traced.total - len(traced.turn)
    late = traced.turn >= traced.turn[-1] // 2
    cu_lines = traced.lines.sum(axis=0) + untraced * traced.lines[late].mean(axis=0)
    cus_worth = launch.items / (traced.lanes.sum() + untraced * traced.lanes[late].mean())
    requests = cu_lines * cus_worth
    reach = _reach(launch, traced, requests)
    ns_per_byte = _ns_per_byte(gpu, rates, cus_worth)
    used = [stream for stream in STREAMS if traced.instructions[stream]]
    instructions = launch.instructions / len(used)
    issue_ns = instructions * rates.vector_share * gpu.subgroup_size / gpu.simd_lanes * ns
    alone_ns = instructions * rates.lone_wave_cycles * ns
    by_stream = []
    for stream in used:
        lines = traced.lines[rows, stream]
        addressing = np.ceil(traced.lanes[rows] / rates.address_lanes_per_cycle)
        l1 = np.maximum(traced.segments[rows, stream], traced.instructions[stream] * addressing)
        beyond = np.outer(lines * gpu.line_bytes, reach[:, stream] * ns_per_byte)
        pipes = np.column_stack([l1 * ns, beyond]).tolist()
        draws = np.minimum(lines, traced.rows[rows] if stream == DATA else lines)
        waits: Sequence[float | None] = [None] * len(rows)
        if stream != OUTPUT:
            waits = _latencies(
                launch, draws, reach[:, stream], cus_worth * traced.total / len(rows)
            )
        by_stream.append(
            [Step(issue_ns, alone_ns, *each) for each in zip(pipes, waits, strict=True)]
        )
    return [list(steps) for steps in zip(*by_stream, strict=True)]


def _latencies(launch: Launch, draws: Any, reach: Floats, sampling: float) -> list[float]:
    """Deals each level's misses out evenly over the draws. A wave waits for its slowest.

    The first wave takes a miss if any wave on the chip is likely to, since a short kernel lasts
    as long as its slowest wave. Each played wave stands for `sampling` real ones.
    """
    gpu = launch.gpu
    waits, dealt = np.full(len(draws), gpu.l1_latency_ns), np.cumsum(draws)
    last_level_ns = gpu.last_level_latency_ns if gpu.last_level_cache_bytes else gpu.l2_latency_ns
    for share, latency in zip(
        reach, (gpu.l2_latency_ns, last_level_ns, gpu.memory_latency_ns), strict=True
    ):
        if dealt[-1] * share * sampling >= 0.5:
            waits[np.diff(np.ceil(dealt * share), prepend=0) > 0] = latency
    return [float(wait) for wait in waits]
