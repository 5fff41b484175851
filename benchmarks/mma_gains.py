"""Sets the gains that the MMA model or simulator claims beside those measured on real GPUs.

python -m benchmarks.mma_gains model --data DIR
python -m benchmarks.mma_gains sim --data DIR

The answers are those of `best` and of a study with a budget of 64, with the shipped coefficients.
"""

import statistics
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomli_w
from scipy.stats import spearmanr

import autotune
from autotune._core.records import key
from benchmarks import mma_data
from benchmarks.mma_data import PLUGIN, SPACE, TunerRow, VendorRow
from search_spaces.configs import Configs
from search_spaces.mma import gains
from search_spaces.mma.gpu import gpu_of
from search_spaces.mma.problems import Gemm
from search_spaces.mma.schedules import Schedules

BUDGET = 64
OUTSIDE = 0.05
FIRST_PICK = 0.97
Claim = tuple[TunerRow, autotune.Result]


def answers(kind: str, rows: Sequence[TunerRow | VendorRow], target: str) -> list[autotune.Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if kind == "model":
            db = folder / "none.db"
            return [autotune.best("mma", row.problem, target=target, db=db) for row in rows]
        study = {
            "space": "mma",
            "targets": [target],
            "problems": [row.problem for row in rows],
            "search": {"budget": BUDGET},
            "table": {"max_rules": 1, "formats": ["json"]},
        }
        (folder / "study.toml").write_text(tomli_w.dumps(study))
        report = autotune.run(folder / "study.toml", out=folder, db=folder / "db")
    by_problem = {key(result.problem): result for result in report.results}
    return [by_problem[key(row.problem)] for row in rows]


def default_cost(kind: str, row: TunerRow) -> float:
    return next(PLUGIN.runner(kind).run(row.problem, row.target, [row.default])).cost


def claims(kind: str, rows: Sequence[TunerRow]) -> list[Claim]:
    """On plain gfx942, which has the MI300X's costs and the default that was timed."""
    tuned = [row for row in rows if row.gain]
    return list(zip(tuned, answers(kind, tuned, "gfx942"), strict=True))


def gain_scores(kind: str, found: Sequence[Claim]) -> dict[str, float]:
    claimed = np.array([default_cost(kind, row) / result.cost for row, result in found])
    measured = np.array([row.gain for row, _ in found])
    boldest = np.argsort(-claimed, kind="stable")[: len(found) // 4]
    return {
        "rows": len(found),
        "Spearman": spearmanr(claimed, measured).statistic,
        "claimed": statistics.geometric_mean(claimed),
        "measured": statistics.geometric_mean(measured),
        "boldest quarter claimed": statistics.geometric_mean(claimed[boldest]),
        "boldest quarter measured": statistics.geometric_mean(measured[boldest]),
    }


def time_scores(kind: str, rows: Sequence[TunerRow]) -> dict[str, float]:
    timed = [row for row in rows if row.default_us]
    measured = np.array([row.default_us for row in timed])
    ratios = np.array([default_cost(kind, row) for row in timed]) / measured
    return {
        "rows": len(timed),
        "median error": np.median(np.abs(ratios - 1)),
        "ours over measured, under 10 us": np.median(ratios[measured < 10]),
        "over 100 us": np.median(ratios[measured > 100]),
    }


def vendor_scores(kind: str, rows: Sequence[VendorRow]) -> dict[str, float]:
    bf16 = [row for row in rows if (row.target.name, row.problem["dtype"]) == ("mi355x", "bf16")]
    costs = np.array([result.cost for result in answers(kind, bf16, "mi355x")])
    ratios = np.array([row.time_us for row in bf16]) / costs
    flops = np.array([2 * row.problem["m"] * row.problem["n"] * row.problem["k"] for row in bf16])
    return {
        "rows": len(bf16),
        "share over 10% faster": (ratios > 1.1).mean(),
        "our speed over theirs, median": np.median(ratios),
        "our highest PFLOPS": (flops / costs).max() / 1e9,
    }


@dataclass(frozen=True)
class Gain:
    kind: str | None
    """Which range is printed for it, if any."""
    claimed: float
    measured: float
    padded: bool


def gains_of(runner: str, found: Sequence[Claim]) -> list[Gain]:
    listed = []
    for row, result in found:
        configs, costs = (result.config, row.default), (result.cost, default_cost(runner, row))
        printed = SPACE.gain_range(row.problem, row.target, runner, configs, costs)
        pair = Schedules(Gemm(**row.problem), gpu_of(row.target), Configs.from_rows(configs))
        has_range = printed.low is not None and result.config != row.default
        kind = gains.kind_of(pair, costs[1]) if has_range else None
        listed.append(Gain(kind, costs[1] / costs[0], row.gain, row.padded))
    return listed


def spread_of(alike: Sequence[Gain]) -> gains.Spread:
    """The middle nine tenths of measured gains over claimed ones, and more below.

    The measured gain is that of the tuner's best, which our pick falls a little short of.
    """
    ratios = [gain.measured / gain.claimed for gain in alike]
    lows = [gain.measured for gain in alike] if alike[0].kind == gains.PADDED else ratios
    low = np.quantile(lows, OUTSIDE, method="lower") * FIRST_PICK
    high = np.quantile(ratios, 1 - OUTSIDE, method="higher")
    return gains.Spread(round(low, 2), round(high, 2))


def range_scores(fitted: Sequence[Gain], held_out: Sequence[Gain]) -> dict[str, dict[str, float]]:
    """Each held-out gain is judged by the range that all the other gains of its kind give."""
    every, trials = [*fitted, *held_out], defaultdict(list)
    for gain in (gain for gain in held_out if gain.kind):
        others = [other for other in every if other.kind == gain.kind and other is not gain]
        low, high = spread_of(others).around(gain.claimed, gain.kind)
        for group in (gain.kind, "padded rows" if gain.padded else "unpadded rows"):
            trials[group].append((low <= gain.measured <= high, high / low))
    scores = {}
    for group, rows in sorted(trials.items()):
        held, widths = np.array(rows).T
        scores[group] = {"held": held.sum(), "of": len(held), "high over low": np.median(widths)}
    return scores


def show_ranges(fitted: Sequence[Gain], held_out: Sequence[Gain]) -> None:
    """The figures for `search_spaces/mma/gains.py`."""
    for group, scores in range_scores(fitted, held_out).items():
        show(f"range, {group}", scores)
    print(f"  no range is printed for {sum(not gain.kind for gain in held_out)}")
    for kind in (gains.SHORT, gains.LONG, gains.PADDED):
        spread = spread_of([gain for gain in (*fitted, *held_out) if gain.kind == kind])
        show(f"spread to ship, {kind}", {"low": spread.low, "high": spread.high})


def show(title: str, scores: dict[str, float]) -> None:
    print(f"  {title}: " + ", ".join(f"{name} {value:.3g}" for name, value in scores.items()))


def main() -> None:
    args = mma_data.arguments(__doc__)
    halves = []
    for held_out in (False, True):
        print("Held out" if held_out else "Fitted")
        rows = mma_data.tuner_rows(args.data, held_out=held_out)
        found = claims(args.what, rows)
        show("the default's time", time_scores(args.what, rows))
        show("gains, unpadded", gain_scores(args.what, [c for c in found if not c[0].padded]))
        show("gains, padded", gain_scores(args.what, [c for c in found if c[0].padded]))
        halves.append(gains_of(args.what, found))
    show_ranges(fitted=halves[0], held_out=halves[1])
    vendor_rows = mma_data.large_vendor_rows(args.data, held_out=True)
    show("against the vendor", vendor_scores(args.what, vendor_rows))


if __name__ == "__main__":
    main()
