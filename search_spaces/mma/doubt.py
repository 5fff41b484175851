"""Which schedules are like those that were timed on real GPUs, and what the others are charged.

The least of many estimates is mostly the most mistaken one, and estimates err most far from the
timings that they were fitted on. So such a schedule must seem faster by a margin.
"""

import numpy as np

from search_spaces.configs import Bools, Floats
from search_spaces.mma.intrinsics import intrinsic
from search_spaces.mma.problems import STATIC
from search_spaces.mma.schedules import Schedules

CHARGE = 1.15
"""For each way in which a schedule is unlike all that were timed. Even among timed schedules,
a third of claimed gains are wrong by more than this, one way or the other."""
MOST_TIMED_SUBGROUPS = 10
USUAL_SUBGROUPS = 8
TIMED_STAGES = 2
PARTLY_TIMED = 1 / 3
"""DMA of 16-bit operands was timed with the compiler's own tiles only."""
SMALLEST_SWEPT_SIZE = 64
WIDELY_TIMED = ("gfx942", 16)
"""The architecture and element bits that were timed in other layouts, padded and small."""


def _untimed_ways(s: Schedules) -> Floats:
    doublings = np.maximum(np.log2(s.subgroups / USUAL_SUBGROUPS), 1)
    ways: Floats = np.where(s.subgroups > MOST_TIMED_SUBGROUPS, doublings, 0)
    ways += s.stages != TIMED_STAGES
    ways += s.wants_dma * (PARTLY_TIMED if s.gemm.bits == 16 else 1)
    ways += s.configs.lookup("intrinsic", lambda name: intrinsic(name).virtual)
    return ways


def doubts(s: Schedules) -> Floats:
    factors: Floats = CHARGE ** _untimed_ways(s)
    return factors


def are_like_the_timed(s: Schedules) -> Bools:
    """On an architecture that has timings, whether they cover this problem and each schedule."""
    gemm = s.gemm
    usual: Bools = _untimed_ways(s) == 0
    if (gemm.kind, gemm.dynamic) != ("gemm", STATIC) or gemm.dtype == "f32":
        return np.zeros_like(usual)
    if (s.gpu.arch, gemm.bits) == WIDELY_TIMED:
        is_small = max(gemm.m, gemm.n, gemm.k) < 2 * SMALLEST_SWEPT_SIZE
        covered: Bools = usual & (gemm.layout != "tt") & (gemm.batch == 1 or is_small)
        return covered
    is_swept = (gemm.layout, gemm.batch) == ("nt", 1) and (gemm.bits == 16 or not s.gpu.is_rdna)
    is_large = min(gemm.m, gemm.n, gemm.k) >= SMALLEST_SWEPT_SIZE
    swept: Bools = usual & ~s.is_padded & (is_swept and is_large)
    return swept
