"""Scores the gather model and simulator on the six kernels' timings on an H100.

python -m benchmarks.gather_kernels [--data tests/data/gather/h100.csv.gz]

It takes about twelve minutes.
"""

import argparse
import csv
import gzip
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autotune._calibration.fitting import Sample, fit, with_coefficients
from benchmarks.gather_timings import FROM_BANDWIDTH, SCORERS, rounded
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, Problem
from search_spaces.gather.gpu import SECTION, Rates, rates_of
from search_spaces.gather.kernels import WIDE, Launches, launches
from search_spaces.gather.space import GatherSpace
from search_spaces.target import Target

SPACE = GatherSpace()
H100 = SPACE.target("h100")
TIMINGS = Path(__file__).parent.parent / "tests" / "data" / "gather" / "h100.csv.gz"
FOLDS = 5
NOT_SHOWN = (*FROM_BANDWIDTH, "last_level_bytes_per_cycle")
"""Streaming kernels show the first better, and the H100 has no last-level cache."""
SIMULATOR_ONLY = ("queueing", "head_start_ns")
SIMULATE_EVERY = 4


@dataclass(frozen=True)
class Timed:
    problem: Problem
    configs: Sequence[Config]
    launches: Launches
    us: Floats

    @property
    def table(self) -> int:
        """Equal for gathers from one table, which are left out together."""
        return zlib.crc32("{data_shape} {dtype}".format(**self.problem).encode())

    @property
    def is_set_aside(self) -> bool:
        """These were not looked at while the formulas were chosen."""
        return self.table % 3 == 0


def read(path: Path = TIMINGS) -> list[Timed]:
    names, groups = [field.name for field in SPACE.problem_fields], defaultdict(list)
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            groups[tuple(map(row.get, names))].append(row)
    timed = []
    for values, rows in groups.items():
        problem = SPACE.problem(dict(zip(names, values, strict=True)))
        configs = [SPACE.config({f.name: row[f.name] for f in SPACE.config_fields}) for row in rows]
        us = np.array([float(row["time_us"]) for row in rows])
        timed.append(
            Timed(problem, configs, launches(problem, H100, Configs.from_rows(configs)), us)
        )
    return timed


def _fit(timed: Sequence[Timed], scorer: str, target: Target, free: Sequence[str], **how) -> Target:
    """From the priors, so that nothing of an earlier fit to other problems is left."""
    samples = [Sample(target, {"launches": each.launches}, Configs({}), each.us) for each in timed]

    def predict(problem, trial, _):
        return SCORERS[scorer](problem["launches"], rates_of(trial))

    found = fit(predict, SECTION, samples, {name: getattr(Rates, name) for name in free}, **how)
    return with_coefficients(target, SECTION, found[target.name])


def fitted_model(timed: Sequence[Timed]) -> Target:
    free = [name for name in vars(Rates()) if name not in (*NOT_SHOWN, *SIMULATOR_ONLY)]
    return _fit(timed, "model", H100, free)


def fitted(timed: Sequence[Timed]) -> Rates:
    """The simulator takes the model's coefficients, and adds one of its own."""
    some, shared = timed[::SIMULATE_EVERY], fitted_model(timed)
    return rates_of(_fit(some, "sim", shared, ["queueing"], step=0.1, most_rounds=4))


def figures(timed: Sequence[Timed], predicted: Sequence[Floats]) -> dict[str, float]:
    """`pick` and `worst` are the first pick's time over the best's. `five` is without wide."""
    picks, fives, errors = [], [], []
    for each, guess in zip(timed, predicted, strict=True):
        stock = np.array([config["kernel"] != WIDE for config in each.configs])
        picks.append(each.us[guess.argmin()] / each.us.min())
        fives.append(each.us[stock][guess[stock].argmin()] / each.us[stock].min())
        errors += np.abs(guess / each.us - 1).tolist()
    return {
        "pick": np.exp(np.log(picks).mean()),
        "worst": max(picks),
        "five": np.exp(np.log(fives).mean()),
        "median error": np.median(errors),
        "90th percentile": np.quantile(errors, 0.9),
    }


def show(label: str, found: Mapping[str, float]) -> None:
    print(f"{label:32}", "  ".join(f"{name} {value:.3f}" for name, value in found.items()))


def heuristic_figures(timed: Sequence[Timed], name: str) -> dict[str, float]:
    (heuristic,) = (each for each in SPACE.heuristics if each.name == name)
    ratios = [
        each.us[each.configs.index(heuristic.choose(each.problem, H100))] / each.us.min()
        for each in timed
    ]
    return {"pick": np.exp(np.log(ratios).mean()), "worst": max(ratios)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=TIMINGS)
    timed = read(parser.parse_args().data)
    aside = [each for each in timed if each.is_set_aside]
    rates = fitted([each for each in timed if not each.is_set_aside])
    without = [fitted([t for t in timed if t.table % FOLDS != fold]) for fold in range(FOLDS)]
    for name, scorer in SCORERS.items():
        predicted = [scorer(each.launches, rates) for each in aside]
        show(f"{name}, {len(aside)} set aside", figures(aside, predicted))
        predicted = [scorer(each.launches, without[each.table % FOLDS]) for each in timed]
        show(f"{name}, {len(timed)} cross-validated", figures(timed, predicted))
    for heuristic in SPACE.heuristics:
        show(f"heuristic {heuristic.name}", heuristic_figures(timed, heuristic.name))
    shipped = vars(fitted(timed))
    print("fitted for h100:", rounded(shipped, shipped))


if __name__ == "__main__":
    main()
