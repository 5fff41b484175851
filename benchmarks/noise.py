"""How good the named winner truly is when timings are noisy, and what naming it costs.

python -m benchmarks.noise --data DIR [--peer PYTHON]

True times come from spaces that were timed on real GPUs. The noise, outliers and drift on top of
them are made up. `--peer` is the Python of another installed autotune, which gets the same runs.
"""

import argparse
import json
import math
import random
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from statistics import mean

import autotune
from benchmarks.recorded_spaces import TUNED_ON, Recorded

BUDGET, REPEATS = 32, 5
TOLERANCES = {0.03: 0.01, 0.10: 0.03}
"""For each deviation of the noise, the loss that a winner should keep within."""
OUTLIER_SHARE, OUTLIER_FACTORS = 0.05, (1.5, 4)
DRIFT, DRIFT_CALLS = 0.3, 90
"""The drift runs its course in about the calls of one search."""
DRIFT_SHAPES: dict[str, Callable[[float], float]] = {
    "slowing": lambda age: min(age, 1),
    "quickening": lambda age: 1 - min(age, 1),
    "warming": lambda age: math.exp(-5 * age),
    "step": lambda age: float(age < 0.3),
    "wave": lambda age: (1 + math.sin(7 * age)) / 2,
}


@dataclass
class Machine:
    true_time: Callable[[dict[str, int]], float]
    noise: float
    shape: str
    rng: random.Random
    calls: int = 0

    def measure(self, problem: dict[str, int], config: dict[str, int]) -> float:
        self.calls += 1
        drift = 1 + DRIFT * DRIFT_SHAPES[self.shape](self.calls / DRIFT_CALLS)
        is_outlier = self.rng.random() < OUTLIER_SHARE
        outlier = self.rng.uniform(*OUTLIER_FACTORS) if is_outlier else 1
        return self.true_time(config) * drift * outlier * self.rng.lognormvariate(0, self.noise)


@dataclass
class Run:
    noise: float
    shape: str
    is_baseline_best: bool
    loss: float
    """The share of speed by which the winner truly falls short of the best config tried."""
    claims_gain: bool
    calls: int


def runs_on(recorded: Recorded, seeds: int) -> Iterator[Run]:
    """A search of the whole space from its median config, and one of its fastest configs alone.

    In the second the baseline is the fastest of all, among the rivals likeliest to seem faster.
    """
    names, times = recorded.names, recorded.times
    configs = [dict(zip(names, each, strict=True)) for each in sorted(times, key=times.__getitem__)]
    working = sum(map(math.isfinite, times.values()))
    spaces = {
        False: autotune.Space.from_configs("whole", configs, baseline=configs[working // 2]),
        True: autotune.Space.from_configs("fastest", configs[:BUDGET], baseline=configs[0]),
    }

    def true_time(config: dict[str, int]) -> float:
        return times[tuple(config[name] for name in names)]

    for seed, noise, shape, is_best in product(range(seeds), TOLERANCES, DRIFT_SHAPES, spaces):
        rng = random.Random(f"{recorded.name} {seed} {noise} {shape}")
        machine = Machine(true_time, noise, shape, rng)
        found = autotune.tune(
            spaces[is_best],
            machine.measure,
            budget=BUDGET,
            repeats=REPEATS,
            seed=rng.randrange(10**6),
            sampler="random" if is_best else "guided",
            db=":memory:",
            version=1,
        )
        fastest = min(true_time(trial.config) for trial in found.trials)
        loss = 1 - fastest / true_time(found.best.config)
        claims_gain = found.best.config != spaces[is_best].baseline
        yield Run(noise, shape, is_best, loss, claims_gain, machine.calls)


def print_runs(seeds: str, *files: str) -> None:
    for file in files:
        for run in runs_on(Recorded(Path(file)), int(seeds)):
            print(json.dumps(asdict(run)), flush=True)


def peer_runs(python: str, seeds: int, files: Sequence[Path]) -> list[Run]:
    """This folder comes last on its path, so that it imports its own autotune."""
    program = (
        "import sys; sys.path.append('.'); "
        "from benchmarks.noise import print_runs; print_runs(*sys.argv[1:])"
    )
    command = [python, "-I", "-c", program, str(seeds), *map(str, files)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [Run(**json.loads(line)) for line in printed.splitlines()]


def searches_among(runs: Sequence[Run], noise: float) -> list[Run]:
    return [run for run in runs if run.noise == noise and not run.is_baseline_best]


def summary(runs: Sequence[Run], noise: float) -> str:
    searches = searches_among(runs, noise)
    nulls = [run for run in runs if run.noise == noise and run.is_baseline_best]
    losses = [run.loss for run in searches]
    within = mean(loss <= TOLERANCES[noise] for loss in losses)
    by_shape = (
        f"{shape} {mean(run.loss for run in searches if run.shape == shape):.2%}"
        for shape in DRIFT_SHAPES
    )
    return (
        f"  mean loss {mean(losses):.2%} ({', '.join(by_shape)})\n"
        f"  within {TOLERANCES[noise]:.0%} in {within:.0%} of {len(losses)} searches, "
        f"worst {max(losses):.1%}, {mean(run.calls for run in searches):.1f} calls each\n"
        f"  false gains in {sum(run.claims_gain for run in nulls)} of {len(nulls)}, "
        f"{mean(run.calls for run in nulls):.1f} calls each"
    )


def report(label: str, runs: Sequence[Run]) -> None:
    for noise in TOLERANCES:
        print(f"{label}, {noise:.0%} noise\n{summary(runs, noise)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--tuned-on", action="store_true", help="not the spaces that were held out")
    given = parser.parse_args()
    every = sorted((given.data / "search").glob("*.csv.gz"))
    files = [f for f in every if (f.name.removesuffix(".csv.gz") in TUNED_ON) == given.tuned_on]
    ours: list[Run] = []
    for recorded in map(Recorded, files):
        runs = list(runs_on(recorded, given.seeds))
        losses = (mean(run.loss for run in searches_among(runs, noise)) for noise in TOLERANCES)
        print(f"{recorded.name}: mean loss", *(f"{loss:.2%}" for loss in losses), flush=True)
        ours += runs
    report("autotune", ours)
    if given.peer:
        theirs = peer_runs(given.peer, given.seeds, files)
        report("peer", theirs)
        ratio = sum(run.calls for run in ours) / sum(run.calls for run in theirs)
        print(f"calls, as a share of the peer's: {ratio:.3f}")


if __name__ == "__main__":
    main()
