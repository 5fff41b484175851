"""What one K step of one workgroup asks of each unit of a CU, in cycles."""

from dataclasses import dataclass

import numpy as np

from cost_models.mma.coefficients import Coefficients
from search_spaces.configs import Floats, Ints
from search_spaces.mma.gpu import BANK_BYTES, WIDEST_LDS_READ_BYTES
from search_spaces.mma.intrinsics import intrinsic
from search_spaces.mma.kernels import Kernels
from search_spaces.mma.registers import ONE_FILE
from search_spaces.mma.schedules import Operand

SECTOR_BYTES = 64
"""The least that L1 fetches."""
SPREAD_RUN_BYTES = 128
"""A swizzled or transposing read spreads its lanes over this many bytes of a row."""
CHANNEL_BYTES = 256
CHANNEL_DOUBLINGS = 4
"""An L2 slice has sixteen channels."""
USUAL_ROWS = 128


@dataclass(frozen=True)
class Demands:
    wave_matrix: Floats
    wave_lds_read: Floats
    lds_write: Floats
    wave_loads: Floats
    l1: Floats
    l2_bytes: Floats
    line_bytes: tuple[Ints, Ints]
    """The whole cache lines that the tiles of A and of B lie in."""
    wave_spill: Floats
    ragged: Floats


def _power_of_two_in(value: Ints) -> Ints:
    """The largest that divides each value."""
    return value & -value


def _touched_bytes(operand: Operand, unit: int) -> Ints:
    """The mean span of whole units that the rows cover, wherever in a unit they may start."""
    alignment = _power_of_two_in(operand.row_bytes | operand.pitch_bytes | unit)
    touched: Ints = operand.rows * (operand.row_bytes + unit - alignment)
    return touched


def _aliasing(operand: Operand) -> Floats:
    """How badly a tile's rows crowd onto the same channels: 1 for 128 rows that all share one."""
    stride = max(operand.pitch_bytes & -operand.pitch_bytes, 1)
    spread = np.maximum(_power_of_two_in(operand.row_bytes), CHANNEL_BYTES)
    crowding = np.clip(np.log2(stride / spread) / CHANNEL_DOUBLINGS, 0, 1)
    aliasing: Floats = crowding * np.sqrt(operand.rows / USUAL_ROWS)
    return aliasing


def _read_slowdown(
    kernels: Kernels, operand: Operand, lane_elements: Ints, c: Coefficients
) -> Floats:
    """Cycles of reading an operand's fragments, over those of a conflict-free, full-width read."""
    s, gpu = kernels.schedules, kernels.schedules.gpu
    run_bytes = np.asarray(SPREAD_RUN_BYTES)
    narrowness = padded_narrowness = 1.0
    if operand.k_innermost:
        lane_bytes = np.minimum(lane_elements * operand.bits / 8, WIDEST_LDS_READ_BYTES)
        run_bytes = np.where(s.wants_swizzle, run_bytes, lane_bytes)
        padded_narrowness = gpu.lds_bytes_per_cycle / gpu.padded_lds_bytes_per_cycle
    elif not gpu.lds_transposes:
        narrowness = padded_narrowness = BANK_BYTES * 8 / operand.bits
    repeat_bytes = _power_of_two_in(operand.row_bytes | gpu.lds_bytes_per_cycle)
    ways = np.maximum(repeat_bytes / run_bytes, 1)
    conflicted = narrowness * (1 + c.bank_conflict_share * (ways - 1))
    return np.where(kernels.lds_is_padded, padded_narrowness, conflicted)


def _copies(operand: Operand, lanes: int) -> Floats:
    """A workgroup's load instructions. Where the rows end inside a vector, its load is split up."""
    width = operand.copy_elements
    if operand.rows_are_padded.any():
        width = np.gcd(width, operand.problem_row_elements * operand.rows_are_padded)
    copies: Floats = operand.elements / (width * lanes)
    return copies


def _register_cycles(kernels: Kernels, c: Coefficients) -> Floats:
    registers = kernels.registers
    cycles: Floats = (
        registers.spills * c.spill_cycles
        + registers.squeezed * c.squeeze_cycles
        + np.maximum(registers.allocated - ONE_FILE, 0) * c.second_file_cycles
    )
    return cycles


def demands(kernels: Kernels, c: Coefficients) -> Demands:
    s, transfers = kernels.schedules, kernels.transfers
    gpu, gemm = s.gpu, s.gemm
    issue = s.configs.lookup(
        "intrinsic", lambda name: gpu.issue_cycles(intrinsic(name), gemm.dtype)
    )
    read_bytes, gathered, fetched, aliased, copies, ragged_passes = np.zeros((6, len(issue)))
    a_lines, b_lines = (_touched_bytes(operand, gpu.line_bytes) for operand in s.operands)
    for operand, tiles, lane, lines in zip(
        s.operands, (s.tiles_m, s.tiles_n), s.lane_elements, (a_lines, b_lines), strict=True
    ):
        lane_elements = tiles * s.tiles_k * lane
        wave_bytes = lane_elements * (gpu.subgroup_size * gemm.bits / 8)
        read_bytes += wave_bytes * _read_slowdown(kernels, operand, lane, c)
        if gpu.gathers(operand.k_innermost, gemm.bits):
            gathered += lane_elements
        sectors = _touched_bytes(operand, SECTOR_BYTES)
        paid = sectors + c.unused_line_share * (lines - sectors)
        fetched += paid
        aliased += paid * _aliasing(operand)
        copies += _copies(operand, gpu.subgroup_size)
        ragged_passes += operand.copy_is_ragged * operand.copy_passes
    fetched += s.scale_bytes
    loads = np.where(transfers.buffers > 1, transfers.wide + transfers.narrow, copies)
    multiplying = s.tiles_m * s.tiles_n * s.tiles_k * issue / c.matrix_efficiency
    return Demands(
        wave_matrix=multiplying + gathered * c.gather_cycles,
        wave_lds_read=read_bytes / gpu.lds_bytes_per_cycle,
        lds_write=s.step_bytes / gpu.lds_bytes_per_cycle * c.lds_write_share,
        wave_loads=loads / s.subgroups,
        l1=np.maximum(fetched / gpu.l1_bytes_per_cycle, loads * c.load_issue_cycles),
        l2_bytes=fetched + c.aliasing_share * aliased,
        line_bytes=(a_lines, b_lines),
        wave_spill=_register_cycles(kernels, c),
        ragged=ragged_passes * ~transfers.active * c.ragged_pass_cycles,
    )
