"""Scores a choice of LMUL on loops timed on real cores, which the fit has not seen.

python -m benchmarks.rvv_loops model --data DIR
python -m benchmarks.rvv_loops sim --data DIR
python -m benchmarks.rvv_loops llvm-mca --data DIR
"""

import argparse
import csv
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from autotune._calibration.calibrate import simulated
from autotune._calibration.fitting import Sample, fit, with_coefficients
from autotune._core import registry
from search_spaces.configs import Configs, Floats

PLUGIN = registry.load("rvv")
SPACE = PLUGIN.space
FILES = ("loops.csv", "loops_more.csv")
SET_ASIDE = (
    "byteswap_segment",
    "lookup_ordered_index",
    "reverse_gather",
    "reverse_strided_store",
    "widen4_strided",
)
"""Their timings were not looked at while the formulas were chosen."""
ERRATIC = {("x60", "widen4_segment"), ("x60", "find_zero_fault_first"), ("x100", "histogram")}
"""Their times jump by several times from one size to the next. They are scored all the same."""
LONG_HISTOGRAM = 250
"""On four cores its time is the same at every LMUL, so only its pace on long runs is fitted."""
X60_SLOW_HARNESS_COUNTS = {16, 67}
"""The X60's series that have these trip counts come from a harness that adds 190 cycles."""
USUAL_HARNESS_CYCLES = 200.0
"""Where the fit of a call's cost begins. It ends between 15 and several thousand."""
FOLDS = 6
CLOSE = 1.25


@dataclass(frozen=True)
class Case:
    """One loop at one trip count on one core. Its target is named for the harness too."""

    file: str
    loop: str
    core: str
    sample: Sample

    @property
    def is_fitted(self) -> bool:
        if self.loop == "histogram":
            return self.sample.problem["n"] >= LONG_HISTOGRAM
        return (self.core, self.loop) not in ERRATIC


def _harness(core: str, loop: str, counts: Collection[int]) -> str:
    """Each harness has a call's cost of its own. The histogram's call also clears its bins."""
    if loop == "histogram":
        return f"{core}+histogram"
    return f"{core}+slow" if core == "x60" and X60_SLOW_HARNESS_COUNTS & set(counts) else core


def read_cases(folder: Path) -> list[Case]:
    series, targets, cases = defaultdict(lambda: defaultdict(list)), {}, []
    for file in FILES:
        with (folder / file).open() as lines:
            for row in csv.DictReader(lines):
                series[file, row["loop"], row["target"]][int(row["n"])].append(row)
    for (file, loop, core), by_count in series.items():
        name = _harness(core, loop, by_count)
        target = targets.setdefault(name, replace(SPACE.target(core), name=name))
        for rows in by_count.values():
            problem = SPACE.problem({f.name: rows[0].get(f.name) for f in SPACE.problem_fields})
            configs = Configs.from_rows([SPACE.config({"lmul": row["lmul"]}) for row in rows])
            costs = np.array([float(row["cycles"]) for row in rows])
            cases.append(Case(file, loop, core, Sample(target, problem, configs, costs)))
    return cases


class Scorer:
    def __init__(self, kind: str) -> None:
        own = PLUGIN.model if kind == "model" else PLUGIN.runner(kind)
        self.predict = own.predict if kind == "model" else partial(simulated, own)
        self._section, self._priors = (
            own.section,
            {**own.priors, "call_cycles": USUAL_HARNESS_CYCLES},
        )
        self._how = {"step": 0.05, "most_rounds": 12} if kind == "sim" else {}

    def fitted(self, cases: Sequence[Case], core: str) -> Mapping[str, Mapping[str, float]]:
        """By harness. Cores share no coefficient, so each is fitted alone."""
        samples = [c.sample for c in cases if c.core == core and c.is_fitted]
        return fit(
            self.predict,
            self._section,
            samples,
            self._priors,
            separate=["call_cycles"],
            **self._how,
        )

    def without(self, loops: Collection[str], cases: Sequence[Case]) -> list[tuple[Case, Floats]]:
        """These loops' predicted cycles, from a fit to all the others."""
        rest, scored = [case for case in cases if case.loop not in loops], []
        for core in dict.fromkeys(case.core for case in cases if case.loop in loops):
            by_harness = self.fitted(rest, core)
            for case in (c for c in cases if c.loop in loops and c.core == core):
                sample = case.sample
                values = by_harness.get(sample.target.name, by_harness[core])
                trial = with_coefficients(sample.target, self._section, values)
                scored.append((case, self.predict(sample.problem, trial, sample.configs)))
        return scored


def regret(sample: Sample, pick: int) -> float:
    return float(sample.costs[pick] / sample.costs.min())


def report(label: str, regrets: Sequence[float], errors: Sequence[float] = ()) -> None:
    close = statistics.mean(each <= CLOSE for each in regrets)
    print(
        f"{label:44} {statistics.geometric_mean(regrets):.3f}x of the best, within {CLOSE}x in "
        f"{close:.1%} of {len(regrets)}, worst {max(regrets):.2f}x"
        + (f", median error {statistics.median(errors):.1%}" if errors else "")
    )


def report_predictions(label: str, scored: Sequence[tuple[Case, Floats]]) -> None:
    errors = [e for case, costs in scored for e in np.abs(costs / case.sample.costs - 1).tolist()]
    report(label, [regret(case.sample, int(costs.argmin())) for case, costs in scored], errors)


def report_by_file(label: str, scored: Sequence[tuple[Case, Floats]]) -> None:
    for file in FILES:
        report_predictions(f"{label}, {file}", [pair for pair in scored if pair[0].file == file])
    steady = [(c, p) for c, p in scored if c.file == FILES[1] and (c.core, c.loop) not in ERRATIC]
    report_predictions("  without the erratic series", steady)
    for core in dict.fromkeys(case.core for case, _ in scored):
        report_predictions(f"  both files, {core}", [p for p in scored if p[0].core == core])


def report_heuristics(cases: Sequence[Case]) -> None:
    """Where a heuristic's LMUL was not timed, the largest that was stands for it."""
    for heuristic in SPACE.heuristics:
        for file in FILES:
            regrets = []
            for sample in (case.sample for case in cases if case.file == file):
                chosen = heuristic.choose(sample.problem, sample.target)["lmul"]
                timed = [config["lmul"] for config in sample.configs.rows()]
                regrets.append(regret(sample, timed.index(min(chosen, max(timed)))))
            report(f"{heuristic.name}, {file}", regrets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["model", "sim", "llvm-mca"])
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    cases, scorer = read_cases(args.data / "rvv"), Scorer(args.what)
    if args.what == "llvm-mca":
        known = [case for case in cases if case.sample.target.fields["llvm_cpu"]]
        scored = [
            (c, scorer.predict(c.sample.problem, c.sample.target, c.sample.configs)) for c in known
        ]
        report_by_file(args.what, scored)
        return
    for core in dict.fromkeys(case.core for case in cases):
        values = scorer.fitted(cases, core)[core]
        print(f"fitted on all, {core}:", {k: float(f"{v:.3g}") for k, v in values.items()})
    report_predictions("set aside", scorer.without(SET_ASIDE, cases))
    loops = sorted({case.loop for case in cases})
    folds = [loops[start::FOLDS] for start in range(FOLDS)]
    report_by_file("cross-validated", [p for fold in folds for p in scorer.without(fold, cases)])
    report_heuristics(cases)


if __name__ == "__main__":
    main()
