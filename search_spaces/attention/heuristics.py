"""The baseline: the schedule that IREE chooses for attention."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from search_spaces.attention.problems import Attention
from search_spaces.attention.schedules import Schedule, intrinsics_for
from search_spaces.fields import Config, Problem
from search_spaces.heuristic import Heuristic, Parameters
from search_spaces.mma.gpu import gpu_of
from search_spaces.mma.intrinsics import Intrinsic
from search_spaces.mma.problems import STATIC
from search_spaces.mma.schedules import VECTOR_BITS
from search_spaces.target import Target

SEEDS = {"subgroups": 4, "mn_tiles": 4, "k_tiles": 4}


def _preference(each: Intrinsic) -> tuple[int, int, bool]:
    return -(each.m + each.n) * each.k, -each.k, each.virtual


def _seeded(
    op: Attention, target: Target, qk: Intrinsic, pv: Intrinsic, seeds: Parameters
) -> Schedule:
    """Tiles go to the values' width first, and subgroups to the queries."""
    tiles_n = math.gcd(op.n // pv.n, int(seeds["mn_tiles"]))
    subgroups = math.gcd(op.m // pv.m, int(seeds["subgroups"]))
    tiles_m = math.gcd(op.m // pv.m // subgroups, int(seeds["mn_tiles"]) // tiles_n)
    tile_kv = math.gcd(op.kv // pv.k, int(seeds["k_tiles"])) * pv.k
    tile_m, tile_n = subgroups * tiles_m * pv.m, tiles_n * pv.n
    return Schedule(op, gpu_of(target), qk, pv, subgroups, tile_m, tile_n, tile_kv, True, 0)


def _shrinking(s: Schedule) -> Iterator[Schedule]:
    """Itself, then ever smaller schedules in the order that the compiler tries them."""
    yield s
    while s.tile_m > s.subgroups * s.pv.m:
        yield (s := replace(s, tile_m=s.tile_m - s.subgroups * s.pv.m))
    while s.tile_n > s.pv.n:
        yield (s := replace(s, tile_n=s.tile_n - s.pv.n))
    while s.tile_kv > s.pv.k:
        yield (s := replace(s, tile_kv=s.tile_kv - s.pv.k))
    while s.subgroups > 1:
        yield (s := replace(s, subgroups=s.subgroups - 1, tile_m=s.tile_m - s.pv.m))


def _seems_valid(s: Schedule) -> bool:
    """By the compiler's own rough test, which leaves out the padding of LDS."""
    op = s.op
    if op.m % s.tile_m or op.n % s.tile_n or op.kv % s.tile_kv:
        return False
    vectors = (row * op.bits // VECTOR_BITS for row in (op.head_dim, s.tile_kv, s.tile_n))
    if any(count and count % s.threads and s.threads % count for count in vectors):
        return False
    scores = s.tile_m * s.tile_kv if s.stages_scores else 0
    elements = (s.tile_m + s.tile_kv) * op.head_dim + s.tile_kv * s.tile_n + scores
    return elements * op.bits // 8 <= s.gpu.lds_bytes


def iree(problem: Problem, target: Target, parameters: Parameters) -> Config | None:
    """None where it uses no matrix instruction: for dynamic, short or unaligned sizes."""
    op = Attention(**problem)
    if op.dynamic != STATIC or op.is_thin:
        return None
    usable = [i for i in intrinsics_for(op, gpu_of(target)) if not (op.m % i.m or op.n % i.n)]
    seeded = [
        _seeded(op, target, qk, pv, parameters)
        for qk, pv in product(usable, usable)
        if qk.m == pv.m and not (op.head_dim % qk.k or op.kv % pv.k or op.kv % qk.n)
    ]
    if not seeded:
        return None
    first = min(seeded, key=lambda s: (s.stages_scores, _preference(s.qk), _preference(s.pv)))
    chosen = next(filter(_seems_valid, _shrinking(first)), None)
    return chosen.config if chosen else None


HEURISTICS = (Heuristic("iree", lambda _: SEEDS, iree),)
