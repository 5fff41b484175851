"""What each wave of a schedule executes in one K step."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from runners.mma.timings import Timings
from search_spaces.mma.gpu import BANK_BYTES, WIDEST_LDS_READ_BYTES
from search_spaces.mma.intrinsics import intrinsic
from search_spaces.mma.kernels import Kernels
from search_spaces.mma.lds import ROW_PADDING_BYTES
from search_spaces.mma.registers import ONE_FILE

SECTOR_BYTES = 64
TRANSPOSED_READ_BYTES = 8
CHANNELS = 16
CHANNEL_BYTES = 256
DMA_SETUP_SLOWDOWN = 3.5
"""The ratio of instructions before the loop in real assembly, with and without DMA."""


@dataclass(frozen=True)
class Program:
    waves: int
    resident: int
    steps: int
    grid: tuple[int, int]
    tile_bytes: tuple[int, int]
    """Of A and of B, for one step."""
    line_bytes: tuple[float, float]
    """The whole cache lines that those tiles lie in."""
    result_bytes: int
    setup_cycles: float
    store_cycles: float
    lookahead: int
    """How many steps before its use a tile is requested."""
    direct: bool
    round_trips: float
    """Trips to memory that one step makes in turn."""
    new_lines: float
    """The share of steps that begin new cache lines."""
    l1_cycles: float
    l2_bytes: float
    write_cycles: float
    write_instructions: float
    read_cycles: float
    read_instructions: float
    port_cycles: float
    """Moving data between LDS and the registers."""
    matrix_cycles: float
    scratch_cycles: float
    stall_cycles: float


@lru_cache(maxsize=4096)
def _units_touched(row_bytes: int, pitch: int, unit: int) -> float:
    """Aligned units that a row covers, as a mean over the places where rows begin."""
    starts = {(row * pitch + step * row_bytes) % unit for row in range(16) for step in range(16)}
    return sum((start + row_bytes - 1) // unit + 1 for start in starts) / len(starts)


@lru_cache(maxsize=4096)
def _channel_depth(rows: int, row_bytes: int, pitch: int) -> float:
    """The rows of a tile that queue at each L2 channel which it uses, beyond an even share."""
    pieces = range(0, row_bytes, CHANNEL_BYTES)
    starts = (row * pitch + piece for row in range(min(rows, 4 * CHANNELS)) for piece in pieces)
    used = len({start // CHANNEL_BYTES % CHANNELS for start in starts})
    return rows * len(pieces) * (1 / used - 1 / CHANNELS)


@lru_cache(maxsize=4096)
def _replays(pitch: int, width: int, rows: int, banks: int) -> int:
    """The extra passes when the lanes that are served together read down `rows` rows."""
    words = max(width // BANK_BYTES, 1)
    taken = [0] * banks
    for lane in range(banks // words):
        address = (lane % rows * pitch + lane // rows * width) // BANK_BYTES
        for word in range(words):
            taken[(address + word) % banks] += 1
    return max(taken) - 1


class _Reads(NamedTuple):
    """A wave's reads of one operand's fragments from LDS, for one step."""

    instructions: float
    cycles: float
    replays: int


def _reads(built: Kernels, i: int, side: int) -> _Reads:
    s, operand = built.schedules, built.schedules.operands[side]
    gpu, element_bytes, is_padded = s.gpu, operand.bits / 8, bool(built.lds_is_padded[i])
    fragments = int((s.tiles_m, s.tiles_n)[side][i] * s.tiles_k[i])
    lane_bytes = int(s.lane_elements[side][i] * element_bytes)
    pitch = int(operand.row_bytes[i]) + (ROW_PADDING_BYTES if is_padded else 0)
    if operand.k_innermost:
        width = min(lane_bytes, ROW_PADDING_BYTES if is_padded else WIDEST_LDS_READ_BYTES)
        rate = gpu.padded_lds_bytes_per_cycle if is_padded else gpu.lds_bytes_per_cycle
        rows = int((s.intrinsic_m, s.intrinsic_n)[side][i])
        replays = 0 if s.wants_swizzle[i] else _replays(pitch, width, rows, gpu.lds_banks)
    else:
        transposed = min(lane_bytes, TRANSPOSED_READ_BYTES)
        width = transposed if gpu.lds_transposes else max(int(element_bytes), 1)
        rate = gpu.lds_bytes_per_cycle
        replays = int(pitch % rate == 0)
    instructions = fragments * lane_bytes / width
    cycles = instructions * max(width, BANK_BYTES) * gpu.subgroup_size / rate
    return _Reads(instructions, cycles, replays)


class _Loads(NamedTuple):
    """A workgroup's loads of one operand, for one step."""

    sector_bytes: float
    lines: float
    l2_bytes: float
    """The sectors, and more for the rest of their lines and where they queue at few channels."""
    instructions: float
    extra_trips: int


