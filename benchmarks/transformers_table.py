"""The tables of the `transformers` and `llama3_gemms` starters, on the layers of other models.

python -m benchmarks.transformers_table [--target T] [--starter NAME]

Every cost is the simulator's. The peer tunes each of those layers by itself. It needs g++.
"""

import argparse
import csv
import json
import logging
import math
import random
import runpy
import statistics
import subprocess
import tempfile
from pathlib import Path

import autotune
from benchmarks.timing import cpu_seconds

SHAPES = 200
TUNING_BUDGET = 64
TIMER = """
#include <cstdio>
#include <ctime>
#include "{header}"
using namespace autotune_mma_{target};
Problem all[] = {{{problems}}};
int main() {{
  volatile long picked = 0;
  std::clock_t start = std::clock();
  for (int round = 0; round < {rounds}; ++round)
    for (const Problem &problem : all)
      picked = picked + select(problem).value_or(Config{{}}).threads;
  std::printf("%f", double(std::clock() - start) / CLOCKS_PER_SEC / {rounds});
}}
"""
# Hidden size, intermediate size, heads, key-value heads, head size, and whether the MLP is gated.
# No starter holds these models, and they were not used in designing the search or the tables.
OTHER_MODELS = {
    "llama2_13b": (5120, 13824, 40, 40, 128, True),
    "llama1_30b": (6656, 17920, 52, 52, 128, True),
    "tinyllama": (2048, 5632, 32, 4, 64, True),
    "qwen2_1b5": (1536, 8960, 12, 2, 128, True),
    "qwen2_72b": (8192, 29568, 64, 8, 128, True),
    "qwen3_0b6": (1024, 3072, 16, 8, 128, True),
    "gemma_7b": (3072, 24576, 16, 16, 256, True),
    "gemma3_12b": (3840, 15360, 16, 8, 256, True),
    "mixtral_8x22b": (6144, 16384, 48, 8, 128, True),
    "stablelm_3b": (2560, 6912, 32, 32, 80, True),
    "smollm2_360m": (960, 2560, 15, 5, 64, True),
    "starcoder2_7b": (4608, 18432, 36, 4, 128, False),
    "phi2": (2560, 10240, 32, 32, 80, False),
    "bloom_176b": (14336, 57344, 112, 112, 128, False),
    "vit_giant": (1408, 6144, 16, 16, 88, False),
}


def other_shapes(models, tuned_layers):
    """Half the token counts are powers of two. A layer that the starter has is left out."""
    layers = set()
    for hidden, inner, heads, kv_heads, head, is_gated in models.values():
        layers |= {((heads + 2 * kv_heads) * head, hidden), (hidden, heads * head)}
        layers |= {(inner * (2 if is_gated else 1), hidden), (hidden, inner)}
    layers = sorted(layers - tuned_layers)
    draw, shapes = random.Random(0), set()
    while len(shapes) < SHAPES:
        tokens = draw.choice([2 ** draw.randint(3, 14), round(2 ** draw.uniform(3, 14))])
        shapes.add((tokens, *draw.choice(layers), draw.choice(["f16", "bf16"]), "nt"))
    return sorted(shapes)


def write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def tuned_alone(folder, shapes, target):
    write_csv(folder / "other.csv", ["m", "n", "k", "dtype", "layout"], shapes)
    study = folder / "other.toml"
    study.write_text('space = "mma"\nworkload = "other.csv"\ntable = { formats = [] }\n')
    db = folder / "other.db"
    results = autotune.run(study, target=target, budget=TUNING_BUDGET, out=folder, db=db).results
    return [result for result in results if result.baseline]


def speedups(folder, table, results, target):
    configs = [table.select(**r.problem) or r.baseline.config for r in results]
    rows = [result.problem | config for result, config in zip(results, configs, strict=True)]
    write_csv(folder / "picks.csv", list(rows[0]), [row.values() for row in rows])
    scored = autotune.score("mma", folder / "picks.csv", target=target, runner="sim")
    return [r.baseline.cost / row["cost"] for r, row in zip(results, scored, strict=True)]


def select_speed(stem, problems, target):
    """Microseconds a choice, by the C++ header and by the Python file."""
    rows = ('{{{m}, {n}, {k}, "{dtype}", 1, "{layout}"}}'.format(**each) for each in problems)
    source = TIMER.format(header=f"{stem}.hpp", target=target, problems=",".join(rows), rounds=2000)
    build = ["g++", "-std=c++17", "-O2", "-x", "c++", "-", "-o", stem]
    subprocess.run(build, input=source, text=True, check=True)
    compiled = float(subprocess.check_output([stem]))
    select = runpy.run_path(f"{stem}.py")["select"]
    interpreted, _ = cpu_seconds(lambda: [select(**each) for each in problems])
    return [1e6 * seconds / len(problems) for seconds in (compiled, interpreted)]


def judge(folder, starter, target, models):
    study = autotune.init(starter, out=folder)[0]
    seconds, report = cpu_seconds(
        lambda: autotune.run(study, target=target, out=folder, db=folder / "autotune.db")
    )
    table = autotune.Table.from_json(json.loads((folder / f"{starter}_{target}.json").read_text()))
    tuned_layers = {(result.problem["n"], result.problem["k"]) for result in report.results}
    results = tuned_alone(folder, other_shapes(models, tuned_layers), target)
    gains = speedups(folder, table, results, target)
    gain = statistics.geometric_mean(gains)
    alone = statistics.geometric_mean(result.speedup for result in results)
    print(
        f"{starter} on {target}: {len(table.rules)} rows ({table.kind}), {seconds:.0f} CPU-s.\n"
        f"  {gain:.3f}x over the default on {len(gains)} other layers; it states "
        f"{table.held_out.speedup:.3f}x. Tuning each gives {alone:.3f}x, so it keeps "
        f"{math.log(gain) / math.log(alone):.2f} of the gain.\n"
        f"  Over 10% slower: {sum(each < 1 / 1.1 for each in gains) / len(gains):.1%}. "
        f"Worst: {min(gains):.2f}x.",
        flush=True,
    )
    if table.kind == "scored":
        problems = [result.problem for result in results]
        cpp, python = select_speed(folder / f"{starter}_{target}", problems, target)
        print(f"  A choice takes {cpp:.2f} us in C++, and {python:.0f} us in Python.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append")
    parser.add_argument("--starter", action="append")
    arguments = parser.parse_args()
    logging.getLogger("autotune").setLevel(logging.ERROR)
    for target in arguments.target or ["mi300x", "mi355x"]:
        with tempfile.TemporaryDirectory() as folder:
            for starter in arguments.starter or ["transformers", "llama3_gemms"]:
                judge(Path(folder), starter, target, OTHER_MODELS)


if __name__ == "__main__":
    main()
