"""The geometry of many schedules for one problem, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Bools, Configs, Floats, Ints
from search_spaces.fields import choice, integer
from search_spaces.mma.gpu import Gpu
from search_spaces.mma.intrinsics import INTRINSIC, intrinsic
from search_spaces.mma.problems import SCALE_BLOCK, Gemm
from search_spaces.mma.spreading import spread, workgroups_along
from search_spaces.shapes import DYNAMIC

LOADS = ("copy", "dma", "dma_xor")
VECTOR_BITS = 128
MOST_TILES = 4096

FIELDS = (
    INTRINSIC,
    integer("subgroups_m", high=MOST_TILES),
    integer("subgroups_n", high=MOST_TILES),
    integer("tiles_m", high=MOST_TILES),
    integer("tiles_n", high=MOST_TILES),
    integer("tiles_k", high=MOST_TILES),
    choice("load", LOADS, "copy"),
    integer("stages", 2, low=0, high=16),
    integer("waves_per_eu", 0, low=0, high=16),
)


@dataclass(frozen=True)
class Operand:
    """One K step's tile of A or of B, as it lies in memory."""

    rows: Ints
    row_elements: Ints
    bits: int
    k_innermost: bool
    problem_row_elements: int
    threads: Ints

    @property
    def pitch_bytes(self) -> int:
        """From one row to the next, in memory."""
        return self.problem_row_elements * self.bits // 8

    @cached_property
    def elements(self) -> Ints:
        return self.rows * self.row_elements

    @cached_property
    def row_bytes(self) -> Ints:
        return self.row_elements * self.bits // 8

    @cached_property
    def bytes(self) -> Ints:
        return self.rows * self.row_bytes

    @cached_property
    def rows_are_padded(self) -> Bools:
        padded: Bools = self.problem_row_elements % self.row_elements != 0
        return padded

    @cached_property
    def copy_elements(self) -> Ints:
        """Elements that a thread moves with one instruction of a copy.

        IREE narrows the vector so that every thread has work, and gives up on vectors if the
        narrowed one does not fit the rows.
        """
        widest = VECTOR_BITS // self.bits
        share, spare = np.divmod(self.elements, self.threads)
        width = np.where(spare == 0, np.minimum(share, widest), widest)
        fits = (self.row_elements % width == 0) | (width % self.row_elements == 0)
        # Few vectors fail to fit, and a common divisor is slow to find.
        misfits = np.flatnonzero(~fits)
        common = np.gcd(self.row_elements[misfits], width[misfits])
        width[misfits] = np.where(spare[misfits] == 0, 1, common)
        return width

    @cached_property
    def copy_passes(self) -> Ints:
        count: Ints = ceil_div(self.elements, self.copy_elements * self.threads)
        return count

    @cached_property
    def copy_is_ragged(self) -> Bools:
        """Whether some threads make one pass more than others, so that the copy stays a loop."""
        ragged: Bools = (self.copy_passes > 1) & (
            self.elements % (self.copy_elements * self.threads) != 0
        )
        return ragged


