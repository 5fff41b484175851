"""The time of one round: the workgroups that are on the chip together, from start to finish."""

from dataclasses import dataclass

import numpy as np

from cost_models.mma.caches import Caches, Traffic
from cost_models.mma.coefficients import Coefficients
from cost_models.mma.demands import Demands
from search_spaces.configs import Floats, Ints
from search_spaces.mma.kernels import Kernels

USUAL_WAVES_PER_SIMD = 2
OVERLAP_GROWTH = 0.1
"""The more waves a SIMD can choose from, the better its units overlap. Set by hand, not fitted."""
SCRATCH_SHARE = 0.25
"""The part of a spill's time that holds L1, rather than waits for it."""
DMA_SETUP_SLOWDOWN = 3.5
"""The ratio of instructions before the loop in real assembly, with and without DMA."""


@dataclass(frozen=True)
class Round:
    """Cycles of one K step by what each limit alone would allow, then their overlap."""

    chain: Floats
    matrix: Floats
    lds: Floats
    l1: Floats
    l2: Floats
    memory: Floats
    step: Floats
    ends: Floats
    """Filling the pipeline and storing the result."""
    cycles: Floats
    """The whole round."""


class Rounds:
    """What all the rounds of a kernel have in common, which is worked out once."""

    def __init__(self, kernels: Kernels, d: Demands, count: Ints, c: Coefficients) -> None:
        s, gpu, by_dma = kernels.schedules, kernels.schedules.gpu, kernels.transfers.active
        self._kernels, self._d, self._count, self._c = kernels, d, count, c
        self._caches = Caches(kernels, d, c)
        self._waves = waves = s.subgroups.astype(np.float64)
        self._own_matrix = d.wave_matrix * np.ceil(waves / gpu.simds)
        self._own_lds = d.wave_lds_read * waves + d.lds_write
        self._own_l1 = d.l1 + SCRATCH_SHARE * d.wave_spill * waves
        self._arithmetic = (
            np.maximum(self._own_matrix, d.wave_lds_read * waves)
            + c.lone_wave_lds_slowdown * d.wave_lds_read
            + d.wave_spill * np.sqrt(waves)
        )
        self._stall_share = np.where(by_dma, c.dma_stall_share, c.stall_share)
        self._copying = np.where(by_dma, 0, d.lds_write) + d.ragged
        setup = c.setup_cycles * d.wave_loads * np.where(by_dma, DMA_SETUP_SLOWDOWN, 1)
        self._start = setup + gpu.miss_latency_ns(s.gemm) * gpu.clock_ghz
        masking = np.where(s.is_masked, c.masked_store_slowdown, 1)
        self._storing = c.store_cycles * s.accumulators * masking
        self._draining = s.tile_m * s.tile_n * (s.gemm.result_bytes / gpu.memory_bytes_per_cycle)

    def _chain(self, far: Traffic, resident: Floats, waves_per_simd: Floats) -> Floats:
        """One step of one workgroup: it issues its loads, meets at a barrier, and multiplies."""
        d, transfers = self._d, self._kernels.transfers
        issue = d.l1 + self._stall_share * (far.l2 + far.memory) / resident
        gaps = self._c.lone_wave_matrix_slowdown * d.wave_matrix
        arithmetic = self._arithmetic + np.where(waves_per_simd <= 1, gaps, 0)
        in_turn = issue + far.latency + arithmetic
        # A copy's loads fly during one step's arithmetic. DMA has a tile in flight for each buffer.
        copied = issue + np.maximum(arithmetic, far.latency)
        direct = np.maximum(issue + arithmetic, in_turn / transfers.buffers)
        overlapped = np.where(transfers.active, direct, copied)
        chain: Floats = np.where(self._kernels.is_pipelined, overlapped, in_turn) + self._copying
        return chain

    def _ends(self, resident: Floats, running: Floats) -> Floats:
        first_tiles = resident * (self._d.l1 + self._d.lds_write)
        store = np.sqrt(self._storing**2 + (self._draining * running) ** 2)
        ends: Floats = self._start + first_tiles + store
        return ends

    def _contention(self, resident: Floats, matrix: Floats, order: Floats) -> Floats:
        """Other workgroups' use of the CU, as terms of the norm. One's own is in the chain."""
        # Powers are most of the model's time, so they are taken only where a CU is shared.
        shared = np.flatnonzero(resident > 1)
        power = order[shared]
        others = matrix[shared] ** power - self._own_matrix[shared] ** power
        own = self._own_lds[shared] ** power + self._own_l1[shared] ** power
        terms = np.zeros(len(resident))
        terms[shared] = others + (resident[shared] ** power - 1) * own
        return terms

    def one(self, resident: Floats, running: Floats) -> Round:
        """With `resident` workgroups on the fullest CU, and `running` on the chip."""
        s, far = self._kernels.schedules, self._caches.traffic(running)
        waves_per_simd = np.maximum(resident * self._waves / s.gpu.simds, 1)
        order = self._c.overlap_exponent * (waves_per_simd / USUAL_WAVES_PER_SIMD) ** OVERLAP_GROWTH
        chain, ends = self._chain(far, resident, waves_per_simd), self._ends(resident, running)
        # After the first round, a workgroup's ends overlap the steps of any others on its CU.
        exposed = ends / self._count
        life = chain + (ends - exposed) / s.steps
        matrix = self._d.wave_matrix * np.ceil(waves_per_simd)
        contention = self._contention(resident, matrix, order)
        step = (life**order + contention + np.maximum(far.l2, far.memory) ** order) ** (1 / order)
        return Round(
            chain=chain,
            matrix=matrix,
            lds=resident * self._own_lds,
            l1=resident * self._own_l1,
            l2=far.l2,
            memory=far.memory,
            step=step,
            ends=ends,
            cycles=s.steps * step + exposed,
        )
