"""Draws random problems and schedules, and records what `iree-compile` does with them.

python -m benchmarks.make_compiler_data compiled --seed 2 --rows 700 > compiled.csv
python -m benchmarks.make_compiler_data defaults --seed 2 --rows 900 > defaults.csv
"""

import argparse
import csv
import random
import sys
from collections.abc import Iterator
from typing import Any

from runners.iree.building import build_schedule, configure, write_module
from runners.iree.compiler import scratch
from runners.mma.iree.kind import PRODUCTS
from search_spaces.arithmetic import ceil_div
from search_spaces.mma.intrinsics import intrinsic as intrinsic_named
from search_spaces.mma.problems import ELEMENT_BITS
from search_spaces.mma.space import MmaSpace

SPACE = MmaSpace()
TIMEOUT_S = 15
SCHEDULE = ("intrinsic", "subgroups_m", "subgroups_n", "tiles_m", "tiles_n", "tiles_k", "load")
GFX942 = {
    "f16": ["MFMA_F32_16x16x16_F16", "MFMA_F32_32x32x8_F16"],
    "bf16": ["MFMA_F32_16x16x16_BF16", "MFMA_F32_32x32x8_BF16"],
    "f32": ["MFMA_F32_16x16x4_F32"],
    "i8": ["MFMA_I32_16x16x32_I8", "MFMA_I32_32x32x16_I8"],
    "f8": ["MFMA_F32_16x16x32_F8E4M3FNUZ", "MFMA_F32_32x32x16_F8E4M3FNUZ"],
}
GFX950 = {
    "f16": ["MFMA_F32_16x16x32_F16", "MFMA_F32_32x32x16_F16"] * 2 + GFX942["f16"],
    "bf16": ["MFMA_F32_16x16x32_BF16", "MFMA_F32_32x32x16_BF16"] * 2 + GFX942["bf16"],
    "f32": GFX942["f32"],
    "i8": ["MFMA_I32_16x16x64_I8", "MFMA_I32_32x32x32_I8"] * 2 + GFX942["i8"],
    "f8": ["MFMA_F32_16x16x128_F8E4M3FN", "MFMA_F32_32x32x64_F8E4M3FN"],
}
SCALED = ["MFMA_SCALE_F32_16x16x128_B32", "MFMA_SCALE_F32_32x32x64_B32"]
INTRINSICS = {
    "mi355x": GFX950,
    "mi300x": GFX942,
    "mi250x": {"f16": GFX942["f16"], "f32": GFX942["f32"], "i8": ["MFMA_I32_16x16x16_I8"]},
    "gfx1100": {"f16": ["WMMAR3_F32_16x16x16_F16"], "i8": ["WMMAR3_I32_16x16x16_I8"]},
    "gfx1201": {"f16": ["WMMAR4_F32_16x16x16_F16"], "f8": ["WMMAR4_F32_16x16x16_F8E4M3FN"]},
}
FAMILY = {"mi350x": "mi355x", "gfx950": "mi355x", "mi325x": "mi300x", "gfx942": "mi300x"}
PROBLEM = ["target", "m", "n", "k", "batch", "dtype", "layout", "kind"]
COMPILED = ["stages", "waves_per_eu", "compiled", "lds_bytes", "vgprs", "spills", "dma_bits"]
LAYOUTS = ["nt"] * 5 + ["nn"] * 4 + ["tn", "tt"]


def _types(rng: random.Random, target: str) -> dict[str, Any]:
    family = FAMILY.get(target, target)
    row = {"target": target, "batch": 1, "kind": "gemm", "layout": rng.choice(LAYOUTS)}
    if family == "mi355x" and rng.random() < 0.08:
        return row | {"kind": "scaled", "layout": "nt", "dtype": rng.choice(["f4", "f8"])}
    return row | {"dtype": rng.choice(["f16", "f16", *INTRINSICS[family]])}


