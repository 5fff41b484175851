"""Scores a choice of LMUL on loops timed on real cores, each loop left out of the fit in turn.

python -m benchmarks.rvv_loops model --data DIR
python -m benchmarks.rvv_loops sim --data DIR
python -m benchmarks.rvv_loops llvm-mca --data DIR
"""

import argparse
import csv
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from autotune._calibration.calibrate import simulated
from autotune._calibration.fitting import Predict, Sample, fit, with_coefficients
from autotune._core import registry
from search_spaces.configs import Configs, Floats

PLUGIN = registry.load("rvv")
SPACE = PLUGIN.space
CLOSE = 1.25
SLOW_HARNESS = {("x60", "lookup"), ("x60", "compact")}
"""These have other trip counts than the X60's other series, and about 190 cycles more a call."""
OTHER_HARNESS = "+harness"
Fit = Callable[[Sequence[Sample]], Mapping[str, Mapping[str, float]]]


def read_loops(path: Path) -> dict[str, list[Sample]]:
    """By the name of the loop: a sample for each core and trip count."""
    groups, loops, targets = defaultdict(list), defaultdict(list), {}
    with path.open() as file:
        for row in csv.DictReader(file):
            groups[row["loop"], row["target"], row["n"]].append(row)
    for (loop, target, _), rows in groups.items():
        problem = SPACE.problem({f.name: rows[0].get(f.name) for f in SPACE.problem_fields})
        configs = Configs.from_rows([SPACE.config({"lmul": row["lmul"]}) for row in rows])
        costs = np.array([float(row["cycles"]) for row in rows])
        name = f"{target}{OTHER_HARNESS * ((target, loop) in SLOW_HARNESS)}"
        targets.setdefault(name, replace(SPACE.target(target), name=name))
        loops[loop].append(Sample(targets[name], problem, configs, costs))
    return loops


def core_name(sample: Sample) -> str:
    return sample.target.name.removesuffix(OTHER_HARNESS)


def on_core(name: str, samples: Iterable[Sample]) -> list[Sample]:
    return [sample for sample in samples if core_name(sample) == name]


def held_out(
    loops: Mapping[str, Sequence[Sample]], predict: Predict, section: str, fitted: Fit
) -> list[tuple[Sample, Floats]]:
    """Cores share no coefficient, so each is fitted alone."""
    found = []
    for name, samples in loops.items():
        rest = [sample for other in loops if other != name for sample in loops[other]]
        for core in dict.fromkeys(map(core_name, samples)):
            own = on_core(core, samples)
            values = fitted(on_core(core, rest))[own[0].target.name]
            trial = with_coefficients(own[0].target, section, values)
            found += [(sample, predict(sample.problem, trial, sample.configs)) for sample in own]
    return found


def regret(sample: Sample, pick: int) -> float:
    return float(sample.costs[pick] / sample.costs.min())


def report(label: str, regrets: Sequence[float], errors: Sequence[float] = ()) -> None:
    close = statistics.mean(each <= CLOSE for each in regrets)
    print(
        f"{label:14} {statistics.geometric_mean(regrets):.3f}x of the best, within {CLOSE}x in "
        f"{close:.1%} of {len(regrets)}, worst {max(regrets):.2f}x"
        + (f", median error {statistics.median(errors):.1%}" if errors else "")
    )


def report_predictions(label: str, scored: Sequence[tuple[Sample, Floats]]) -> None:
    errors = [error for s, costs in scored for error in np.abs(costs / s.costs - 1).tolist()]
    report(label, [regret(s, int(costs.argmin())) for s, costs in scored], errors)


def report_heuristics(samples: Sequence[Sample]) -> None:
    for heuristic in SPACE.heuristics:
        regrets = []
        for sample in samples:
            chosen = heuristic.choose(sample.problem, sample.target)
            assert chosen
            lmuls = [config["lmul"] for config in sample.configs.rows()]
            regrets.append(regret(sample, lmuls.index(chosen["lmul"])))
        report(heuristic.name, regrets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["model", "sim", "llvm-mca"])
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    loops, model = read_loops(args.data / "rvv" / "loops.csv"), PLUGIN.model
    assert model
    samples = [sample for each in loops.values() for sample in each]
    predict: Predict = partial(simulated, PLUGIN.runner(args.what))
    if args.what == "llvm-mca":
        samples = [sample for sample in samples if sample.target.fields["llvm_cpu"]]
        scored = [(s, predict(s.problem, s.target, s.configs)) for s in samples]
    else:
        own = model if args.what == "model" else PLUGIN.runner("sim")
        fitted = partial(fit, predict, own.section, start=own.priors, separate=["call_cycles"])
        if args.what == "sim":
            fitted = partial(fitted, step=0.05, most_rounds=12)
        scored = held_out(loops, predict, own.section, fitted)
        for name in dict.fromkeys(map(core_name, samples)):
            values = fitted(on_core(name, samples))[name]
            print(f"fitted on all, {name}:", {k: float(f"{v:.3g}") for k, v in values.items()})
    for name in dict.fromkeys(map(core_name, samples)):
        report_predictions(name, [pair for pair in scored if core_name(pair[0]) == name])
    report_predictions(args.what, scored)
    report_heuristics(samples)


if __name__ == "__main__":
    main()
