"""How many bytes a launch asks of each level of memory, from expected values alone."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Floats
from search_spaces.gather.kernels import Launches
from search_spaces.gather.problems import Gather

SWEEP_FALL = 4
"""LRU keeps nothing of a sweep that is too long. Real caches lose it about this steeply."""


@dataclass(frozen=True)
class Traffic:
    """Bytes over the whole launch that reach L1, L2, the last-level cache and memory."""

    indices: list[Floats]
    data: list[Floats]
    output: list[Floats]


def touched_bytes(g: Gather, run: Any, granule: int, lanes: Any = math.inf) -> Floats:
    """The distinct data that a run of neighbouring outputs reads, in whole granules.

    `lanes` limits the rows, for one instruction that reads only some of the run.
    """
    row_bytes = g.inner * g.pitch_bytes
    slabs = np.maximum(run / (g.picks * g.inner), 1)
    covered = np.clip(run / g.inner, 1, g.picks)
    draws = np.maximum(np.minimum(covered, lanes / slabs), 1)
    # A bin is a row, or the rows that share a granule.
    bins = max(1.0, g.rows * min(1, row_bytes / granule))
    if g.pattern == "sequential":
        distinct = np.clip(covered * bins / g.rows, 1, bins)
    elif g.pattern == "zipf":
        sure = np.minimum(draws / math.log1p(g.rows), bins)
        shared = math.log(g.rows / bins) / math.log1p(g.rows)
        distinct = np.clip(sure * (1 + np.log(bins / sure)), 1, 1 + draws * (1 - shared))
    else:
        reach = np.maximum(bins * covered / g.picks, 1) if g.pattern == "sorted" else bins
        distinct = np.maximum(-reach * np.expm1(-draws / reach), 1)
    read_bytes = np.minimum(run * g.pitch_bytes, row_bytes)
    overhang = 0 if g.pattern == "sequential" else granule - math.gcd(row_bytes, granule)
    bin_bytes = np.maximum(read_bytes + overhang * (g.inner > 1), granule)
    slab_bytes = np.minimum(np.minimum(distinct, draws) * bin_bytes, g.rows * row_bytes)
    touched: Floats = np.clip(slabs * slab_bytes, granule, lanes * granule)
    return touched


def _kept(pattern: str, footprint: Any, capacity: Any, unit: float) -> Any:
    """The share of reads that find a footprint's `unit`s still cached."""
    fits = np.minimum(capacity / footprint, 1)
    if pattern == "zipf":
        return np.log1p(fits * footprint / unit) / np.log1p(footprint / unit)
    return fits if pattern == "random" else fits**SWEEP_FALL


def _misses(each: Launches, asked: Floats, caches: Any, capacity: int) -> tuple[Floats, Floats]:
    """Within one launch, at a level of so many caches: the bytes read first, and read again."""
    g, line = each.gather, each.gpu.line_bytes
    slab, chunk = g.picks * g.inner, each.block_size * each.per_thread
    sharers = np.clip(slab / chunk, 1, caches)
    run = np.maximum(slab / sharers, np.minimum(chunk, g.elements))
    footprint = touched_bytes(g, run, line)
    first = np.minimum(g.elements / run * footprint, asked)
    # Sorted indices come back to a line at once, or never.
    unit = max(line, g.inner * g.pitch_bytes)
    kept = (
        1
        if g.pattern == "sorted" and unit <= capacity
        else _kept(g.pattern, footprint, capacity, unit)
    )
    return first, (asked - first) * (1 - kept)


def _across_launches(each: Launches, first: Floats, caches: Any, capacity: int) -> tuple[Any, Any]:
    """The shares of first reads, and of the indices and the output, that the last launch left."""
    g = each.gather
    streams = (g.picks * g.index_bytes + g.elements * g.element_bytes * g.stores) / caches
    reads, row_bytes = first / caches * g.loads, g.inner * g.pitch_bytes
    swept = _kept("sequential", streams + reads + 1, capacity, 1)
    if g.pattern == "sequential" or g.rows == 1 or not g.loads:
        return swept, swept
    table = np.maximum(g.outer * g.rows * row_bytes / np.minimum(caches, g.outer), 1)
    room = np.maximum(capacity - streams, capacity * reads / (reads + streams))
    law = "zipf" if g.pattern == "zipf" else "random"
    unit = max(row_bytes, each.gpu.line_bytes) * g.outer
    # When a launch reads most of the table, the next is one more sweep of it.
    whole = np.minimum(reads / table, 1)
    return whole * swept + (1 - whole) * _kept(law, table, room, unit), swept


@lru_cache(maxsize=1024)
def traffic(each: Launches) -> Traffic:
    g, gpu, line = each.gather, each.gpu, each.gpu.line_bytes
    blocks = ceil_div(each.threads, each.block_size)
    cus = np.minimum(blocks, gpu.cus)
    run = np.minimum(np.minimum(each.block_size, gpu.subgroup_size) * each.per_thread, g.elements)
    chunk = np.minimum(each.block_size * each.per_thread, g.elements)

    def index_lines(outputs: Any) -> Any:
        picks = np.clip(outputs / g.inner, 1, g.picks)
        return g.elements / outputs * np.ceil(picks * g.index_bytes / line) * line

    index_bytes = ceil_div(g.picks * g.index_bytes, line) * line
    once_a_cu = cus * index_bytes if index_bytes <= gpu.l1_bytes else np.inf
    indices = [index_lines(run), np.minimum(index_lines(chunk), once_a_cu)]
    data = [g.elements / run * touched_bytes(g, run, line)]
    # L1 starts every launch empty.
    data.append(np.add(*_misses(each, data[0], cus, gpu.l1_bytes)))
    written = np.full(len(run), float(g.elements * g.element_bytes * g.stores))
    output = [written, written]
    for caches, capacity in (
        (np.minimum(blocks, gpu.l2_slices), gpu.l2_slice_bytes),
        (1, gpu.last_level_cache_bytes),
    ):
        first, again = _misses(each, data[-1], caches, max(capacity, 1))
        data_kept, streams_kept = _across_launches(each, first, caches, max(capacity, 1))
        distinct = np.minimum(caches, g.outer) * index_bytes if index_bytes <= capacity else np.inf
        data.append(first * (1 - data_kept) + again if capacity else data[-1])
        # A buffer of indices is used again only after all the others.
        sets_kept = _kept("sequential", g.index_sets * index_bytes + 1, capacity, 1)
        indices_kept = np.minimum(streams_kept, sets_kept) * (distinct < np.inf)
        indices.append(np.minimum(indices[-1], distinct * (1 - indices_kept)))
        output.append(np.minimum(output[-1], written * (1 - streams_kept)))
    return Traffic(indices, [level * g.loads for level in data], output)
