"""`@autotune.triton` beside Triton's own tuner: on the H200's recorded matmul, and for one launch.

    python -m benchmarks.triton_tuner --data DIR

Both tuners run as they are. Only the kernel is a stand-in, whose timer gives the recorded time.
"""

import argparse
import csv
import gzip
import logging
import os
import random
import statistics
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import torch
import triton

import autotune
from benchmarks.h200_matmul import PARAMETERS, SET_ASIDE, Matmul, model_of
from benchmarks.timing import cpu_seconds

SHAPES = 48
TIMING_S = 0.125
LIMIT_BYTES = 232_448
LAUNCHES = 20_000


def matmul(a, w, c, m, n, k, block_m, block_n, block_k, tma):
    pass


@dataclass
class Replayed:
    """A kernel that counts what would be compiled and timed."""

    data: Matmul
    builds: dict
    fn = staticmethod(matmul)
    arg_names = matmul.__code__.co_varnames
    built: set = field(default_factory=set)
    batch: list = field(default_factory=list)
    """The compile times of the builds that were asked for since the last launch."""
    serial_s: float = 0
    parallel_s: float = 0
    timings: int = 0

    def run(self, *args, grid, warmup, **options):
        self.shape, self.config = args[3:], tuple(options[name] for name in PARAMETERS)
        compile_s, shared = self.builds[self.config]
        if self.config not in self.built:
            self.built.add(self.config)
            self.serial_s += compile_s
            self.parallel_s += max(compile_s - max(self.batch, default=0), 0)
            self.batch.append(compile_s)
        if not warmup:
            self.batch.clear()
        if shared is None:
            # How much these needed was not recorded.
            raise triton.OutOfResources(LIMIT_BYTES + 1, LIMIT_BYTES, "shared memory")
        return SimpleNamespace(metadata=SimpleNamespace(shared=shared))

    def do_bench(self, launch, quantiles):
        launch()
        self.timings += 1
        return [self.data.times[self.shape][self.config] / 1000] * len(quantiles)


def as_config(values):
    named = dict(zip(PARAMETERS, values, strict=True))
    options = {name: named.pop(name) for name in ("num_warps", "num_stages")}
    return triton.Config(named, **options)


def replay(data, builds, shapes, decorator, configs, **settings):
    kernel = Replayed(data, builds)
    listed = list(map(as_config, configs))
    start = time.process_time()
    tuned = decorator(listed, ["m", "n", "k"], do_bench=kernel.do_bench, **settings)(kernel)
    shares = []
    for shape in shapes:
        tuned[(1,)](0, 0, 0, *shape)
        shares.append(data.share(shape, kernel.config))
    other_s = TIMING_S * kernel.timings + time.process_time() - start
    return {
        "share": statistics.geometric_mean(shares),
        "last half": statistics.geometric_mean(shares[len(shares) // 2 :]),
        "compiled": len(kernel.built),
        "timed": kernel.timings,
        "serial s": other_s + kernel.serial_s,
        "parallel s": other_s + kernel.parallel_s,
    }


def compare(data, builds, pool, draws, folder):
    rows = {}
    for draw in range(draws):
        shapes = random.Random(draw).sample(pool, SHAPES)
        # The order of the list decides the first random picks.
        rest = random.Random(draw).sample(data.configs[1:], len(data.configs) - 1)
        ours = (autotune.triton, [data.configs[0], *rest])
        db = Path(tempfile.mkdtemp(dir=folder), "autotune.db")
        tuners = {
            "Triton, Inductor's list": (triton.autotune, data.inductor(tma=False), {}),
            "Triton, that list with TMA": (triton.autotune, data.inductor(tma=True), {}),
            "autotune, all 1,586": (*ours, {"db": db, "budget": 12}),
            "autotune, warm store": (*ours, {"db": db, "budget": 12}),
        }
        for name, (decorator, configs, settings) in tuners.items():
            row = replay(data, builds, shapes, decorator, configs, **settings)
            rows.setdefault(name, []).append(row)
    for name, own in rows.items():
        means = {column: statistics.fmean(row[column] for row in own) for column in own[0]}
        figures = "  ".join(f"{column} {mean:.4g}" for column, mean in means.items())
        shares, most = [row["share"] for row in own], max(row["compiled"] for row in own)
        print(f"  {name:27} {figures}  (draws {min(shares):.3f} to {max(shares):.3f}, <= {most})")


def launch_costs(folder):
    """Of a known size, with three tensors and three sizes, less the launch itself."""
    idle = SimpleNamespace(fn=matmul, arg_names=Replayed.arg_names, run=lambda *a, **k: None)
    configs = [as_config((block, 64, 32, 4, 3, 0)) for block in (64, 128)]
    arguments = (*(torch.zeros(4) for _ in range(3)), 1, 2, 3)
    shared = {"key": ["m", "n", "k"], "do_bench": lambda launch, quantiles: [1, 1, 1]}
    tuners = {
        "Triton": triton.autotune(configs, **shared)(idle),
        "autotune": autotune.triton(configs, **shared, db=Path(folder, "launch.db"))(idle),
    }
    actions = {name: lambda t=tuned: t[(1,)](*arguments) for name, tuned in tuners.items()}
    actions["autotune"]()
    config_for = autotune.lookup("matmul", target="interpreter", db=Path(folder, "launch.db"))
    actions["lookup"] = lambda: config_for(m=1, n=2, k=3, dtype="float32")
    least = dict.fromkeys(actions, float("inf"))
    for _ in range(7):
        for name, action in actions.items():
            seconds, _ = cpu_seconds(lambda action=action: [action() for _ in range(LAUNCHES)])
            least[name] = min(least[name], seconds / LAUNCHES * 1e6)
    print("A known size, in us:", ", ".join(f"{name} {us:.2f}" for name, us in least.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--draws", type=int, default=8)
    parser.add_argument("--only", choices=["designed on", "set aside", "all"])
    arguments = parser.parse_args()
    os.environ.pop("AUTOTUNE_MODE", None)
    # The stand-in kernels write nothing, which is rightly warned of.
    logging.getLogger("autotune").setLevel(logging.ERROR)
    data = Matmul(arguments.data)
    with gzip.open(arguments.data / "triton" / "matmul_builds.csv.gz", "rt") as file:
        builds = {
            tuple(int(row[name]) for name in PARAMETERS): (
                float(row["compile_s"]),
                int(row["shared_bytes"]) if row["status"] == "ok" else None,
            )
            for row in csv.DictReader(file)
        }
    pools = {
        "designed on": [shape for shape in data.shapes if model_of(shape) not in SET_ASIDE],
        "set aside": [shape for shape in data.shapes if model_of(shape) in SET_ASIDE],
        "all": data.shapes,
    }
    with tempfile.TemporaryDirectory() as folder:
        launch_costs(folder)
        for name, pool in pools.items():
            if arguments.only in (None, name):
                print(f"{arguments.draws} draws of {SHAPES} of the {len(pool)} shapes: {name}")
                compare(data, builds, pool, arguments.draws, folder)


if __name__ == "__main__":
    main()
