"""What the waves of the busiest CU ask of memory, lane by lane."""

from dataclasses import dataclass

import numpy as np

from runners.gather.caches import DATA, INDICES, OUTPUT, STREAMS, addresses, distinct, misses
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Ints
from search_spaces.gather.gpu import Gpu
from search_spaces.gather.kernels import Launches
from search_spaces.gather.problems import Gather

TRACED_LANES = 8192
LEAST_TURNS = 4


@dataclass(frozen=True)
class Launch:
    gather: Gather
    gpu: Gpu
    per_thread: int
    block_size: int
    threads: int
    resident: int
    instructions: int
    index_loads: int
    data_loads: int
    stores: int
    trips: int

    @classmethod
    def of(cls, each: Launches, row: int) -> "Launch":
        columns = {k: v[row].item() for k, v in vars(each).items() if isinstance(v, np.ndarray)}
        return cls(each.gather, each.gpu, **columns)

    @property
    def items(self) -> int:
        return int(ceil_div(self.gather.elements, self.per_thread))

    @property
    def passes(self) -> int:
        return int(ceil_div(self.items, self.threads))

    @property
    def blocks(self) -> int:
        return int(ceil_div(self.threads, self.block_size))

    def waves_on_first_cu(self, threads: int) -> int:
        """In one pass of so many threads. Blocks are dealt to the CUs in turn."""
        whole, rest = divmod(threads, self.block_size)
        wave, cus = self.gpu.subgroup_size, self.gpu.cus
        ragged = ceil_div(rest, wave) if whole % cus == 0 else 0
        return int(ceil_div(whole, cus) * ceil_div(self.block_size, wave) + ragged)


@dataclass(frozen=True)
class Trace:
    """A row for each pass of a wave, in the order of issue. The last axis is the stream."""

    turn: Ints
    """Each place for a resident block runs one pass of one block a turn."""
    slot: Ints
    wave: Ints
    lanes: Ints
    instructions: tuple[int, ...]
    segments: Ints
    """That the lanes touch in L1, summed over the stream's instructions."""
    lines: Ints
    """That go on to L2."""
    rows: Ints
    """Of the data, which are cached or not independently of each other."""
    total: int
    """Passes of waves on the CU, traced or not."""


def trace(launch: Launch) -> Trace:
    g, gpu, width = launch.gather, launch.gpu, min(launch.gpu.subgroup_size, launch.block_size)
    cu_blocks, waves = ceil_div(launch.blocks, gpu.cus), ceil_div(launch.block_size, width)
    slots = min(launch.resident, cu_blocks)
    turns = max(LEAST_TURNS, TRACED_LANES // (slots * launch.block_size) // 2 * 2)
    turns = min(turns, ceil_div(cu_blocks, slots) * launch.passes)
    turn, slot, wave = np.indices((turns, slots, waves)).reshape(3, -1)
    block_start = (turn // launch.passes * slots + slot) * gpu.cus * launch.block_size
    thread, passed = block_start + wave * width, turn % launch.passes * launch.threads
    ends = np.minimum(
        block_start + launch.block_size, np.minimum(launch.threads, launch.items - passed)
    )
    lanes = np.minimum(ends - thread, width)
    turn, slot, wave, first, lanes = (
        x[lanes > 0] for x in (turn, slot, wave, thread + passed, lanes)
    )
    # An idle lane repeats the last active one, and so touches nothing more.
    items = first[:, None] + np.minimum(np.arange(width), lanes[:, None] - 1)
    outputs = items[:, None, :] * launch.per_thread + np.arange(launch.per_thread)[:, None]
    outputs = np.minimum(outputs, g.elements - 1)
    counts = (launch.index_loads, launch.data_loads, launch.stores)
    touched = [addresses(g, stream, outputs[:, :n]) for stream, n in enumerate(counts)]
    segments = [distinct(each // gpu.l1_bytes_per_cycle).sum(axis=1) for each in touched]
    lines = [*_l1_misses(touched[INDICES], touched[DATA], gpu)]
    lines.append(distinct(touched[OUTPUT] // gpu.line_bytes).sum(axis=1))
    whole, rest = divmod(launch.items, launch.threads)
    return Trace(
        turn=turn,
        slot=slot,
        wave=wave,
        lanes=lanes,
        instructions=counts,
        segments=np.stack(segments, axis=1),
        lines=np.stack(lines, axis=1),
        rows=outputs[:, -1, -1] // g.inner - outputs[:, 0, 0] // g.inner + 1,
        total=whole * launch.waves_on_first_cu(launch.threads) + launch.waves_on_first_cu(rest),
    )


def _l1_misses(index: Ints, data: Ints, gpu: Gpu) -> Ints:
    """Of each pass, for the indices and for the data. L1 starts a launch empty."""
    passes = len(index)
    tagged = [
        (each // gpu.line_bytes * len(STREAMS) + stream).reshape(passes, -1)
        for stream, each in ((INDICES, index), (DATA, data))
    ]
    lines = np.sort(np.hstack(tagged))
    row, column = np.diff(lines, prepend=-1).nonzero()
    asked = lines[row, column]
    missed = misses(asked, max(1, gpu.l1_bytes // gpu.line_bytes))
    cells = (row * 2 + asked % len(STREAMS))[missed]
    return np.bincount(cells, minlength=2 * passes).reshape(passes, 2).T
