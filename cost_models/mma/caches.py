"""What the workgroups that are on the chip together ask of L2 and of what lies beyond it."""

from dataclasses import dataclass

import numpy as np

from cost_models.mma.coefficients import Coefficients
from cost_models.mma.demands import Demands
from search_spaces.configs import Floats, Ints
from search_spaces.mma.kernels import Kernels
from search_spaces.mma.registers import REGISTER_BITS

DRIFT_GROWTH = 0.3
"""The more workgroups share a tile, the more of them come late. It is the power of their number."""
SPILL_MISS_SHARE = 0.5


@dataclass(frozen=True)
class Traffic:
    """In cycles, for one K step."""

    l2: Floats
    memory: Floats
    latency: Floats


class _Tiles:
    """One operand's tiles, of which a slice of L2 keeps as many as it has room for."""

    def __init__(self, kernels: Kernels, tile_bytes: Ints, line_bytes: Ints) -> None:
        s = kernels.schedules
        self.bytes = tile_bytes.astype(np.float64)
        self._unused_bytes = line_bytes - self.bytes
        self._room = s.gpu.l2_slice_bytes / (self.bytes * s.steps)

    def lost(self, distinct: Floats) -> Floats:
        """The share that cannot be kept, of so many distinct tiles over the whole K loop."""
        share: Floats = 1 - np.minimum(self._room / distinct, 1)
        return share

    def fetched(self, lost: Floats) -> Floats:
        """A miss fetches whole lines, and the rest is wasted unless it is kept until its step."""
        return self.bytes + self._unused_bytes * lost


class Caches:
    """Workgroups are numbered along N first, and dealt to the slices of L2 in turn.

    So those that share a tile of A start together, while those that share one of B drift apart,
    and a late one finds only what the slice had room to keep.
    """

    def __init__(self, kernels: Kernels, d: Demands, c: Coefficients) -> None:
        s, gpu = kernels.schedules, kernels.schedules.gpu
        self._gpu, self._c, self._l2_bytes = gpu, c, d.l2_bytes
        self._a, self._b = (
            _Tiles(kernels, operand.bytes, lines)
            for operand, lines in zip(s.operands, d.line_bytes, strict=True)
        )
        rows, columns = s.grid
        self._columns = columns.astype(np.float64)
        self._batch_workgroups = rows * self._columns
        common = np.gcd(np.arange(gpu.l2_slices), gpu.l2_slices)[columns % gpu.l2_slices]
        self._slice_columns = self._columns / common
        spilled_bytes = kernels.registers.spills * s.threads * (REGISTER_BITS / 8)
        self._spill_misses = SPILL_MISS_SHARE * spilled_bytes
        self._miss_ns = gpu.miss_latency_ns(s.gemm)
        # Rows shorter than a line find it still in L1 for the next few steps.
        lines = s.tile_k * (s.gemm.bits / 8 / gpu.line_bytes)
        new_lines = np.minimum(lines, 1) if all(s.gemm.k_innermost) else 1
        self._seen_cycles_per_ns = new_lines * c.latency_share * gpu.clock_ghz

    def _misses(self, running: Floats) -> tuple[Floats, Floats]:
        """The share of a workgroup's tiles that its slice lacks, and the bytes fetched for them."""
        a, b = self._a, self._b
        neighbours = np.maximum(running / self._gpu.l2_slices, 1)
        batches = np.maximum(running / self._batch_workgroups, 1)
        a_tiles = np.minimum(np.maximum(running / self._columns, 1), neighbours)
        b_tiles = np.minimum(batches * self._slice_columns, neighbours)
        a_missed, b_first, b_lost = a_tiles / neighbours, b_tiles / neighbours, b.lost(b_tiles)
        late = np.minimum(self._c.late_read_share / b_first**DRIFT_GROWTH, 1)
        b_missed = b_first + (1 - b_first) * b_lost * late
        share = (a_missed * a.bytes + b_missed * b.bytes) / (a.bytes + b.bytes)
        return share, a_missed * a.fetched(a.lost(a_tiles)) + b_missed * b.fetched(b_lost)

    def traffic(self, running: Floats) -> Traffic:
        gpu, c = self._gpu, self._c
        miss_share, missed_bytes = self._misses(running)
        memory = (missed_bytes + self._spill_misses) * running / gpu.beyond_l2_bytes_per_cycle
        # A step waits for the slowest of its loads, here of four.
        all_hit = np.square(np.square(1 - miss_share))
        idle_ns = self._miss_ns - all_hit * (self._miss_ns - gpu.l2_latency_ns)
        return Traffic(
            l2=self._l2_bytes * running / (gpu.cus * c.l2_bytes_per_cycle),
            memory=memory,
            latency=idle_ns * self._seen_cycles_per_ns + c.queueing_share * memory,
        )
