"""Deals workgroups out to the CUs, and follows their tiles through the L2 slices."""

from dataclasses import replace

from runners.mma.compute_unit import Memory, step_cycles
from runners.mma.program import Program, Timings
from search_spaces.arithmetic import ceil_div
from search_spaces.mma.gpu import Gpu
from search_spaces.mma.problems import Gemm


def _missed_share(program: Program, gemm: Gemm, gpu: Gpu, t: Timings, running: int) -> float:
    """Of the bytes that the workgroups on one L2 slice read in a step, those that it lacks."""
    if gemm.input_bytes <= gpu.l2_slice_bytes:
        return 0.0
    rows, columns = program.grid
    dealt = range(0, running, gpu.l2_slices)
    a_tiles = {group // columns for group in dealt}
    b_tiles = {(group // (rows * columns), group % columns) for group in dealt}
    # Workgroups that each have a CU to themselves keep pace; those that share one do not.
    drift = min(t.drift_share, 1) if running > gpu.cus else 0
    missed = 0.0
    for tiles, size in zip((len(a_tiles), len(b_tiles)), program.tile_bytes, strict=True):
        overflow = max(0.0, 1 - gpu.l2_slice_bytes / (tiles * size * program.steps))
        missed += size * (tiles + (len(dealt) - tiles) * overflow * drift)
    return missed / (len(dealt) * sum(program.tile_bytes))


def _generation_cycles(program: Program, gemm: Gemm, gpu: Gpu, t: Timings, running: int) -> float:
    """The life of the workgroups that are on the chip together, as the fullest CU sees it."""
    here = ceil_div(running, gpu.cus)
    share = here / running
    missed = _missed_share(program, gemm, gpu, t, running)
    cached = gemm.input_bytes <= gpu.last_level_cache_bytes
    far_ns = gpu.last_level_latency_ns if cached else gpu.memory_latency_ns
    latency_ns = missed * far_ns + (1 - missed) * gpu.l2_latency_ns
    supply = t.l2_bytes_per_cycle * gpu.cus
    if missed:
        supply = min(supply, gpu.beyond_l2_bytes_per_cycle / missed)
    memory = Memory(latency_ns * gpu.clock_ghz * program.new_lines, supply * share)
    step = step_cycles(program, here, memory, t, gpu.simds)
    if here > 1:
        convoy = replace(program, waves=here * program.waves)
        step += min(t.convoy_share, 1) * (step_cycles(convoy, 1, memory, t, gpu.simds) - step)
    loop = program.steps * step
    first_tiles = far_ns * gpu.clock_ghz + here * program.waves * program.l1_cycles
    drained = running * program.result_bytes / gpu.memory_bytes_per_cycle
    return first_tiles + loop + max(drained, program.accumulators * t.store_cycles)


def kernel_cycles(program: Program, gemm: Gemm, gpu: Gpu, timings: Timings) -> float:
    slots = program.resident * gpu.cus
    full, rest = divmod(gemm.batch * program.grid[0] * program.grid[1], slots)
    cycles = sum(
        count * _generation_cycles(program, gemm, gpu, timings, running)
        for count, running in ((full, slots), (1, rest))
        if count and running
    )
    streaming = gpu.memory_bytes_per_cycle * gpu.stream_efficiency
    return max(cycles, (gemm.input_bytes + gemm.output_bytes) / streaming)