class Schedules:
    def __init__(self, gemm: Gemm, gpu: Gpu, configs: Configs) -> None:
        self.gemm, self.gpu, self.configs = gemm, gpu, configs
        column = configs.columns
        self.subgroups_m, self.subgroups_n = column["subgroups_m"], column["subgroups_n"]
        self.tiles_m, self.tiles_n, self.tiles_k = (column[f"tiles_{dim}"] for dim in "mnk")
        self.stages, self.waves_per_eu = column["stages"], column["waves_per_eu"]
        self.intrinsic_m: Ints = configs.lookup("intrinsic", lambda name: intrinsic(name).m)
        self.intrinsic_n: Ints = configs.lookup("intrinsic", lambda name: intrinsic(name).n)
        self.intrinsic_k: Ints = configs.lookup("intrinsic", lambda name: intrinsic(name).k)
        self.wants_dma: Bools = configs.lookup("load", lambda load: load != "copy")
        self.wants_swizzle: Bools = configs.lookup("load", lambda load: load == "dma_xor")
        # IREE swizzles every copy of 4-bit elements, in place of padding their rows.
        self.wants_swizzle |= gemm.dtype == "f4"
        self.subgroups = self.subgroups_m * self.subgroups_n
        self.threads = self.subgroups * gpu.subgroup_size
        self.tile_m = self.subgroups_m * self.tiles_m * self.intrinsic_m
        self.tile_n = self.subgroups_n * self.tiles_n * self.intrinsic_n
        self.tile_k = self.tiles_k * self.intrinsic_k

    @cached_property
    def operands(self) -> tuple[Operand, Operand]:
        gemm = self.gemm
        a, b = (
            Operand(tile, self.tile_k, gemm.bits, True, gemm.k, self.threads)
            if k_innermost
            else Operand(self.tile_k, tile, gemm.bits, False, size, self.threads)
            for tile, size, k_innermost in zip(
                (self.tile_m, self.tile_n), (gemm.m, gemm.n), gemm.k_innermost, strict=True
            )
        )
        return a, b

    @cached_property
    def scale_bytes(self) -> Ints:
        blocks = self.tile_k // SCALE_BLOCK if self.gemm.scaled else 0
        scales: Ints = (self.tile_m + self.tile_n) * blocks
        return scales

    @cached_property
    def step_bytes(self) -> Ints:
        """What a workgroup fetches for one K step."""
        return self.operands[0].bytes + self.operands[1].bytes + self.scale_bytes

    @cached_property
    def grid(self) -> tuple[Ints, Ints]:
        """Workgroups along M and along N."""
        return self._workgroups_m(), ceil_div(self.gemm.n, self.tile_n)

    def _workgroups_m(self) -> Ints:
        """Where M is several loops, each is padded to its own part of the tile."""
        loops = self.gemm.m_loops
        if len(loops) == 1 or not len(self.configs):
            count: Ints = ceil_div(self.gemm.m, self.tile_m)
            return count
        known = (DYNAMIC, *loops[1:]) if self.gemm.m_multiple > 1 else loops
        codes = (self.subgroups_m * (MOST_TILES + 1) + self.tiles_m) * MOST_TILES + self.intrinsic_m
        _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
        distinct = np.column_stack([self.subgroups_m, self.tiles_m, self.intrinsic_m])[firsts]
        counts = [
            workgroups_along(loops, spread(subgroups, tiles, known, unit)[0])
            for subgroups, tiles, unit in distinct.tolist()
        ]
        return np.array(counts)[which]

    @cached_property
    def workgroups(self) -> Ints:
        return self.gemm.batch * self.grid[0] * self.grid[1]

    @cached_property
    def steps(self) -> Ints:
        count: Ints = ceil_div(self.gemm.k, self.tile_k)
        return count

    @cached_property
    def flops(self) -> Floats:
        """Of the whole kernel, padding included."""
        flops: Floats = 2.0 * self.workgroups * self.steps * self.tile_m * self.tile_n * self.tile_k
        return flops

    @cached_property
    def is_masked(self) -> Bools:
        """Whether the result is padded."""
        gemm = self.gemm
        rows = gemm.m_multiple if gemm.is_dynamic("m") else gemm.m
        spare = (rows % self.tile_m) | (gemm.n % self.tile_n)
        masked: Bools = (spare != 0) | bool(gemm.open_sizes.strip("k"))
        return masked

    @cached_property
    def is_padded(self) -> Bools:
        gemm = self.gemm
        padded: Bools = self.is_masked | (gemm.k % self.tile_k != 0) | gemm.is_dynamic("k")
        return padded

    @cached_property
    def lane_elements(self) -> tuple[Ints, Ints]:
        """Elements of A and of B that each lane holds for one intrinsic."""
        copies = self.configs.lookup("intrinsic", lambda name: intrinsic(name).operand_copies)
        depth = self.intrinsic_k * copies
        lanes = self.gpu.subgroup_size
        return self.intrinsic_m * depth // lanes, self.intrinsic_n * depth // lanes

    @cached_property
    def accumulators(self) -> Ints:
        """Registers of each lane that hold the result."""
        area = self.tiles_m * self.tiles_n * self.intrinsic_m * self.intrinsic_n
        return area // self.gpu.subgroup_size
