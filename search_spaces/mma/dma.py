"""What IREE makes of a request for direct loads (DMA from global memory into LDS)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Bools, Ints
from search_spaces.mma.gpu import WIDE_DMA_BITS
from search_spaces.mma.schedules import Operand, Schedules

NARROW_DMA_BITS = 32
SWIZZLE_ELEMENTS = 8
"""The XOR swizzle moves runs of this many elements."""
BUFFERED_STAGES = (2, 3)
FEWEST_BUFFERED_STEPS = 3
"""A K loop with fewer steps keeps a single buffer, whatever its stages."""
LARGEST_BUFFER_BYTES = 2**31
"""DMA goes through buffer descriptors, which IREE uses only for operands below this size."""
RULES = ("subgroup", "tile")


@dataclass(frozen=True)
class Transfers:
    active: Bools
    """The tiles really arrive by DMA. Otherwise they are copied through registers."""
    torn: Bools
    """A tile's rows split unevenly among the subgroups. That tile is copied instead, the loop is
    not pipelined, and the accumulators pass through LDS."""
    lopsided: Bools
    """One operand's rows are shorter than its tile's. It is copied, and the loop not pipelined."""
    wide: Ints
    """128-bit transfers that a workgroup issues for one K step."""
    narrow: Ints
    buffers: Ints
    has_scales: bool
    """Scale tiles are small, and come in narrow transfers whatever the operands do."""

    @property
    def all_wide(self) -> Bools:
        return self.active & ~self.torn & ~self.lopsided & (self.narrow < 1)

    def widths(self) -> NDArray[np.str_]:
        narrow = (self.narrow > 0) | (self.active & self.has_scales)
        return np.array(["none", "32", "128", "32+128"])[narrow + 2 * (self.wide > 0)]


def is_buffered(stages: Ints) -> Bools:
    return (stages >= min(BUFFERED_STAGES)) & (stages <= max(BUFFERED_STAGES))


def _transfer_bytes(schedules: Schedules, bits: int) -> int:
    return schedules.gpu.subgroup_size * bits // 8


def _slices(operand: Operand, schedules: Schedules) -> tuple[Ints, Bools]:
    """The bytes that each loading subgroup moves, and whether the rows split into whole transfers.

    The compiler halves the number of loading subgroups until each has whole transfers.
    """
    least = _transfer_bytes(schedules, NARROW_DMA_BITS)
    loaders = schedules.subgroups
    while (crowded := (loaders > 1) & (operand.bytes % (loaders * least) != 0)).any():
        loaders = loaders >> crowded
    rows = ceil_div(operand.rows, loaders)
    size = rows * operand.row_bytes
    return size, (operand.rows % rows == 0) & (size % least == 0)


def _is_short(operand: Operand) -> Bools:
    """Padding a row drops DMA for both operands, unless the row is whole words within one tile."""
    whole_words = operand.problem_row_elements * operand.bits % NARROW_DMA_BITS == 0
    return (operand.problem_row_elements < operand.row_elements) & whole_words


def transfers(schedules: Schedules) -> Transfers:
    gemm = schedules.gemm
    wide_bytes, narrow_bytes = (
        _transfer_bytes(schedules, b) for b in (WIDE_DMA_BITS, NARROW_DMA_BITS)
    )
    reachable = [
        operand
        for operand, size in zip(schedules.operands, (gemm.m, gemm.n), strict=True)
        if gemm.batch * size * gemm.k * gemm.bits // 8 < LARGEST_BUFFER_BYTES
    ]
    active = schedules.wants_dma & (schedules.gpu.has_dma and bool(reachable))
    torn = np.zeros_like(active)
    wide, narrow = np.zeros((2, len(active)), dtype=np.int64)
    if not active.any():
        return Transfers(active, torn, torn, wide, narrow, wide + 1, gemm.scaled)
    a_is_short, b_is_short = map(_is_short, schedules.operands)
    lopsided = a_is_short != b_is_short
    for operand in schedules.operands:
        whole = ~operand.rows_are_padded & (operand.bytes % narrow_bytes == 0)
        active = active & (whole | (lopsided & _is_short(operand)))
    for operand in reachable:
        size, even = _slices(operand, schedules)
        direct = active & ~_is_short(operand)
        count: Ints = operand.bytes // size * (direct & even)
        torn = torn | (direct & ~even)
        wide = wide + count * (size // wide_bytes)
        narrow = narrow + count * (size % wide_bytes // narrow_bytes)
    # A swizzle that cuts a lane's transfer in two defeats the compiler's multi-buffering.
    cuts = any(gemm.k_innermost) and gemm.bits * SWIZZLE_ELEMENTS < WIDE_DMA_BITS
    single = torn | (schedules.wants_swizzle & cuts & (wide > 0)) | (len(reachable) < 2)
    single |= lopsided | (schedules.steps < FEWEST_BUFFERED_STEPS)
    buffered = active & ~single & is_buffered(schedules.stages)
    buffers = np.where(buffered, schedules.stages, 1)
    return Transfers(active, torn, active & lopsided, wide, narrow, buffers, gemm.scaled)


def is_aligned(schedules: Schedules, actual: Transfers, rule: str) -> Bools:
    """`subgroup` is what pure 128-bit DMA really needs. `tile` is a weaker rule, once planned."""
    if rule == "subgroup":
        return actual.all_wide
    a, b = (
        operand.bytes % _transfer_bytes(schedules, WIDE_DMA_BITS) for operand in schedules.operands
    )
    aligned: Bools = (a == 0) & (b == 0)
    return aligned
