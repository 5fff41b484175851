"""The constraints on a schedule, each with the words for a config that breaks it.

The first group is IREE's own, as `--iree-codegen-emit-pipeline-constraints` prints it. The compiler
takes some schedules that break those without a word. The rest are what it fails to compile.
"""

import math

from search_spaces.arithmetic import ceil_div
from search_spaces.attention.schedules import Schedule, intrinsics_for
from search_spaces.mma.schedules import VECTOR_BITS

LONGEST_TILE = 512


def reason(s: Schedule) -> str:
    """Empty for a legal schedule."""
    checks = (_of_intrinsics, _of_tiles, _of_copies, _of_short_keys, _of_masks, _of_lds)
    return next(filter(None, (check(s) for check in checks)), "")


def _of_intrinsics(s: Schedule) -> str:
    usable = intrinsics_for(s.op, s.gpu)
    for each in (s.qk, s.pv):
        if each not in usable:
            names = ", ".join(other.name for other in usable) or "none"
            return f"{each.name} is not one of {s.gpu.arch}'s for {s.op.dtype} attention: {names}."
    if s.qk.m != s.pv.m:
        return "the two intrinsics must have one accumulator layout: both 16x16, or both 32x32."
    if s.op.head_dim % s.qk.k:
        return f"head_dim {s.op.head_dim} is no multiple of the QK intrinsic's depth, {s.qk.k}."
    return ""


def _of_tiles(s: Schedule) -> str:
    if s.threads > s.gpu.max_threads:
        return f"{s.subgroups} subgroups are over a workgroup's {s.gpu.max_threads} threads."
    multiples = {
        "tile_m": (s.tile_m, s.subgroups * s.pv.m, "subgroups times the intrinsic's rows"),
        "tile_n": (s.tile_n, s.pv.n, "the intrinsic's columns"),
        "tile_kv": (s.tile_kv, max(s.qk.n, s.pv.k), "QK's columns and PV's depth"),
    }
    for name, (tile, unit, meaning) in multiples.items():
        if tile % unit:
            return f"{name} is {tile}, and must be a multiple of {unit}: {meaning}."
        if tile > LONGEST_TILE:
            return f"{name} is {tile}, and may be {LONGEST_TILE} at most."
    if s.op.n % s.tile_n:
        return f"tile_n is {s.tile_n}, and must divide the values' width, {s.op.n}."
    return ""


def _of_copies(s: Schedule) -> str:
    for name, (rows, columns) in s.copied_tiles.items():
        loops = s.lengths_m if name == "Q" and s.op.m_multiple > 1 else (rows,)
        if not _deals_evenly((*loops, columns), s.threads, VECTOR_BITS // s.op.bits):
            return (
                f"{s.threads} threads cannot share the copy of {name}'s {rows}x{columns} tile "
                "evenly, which IREE cannot compile. Change the tile or the subgroups."
            )
    return ""


def _deals_evenly(shape: tuple[int, ...], threads: int, widest: int) -> bool:
    """Threads are dealt to vectors from the last axis, and one count must divide the other."""
    *outer, columns = shape
    share, spare = divmod(math.prod(shape), threads)
    width = min(columns, widest if spare else min(widest, share))
    if columns % width:
        if spare:
            return False
        width = 1
    for size in (columns // width, *reversed(outer)):
        if threads % size and size % threads:
            return False
        threads = max(1, threads // size)
    return True


def _of_short_keys(s: Schedule) -> str:
    """Keys that fit in one step are padded by each product to its own intrinsic."""
    if s.op.is_dynamic("kv") or s.op.kv > s.tile_kv:
        return ""
    by_qk, by_pv = (ceil_div(s.op.kv, unit) * unit for unit in (s.qk.n, s.pv.k))
    if by_qk == by_pv:
        return ""
    return (
        f"QK pads the {s.op.kv} keys to {by_qk} and PV to {by_pv}, which IREE cannot compile. "
        "Use a tile_kv below the keys' count, or other intrinsics."
    )


def _of_masks(s: Schedule) -> str:
    """Where the last tile of both the queries and the keys may be short."""
    if s.stages_masks:
        return (
            "IREE cannot mask both queries and keys when the scores pass through LDS. That needs "
            "16-bit inputs and the shallower PV intrinsic, or tiles that divide one of the two."
        )
    if s.pads_keys and s.pads_rows and not s.is_one_tile and _masks_look_alike(s):
        return (
            "IREE confuses the masks of queries and keys of one length. Change tile_m or tile_kv."
        )
    return ""


def _masks_look_alike(s: Schedule) -> bool:
    """A mask's length is in elements or in intrinsics. These pairs were seen to fail."""
    rows = s.lengths_m[-1] if s.op.m_multiple > 1 else s.rows
    intrinsics = {rows // s.pv.m, s.keys // s.pv.k, s.tile_n // s.pv.n}
    return s.keys in (rows, s.rows, rows // s.pv.m) or len(intrinsics) == 1


def _of_lds(s: Schedule) -> str:
    if s.lds_bytes <= s.gpu.lds_bytes:
        return ""
    return f"it needs {s.lds_bytes} bytes of LDS, and a workgroup has {s.gpu.lds_bytes}."
