"""The constants behind IREE's default schedule, each a named parameter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from search_spaces.arithmetic import ceil_div
from search_spaces.fields import Options
from search_spaces.files.templates import render
from search_spaces.heuristic import Choices, Constants
from search_spaces.mma.intrinsics import Intrinsic
from search_spaces.mma.problems import SCALE_BLOCK, Gemm
from search_spaces.target import Target

SIZES = ("small", "medium", "large", "very_large")

# Subgroups, MN tiles a subgroup, K tiles and K bits, for small, medium and larger problems.
_SEEDS = {
    "gemm": [(2, 2, 4, 2048), (4, 8, 4, 2048), (4, 16, 2, 512)],
    "scaled": [(2, 2, 4, 2048), (8, 32, 4, 512), (8, 32, 2, 512)],
    "conv": [(2, 2, 4, 1024), (8, 4, 4, 2048), (8, 8, 2, 512)],
}
_RDNA4_SEEDS = _SEEDS | {
    "gemm": [(2, 2, 4, 2048), (4, 4, 4, 1024), (8, 16, 4, 1024)],
    "conv": [(2, 2, 4, 1024), (8, 4, 4, 1024), (8, 8, 4, 1024)],
}
_CUTOFFS = {
    # Multiples of the chip's peak TFLOPS per TB/s.
    "small_cutoff": 0.05,
    "large_cutoff": 5.0,
    "very_large_cutoff": 22.0,
    # Intensities, where the compiler knows no chip.
    "plain_small_cutoff": 1.0,
    "plain_large_cutoff": 1000.0,
    "plain_very_large_cutoff": 7000.0,
    "scaled_small_cutoff": 100.0,
    "scaled_large_cutoff": 10000.0,
    "scaled_very_large_cutoff": 70000.0,
}
_LIMITS = {
    "coarse_padding": 128,
    "fine_padding": 32,
    "boost_min_rounds": 2,
    "lopsided_ratio": 4,
    "lopsided_min_tiles": 8,
    "sparse_max_m": 8,
    "dma_min_workgroups": 2,
    "stages": 2,
}
_SEED_CHOICES = {
    "subgroups": Choices.of(1, 2, 4, 8, 16),
    "mn_tiles": Choices.of(1, 2, 4, 8, 16, 32, 64),
    "k_tiles": Choices.of(1, 2, 4, 8),
    "k_bits": Choices.of(256, 512, 1024, 2048, 4096, 8192),
}
_SEED_PARAMETERS = {
    f"{kind}_{size}_{name}": choices
    for kind in _SEEDS
    for size in SIZES
    for name, choices in _SEED_CHOICES.items()
}
TUNABLE = _SEED_PARAMETERS | {"boost_mn_tiles": Choices.of(0, 16, 32, 64)}
# N and K, from BERT large to Llama 3 70B.
_LAYERS = (
    (1024, 4096),
    (4096, 1024),
    (4096, 4096),
    (6144, 4096),
    (4096, 14336),
    (28672, 4096),
    (8192, 28672),
)
_IREE_NAMES = {
    "boost_mn_tiles": "boostMNTileCountPerSubgroup",
    "min_utilization": "minUtilizationThreshold",
}


@dataclass(frozen=True)
class Seeds:
    subgroups: int
    mn_tiles: int
    k_tiles: int
    k_bits: int
    """Takes precedence over `k_tiles` unless it is zero."""


@lru_cache(maxsize=64)
def stock_parameters(target: Target) -> Mapping[str, float]:
    arch = target.fields["arch"]
    parameters: dict[str, float] = {**_CUTOFFS, **_LIMITS}
    for kind, rows in (_RDNA4_SEEDS if arch.startswith("gfx120") else _SEEDS).items():
        for size, row in zip(SIZES, [*rows, rows[-1]], strict=True):
            for name, value in vars(Seeds(*row)).items():
                parameters[f"{kind}_{size}_{name}"] = value
    cdna4 = arch == "gfx950"
    return parameters | {"boost_mn_tiles": 32 * cdna4, "min_utilization": 0.5 * cdna4}


def size_class(gemm: Gemm, target: Target, parameters: Mapping[str, float]) -> str:
    elements = gemm.m * gemm.n + (gemm.m + gemm.n) * gemm.k
    elements += gemm.scaled * (gemm.m + gemm.n) * (gemm.k // SCALE_BLOCK)
    intensity = 2 * gemm.m * gemm.n * gemm.k // elements
    chip = target.fields
    prefix, balance = "scaled_" if gemm.scaled else "plain_", 1.0
    if chip["compiler_knows_chip"] and not gemm.scaled:
        bandwidth = chip["compiler_bandwidth_tbps"] or chip["bandwidth_tbps"]
        prefix, balance = "", chip["peak_tflops"][gemm.dtype] / bandwidth
    if intensity <= parameters[f"{prefix}small_cutoff"] * balance:
        return "small"
    for size in ("very_large", "large"):
        if intensity >= parameters[f"{prefix}{size}_cutoff"] * balance:
            return size
    return "medium"


def seeds_for(
    gemm: Gemm, size: str, intrinsic: Intrinsic, target: Target, parameters: Mapping[str, float]
) -> Seeds:
    """The seeds of the problem's class, adjusted so that its workgroups fill the chip."""
    seeds = Seeds(*(int(parameters[f"{gemm.kind}_{size}_{n}"]) for n in Seeds.__annotations__))
    tiles = max(1, int(seeds.mn_tiles * parameters.get("mn_tile_multiplier", 1)))
    cus = target.fields["cus"]
    if size == "small" or not target.fields["compiler_knows_chip"]:
        return replace(seeds, mn_tiles=tiles)

    def workgroups(tiles: int) -> int:
        return gemm.m * gemm.n // (tiles * seeds.subgroups * intrinsic.m * intrinsic.n)

    def utilization(count: int) -> float:
        return count / (ceil_div(count, cus) * cus) if count else 0.0

    while tiles > 1 and workgroups(tiles) < cus:
        tiles //= 2
    if gemm.kind == "gemm" and size == "large":
        boost = int(parameters["boost_mn_tiles"])
        ample = boost > tiles and workgroups(boost) >= parameters["boost_min_rounds"] * cus
        if ample and gemm.k <= max(gemm.m, gemm.n):
            tiles = boost
        while tiles > 1 and utilization(workgroups(tiles)) < parameters["min_utilization"]:
            tiles //= 2
    return replace(seeds, mn_tiles=tiles)


def seeds_header(parts: Sequence[Constants], options: Options) -> str:
    return render(
        Path(__file__).with_name("seeds.hpp.j2"),
        parts=parts,
        kinds=_SEEDS,
        sizes=SIZES,
        seeds=_SEED_CHOICES,
        seed_names=_SEED_PARAMETERS,
        iree_names=_IREE_NAMES,
    )


def sweep() -> list[dict[str, Any]]:
    """The layers of language models, from decoding to a long prefill.

    A count falls as the work grows, so that the largest do not choose every seed.
    """
    return [
        {
            "m": m,
            "n": n,
            "k": k,
            "dtype": "f16",
            "layout": "nt",
            "count": 2**40 // (max(m, 256) * n * k) or 1,
        }
        for m in (32, 128, 512, 2048, 8192)
        for n, k in _LAYERS
    ]