def draw_schedule(rng: random.Random, only: str = "") -> dict[str, Any]:
    """Half of the draws have accumulators that fill 45 to 110% of the registers on offer."""
    target = only or rng.choices(list(INTRINSICS), weights=[55, 30, 5, 5, 5])[0]
    row, near_limit = _types(rng, target), rng.random() < 0.5
    scaled = row["kind"] == "scaled"
    intrinsic = rng.choice(SCALED if scaled else INTRINSICS[target][row["dtype"]])
    shape, lanes = intrinsic_named(intrinsic), SPACE.target(target).fields["subgroup_size"]
    im, in_, ik = shape.m, shape.n, shape.k
    loads = ["copy", "dma", "dma_xor"] if target == "mi355x" and not scaled else ["copy"]
    row |= {"intrinsic": intrinsic, "load": rng.choice(loads), "stages": rng.choice([2, 2, 2, 3])}
    row["waves_per_eu"] = rng.choice([0, 0, 0, 2])
    lds_limit = 163840 if target == "mi355x" else 65536
    while True:
        sm, sn = (rng.choice([1, 1, 2, 2, 2, 4, 4, 8, 3, 5, 6]) for _ in "mn")
        tm, tn = (rng.choice([1, 2, 2, 4, 4, 8, 8, 16, 3, 5, 6, 7, 10, 12]) for _ in "mn")
        tk = rng.choice([1, 1, 2, 2, 4, 4, 8, 16, 3, 5, 6])
        tile = (sm * tm * im, sn * tn * in_, tk * ik)
        registers = 256 if lanes == 32 else 512 // ceil_div(sm * sn, 4)
        fill = tm * tn * im * in_ / lanes / registers
        lds = sum(tile[:2]) * tile[2] * ELEMENT_BITS[row["dtype"]] // 8
        lds *= 1 if row["load"] == "copy" else row["stages"]
        if sm * sn <= 16 and lds < 1.15 * lds_limit and 0.45 * near_limit <= fill <= 1.1:
            break
    row |= dict(zip(SCHEDULE[1:6], (sm, sn, tm, tn, tk), strict=True))
    for dim, size in zip("mnk", tile, strict=True):
        row[dim] = ceil_div(rng.choice([2048, 4096, 4096, 8192]), size) * size
        if not scaled and rng.random() < 0.07:
            row[dim] -= rng.choice([1, 2, 8, 12])
    if not scaled and rng.random() < 0.08:
        row["batch"] = rng.choice([2, 12])
    return row


def _size(rng: random.Random) -> int:
    size = 2 ** rng.uniform(1, 14.5) if rng.random() < 0.3 else 2 ** rng.uniform(6, 14.5)
    step = rng.choice([1, 8, 16, 64, 128, 256, 1024])
    return max(2, round(size / step) * step if size > step else round(size))


def draw_problem(rng: random.Random, target: str) -> dict[str, Any]:
    row = _types(rng, target) | {dim: _size(rng) for dim in "mnk"}
    if row["kind"] == "scaled":
        return row | {"k": ceil_div(row["k"], 128) * 128}
    if rng.random() < 0.12:
        side, taps = rng.choice([7, 14, 16, 28, 32, 56, 64, 128]), rng.choice([9, 9, 25])
        filters, channels = (rng.choice([32, 64, 96, 128, 256, 320, 512, 1280]) for _ in "nk")
        sizes = {"m": rng.choice([1, 2, 16, 32]) * side**2, "n": filters, "k": taps * channels}
        geometry = {"out_h": side, "out_w": side, "taps": taps}
        return row | sizes | geometry | {"kind": "conv", "layout": "nt"}
    return row | {"batch": rng.choice([1] * 12 + [2, 12, 32])}


def _problem(row: dict[str, Any]) -> dict[str, Any]:
    return SPACE.problem({f.name: row.get(f.name) for f in SPACE.problem_fields})


def compile_row(row: dict[str, Any]) -> dict[str, Any]:
    """The compiler's verdict on a forced schedule, whether or not the space calls it legal."""
    config = SPACE.config({field.name: row[field.name] for field in SPACE.config_fields})
    target = SPACE.target(row["target"])
    built = build_schedule(PRODUCTS, _problem(row), config, target, timeout=TIMEOUT_S)
    if not built.error or built.facts:
        return {"compiled": "lds_limit" if built.error else "ok", **built.facts}
    return {"compiled": "timeout" if "timed out" in built.error else "error", "log": built.error}


def compiled_rows(rng: random.Random, count: int, only: str) -> Iterator[dict[str, Any]]:
    for _ in range(count):
        row = draw_schedule(rng, only)
        yield row | compile_row(row)


def default_rows(rng: random.Random, count: int, only: str) -> Iterator[dict[str, Any]]:
    targets = [only] if only else [*INTRINSICS, *FAMILY]
    batch = 20
    for index in range(count // batch):
        name = targets[index % len(targets)]
        for row in [draw_problem(rng, name) for _ in range(batch)]:
            problem, target = _problem(row), SPACE.target(name)
            with scratch() as folder:
                done = configure(write_module(PRODUCTS, problem, target, folder), target)
            if done.ok:
                form = PRODUCTS.canonical(problem, target.fields["arch"])
                yield row | (PRODUCTS.read_config(form, done.stdout) or {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["compiled", "defaults"])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--target", choices=list(INTRINSICS), default="", help="draw for this one")
    args = parser.parse_args()
    if args.kind == "compiled":
        draw, columns = compiled_rows, [*PROBLEM, *SCHEDULE, *COMPILED, "log"]
    else:
        draw, columns = default_rows, [*PROBLEM, "out_h", "out_w", "taps", *SCHEDULE]
    writer = csv.DictWriter(sys.stdout, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for row in draw(random.Random(args.seed), args.rows, args.target):
        writer.writerow(row)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
