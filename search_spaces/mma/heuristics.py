"""The baselines: `iree`, the compiler's present choice, and `direct_load_2x`, the plan for DMA."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from search_spaces.arithmetic import ceil_div
from search_spaces.fields import Config, Problem
from search_spaces.heuristic import Choices, Heuristic, Parameters
from search_spaces.mma.dma import NARROW_DMA_BITS, SWIZZLE_ELEMENTS
from search_spaces.mma.gpu import WIDE_DMA_BITS, Gpu, gpu_of
from search_spaces.mma.intrinsics import Intrinsic
from search_spaces.mma.problems import SCALE_BLOCK, STATIC, Gemm, is_thin
from search_spaces.mma.schedules import VECTOR_BITS
from search_spaces.mma.seeds import (
    TUNABLE,
    Seeds,
    seeds_for,
    seeds_header,
    size_class,
    stock_parameters,
    sweep,
)
from search_spaces.mma.sharing import share_out
from search_spaces.target import Target

LOW_UTILIZATION = 0.1


@dataclass(frozen=True)
class _Schedule:
    intrinsic: Intrinsic
    subgroups_m: int
    subgroups_n: int
    tiles_m: int
    tiles_n: int
    tiles_k: int

    @property
    def tile(self) -> tuple[int, int, int]:
        return (
            self.subgroups_m * self.tiles_m * self.intrinsic.m,
            self.subgroups_n * self.tiles_n * self.intrinsic.n,
            self.tiles_k * self.intrinsic.k,
        )

    def buffer_bytes(self, gemm: Gemm) -> int:
        m, n, k = self.tile
        return (m + n) * (k * gemm.bits // 8 + gemm.scaled * k // SCALE_BLOCK)

    def shrinking(self) -> Iterator["_Schedule"]:
        """Itself, then ever smaller schedules in the order that the compiler tries them."""
        yield (current := self)
        for name in ("tiles_m", "tiles_n", "tiles_k", "subgroups_m", "subgroups_n"):
            for count in range(getattr(current, name) - 1, 0, -1):
                yield (current := replace(current, **dict[str, Any]({name: count})))

    def config(self, load: str, stages: int) -> Config:
        rest = {"load": load, "stages": stages, "waves_per_eu": 0}
        return vars(self) | {"intrinsic": self.intrinsic.name} | rest


def _padded(gemm: Gemm, parameters: Parameters) -> tuple[Gemm, tuple[int, ...]]:
    """The problem that the compiler plans for, and its M loops."""

    def pad(size: int) -> int:
        steps = (int(parameters[name]) for name in ("coarse_padding", "fine_padding"))
        pads = gemm.k_innermost[0] and gemm.dynamic == STATIC
        step = next((step for step in steps if size > step and pads), 1)
        return ceil_div(size, step) * step

    m_loops = tuple(map(pad, gemm.m_loops))
    return replace(gemm, m=math.prod(m_loops), n=pad(gemm.n)), m_loops


def _preference(gemm: Gemm, m: int, size: str) -> Callable[[Intrinsic], tuple[int, ...]]:
    """A sort key that puts the compiler's favourite intrinsic first. `m` is M's innermost loop."""
    compute_bound = size == "very_large"

    def utilization(each: Intrinsic) -> float:
        return min(m / each.m, 1) * min(gemm.n / each.n, 1)

    def key(each: Intrinsic) -> tuple[int, ...]:
        work, operands = each.m * each.n * each.k, (each.m + each.n) * each.k
        mostly_padding = m < each.m and gemm.n < each.n
        return (
            mostly_padding * each.m,
            gemm.k % (SCALE_BLOCK if each.scaled else each.k) != 0,
            m % each.m != 0 or gemm.n % each.n != 0,
            work * (mostly_padding and utilization(each) >= LOW_UTILIZATION),
            *((-work, operands, each.k) if compute_bound else (-operands, -each.k)),
        )

    return key


def _k_tiles(gemm: Gemm, intrinsic: Intrinsic, seeds: Seeds) -> int:
    if intrinsic.sparse:
        return seeds.k_tiles
    wanted = ceil_div(seeds.k_bits // gemm.bits, intrinsic.k) or seeds.k_tiles
    return math.gcd(ceil_div(gemm.k, intrinsic.k), wanted)


def _copies_evenly(gemm: Gemm, schedule: _Schedule, gpu: Gpu) -> bool:
    """Whether each operand's rows of 128-bit vectors and the threads divide one into the other."""
    threads = schedule.subgroups_m * schedule.subgroups_n * gpu.subgroup_size
    *outer, k = schedule.tile
    rows = [k if inner else size for size, inner in zip(outer, gemm.k_innermost, strict=True)]
    vectors = [row * gemm.bits // VECTOR_BITS for row in rows]
    return all(count % threads == 0 or threads % count == 0 for count in vectors)


def _choose(
    problem: Gemm, target: Target, parameters: Parameters, accept: Callable[[_Schedule], bool]
) -> _Schedule | None:
    """The compiler's schedule, shrunk until `accept` agrees. It prefers one with no padding."""
    gpu = gpu_of(target)
    gemm, m_loops = _padded(problem, parameters)
    size = size_class(gemm, target, parameters)
    usable = gpu.intrinsics_for(gemm)
    ranked = sorted((i for i in usable if not i.virtual), key=_preference(gemm, m_loops[-1], size))

    def divides(m: int, n: int, k: int) -> bool:
        return not (m_loops[-1] % m or gemm.n % n or gemm.k % k)

    for exact in (True, False):
        chosen = next((i for i in ranked if not exact or divides(i.m, i.n, i.k)), None)
        if chosen is None:
            continue
        if gemm.m <= parameters["sparse_max_m"]:
            chosen = next((i for i in usable if i.sparse and gemm.k % (2 * i.k) == 0), chosen)
        seeds = seeds_for(gemm, size, chosen, target, parameters)
        loops = [*m_loops[:-1], ceil_div(m_loops[-1], chosen.m)]
        on_m, on_n = share_out(loops, ceil_div(gemm.n, chosen.n), seeds, parameters)
        subgroups_m, tiles_m = (
            math.prod(s.subgroups for s in on_m),
            math.prod(s.tiles for s in on_m),
        )
        first = _Schedule(
            chosen, subgroups_m, on_n.subgroups, tiles_m, on_n.tiles, _k_tiles(gemm, chosen, seeds)
        )
        for schedule in first.shrinking():
            m, n, k = schedule.tile
            may_pad = not exact and gemm.dynamic == STATIC
            whole = may_pad or not (gemm.m % m or gemm.n % n or gemm.k % k)
            if whole and _copies_evenly(gemm, schedule, gpu) and accept(schedule):
                return schedule
    return None


def _as_planned(problem: Problem) -> Gemm:
    """The compiler plans for one block of a dynamic M."""
    gemm = Gemm(**problem)
    return replace(gemm, m=gemm.m_multiple, m_multiple=1) if gemm.m_multiple > 1 else gemm


def _has_schedule(problem: Problem, gpu: Gpu) -> bool:
    gemm = Gemm(**problem)
    if gemm.open_sizes or is_thin(gemm, gpu.subgroup_size):
        return False
    return bool(gpu.intrinsics_for(gemm))


def _direct_load(gemm: Gemm, gpu: Gpu, schedule: _Schedule) -> str:
    lane_elements = schedule.intrinsic.n * schedule.intrinsic.k // gpu.subgroup_size
    swizzles = gemm.bits == 16 and any(gemm.k_innermost) and lane_elements >= SWIZZLE_ELEMENTS
    return "dma_xor" if swizzles else "dma"


def _tries_dma(gemm: Gemm, gpu: Gpu) -> bool:
    plain = gemm.kind == "gemm" and gemm.bits == 16 and gemm.layout != "tn"
    return gpu.has_dma and (plain or (gemm.scaled and gemm.dtype == "f8"))


def _keeps_dma(gemm: Gemm, target: Target, schedule: _Schedule, parameters: Parameters) -> bool:
    gpu, (m, n, k) = gpu_of(target), schedule.tile
    narrowest = gpu.subgroup_size * NARROW_DMA_BITS // 8
    if schedule.intrinsic.sparse or (gemm.scaled and math.gcd(m, n) * k // SCALE_BLOCK % narrowest):
        return False
    workgroups = gemm.batch * ceil_div(gemm.m, m) * ceil_div(gemm.n, n)
    if target.fields["compiler_knows_chip"] and workgroups <= target.fields["cus"]:
        return True
    resident = gpu.lds_bytes // schedule.buffer_bytes(gemm)
    return not resident // parameters["stages"] < parameters["dma_min_workgroups"] <= resident


def _copying(gemm: Gemm, target: Target, parameters: Parameters) -> Config | None:
    room = gpu_of(target).lds_bytes
    schedule = _choose(gemm, target, parameters, lambda s: s.buffer_bytes(gemm) <= room)
    return schedule.config("copy", int(parameters["stages"])) if schedule else None


def iree(problem: Problem, target: Target, parameters: Parameters) -> Config | None:
    gemm, gpu, stages = _as_planned(problem), gpu_of(target), int(parameters["stages"])
    if not _has_schedule(problem, gpu):
        return None
    if _tries_dma(gemm, gpu):
        room = gpu.lds_bytes // stages
        schedule = _choose(gemm, target, parameters, lambda s: s.buffer_bytes(gemm) <= room)
        if schedule and _keeps_dma(gemm, target, schedule, parameters):
            return schedule.config(_direct_load(gemm, gpu, schedule), stages)
    return _copying(gemm, target, parameters)


def direct_load_2x(problem: Problem, target: Target, parameters: Parameters) -> Config | None:
    """Multiplies the MN seed, then shrinks to an aligned schedule, or failing that to any."""
    gemm, gpu, stages = _as_planned(problem), gpu_of(target), int(parameters["stages"])
    if not gpu.has_dma or not _has_schedule(problem, gpu):
        return iree(problem, target, {**parameters, "mn_tile_multiplier": 1})
    alignment = max(1, gpu.subgroup_size * int(parameters["dma_alignment_bits"]) // gemm.bits)

    def fits(schedule: _Schedule) -> bool:
        return schedule.buffer_bytes(gemm) * stages <= gpu.lds_bytes

    def aligned(schedule: _Schedule) -> bool:
        m, n, k = schedule.tile
        return fits(schedule) and m * k % alignment == 0 and n * k % alignment == 0

    schedule = _choose(gemm, target, parameters, aligned) or _choose(gemm, target, parameters, fits)
    if schedule is None:
        return None
    # IREE cannot compile these two with DMA, so they keep the plan's tiles and are copied.
    copied = gemm.dtype == "f4" or schedule.intrinsic.sparse
    return schedule.config("copy" if copied else _direct_load(gemm, gpu, schedule), stages)


def _plan_parameters(target: Target) -> Parameters:
    return {
        **stock_parameters(target),
        "mn_tile_multiplier": 2,
        "dma_alignment_bits": WIDE_DMA_BITS,
    }


HEURISTICS = (
    Heuristic("iree", stock_parameters, iree, TUNABLE, sweep, seeds_header),
    Heuristic(
        "direct_load_2x",
        _plan_parameters,
        direct_load_2x,
        {"mn_tile_multiplier": Choices.of(0.25, 0.5, 1, 2, 4, 8)},
        sweep,
        seeds_header,
    ),
)
