"""Scores the Vortex model or simulator on runs of simx, leaving out one kernel, and then one
hardware configuration, at a time.

python -m benchmarks.vortex_cycles model
python -m benchmarks.vortex_cycles sim
python -m benchmarks.vortex_cycles heuristics
python -m benchmarks.vortex_cycles speed
"""

import argparse
import csv
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import autotune
from autotune._calibration.calibrate import simulated
from autotune._calibration.fitting import Predict, Sample, fit, with_coefficients
from autotune._core import registry
from cost_models.vortex import model
from runners.vortex import simulator
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Problem
from search_spaces.target import Target
from search_spaces.vortex.launches import Launches
from search_spaces.vortex.machine import machine_of

PLUGIN = registry.load("vortex")
SPACE = PLUGIN.space
NUDGE = 0.3
simulate = partial(simulated, PLUGIN.runner("sim"))


@dataclass(frozen=True)
class Run:
    """The blocks of a kernel and size that share their per-thread counts."""

    kernel: str
    size: str
    sample: Sample

    @property
    def target(self) -> str:
        return self.sample.target.name

    @property
    def case(self) -> tuple[str, str, str]:
        return self.target, self.kernel, self.size


def read_runs(path: Path) -> list[Run]:
    groups, targets = defaultdict(list), {}
    names = [field.name for field in SPACE.problem_fields]
    with path.open() as file:
        for row in csv.DictReader(file):
            if row["status"] == "ok":
                groups[row["target"], row["kernel"], row["size"], *map(row.get, names)].append(row)
    runs = []
    for (target, kernel, size, *values), rows in groups.items():
        configs = [SPACE.config({f.name: r[f.name] for f in SPACE.config_fields}) for r in rows]
        sample = Sample(
            targets.setdefault(target, SPACE.target(target)),
            SPACE.problem(dict(zip(names, values, strict=True))),
            Configs.from_rows(configs),
            np.array([float(row["cycles"]) for row in rows]),
        )
        runs.append(Run(kernel, size, sample))
    return runs


def quick_model(runs: Sequence[Run]) -> Predict:
    """The model, with the part that no coefficient changes worked out once."""
    known = {}
    for s in (run.sample for run in runs):
        launches = Launches.of(s.problem, machine_of(s.target), s.configs)
        known[id(s.configs)] = launches, model.demands(launches)
    return lambda _, target, configs: (
        model.estimate(
            *known[id(configs)], model.Coefficients(**target.fields[model.SECTION])
        ).total
    )


def linear_simulator(runs: Sequence[Run]) -> Predict:
    """The simulator's tangent at its priors, which uses no measurement. A fit needs thousands of
    evaluations, so it is made on this; what is scored is always the simulator itself."""
    priors, known = simulator.PRIORS, {}
    nudges = [{}, *({name: value * (1 + NUDGE)} for name, value in priors.items())]
    for s in (run.sample for run in runs):
        moved = (with_coefficients(s.target, simulator.SECTION, priors | each) for each in nudges)
        logs = np.log([simulate(s.problem, target, s.configs) for target in moved])
        known[id(s.configs)] = logs[0], (logs[1:] - logs[0]) / np.log1p(NUDGE)

    def predict(_: Problem, target: Target, configs: Configs) -> Floats:
        values = target.fields[simulator.SECTION]
        base, slopes = known[id(configs)]
        ratios = np.array([values[name] / prior for name, prior in priors.items()])
        return np.exp(base) * np.maximum(1 + (ratios - 1) @ slopes, 0.05)

    return predict


def regrets(runs: Sequence[Run], ranks: Sequence[Floats]) -> list[float]:
    """The cycles of the block that ranks first over the best, wherever there was a choice."""
    cases = defaultdict(list)
    for run, rank in zip(runs, ranks, strict=True):
        cases[run.case] += zip(rank, run.sample.costs, strict=True)
    return [
        min(case, key=lambda pair: pair[0])[1] / min(cycles for _, cycles in case)
        for case in cases.values()
        if len(case) > 1
    ]


def choice_summary(lost: Sequence[float]) -> str:
    mean = statistics.geometric_mean(lost)
    return f"chosen/best {mean:.3f} (worst {max(lost):.2f}) in {len(lost)} cases"


