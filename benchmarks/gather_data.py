"""Published measurements of GPUs, each as the launch that the gather model would be asked about."""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Floats
from search_spaces.gather.gpu import FAMILY, gpu_of
from search_spaces.gather.kernels import Launches, resident_blocks
from search_spaces.gather.problems import Gather
from search_spaces.target import Target, load_target

KIB, MIB = 2**10, 2**20
DOUBLE = 8
STREAM_ELEMENTS = 2**27
STREAM_INSTRUCTIONS = 12
SPATTER_INSTRUCTIONS = 50
SPATTER_INDICES_A_VALUE = 8
"""The pattern is not in the data. It is taken as a mesh's: nearly sorted, with values shared."""

# Each GPU's nearest built-in target, and where its maker's data sheet differs.
_AMPERE = {"max_waves_per_simd": 12, "l1_bytes": 128 * KIB, "l2_slices": 1}
_GPUS = {
    "a100_80": ("a100", {}),
    "a100_40": ("a100", {"bandwidth_tbps": 1.555}),
    "v100": (
        "a100",
        {
            "cus": 80,
            "clock_ghz": 1.38,
            "bandwidth_tbps": 0.9,
            "l1_bytes": 128 * KIB,
            "l2_slices": 1,
            "l2_slice_bytes": 6 * MIB,
        },
    ),
    "a40": (
        "a100",
        _AMPERE
        | {
            "cus": 84,
            "clock_ghz": 1.74,
            "bandwidth_tbps": 0.696,
            "max_blocks_per_cu": 16,
            "l2_slice_bytes": 6 * MIB,
        },
    ),
    "l40": (
        "a100",
        _AMPERE
        | {
            "cus": 142,
            "clock_ghz": 2.49,
            "bandwidth_tbps": 0.864,
            "max_blocks_per_cu": 24,
            "l2_slice_bytes": 96 * MIB,
        },
    ),
    "h100": ("h100", {}),
    "h100_pcie": ("h100", {"cus": 114, "clock_ghz": 1.755, "bandwidth_tbps": 2.0}),
    "gh200": ("h100", {"bandwidth_tbps": 4.0, "l2_slice_bytes": 30 * MIB}),
    "h200": ("h100", {"bandwidth_tbps": 4.8}),
    "mi100": (
        "mi210",
        {"cus": 120, "clock_ghz": 1.43, "bandwidth_tbps": 1.23, "max_waves_per_simd": 10},
    ),
    "mi210": ("mi210", {}),
    "mi300a": ("mi300x", {"cus": 228, "dispatchers": 6, "l2_slices": 6}),
    "mi300x": ("mi300x", {}),
    "rx6900xt": (
        "gfx1100",
        {
            "cus": 40,
            "clock_ghz": 2.56,
            "bandwidth_tbps": 0.512,
            "l1_bytes": 16 * KIB,
            "l2_slice_bytes": 4 * MIB,
            "last_level_cache_bytes": 128 * MIB,
        },
    ),
}
LATENCY_KIB = {
    "l1_latency_ns": 8,
    "l2_latency_ns": 2 * KIB,
    "last_level_latency_ns": 32 * KIB,
    "memory_latency_ns": MIB,
}
"""The buffer sizes whose latencies go into a GPU's description."""


@dataclass(frozen=True)
class Timed:
    kind: str
    """`launch`, `bandwidth`, `latency` or `spatter`."""
    target: Target
    launches: Launches
    us: Floats
    """For latency: of a hop, with no launch."""
    hops: int = 0


