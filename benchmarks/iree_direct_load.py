"""Asks whether a doubled seed and the tile alignment rule help direct loads on gfx950.

python -m benchmarks.iree_direct_load
"""

import argparse
import random
import statistics
from collections.abc import Sequence
from functools import cache

import autotune
from autotune._core.context import Context
from autotune._study.starters import STUDIES
from benchmarks.iree_specs import PLUGIN, draw, simulated
from runners.iree.building import Kernel, build_schedule
from runners.iree.kinds import HEAVY_SPILLS
from runners.mma.iree.kind import PRODUCTS
from search_spaces.configs import Configs
from search_spaces.fields import Config, Problem
from search_spaces.mma import dma
from search_spaces.mma.kernels import kernels

SETTING = Context.of(PLUGIN, "mi355x")
PLAN = PLUGIN.heuristic("direct_load_2x")
TIE = 0.02
VARIANTS = {
    "doubled seed, aligned": {},
    "stock seed, aligned": {"mn_tile_multiplier": 1},
    "doubled seed, no rule": {"dma_alignment_bits": 0},
}


def choose(problem: Problem, changes: dict[str, float]) -> Config:
    return PLAN.rule(problem, SETTING.target, {**PLAN.parameters(SETTING.target), **changes})


@cache
def _built(problem: tuple, config: tuple) -> Kernel:
    return build_schedule(PRODUCTS, dict(problem), dict(config), SETTING.target)


def compiled(label: str, problems: Sequence[Problem], configs: Sequence[Config]) -> None:
    pairs = list(zip(problems, configs, strict=True))
    built = [_built(tuple(p.items()), tuple(c.items())) for p, c in pairs]
    widths = [each.facts.get("dma_bits") for each in built]
    spilling = sum(each.facts.get("spills", 0) > HEAVY_SPILLS for each in built)
    print(f"{label}, compiled: {sum(bool(each.error) for each in built)} fail, {spilling} spill")
    print("  DMA:", {width: widths.count(width) for width in ("128", "32+128", "32", "none")})
    for rule in dma.RULES:
        estimates = (kernels(p, SETTING.target, Configs.from_rows([c])) for p, c in pairs)
        passes = [dma.is_aligned(k.schedules, k.transfers, rule)[0] for k in estimates]
        wide = sum(ok and width == "128" for ok, width in zip(passes, widths, strict=True))
        print(f"  {sum(passes)} pass the {rule} rule, and {wide} of those are purely 128-bit")


def compared(
    label: str, problems: Sequence[Problem], new: Sequence[Config], old: Sequence[Config]
) -> None:
    costs = [simulated(SETTING, p, [a, b]) for p, a, b in zip(problems, new, old, strict=True)]
    gains = [before / after for after, before in costs]
    changed = sum(a != b for a, b in zip(new, old, strict=True))
    faster, slower = sum(g > 1 + TIE for g in gains), sum(g < 1 - TIE for g in gains)
    print(
        f"{label}, simulated: {statistics.geometric_mean(gains):.3f}x ({min(gains):.2f} to "
        f"{max(gains):.2f}); {changed} schedules differ, {faster} faster, {slower} slower"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drawn", type=int, default=82)
    parser.add_argument("--no-compile", action="store_true")
    args, rng = parser.parse_args(), random.Random(0)
    rows = autotune.workload("mma", STUDIES / "llama3_gemms.csv")
    llama = [{k: v for k, v in row.items() if k not in ("name", "count")} for row in rows]
    drawn = (draw(rng, index) | {"dtype": "f16"} for index in range(10 * args.drawn))
    # With 8 rows or fewer the plan does not use DMA.
    problems = [*llama, *[p for p in drawn if min(p["m"], p["n"]) > 8][: args.drawn]]
    picks = {name: [choose(p, changes) for p in problems] for name, changes in VARIANTS.items()}
    plan, stock_seed, no_rule = picks.values()
    print(f"{len(problems)} f16 GEMMs on mi355x")
    compared("doubled seed over stock seed", problems, plan, stock_seed)
    compared("  on Llama 3 alone", llama, plan[: len(llama)], stock_seed[: len(llama)])
    compared("alignment rule over none", problems, plan, no_rule)
    compared("the plan over IREE's default", problems, plan, list(map(SETTING.baseline, problems)))
    for name, configs in () if args.no_compile else picks.items():
        compiled(name, problems, configs)


if __name__ == "__main__":
    main()
