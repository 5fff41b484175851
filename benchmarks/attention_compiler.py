"""Scores the attention space's legality and LDS bytes against the real compiler.

python -m benchmarks.attention_compiler [--count 300] [--seed N] [--log FILE]

Tiles are drawn as whole numbers of intrinsics, since IREE compiles some others in silence and so
gives no verdict on them. Nothing else is filtered: the space is asked only after the draw.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

from runners.attention.iree.kind import ATTENTIONS
from runners.iree.building import build_schedule
from search_spaces.attention.problems import Attention
from search_spaces.attention.schedules import intrinsics_for
from search_spaces.configs import Configs
from search_spaces.fields import Config, Problem
from search_spaces.mma.gpu import gpu_of
from search_spaces.target import Target

SPACE = ATTENTIONS.space
ALIGNED = (64, 192, 512, 768, 2048, 4096)
RAGGED = ((257, 257), (1500, 1500), (100, 1500), (1024, 77), (49, 49), (577, 577), (24, 640))


def draw_problem(rng: random.Random) -> Problem:
    values = {
        "batch": rng.choice([2, 6, 9, 32]),
        "m": rng.choice(ALIGNED),
        "kv": rng.choice(ALIGNED),
        "head_dim": rng.choice([32, 64, 64, 80, 96, 128, 128]),
        "dtype": rng.choice(["f16", "f16", "bf16", "f32"]),
        "causal": rng.random() < 0.5,
    }
    style = rng.choice(["aligned", "aligned", "ragged", "dynamic", "blocked"])
    if style == "ragged":
        values["m"], values["kv"] = rng.choice(RAGGED)
    elif style == "dynamic":
        values["dynamic"] = rng.choice(["m_kv", "m", "kv"])
    elif style == "blocked":
        values |= {"dynamic": "m_kv", "m_multiple": rng.choice([16, 32, 64])}
    return SPACE.problem(values)


def draw_config(rng: random.Random, problem: Problem, target: Target) -> Config:
    head = problem["head_dim"]
    usable = intrinsics_for(Attention(**problem), gpu_of(target))
    pairs = [(qk, pv) for qk in usable for pv in usable if qk.m == pv.m]
    qk, pv = rng.choice([(qk, pv) for qk, pv in pairs if head % qk.k == head % pv.n == 0])
    subgroups = rng.choice([1, 2, 4, 4, 8])
    return {
        "qk_intrinsic": qk.name,
        "pv_intrinsic": pv.name,
        "subgroups": subgroups,
        "tile_m": subgroups * pv.m * rng.choice([1, 1, 2]),
        "tile_n": rng.choice([n for n in range(pv.n, head + 1, pv.n) if head % n == 0]),
        "tile_kv": rng.choice([n for n in (16, 32, 64, 128) if n >= max(qk.n, pv.k)]),
        "promote_q": rng.random() < 0.5,
        "waves_per_eu": rng.choice([0, 2]),
    }


def compared(rng: random.Random) -> dict:
    target = SPACE.target(rng.choice(["mi300x", "mi355x"]))
    problem = draw_problem(rng)
    config = draw_config(rng, problem, target)
    configs = Configs.from_rows([config])
    kernel = build_schedule(ATTENTIONS, problem, config, target)
    return {
        "target": target.name,
        "problem": problem,
        "config": config,
        "reason": SPACE.reasons(problem, target, {}, configs)[0],
        "our_lds_bytes": int(SPACE.facts(problem, target, configs)["lds_bytes"][0]),
        "error": kernel.error or ("" if kernel.applied else "the rule did not apply"),
        **kernel.facts,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=2002)
    parser.add_argument("--log", type=Path, help="Gets a line of JSON for each schedule.")
    args = parser.parse_args()
    rng, rows = random.Random(args.seed), []
    for _ in range(args.count):
        rows.append(compared(rng))
        if args.log:
            with args.log.open("a") as log:
                print(json.dumps(rows[-1]), file=log)
    verdicts = Counter((not row["reason"], not row["error"]) for row in rows)
    print(f"The verdict agrees on {verdicts[True, True] + verdicts[False, False]} of {len(rows)}.")
    print(f"  Both refuse: {verdicts[False, False]}.")
    print(f"  Legal, but fails to compile: {verdicts[True, False]}.")
    print(f"  Illegal, but compiles: {verdicts[False, True]}.")
    same = [row["lds_bytes"] == row["our_lds_bytes"] for row in rows if "lds_bytes" in row]
    print(f"LDS bytes agree on {sum(same)} of the {len(same)} for which the compiler gives them.")


if __name__ == "__main__":
    main()