def _rows(folder: Path, name: str, *keys: str) -> dict[tuple[str, ...], list[dict[str, str]]]:
    groups = defaultdict(list)
    with gzip.open(folder / f"{name}.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            groups[tuple(row[key] for key in keys)].append(row)
    return groups


def _nearest(rows: list[dict[str, str]], kib: float) -> dict[str, str]:
    return min(rows, key=lambda row: abs(float(row["buffer_kib"]) - kib))


def _targets(folder: Path) -> dict[str, Target]:
    chases, targets = _rows(folder, "latency", "gpu"), {}
    for name, (base, own) in _GPUS.items():
        fields = {**load_target(FAMILY, base).fields, **own}
        if rows := chases.get((name,)):
            fields |= {k: float(_nearest(rows, v)["median_ns"]) for k, v in LATENCY_KIB.items()}
        targets[name] = Target(name, fields)
    return targets


def _launches(target: Target, gather: Gather, blocks, instructions, resident=None, threads=0):
    """One element a thread. These programs do not cap their launches."""
    gpu, blocks = gpu_of(target), np.array(blocks)
    ones = np.ones_like(blocks)
    return Launches(
        gather=gather,
        gpu=gpu,
        per_thread=ones,
        block_size=blocks,
        threads=ones * (threads or gather.elements),
        resident=resident_blocks(gpu, blocks) if resident is None else np.array(resident),
        instructions=ones * instructions,
        index_loads=ones * (gather.index_bytes > 0),
        data_loads=ones * gather.loads,
        stores=ones * gather.stores,
        trips=ones,
    )


def _stream(elements: int, **what: bool) -> Gather:
    return Gather(1, 1, elements, 1, DOUBLE, "sequential", index_bytes=0, **what)


def _small_kernels(folder: Path, targets: dict[str, Target], every: int) -> Iterator[Timed]:
    """Ordinary launches, as MIGraphX makes them, and not those from a graph."""
    sizes = list(_rows(folder, "small_kernels", "gpu", "launch", "elements").items())
    for (gpu, _, elements), rows in [each for each in sizes if each[0][1] == "stream"][::every]:
        # Two files do not name their block sizes, which double from column to column up to 1,024.
        blocks = [1024 >> len(rows) - 1 - int(row["column"]) for row in rows]
        each = _launches(targets[gpu], _stream(int(elements)), blocks, STREAM_INSTRUCTIONS)
        yield Timed(
            "launch", targets[gpu], each, np.array([float(r["us_per_launch"]) for r in rows])
        )


def _bandwidths(folder: Path, targets: dict[str, Target], every: int) -> Iterator[Timed]:
    """Triad is left out: it reads two arrays in some files and three in others."""
    for (gpu,), rows in _rows(folder, "stream_bandwidth", "gpu").items():
        rows, target = rows[:: min(every, 3)], targets[gpu]
        per_cu = np.array([int(row["threads"]) // target.fields["cus"] for row in rows])
        resident = np.maximum(
            per_cu // [int(row["block_size"]) for row in rows], ceil_div(per_cu, 1024)
        )
        for name, loads, stores in (("init", 0, 1), ("read", 1, 0), ("scale", 1, 1)):
            gather = _stream(STREAM_ELEMENTS, loads=bool(loads), stores=bool(stores))
            each = _launches(target, gather, per_cu // resident, STREAM_INSTRUCTIONS, resident)
            gb_per_s = np.array([float(row[f"{name}_gb_s"]) for row in rows])
            moved = STREAM_ELEMENTS * DOUBLE * (loads + stores)
            yield Timed("bandwidth", target, each, moved / gb_per_s / 1e3)


def _chases(folder: Path, targets: dict[str, Target], every: int) -> Iterator[Timed]:
    """One thread goes round a buffer many times, a line a hop."""
    for (gpu,), rows in _rows(folder, "latency", "gpu").items():
        described = [_nearest(rows, kib) for kib in LATENCY_KIB.values()]
        line = targets[gpu].fields["line_bytes"]
        for row in [row for row in rows if row not in described][::every]:
            lines = int(float(row["buffer_kib"]) * KIB // line)
            hops = 100 * lines
            gather = Gather(1, lines, 1, hops, line, "sequential", index_bytes=0, stores=False)
            each = _launches(targets[gpu], gather, [1], 0, threads=1)
            yield Timed(
                "latency", targets[gpu], each, np.array([float(row["median_ns"]) / 1e3]), hops
            )


def _spatter(folder: Path, targets: dict[str, Target], shared: int) -> Iterator[Timed]:
    """It reads an index and a double, and stores nothing. One H100 series repeats the A100's."""
    names = {"a100": "a100_80", "gracehopper": "gh200"}
    for (gpu, source), rows in _rows(folder, "spatter_gather", "gpu", "source").items():
        for row in rows if (gpu, source) != ("h100", "spatter") else ():
            target, megabytes = targets[names.get(gpu, gpu)], float(row["megabytes_moved"])
            picks = round(megabytes * 1e6 / DOUBLE)
            gather = Gather(
                1, picks // shared, 1, picks, DOUBLE, "sorted", index_sets=1, stores=False
            )
            each = _launches(target, gather, [1024], SPATTER_INSTRUCTIONS)
            yield Timed(
                "spatter", target, each, np.array([megabytes / float(row["mb_per_s"]) * 1e6])
            )


def read(folder: Path, every: int = 1, shared: int = SPATTER_INDICES_A_VALUE) -> list[Timed]:
    """One size in `every`, from the folder of gather data."""
    targets = _targets(folder)
    sources = (_small_kernels, _bandwidths, _chases)
    timed = [each for source in sources for each in source(folder, targets, every)]
    return [*timed, *_spatter(folder, targets, shared)]