def _loads(built: Kernels, i: int, side: int, t: Timings) -> _Loads:
    gpu, operand = built.schedules.gpu, built.schedules.operands[side]
    rows, row_bytes, pitch = int(operand.rows[i]), int(operand.row_bytes[i]), operand.pitch_bytes
    sector_bytes = (
        rows * _units_touched(row_bytes, pitch % SECTOR_BYTES, SECTOR_BYTES) * SECTOR_BYTES
    )
    lines = rows * _units_touched(row_bytes, pitch % gpu.line_bytes, gpu.line_bytes)
    unused = lines * gpu.line_bytes - sector_bytes
    queued = _channel_depth(rows, row_bytes, pitch % (CHANNELS * CHANNEL_BYTES)) * gpu.line_bytes
    width = int(operand.copy_elements[i])
    while operand.rows_are_padded[i] and operand.problem_row_elements % width:
        width -= 1
    is_loop = operand.copy_is_ragged[i] and not built.transfers.active[i]
    return _Loads(
        sector_bytes=sector_bytes,
        lines=lines,
        l2_bytes=sector_bytes + unused * t.unused_line_share + queued * t.channel_share,
        instructions=int(operand.elements[i]) / (width * gpu.subgroup_size),
        extra_trips=int(operand.copy_passes[i]) if is_loop else 0,
    )


def _arithmetic_cycles(built: Kernels, i: int, reads: list[_Reads], t: Timings) -> float:
    """Multiplying, and packing the elements that were read one by one."""
    s, gpu = built.schedules, built.schedules.gpu
    each = intrinsic(str(s.configs.labels["intrinsic"][s.configs.columns["intrinsic"][i]]))
    multiplies = int(s.tiles_m[i] * s.tiles_n[i] * s.tiles_k[i])
    cycles = multiplies * gpu.issue_cycles(each, s.gemm.dtype) / t.matrix_efficiency
    for operand, read in zip(s.operands, reads, strict=True):
        if gpu.gathers(operand.k_innermost, operand.bits):
            cycles += read.instructions * t.pack_cycles
    return cycles


def _program(built: Kernels, i: int, resident: int, pipelined: bool, t: Timings) -> Program:
    s, transfers, registers = built.schedules, built.transfers, built.registers
    gpu, waves = s.gpu, int(s.subgroups[i])
    a, b = (_loads(built, i, side, t) for side in (0, 1))
    reads = [_reads(built, i, side) for side in (0, 1)]
    buffers, direct = int(transfers.buffers[i]), bool(transfers.active[i])
    copies = a.instructions + b.instructions
    loads = int(transfers.wide[i] + transfers.narrow[i]) if buffers > 1 else copies
    scale_bytes, spills = int(s.scale_bytes[i]), int(registers.spills[i])
    l1_cycles = max(
        (a.sector_bytes + b.sector_bytes + scale_bytes) * t.l1_share / gpu.l1_bytes_per_cycle,
        loads * t.load_issue_cycles,
        (a.lines + b.lines) * t.line_cycles,
    )
    k_bytes = int(s.tile_k[i]) * s.gemm.bits / 8
    store_cycles = t.store_cycles + (t.branch_cycles if s.is_masked[i] else 0)
    moved = max(int(registers.allocated[i]) - ONE_FILE, 0)
    write_cycles = int(s.step_bytes[i]) / gpu.lds_bytes_per_cycle / waves
    return Program(
        waves=waves,
        resident=resident,
        steps=int(s.steps[i]),
        grid=(int(s.grid[0][i]), int(s.grid[1][i])),
        tile_bytes=(int(s.operands[0].bytes[i]), int(s.operands[1].bytes[i])),
        line_bytes=(a.lines * gpu.line_bytes, b.lines * gpu.line_bytes),
        result_bytes=int(s.tile_m[i] * s.tile_n[i]) * s.gemm.result_bytes,
        setup_cycles=loads / waves * t.address_cycles * (DMA_SETUP_SLOWDOWN if direct else 1),
        store_cycles=int(s.accumulators[i]) * store_cycles,
        lookahead=max(buffers - 1, 1) if pipelined else 0,
        direct=direct,
        round_trips=1 + (a.extra_trips + b.extra_trips) * t.ragged_trip_share,
        new_lines=min(k_bytes / gpu.line_bytes, 1) if all(s.gemm.k_innermost) else 1,
        l1_cycles=l1_cycles / waves,
        l2_bytes=(a.l2_bytes + b.l2_bytes + scale_bytes) / waves,
        write_cycles=write_cycles * t.lds_write_share,
        write_instructions=copies / waves,
        read_cycles=sum(read.cycles * (1 + read.replays * t.conflict_cycles) for read in reads),
        read_instructions=sum(read.instructions for read in reads),
        # A copy passes through the registers twice.
        port_cycles=sum(read.cycles for read in reads) + (0 if direct else 2 * write_cycles),
        matrix_cycles=_arithmetic_cycles(built, i, reads, t) + moved * t.move_cycles,
        scratch_cycles=spills * t.scratch_cycles * gpu.subgroup_size / gpu.l1_bytes_per_cycle,
        stall_cycles=float(registers.squeezed[i]) * t.squeeze_cycles + spills * t.reload_cycles,
    )


def programs(built: Kernels, timings: Timings) -> Iterator[Program]:
    pairs = zip(built.resident_workgroups.tolist(), built.is_pipelined.tolist(), strict=True)
    for i, (resident, pipelined) in enumerate(pairs):
        yield _program(built, i, resident, pipelined, timings)
