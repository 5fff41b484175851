"""Timings of a Triton matmul on an H200, replayed: 1,586 configs on 120 layers of ten models."""

import csv
import gzip
import math
import statistics
from collections.abc import Callable
from pathlib import Path

import autotune

PARAMETERS = ("block_m", "block_n", "block_k", "num_warps", "num_stages", "tma")
HIDDEN_SIZES = (384, 768, 1280, 3584, 1024, 2048, 5120, 3072, 8192, 4096)
"""One for each model. A layer belongs to the first that is among its sizes."""
SET_ASIDE = (768, 3072, 4096, 5120)
"""The models whose timings were not used in designing the search or the tables."""
INDUCTOR = """
32 32 16 2 1, 32 32 128 4 2, 32 64 32 8 5, 64 32 32 8 5, 64 32 128 4 5, 64 64 16 4 2, 64 64 32 4 2,
64 64 64 8 3, 64 64 128 4 5, 64 128 32 4 3, 64 128 32 8 4, 64 128 64 4 3, 64 128 128 4 4,
128 64 32 4 3, 128 64 32 8 4, 128 128 32 8 2, 128 128 32 4 3, 128 128 64 4 3, 128 128 64 8 5,
128 128 128 8 4, 128 256 64 8 4
"""
"""What PyTorch 2.13's Inductor tries for a matmul, in the order of PARAMETERS."""


def named(shape):
    return dict(zip("mnk", shape, strict=True))


def model_of(shape):
    return next(size for size in HIDDEN_SIZES if size in shape[1:])


class Matmul:
    def __init__(self, data: Path) -> None:
        self.times = {}
        with gzip.open(data / "triton" / "matmul_h200.csv.gz", "rt") as file:
            for row in csv.DictReader(file):
                shape = tuple(int(row[name]) for name in "mnk")
                config = tuple(int(row[name]) for name in PARAMETERS)
                time = float(row["time_us"]) if row["status"] == "ok" else math.inf
                self.times.setdefault(shape, {})[config] = time
        self.shapes = list(self.times)
        self.configs = list(self.times[self.shapes[0]])
        rows = [dict(zip(PARAMETERS, config, strict=True)) for config in self.configs]
        self.space = autotune.Space.from_configs("matmul", rows)

    def inductor(self, *, tma: bool):
        listed = [tuple(map(int, words.split())) for words in INDUCTOR.split(",")]
        every = [(*config, flag) for config in listed for flag in ((0, 1) if tma else (0,))]
        return [config for config in every if config in self.times[self.shapes[0]]]

    def share(self, shape, config) -> float:
        """No config, or one that fails, scores as the slowest."""
        times = [time for time in self.times[shape].values() if time < math.inf]
        return min(times) / min(self.times[shape].get(config, math.inf), max(times))

    def shares(self, shapes, choose: Callable) -> list[float]:
        return [self.share(shape, choose(shape)) for shape in shapes]

    def best_of(self, configs) -> Callable:
        return lambda shape: min(configs, key=self.times[shape].get)

    def best_single(self, shapes):
        def mean_log(config):
            return statistics.fmean(math.log(self.times[shape][config]) for shape in shapes)

        return min(self.configs, key=mean_log)


def chooser(select: Callable) -> Callable:
    def choose(shape):
        config = select(**named(shape))
        return config and tuple(config[name] for name in PARAMETERS)

    return choose
