"""Scores the MMA model or simulator on sweeps of real timings, each left out of the fit in turn.

python -m benchmarks.mma_timings model --data DIR
python -m benchmarks.mma_timings sim --data DIR
"""

import statistics
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from benchmarks import mma_data
from benchmarks.mma_data import SPACE, Sweep
from benchmarks.mma_fit import JointFit
from benchmarks.mma_folds import Folds
from search_spaces.configs import Floats
from search_spaces.mma.doubt import CHARGE

BOLDEST_CLAIM = 2
Scored = tuple[Sweep, Floats]


def scores(sweep: Sweep, predicted: Floats) -> dict[str, float]:
    measured, fair = sweep.times_us, sweep.systematic
    order = np.argsort(predicted, kind="stable")
    return {
        "spearman": float(spearmanr(predicted[fair], measured[fair]).statistic),
        "first pick": measured.min() / measured[order[0]],
        "best of ten": measured.min() / measured[order[:10]].min(),
        "median error": float(np.median(np.abs(predicted / measured - 1)[fair])),
        "default": measured.min() / sweep.default_us,
    }


def errors_by_architecture(scored: Sequence[Scored]) -> dict[str, float]:
    errors = defaultdict(list)
    for sweep, predicted in scored:
        each = np.abs(predicted / sweep.times_us - 1)[sweep.systematic]
        errors[sweep.target.fields["arch"]] += each.tolist()
    return {arch: statistics.median(each) for arch, each in errors.items()}


def gain_ratios(sweep: Sweep, predicted: Floats) -> Floats:
    """The first pick's measured gain over its claimed one, with each rival as the default."""
    pick = predicted.argmin()
    claimed, measured = predicted / predicted[pick], sweep.times_us / sweep.times_us[pick]
    rivals = (claimed > 1) & (claimed <= BOLDEST_CLAIM)
    return (measured / claimed)[rivals]


def _spread(ratios: Sequence[Floats]) -> Floats:
    """The middle nine tenths, with every sweep weighing the same."""
    weights = np.concatenate([np.full(len(each), 1 / len(each)) for each in ratios])
    return np.quantile(np.concatenate(ratios), [0.05, 0.95], weights=weights, method="inverted_cdf")


def summarize_gains(scored: Sequence[Scored]) -> None:
    """The figures for `search_spaces/mma/gains.py`, and a measure for `doubt.py`'s charge."""
    every = [gain_ratios(sweep, predicted) for sweep, predicted in scored]
    wrong = statistics.mean(float((np.abs(np.log(each)) > np.log(CHARGE)).mean()) for each in every)
    print(f"gains wrong by more than {CHARGE}x: {wrong:.1%}")
    ratios = [gain_ratios(s, p) for s, p in scored if s.target.fields["arch"] == "gfx950"]
    inside = []
    for held in ratios:
        low, high = _spread([each for each in ratios if each is not held])
        inside += ((low <= held) & (held <= high)).tolist()
    low, high = _spread(ratios)
    print(f"spread to ship, gfx950: {low:.2f} to {high:.2f}")
    print(f"  set on the other sweeps, it held for {sum(inside)} of {len(inside)}")


def summarize(scored: Sequence[Scored]) -> None:
    rows = [scores(sweep, predicted) for sweep, predicted in scored]
    print(f"mean Spearman        {statistics.mean(r['spearman'] for r in rows):.3f}")
    print(f"first pick (geomean) {statistics.geometric_mean(r['first pick'] for r in rows):.3f}")
    print(f"best of ten (worst)  {min(r['best of ten'] for r in rows):.3f}")
    print(f"default (geomean)    {statistics.geometric_mean(r['default'] for r in rows):.3f}")
    for arch, error in errors_by_architecture(scored).items():
        print(f"median error, {arch:8}{error:.1%}")


def main() -> None:
    args = mma_data.arguments(__doc__)
    joint, sweeps = JointFit(args.what, args.data), mma_data.sweeps(args.data)
    scored = []
    for held, target in Folds(joint, sweeps).each():
        predicted = joint.fitter.predict(held.problem, target, held.configs)
        scored.append((held, predicted))
        figures = "  ".join(
            f"{name} {value:.3f}" for name, value in scores(held, predicted).items()
        )
        print(f"{target.name:8}{SPACE.summarize_problem(held.problem):24}{figures}", flush=True)
    summarize(scored)
    summarize_gains(scored)


if __name__ == "__main__":
    main()
