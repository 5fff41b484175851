"""Reads the public GEMM timings, and sets some aside from the design and the fit."""

import argparse
import csv
import gzip
import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autotune._core import registry
from autotune._core.context import Context
from search_spaces.configs import Bools, Configs, Floats
from search_spaces.fields import Config, Problem
from search_spaces.target import Target

PLUGIN = registry.load("mma")
SPACE = PLUGIN.space
LARGE = 1024
"""A vendor's kernel is a fair floor where every size reaches this. Smaller ones may split K."""

Row = Mapping[str, str]


@dataclass(frozen=True)
class Sweep:
    """Many timed schedules of one problem."""

    target: Target
    problem: Problem
    configs: Configs
    times_us: Floats
    systematic: Bools
    """The rows that were not chosen for being fast or favoured, and so give a fair error."""
    default_us: float


@dataclass(frozen=True)
class TunerRow:
    """IREE's default, and what AMD's tuner gained on it. Either figure may be absent."""

    target: Target
    problem: Problem
    default: Config
    default_us: float | None
    gain: float | None
    padded: bool
    """The default pads the problem. There the tuner searched another space than ours."""


@dataclass(frozen=True)
class VendorRow:
    target: Target
    problem: Problem
    time_us: float


@dataclass(frozen=True)
class DmaPair:
    """One schedule with a copy, then with DMA."""

    target: Target
    problem: Problem
    configs: Configs
    times_us: Floats
    is_latest: bool
    """Whether it was timed with the DMA that IREE has today, rather than an earlier attempt."""


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("what", choices=["model", "sim"])
    parser.add_argument("--data", type=Path, required=True)
    return parser.parse_args()


def is_held_out(row: Row) -> bool:
    """About half of all shapes, and the same ones in every file."""
    shape = "{m}x{n}x{k}".format(**row)
    return hashlib.sha256(shape.encode()).digest()[0] % 2 == 1


def _rows(data: Path, name: str) -> list[Row]:
    opener = gzip.open if name.endswith(".gz") else open
    with opener(data / "mma" / name, "rt") as file:
        return list(csv.DictReader(file))


def _part(data: Path, name: str, held_out: bool) -> list[Row]:
    return [row for row in _rows(data, name) if is_held_out(row) == held_out]


def _problem(row: Row) -> Problem:
    return SPACE.problem({field.name: row.get(field.name) for field in SPACE.problem_fields})


def _config(row: Row) -> Config:
    return SPACE.config({field.name: row[field.name] for field in SPACE.config_fields})


def sweeps(data: Path) -> list[Sweep]:
    groups = defaultdict(list)
    for row in [*_rows(data, "timings.csv"), *_rows(data, "timings_more.csv")]:
        if row["status"] == "ok":
            groups[row["target"], row["m"], row["n"], row["k"], row["dtype"]].append(row)
    return [
        Sweep(
            target=SPACE.target(rows[0]["target"]),
            problem=_problem(rows[0]),
            configs=Configs.from_rows([_config(row) for row in rows]),
            times_us=np.array([float(row["time_us"]) for row in rows]),
            systematic=np.array([row.get("systematic") != "False" for row in rows]),
            default_us=float(rows[0]["default_time_us"]),
        )
        for rows in groups.values()
    ]


def tuner_rows(data: Path, *, held_out: bool) -> list[TunerRow]:
    return [
        TunerRow(
            target=SPACE.target(row["target"]),
            problem=_problem(row),
            default=_config(row),
            default_us=float(row["default_time_us"]) if row["default_time_us"] else None,
            gain=100 / float(row["tuned_pct_of_default"]) if row["tuned_pct_of_default"] else None,
            padded=row["padded"] == "True",
        )
        for row in _part(data, "tuner_gains.csv", held_out)
    ]


def large_vendor_rows(data: Path, *, held_out: bool) -> list[VendorRow]:
    return [
        VendorRow(SPACE.target(row["target"]), _problem(row), float(row["time_us"]))
        for row in _part(data, "vendor.csv.gz", held_out)
        if min(int(row[size]) for size in "mnk") >= LARGE
    ]


def dma_pairs(data: Path, *, held_out: bool) -> list[DmaPair]:
    """The schedules are not published, so each is taken to be today's default for its row.

    All ran on an MI355X: `target` says only what the compiler was told.
    """
    pairs = []
    for row in _part(data, "dma_on_off.csv", held_out):
        context = Context.of(PLUGIN, row["target"], {"dma_alignment": "off"})
        problem = _problem({**row, "dtype": "bf16"})
        default = context.baseline(problem)
        both = [default | {"load": load} for load in ("copy", "dma_xor")] if default else []
        if both and not any(context.reasons(problem, both)):
            times_us = np.array([float(row["dma_off_us"]), float(row["dma_on_us"])])
            configs, is_latest = Configs.from_rows(both), row["pr"] == "24411"
            pairs.append(DmaPair(SPACE.target("mi355x"), problem, configs, times_us, is_latest))
    return pairs


def lost_occupancy() -> DmaPair:
    """From iree-org/iree issue 24375: DMA's two buffers leave room for one workgroup of three."""
    sizes = {"m": 150_000, "n": 2048, "k": 1024, "dtype": "bf16", "layout": "nt"}
    schedule = {"subgroups_m": 2, "subgroups_n": 2, "tiles_m": 2, "tiles_n": 4, "tiles_k": 4}
    both = [
        SPACE.config(schedule | {"intrinsic": "MFMA_F32_16x16x32_BF16", "load": load})
        for load in ("copy", "dma_xor")
    ]
    times_us = np.array([1003.8, 1881.2])
    return DmaPair(
        SPACE.target("mi355x"), SPACE.problem(sizes), Configs.from_rows(both), times_us, True
    )
