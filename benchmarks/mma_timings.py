"""Scores the MMA model or simulator on real GPU timings, each problem left out of the fit in turn.

python -m benchmarks.mma_timings model --data DIR
python -m benchmarks.mma_timings sim --data DIR
"""

import argparse
import csv
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from autotune._calibration.calibrate import Fitter
from autotune._calibration.fitting import Sample, with_coefficients
from autotune._core import registry
from search_spaces.configs import Configs, Floats

PLUGIN = registry.load("mma")
SPACE = PLUGIN.space


def read_timings(path: Path) -> list[tuple[Sample, float]]:
    """Each problem's timed configs, with the time of the compiler's default."""
    groups = defaultdict(list)
    with path.open() as file:
        for row in csv.DictReader(file):
            if row["status"] == "ok":
                groups[row["target"], row["m"], row["n"], row["k"], row["dtype"]].append(row)
    samples = []
    for rows in groups.values():
        problem = SPACE.problem({f.name: rows[0].get(f.name) for f in SPACE.problem_fields})
        configs = [SPACE.config({f.name: r[f.name] for f in SPACE.config_fields}) for r in rows]
        costs = np.array([float(row["time_us"]) for row in rows])
        sample = Sample(SPACE.target(rows[0]["target"]), problem, Configs.from_rows(configs), costs)
        samples.append((sample, float(rows[0]["default_time_us"])))
    return samples


def scores(predicted: Floats, measured: Floats) -> dict[str, float]:
    order = np.argsort(predicted, kind="stable")
    return {
        "spearman": float(spearmanr(predicted, measured).statistic),
        "first pick": measured.min() / measured[order[0]],
        "best of ten": measured.min() / measured[order[:10]].min(),
        "median error": float(np.median(np.abs(predicted / measured - 1))),
    }


def summarize(rows: Sequence[Mapping[str, float]]) -> None:
    print(f"mean Spearman        {statistics.mean(r['spearman'] for r in rows):.3f}")
    print(f"first pick (geomean) {statistics.geometric_mean(r['first pick'] for r in rows):.3f}")
    print(f"best of ten (worst)  {min(r['best of ten'] for r in rows):.3f}")
    print(f"median error (mean)  {statistics.mean(r['median error'] for r in rows):.1%}")
    print(f"default (geomean)    {statistics.geometric_mean(r['default'] for r in rows):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["model", "sim"])
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    timed = read_timings(args.data / "mma" / "timings.csv")
    fitter, samples = Fitter.of(PLUGIN, args.what), [sample for sample, _ in timed]
    rows, errors = [], []
    for i, (held, default) in enumerate(timed):
        values = fitter.fit(samples[:i] + samples[i + 1 :], fitter.priors)[held.target.name]
        target = with_coefficients(held.target, fitter.section, values)
        predicted = fitter.predict(held.problem, target, held.configs)
        errors += np.abs(predicted / held.costs - 1).tolist()
        rows.append(scores(predicted, held.costs) | {"default": held.costs.min() / default})
        figures = "  ".join(f"{name} {value:.3f}" for name, value in rows[-1].items())
        print(f"{target.name} {SPACE.summarize_problem(held.problem):26} {figures}", flush=True)
    summarize(rows)
    print(f"median error (pooled) {statistics.median(errors):.1%}")


if __name__ == "__main__":
    main()
