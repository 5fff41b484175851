"""An estimate of the vector registers that LLVM allocates for a schedule, and of its spills.

The weights are fitted to real assembly by `benchmarks/fit_registers.py`.
"""

from dataclasses import dataclass

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Floats, Ints
from search_spaces.mma.dma import Transfers
from search_spaces.mma.schedules import Schedules

REGISTER_BITS = 32
GRANULE = 8
ONE_FILE = 256
"""Beyond this, CDNA's registers are accumulation registers, which few instructions can use."""

# LLVM hoists reads while there is room, and holds them back under pressure. So each use of
# registers has two weights: what is taken when there is room, and what cannot be given up.
TAKEN = {
    "addressing": 11.59,
    "accumulators": 1.09,
    "staging": 1.13,
    "deep_staging": 0.77,
    "fragments": 0.47,
    "rdna_fragments": 0.63,
    "dma_fragments": 0.35,
    "gathered_fragments": 0.55,
    "split_file": 1.49,
}
NEEDED = {
    "addressing": 0.0,
    "accumulators": 1.11,
    "staging": 1.27,
    "deep_staging": 0.44,
    "fragments": 0.34,
    "rdna_fragments": 0.02,
    "dma_fragments": 0.32,
    "gathered_fragments": 0.45,
    "split_file": 26.01,
}
SPILLS_PER_MISSING_REGISTER = 3.7


@dataclass(frozen=True)
class Registers:
    allocated: Ints
    limit: Ints
    spills: Ints
    squeezed: Floats
    """Registers that the loop would take but cannot have, even if it does not spill."""


def limit(schedules: Schedules, lds_bytes: Ints) -> Ints:
    """All of a workgroup's waves must fit at once; so must the hinted waves, if LDS lets them."""
    gpu = schedules.gpu
    allowed = ceil_div(gpu.lds_per_cu_bytes // lds_bytes * schedules.subgroups, gpu.simds)
    hinted = np.where(schedules.waves_per_eu <= allowed, schedules.waves_per_eu, 0)
    waves = np.maximum(ceil_div(schedules.subgroups, gpu.simds), hinted)
    share = np.maximum(gpu.simd_registers // waves // GRANULE, 1) * GRANULE
    most: Ints = np.minimum(share, gpu.wave_registers)
    return most


def uses(schedules: Schedules, transfers: Transfers, most: Ints) -> dict[str, Floats | Ints]:
    """What a lane holds in the K loop, in registers."""
    bits, copied = schedules.gemm.bits, ~transfers.active
    staging, fragments, gathered = np.zeros((3, len(most)))
    deep = schedules.stages > 2
    is_rdna = schedules.gpu.is_rdna
    for operand, tiles, lane in zip(
        schedules.operands,
        (schedules.tiles_m, schedules.tiles_n),
        schedules.lane_elements,
        strict=True,
    ):
        # A ragged copy stays a loop that loads and stores in turn, so nothing is held in flight.
        held = operand.copy_passes * ceil_div(operand.copy_elements * bits, REGISTER_BITS)
        staging += held * (copied & ~operand.copy_is_ragged)
        deep &= ~operand.copy_is_ragged
        read = tiles * schedules.tiles_k * lane * (bits / REGISTER_BITS)
        fragments += read
        if not operand.k_innermost and bits < REGISTER_BITS:
            gathered += read
    return {
        "addressing": np.ones(len(most)),
        "accumulators": schedules.accumulators,
        "staging": staging,
        "deep_staging": staging * deep,
        "fragments": np.where(is_rdna, 0, fragments),
        "rdna_fragments": np.where(is_rdna, fragments, 0),
        "dma_fragments": fragments * transfers.active,
        "gathered_fragments": gathered,
        "split_file": (most > ONE_FILE).astype(np.float64),
    }


def estimate(schedules: Schedules, transfers: Transfers, lds_bytes: Ints) -> Registers:
    most = limit(schedules, lds_bytes)
    held = uses(schedules, transfers, most)
    taken, needed = (
        np.asarray(sum(weight * held[use] for use, weight in weights.items()))
        for weights in (TAKEN, NEEDED)
    )
    spills = (SPILLS_PER_MISSING_REGISTER * np.maximum(needed - most, 0)).astype(np.int64)
    allocated = np.where(spills > 0, most, np.minimum(taken.round(), most)).astype(np.int64)
    return Registers(allocated, most, spills, np.maximum(taken - most, 0))
