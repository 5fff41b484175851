"""Deals workgroups out to the CUs, and follows their tiles through the L2 slices."""

import math
from dataclasses import replace
from typing import NamedTuple

from runners.mma.compute_unit import Memory, step_cycles
from runners.mma.program import Program
from runners.mma.timings import Timings
from search_spaces.arithmetic import ceil_div
from search_spaces.mma.gpu import Gpu
from search_spaces.mma.problems import Gemm

LOOP_PARTS = 3
"""A pipelined K loop's prologue, body and epilogue. A loop of fewer steps has as many parts."""
LOADS_AWAITED = 4
"""A step waits for the slowest of so many loads."""
BACKLOG_RELIEF = 0.25
"""Workgroups on one CU ask in turns, which divides the backlog by this power of their count."""


class _Generation(NamedTuple):
    """The life of the workgroups that are on the chip together, as the fullest CU sees it."""

    loop_cycles: float
    end_cycles: float
    """Before the first step and after the last."""


def _missed_bytes(program: Program, gpu: Gpu, t: Timings, running: int) -> float:
    """What a workgroup's L2 slice fetches for it in a step."""
    rows, columns = program.grid
    dealt = range(0, running, gpu.l2_slices)
    a_tiles = {group // columns for group in dealt}
    b_tiles = {(group // (rows * columns), group % columns) for group in dealt}
    # Workgroups that share A are dealt in a row and keep pace. Those that share B drift apart.
    drifts = (0, min(t.drift_share, 1))
    missed = 0.0
    for tiles, size, lines, drift in zip(
        (len(a_tiles), len(b_tiles)), program.tile_bytes, program.line_bytes, drifts, strict=True
    ):
        overflow = max(0.0, 1 - gpu.l2_slice_bytes / (tiles * size * program.steps))
        fetches = tiles + (len(dealt) - tiles) * overflow * drift
        missed += fetches * (size + (lines - size) * overflow)
    return missed / len(dealt)


def _memory(program: Program, gemm: Gemm, gpu: Gpu, t: Timings, running: int) -> Memory:
    here, missed = ceil_div(running, gpu.cus), _missed_bytes(program, gpu, t, running)
    all_hit = max(1 - missed / sum(program.tile_bytes), 0) ** LOADS_AWAITED
    idle_ns = all_hit * gpu.l2_latency_ns + (1 - all_hit) * gpu.miss_latency_ns(gemm)
    far_cycles = running * missed / gpu.beyond_l2_bytes_per_cycle
    wanted = running * program.waves * program.l2_bytes
    supply = min(t.l2_bytes_per_cycle * gpu.cus, wanted / far_cycles)
    return Memory(
        latency_cycles=idle_ns * gpu.clock_ghz * math.sqrt(program.new_lines) * t.latency_share,
        backlog_cycles=far_cycles * t.backlog_share / here**BACKLOG_RELIEF,
        bytes_per_cycle=supply * here / running,
    )


def _generation(program: Program, gemm: Gemm, gpu: Gpu, t: Timings, running: int) -> _Generation:
    here, memory = ceil_div(running, gpu.cus), _memory(program, gemm, gpu, t, running)
    step = step_cycles(program, here, memory, t, gpu.simds)
    if here > 1:
        convoy = replace(program, waves=here * program.waves)
        step += min(t.convoy_share, 1) * (step_cycles(convoy, 1, memory, t, gpu.simds) - step)
        lds_cycles = program.read_cycles + program.write_cycles
        wave_cycles = program.matrix_cycles / gpu.simds + lds_cycles + program.l1_cycles
        step += t.interleave_share * (here - 1) * program.waves * wave_cycles
    first_tiles = (
        gpu.miss_latency_ns(gemm) * gpu.clock_ghz + here * program.waves * program.l1_cycles
    )
    drained = running * program.result_bytes / gpu.memory_bytes_per_cycle
    ends = program.setup_cycles + first_tiles + max(drained, program.store_cycles)
    return _Generation(program.steps * step, ends)


def _kernel_cycles(program: Program, gemm: Gemm, gpu: Gpu, t: Timings) -> float:
    slots = program.resident * gpu.cus
    full, rest = divmod(gemm.batch * program.grid[0] * program.grid[1], slots)
    lives = [
        (count, _generation(program, gemm, gpu, t, running))
        for count, running in ((full, slots), (1, rest))
        if count and running
    ]
    loops = sum(count * life.loop_cycles for count, life in lives)
    ends = sum(count * life.end_cycles for count, life in lives)
    # While one workgroup gives way to the next, the others on its CU carry on.
    first_ends = lives[0][1].end_cycles
    later_ends = ends - first_ends
    return first_ends + max(loops + later_ends / program.resident, later_ends)


def kernel_us(program: Program, flops: float, gemm: Gemm, gpu: Gpu, t: Timings) -> float:
    cycles = _kernel_cycles(program, gemm, gpu, t)
    boosted_us = cycles / (gpu.clock_ghz * 1e3)
    matrix_load = flops / (gpu.peak_tflops[gemm.dtype] * 1e6 * boosted_us)
    clock_ghz = gpu.clock_ghz / (1 + t.throttle_share * gpu.throttling * matrix_load)
    streaming_bytes_per_us = gpu.bandwidth_tbps * 1e6 * gpu.stream_efficiency
    stream_us = (gemm.input_bytes + gemm.output_bytes) / streaming_bytes_per_us
    absent_parts = max(1 - program.steps / LOOP_PARTS, 0)
    launch_us = t.launch_us * (1 - min(t.cold_code_share, 1) * absent_parts)
    return launch_us + max(cycles / (clock_ghz * 1e3), stream_us)
