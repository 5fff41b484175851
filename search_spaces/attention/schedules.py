"""The geometry of one schedule for one problem."""

from dataclasses import dataclass, replace
from functools import cached_property

from search_spaces.arithmetic import ceil_div
from search_spaces.attention.problems import Attention
from search_spaces.fields import Config, boolean, integer
from search_spaces.mma.gpu import Gpu
from search_spaces.mma.intrinsics import INTRINSIC, Intrinsic, intrinsic
from search_spaces.mma.lds import ROW_PADDING_BYTES
from search_spaces.mma.problems import STATIC
from search_spaces.mma.spreading import spread, workgroups_along
from search_spaces.shapes import DYNAMIC

SCORES_PER_LANE = 4
"""A matrix instruction leaves its results in runs of this many keys."""

FIELDS = (
    replace(INTRINSIC, name="qk_intrinsic"),
    replace(INTRINSIC, name="pv_intrinsic"),
    integer("subgroups", high=4096),
    integer("tile_m", high=2**16),
    integer("tile_n", high=2**16),
    integer("tile_kv", high=2**16),
    boolean("promote_q", True),
    integer("waves_per_eu", 0, low=0, high=16),
)


def intrinsics_for(op: Attention, gpu: Gpu) -> list[Intrinsic]:
    return [i for i in gpu.intrinsics if op.dtype in i.dtypes and i.family in ("MFMA", "VMFMA")]


@dataclass(frozen=True)
class Schedule:
    op: Attention
    gpu: Gpu
    qk: Intrinsic
    pv: Intrinsic
    subgroups: int
    """All lie along the queries."""
    tile_m: int
    tile_n: int
    tile_kv: int
    promote_q: bool
    waves_per_eu: int

    @classmethod
    def of(cls, op: Attention, gpu: Gpu, config: Config) -> "Schedule":
        counts = {field.name: config[field.name] for field in FIELDS[2:]}
        qk, pv = intrinsic(config["qk_intrinsic"]), intrinsic(config["pv_intrinsic"])
        return cls(op, gpu, qk, pv, **counts)

    @property
    def config(self) -> Config:
        counts = {field.name: getattr(self, field.name) for field in FIELDS[2:]}
        return {"qk_intrinsic": self.qk.name, "pv_intrinsic": self.pv.name, **counts}

    @property
    def threads(self) -> int:
        return self.subgroups * self.gpu.subgroup_size

    @cached_property
    def lengths_m(self) -> tuple[int, ...]:
        """The tile along the queries: along their blocks and within one, if they come in blocks."""
        if self.op.m_multiple == 1:
            return (self.tile_m,)
        tiles = self.tile_m // (self.subgroups * self.pv.m)
        return spread(self.subgroups, tiles, (DYNAMIC, self.op.m_multiple), self.pv.m)[0]

    @property
    def workgroups(self) -> int:
        op = self.op
        loops = (op.m // op.m_multiple, op.m_multiple) if op.m_multiple > 1 else (op.m,)
        return op.batch * workgroups_along(loops, self.lengths_m) * ceil_div(op.n, self.tile_n)

    @property
    def steps(self) -> int:
        return ceil_div(self.op.kv, self.tile_kv)

    @property
    def rows(self) -> int:
        """Queries of a workgroup. IREE cuts a tile down to a static size that is shorter."""
        unit = self.subgroups * self.pv.m
        if self.op.is_dynamic("m"):
            return self.tile_m
        return min(self.tile_m, ceil_div(self.op.m, unit) * unit)

    @property
    def keys(self) -> int:
        """Keys of a step, which are cut down likewise."""
        unit = max(self.qk.n, self.pv.k)
        if self.op.is_dynamic("kv"):
            return self.tile_kv
        return min(self.tile_kv, ceil_div(self.op.kv, unit) * unit)

    @property
    def pads_keys(self) -> bool:
        return self.op.is_dynamic("kv") or self.op.kv % self.keys > 0

    @property
    def pads_rows(self) -> bool:
        """Of the queries within a block, or of them all if they have no blocks."""
        if self.op.m_multiple > 1:
            return self.op.m_multiple % self.lengths_m[-1] > 0
        return self.op.is_dynamic("m") or self.op.m % self.rows > 0

    @property
    def pads_blocks(self) -> bool:
        return self.op.m_multiple > 1 and self.lengths_m[0] > 1

    @property
    def stages_scores(self) -> bool:
        """Whether the scores pass through LDS, since PV wants them in another layout than QK's."""
        return self.pv.m * self.pv.k != SCORES_PER_LANE * self.gpu.subgroup_size

    @property
    def is_one_tile(self) -> bool:
        """Whether one step of one workgroup covers a head, so that its masks are constants."""
        return self.op.dynamic == STATIC and self.op.m <= self.rows and self.op.kv <= self.keys

    @property
    def stages_masks(self) -> bool:
        """Whether the mask of a short last tile of both queries and keys follows the scores."""
        masks_both = self.pads_keys and (self.pads_rows or self.pads_blocks)
        return self.stages_scores and masks_both and not self.is_one_tile

    @property
    def copied_tiles(self) -> dict[str, tuple[int, int]]:
        """The rows and columns of each operand that is copied to LDS."""
        queries = {"Q": (self.rows, self.op.head_dim)} if self.promote_q else {}
        return queries | {"K": (self.keys, self.op.head_dim), "V": (self.keys, self.tile_n)}

    @property
    def lds_bytes(self) -> int:
        """IREE pads each row against bank conflicts, unless that would not fit."""
        scores = [(self.rows, self.keys)] if self.stages_scores else []
        tiles = [*self.copied_tiles.values(), *scores]
        plain = sum(rows * columns * self.op.bits // 8 for rows, columns in tiles)
        if self.stages_masks:
            masks = 2 if self.op.causal else 1
            plain += masks * self.rows * self.keys // 8
        padded = plain + sum(rows * ROW_PADDING_BYTES for rows, _ in tiles)
        return padded if padded <= self.gpu.lds_bytes else plain
