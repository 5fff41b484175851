"""One search for a whole workload, judged on the layers of other models. No pick is timed there.

python -m benchmarks.workload_search --data DIR [--seeds N] [quality] [splits] [speed]
"""

import argparse
import csv
import json
import logging
import random
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import autotune
from benchmarks.h200_matmul import (
    HIDDEN_SIZES,
    PARAMETERS,
    SET_ASIDE,
    Matmul,
    chooser,
    model_of,
    named,
)
from benchmarks.timing import cpu_seconds

TOTAL = 1500
STUDY = """
targets = ["h200"]
workload = "shapes.csv"
search = {{ budget = 12 }}
space = {{ name = "matmul", configs = "configs.csv" }}
runner = {{ kind = "replay", file = '{recording}' }}
"""


def show(label, shares, calls="", configs=""):
    mean = statistics.geometric_mean(shares)
    print(f"{label:<44} {calls:>6} {configs:>8} {mean:>8.3f} {min(shares):>6.2f}", flush=True)


def split(matmul, models):
    judged = [shape for shape in matmul.shapes if model_of(shape) in models]
    return [shape for shape in matmul.shapes if shape not in judged], judged


def searched(matmul, shapes, seed):
    """The table, the number of calls, and that of distinct configs."""
    built = set()

    def measure(problem, config):
        values = tuple(config[name] for name in PARAMETERS)
        built.add(values)
        return matmul.times[problem["m"], problem["n"], problem["k"]][values]

    with tempfile.TemporaryDirectory() as folder:
        result = autotune.tune_many(
            matmul.space,
            measure,
            map(named, shapes),
            total=TOTAL,
            target="h200",
            seed=seed,
            version=1,
            db=Path(folder, "autotune.db"),
        )
    return result.table, result.evaluated, len(built)


def write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def studied(matmul, shapes, data):
    """The same for a study with a budget for each problem, which gives rules."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_csv(folder / "shapes.csv", "mnk", shapes)
        write_csv(
            folder / "configs.csv", [*PARAMETERS, "time_us"], [(*c, 1) for c in matmul.configs]
        )
        recording = (data / "triton" / "matmul_h200.csv.gz").absolute()
        (folder / "s.toml").write_text(STUDY.format(recording=recording))
        db = folder / "autotune.db"
        report = autotune.run(folder / "s.toml", out=folder, db=db)
        table = autotune.Table.from_json(json.loads((folder / "s_h200.json").read_text()))
        autotune.export("matmul", out=folder / "all.csv", db=db)
        with (folder / "all.csv").open() as file:
            built = {tuple(row[name] for name in PARAMETERS) for row in csv.DictReader(file)}
    return table, report.evaluated + report.filled, len(built)


def quality(matmul, data, seeds):
    fitted, judged = split(matmul, SET_ASIDE)
    print(f"{len(fitted)} layers to tune, and {len(judged)} of the models that were set aside")
    print(f"{'':<44} {'calls':>6} {'configs':>8} {'of best':>8} {'worst':>6}")
    single = matmul.best_single(fitted)
    show("the best single config", matmul.shares(judged, lambda _: single), configs=1)
    for tma in (False, True):
        listed = matmul.inductor(tma=tma)
        label = f"Inductor's list{' with TMA' if tma else ''}, timed at each shape"
        show(label, matmul.shares(judged, matmul.best_of(listed)), configs=len(listed))
    table, calls, built = studied(matmul, fitted, data)
    show("a study with a budget of 12", matmul.shares(judged, chooser(table.select)), calls, built)
    every = []
    for seed in range(seeds):
        table, calls, built = searched(matmul, fitted, seed)
        shares = matmul.shares(judged, chooser(table.select))
        label = f"tune_many, seed {seed}: {table.kind}, states {table.held_out.geometric_mean:.3f}"
        show(label, shares, calls, built)
        every += shares
    show("tune_many, all seeds", every)


def splits(matmul, count):
    """Other choices of four models to judge on, among them some that the design had in view."""
    every = []
    for seed in range(count):
        models = random.Random(seed + 1).sample(HIDDEN_SIZES, 4)
        fitted, judged = split(matmul, models)
        table, calls, built = searched(matmul, fitted, seed)
        shares = matmul.shares(judged, chooser(table.select))
        show(f"without {models}", shares, calls, built)
        every += shares
    show("all splits", every)


def speed(matmul):
    """Made-up problems, each with the timings of a recorded one. Ten calls a problem."""
    seconds = []
    for count in (200, 2000):
        twins = {}
        for number in range(count):
            m, n, k = matmul.shapes[number % len(matmul.shapes)]
            twins[m, n, k + 16 * (number // len(matmul.shapes))] = matmul.times[m, n, k]

        clock = []

        def measure(problem, config, twins=twins, clock=clock):
            clock.append(time.process_time())
            times = twins[problem["m"], problem["n"], problem["k"]]
            return times[tuple(config[name] for name in PARAMETERS)]

        with tempfile.TemporaryDirectory() as folder:
            tune = partial(autotune.tune_many, total=10 * count, db=Path(folder, "a.db"), version=1)
            start = time.process_time()
            taken, result = cpu_seconds(partial(tune, matmul.space, measure, map(named, twins)))
        seconds.append(taken)
        each = 1e3 * (clock[-1] - start) / result.evaluated
        print(f"{count:,} problems: {each:.1f} ms a call, and {taken:.1f} CPU-s with the table")
    print(f"ratio: {seconds[1] / seconds[0]:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("parts", nargs="*", default=["quality", "splits", "speed"])
    arguments = parser.parse_args()
    logging.getLogger("autotune").setLevel(logging.ERROR)
    matmul = Matmul(arguments.data)
    parts = {
        "quality": lambda: quality(matmul, arguments.data, arguments.seeds),
        "splits": lambda: splits(matmul, arguments.seeds),
        "speed": lambda: speed(matmul),
    }
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
