"""Lists the schedules that are worth searching."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from search_spaces.arithmetic import ceil_div
from search_spaces.attention import legality
from search_spaces.attention.problems import THIN, Attention
from search_spaces.attention.schedules import Schedule, intrinsics_for
from search_spaces.configs import Configs
from search_spaces.fields import Config
from search_spaces.mma.gpu import gpu_of
from search_spaces.space import Candidates
from search_spaces.target import Target

SUBGROUPS = (1, 2, 4, 8)
TILES_M = (1, 2, 4)
TILES_KV = (16, 32, 64, 128)
WAVES_PER_EU = (0, 2)
MOST_PASSES = 4
"""A narrower tile of the values has the scores computed more often than this."""


def _rough(op: Attention, target: Target) -> Iterator[Config]:
    usable = intrinsics_for(op, gpu_of(target))
    for qk, pv in product(usable, usable):
        if qk.m != pv.m or op.head_dim % qk.k:
            continue
        widths = [
            n for n in range(pv.n, min(op.n, legality.LONGEST_TILE) + 1, pv.n) if op.n % n == 0
        ]
        widths = [n for n in widths if n * MOST_PASSES >= op.n] or widths[-1:]
        rows = [(count, count * tiles * pv.m) for count, tiles in product(SUBGROUPS, TILES_M)]
        rows = [
            pair for pair in rows if op.is_dynamic("m") or pair[1] < 2 * ceil_div(op.m, pv.m) * pv.m
        ]
        keys = [n for n in TILES_KV if op.is_dynamic("kv") or n < 2 * max(op.kv, pv.m, pv.k)]
        for (subgroups, tile_m), tile_n, tile_kv, promote_q, waves in product(
            rows, widths, keys, (False, True), WAVES_PER_EU
        ):
            yield {
                "qk_intrinsic": qk.name,
                "pv_intrinsic": pv.name,
                "subgroups": subgroups,
                "tile_m": tile_m,
                "tile_n": tile_n,
                "tile_kv": tile_kv,
                "promote_q": promote_q,
                "waves_per_eu": waves,
            }


@lru_cache(maxsize=64)
def candidates(op: Attention, target: Target) -> Candidates:
    gpu = gpu_of(target)
    if op.is_thin:
        note = f"IREE has kernels of its own for up to {THIN} queries, so it is left to choose."
        return Candidates(Configs({}), (note,))
    rough = list(_rough(op, target))
    reasons = [legality.reason(Schedule.of(op, gpu, config)) for config in rough]
    legal = [config for config, reason in zip(rough, reasons, strict=True) if not reason]
    if legal:
        return Candidates(Configs.from_rows(legal))
    no_fit = f"no intrinsic of {gpu.arch} for {op.dtype} attention divides its head size."
    commonest = Counter(reasons).most_common(1)[0][0] if reasons else no_fit
    return Candidates(Configs({}), (f"No legal candidate: {commonest}",))
