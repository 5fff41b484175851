"""The LDS that IREE allocates for a schedule."""

import numpy as np

from search_spaces.configs import Bools, Ints
from search_spaces.mma.dma import Transfers
from search_spaces.mma.problems import ACCUMULATOR_BYTES, SCALE_BLOCK
from search_spaces.mma.schedules import Schedules

ROW_PADDING_BYTES = 8


def allocation(schedules: Schedules, transfers: Transfers) -> tuple[Ints, Bools]:
    """Its size in bytes, and whether the rows are padded against bank conflicts."""
    gemm, (a, b) = schedules.gemm, schedules.operands
    rows = a.rows + b.rows
    if gemm.scaled:
        # Each block of a scaled operand is a row of its own, and the scales add one more.
        rows = rows * (schedules.tile_k // SCALE_BLOCK + 1)
    padding = rows * ROW_PADDING_BYTES
    fits = schedules.step_bytes + padding <= schedules.gpu.lds_bytes
    padded = ~schedules.wants_dma & ~schedules.wants_swizzle & fits
    result = transfers.torn * schedules.tile_m * schedules.tile_n * ACCUMULATOR_BYTES
    return np.asarray(schedules.step_bytes * transfers.buffers + padded * padding + result), padded