def summary(runs: Sequence[Run], predicted: Sequence[Floats]) -> str:
    errors = np.abs(np.concatenate(predicted) / np.concatenate([r.sample.costs for r in runs]) - 1)
    lost = regrets(runs, predicted)
    return f"median error {np.median(errors):5.1%}" + (f", {choice_summary(lost)}" if lost else "")


def leave_out(
    runs: Sequence[Run], predict: Predict, fitted_on: Predict, section: str, priors: Mapping
) -> None:
    def fitted(some: Sequence[Run]) -> Mapping[str, float]:
        found = fit(fitted_on, section, [run.sample for run in some], priors, most_rounds=12)
        return next(iter(found.values()))

    def predictions(some: Sequence[Run], values: Mapping[str, float]) -> list[Floats]:
        return [
            predict(s.problem, with_coefficients(s.target, section, values), s.configs)
            for s in (run.sample for run in some)
        ]

    for column in ("kernel", "target"):
        order, predicted = [], []
        for name in sorted({getattr(run, column) for run in runs}):
            held = [run for run in runs if getattr(run, column) == name]
            found = predictions(held, fitted([r for r in runs if getattr(r, column) != name]))
            print(f"  {name:18} {summary(held, found)}", flush=True)
            order, predicted = order + held, predicted + found
        print(f"Each {column} left out: {summary(order, predicted)}")
    values = {name: float(f"{value:.3g}") for name, value in fitted(runs).items()}
    print(f"Fitted on all: {summary(runs, predictions(runs, values))}\n[default.{section}]")
    print(*(f"{name} = {value}" for name, value in values.items()), sep="\n")


def heuristics(runs: Sequence[Run]) -> None:
    """Each is scored where a block of the size that it picks was run; in its shape, if that was."""
    for heuristic in SPACE.heuristics:
        ranks, covered = [], set()
        for run in runs:
            s = run.sample
            chosen = heuristic.choose(s.problem, s.target) or {"block_x": 0, "block_y": 0}
            x, y = s.configs.columns["block_x"], s.configs.columns["block_y"]
            same_size = x * y == chosen["block_x"] * chosen["block_y"]
            ranks.append(np.where(same_size, np.abs(x - chosen["block_x"]), np.inf))
            if same_size.any():
                covered.add(run.case)
        kept = [i for i, run in enumerate(runs) if run.case in covered]
        lost = regrets([runs[i] for i in kept], [ranks[i] for i in kept])
        print(f"{heuristic.name:10} {choice_summary(lost)}")


def speed(runs: Sequence[Run]) -> None:
    """A whole study of one kernel, at its largest size, with the default budget and a new store."""
    largest = {(r.kernel, r.target): r for r in sorted(runs, key=lambda run: int(run.size))}
    seconds = {}
    # The first is run twice, so that loading Python's modules is not counted.
    for (kernel, target), run in [next(iter(largest.items())), *largest.items()]:
        row = ", ".join(f"{name} = {value!r}" for name, value in run.sample.problem.items())
        with tempfile.TemporaryDirectory() as folder:
            study = Path(folder, "one.toml")
            study.write_text(f'space = "vortex"\ntargets = ["{target}"]\nproblems = [{{{row}}}]')
            start = time.process_time()
            autotune.run(study, out=folder, db=Path(folder, "one.db"))
            seconds[f"{kernel} on {target}"] = time.process_time() - start
    slowest = max(seconds, key=seconds.__getitem__)
    print(f"median {statistics.median(seconds.values()):.2f} CPU s over {len(seconds)} studies")
    print(f"most   {seconds[slowest]:.2f} CPU s ({slowest})")


def main() -> None:
    modes: dict[str, Callable[[Sequence[Run]], None]] = {
        "model": lambda runs: leave_out(
            runs, PLUGIN.model.predict, quick_model(runs), model.SECTION, PLUGIN.model.priors
        ),
        "sim": lambda runs: leave_out(
            runs, simulate, linear_simulator(runs), simulator.SECTION, simulator.PRIORS
        ),
        "heuristics": heuristics,
        "speed": speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=modes)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[1] / "tests" / "data")
    args = parser.parse_args()
    modes[args.what](read_runs(args.data / "vortex" / "cycles.csv"))


if __name__ == "__main__":
    main()
