"""Plays address streams through LRU caches."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import count

import numpy as np

from search_spaces.configs import Bools, Floats, Ints
from search_spaces.gather.gpu import Gpu
from search_spaces.gather.indices import indices, uniform
from search_spaces.gather.problems import Gather

INDICES, DATA, OUTPUT = STREAMS = range(3)
MINIATURE_LINES = 400
MINIATURE_REQUESTS = 6000
LEAST_LAUNCHES = 2
RUN_ELEMENTS = 1024
SAMPLED_RUNS = 8


def misses(lines: Ints, capacity: int) -> Bools:
    """Which of these reads miss a fully associative LRU cache that starts empty."""
    # A miss draws the next serial number, and a hit gives back an earlier one.
    read = lru_cache(maxsize=capacity)(partial(next, count(1)))
    serials = np.fromiter(map(read, lines.tolist()), np.int64, len(lines))
    return np.diff(np.maximum.accumulate(serials), prepend=0) > 0


def addresses(g: Gather, stream: int, outputs: Ints, launch: Ints | int = 0) -> Ints:
    """The byte of one array that each output element reads or writes."""
    if stream == OUTPUT:
        return outputs * g.element_bytes
    rows, within = np.divmod(outputs, g.inner)
    slab, position = np.divmod(rows, g.picks)
    if stream == INDICES:
        return (launch % g.index_sets * g.picks + position) * g.index_bytes
    found: Ints = (
        (slab * g.rows + indices(g, position, launch)) * g.inner + within
    ) * g.pitch_bytes
    return found


@lru_cache(maxsize=256)
def missed_lines(g: Gather, gpu: Gpu, l2_slices: int) -> Floats:
    """The lines of each stream that one launch misses in L2, and in the last-level cache.

    These caches hardly care which thread asks, so all of a problem's configs share one answer, and
    its sampling noise cannot decide between them.
    """
    arriving, levels = requested_lines(g, gpu), []
    for capacity, caches in ((gpu.l2_slice_bytes, l2_slices), (gpu.last_level_cache_bytes, 1)):
        if capacity and arriving.any():
            arriving = arriving * shared_miss_shares(
                g, (arriving / caches).tolist(), capacity, gpu.line_bytes
            )
        levels.append(arriving)
    return np.array(levels)


@lru_cache(maxsize=256)
def requested_lines(g: Gather, gpu: Gpu) -> Floats:
    """The lines that each stream asks for, if runs of neighbouring outputs ask for theirs once."""
    length = min(RUN_ELEMENTS, g.elements)
    starts = (uniform(np.arange(SAMPLED_RUNS)) * (g.elements // length)).astype(np.int64) * length
    outputs = starts[:, None] + np.arange(length)
    used = (g.index_bytes > 0, g.loads, g.stores)
    lines = [distinct(addresses(g, s, outputs) // gpu.line_bytes).mean() * used[s] for s in STREAMS]
    asked: Floats = np.array(lines) * (g.elements / length)
    return asked


def distinct(values: Ints) -> Ints:
    """How many different values lie along the last axis."""
    found: Ints = np.count_nonzero(np.diff(np.sort(values), prepend=-1), axis=-1)
    return found


def shared_miss_shares(g: Gather, requests: Sequence[float], capacity: int, line: int) -> Floats:
    """The share of each stream's requests that miss a shared cache, launch after launch.

    A real cache sees millions of requests, so a miniature is played: one request in `scale` is
    kept, lines are `scale` times as long, and the cache holds `scale` times fewer of them.
    """
    all_indices = g.index_sets * g.picks * g.index_bytes
    arrays = all_indices + g.elements * g.element_bytes + g.outer * g.rows * g.inner * g.pitch_bytes
    if arrays <= capacity:
        return np.zeros(len(STREAMS))
    if all_indices <= capacity:
        # Too few launches are played to come back to each buffer of indices.
        g = replace(g, index_sets=1)
    by_size = capacity / line / MINIATURE_LINES
    scale = max(1, round(max(by_size, sum(requests) * LEAST_LAUNCHES / MINIATURE_REQUESTS)))
    rates = [round(each / scale) or each / scale for each in requests]
    launches = max(LEAST_LAUNCHES, int(MINIATURE_REQUESTS / sum(rates)))
    times, lines = [], []
    for stream, rate in enumerate(rates):
        serial = np.arange(int(launches * rate))
        launch, part = np.divmod(serial + 0.5, rate or 1)
        outputs = np.minimum((part / (rate or 1) * g.elements).astype(np.int64), g.elements - 1)
        if stream == DATA:
            outputs = _any_slab_nearby(g, outputs, serial, rate)
        times.append((serial + 0.5) / (rate or 1))
        found = addresses(g, stream, outputs, launch.astype(np.int64))
        lines.append(found // (line * scale) * len(STREAMS) + stream)
    order = np.argsort(np.concatenate(times), kind="stable")
    played = np.concatenate(lines)[order]
    missed = misses(played, max(1, capacity // (line * scale)))
    warm = np.concatenate(times)[order] >= launches // 2
    streams = played[warm] % len(STREAMS)
    counted = np.bincount(streams, minlength=len(STREAMS))
    return np.bincount(streams, missed[warm], len(STREAMS)) / np.maximum(counted, 1)


def _any_slab_nearby(g: Gather, outputs: Ints, serial: Ints, rate: float) -> Ints:
    """Evenly spaced samples would visit the same few parts of the data in every launch."""
    if g.pattern == "sequential" or g.rows == 1:
        return outputs
    spacing = g.elements / max(rate, 1)
    shift = ((uniform(serial) - 0.5) * spacing).astype(np.int64)
    shift -= np.fmod(shift, g.inner) * (g.inner > spacing)
    return (outputs + shift) % g.elements
