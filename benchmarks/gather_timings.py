"""Scores the gather model and simulator on real GPUs, each left out of the fit in turn.

python -m benchmarks.gather_timings --data DIR
"""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from autotune._calibration.fitting import Sample, fit
from benchmarks.gather_data import SPATTER_INDICES_A_VALUE, Timed, read
from cost_models.gather.model import GatherModel, estimate
from runners.gather.simulator import simulate
from search_spaces.configs import Configs, Floats
from search_spaces.gather.gpu import SECTION, Rates, rates_of
from search_spaces.gather.kernels import Launches

FITTED_KINDS = ("launch", "bandwidth")
KINDS = (*FITTED_KINDS, "latency", "spatter")
FIT_EVERY, SCORE_EVERY = 16, 7
FAMILIES = {
    "a100": ("a100_80", "a100_40"),
    "h100": ("h100", "h100_pcie", "gh200", "h200"),
    "mi300x": ("mi300x", "mi300a"),
}
"""The same chip, so they are left out together."""
HELD = (
    "vector_share",
    "lone_wave_cycles",
    "address_lanes_per_cycle",
    "l1_tags_per_cycle",
    "port_bytes_per_cycle",
    "store_bytes_per_cycle",
    "late_miss_share",
    "page_open_bytes",
    "queueing",
    "head_start_ns",
)
"""Streaming kernels say nothing of these, and they decide between the kernels: the priors stay."""
FREE = [name for name in GatherModel.priors if name not in HELD]
FROM_BANDWIDTH = ("memory_efficiency", "turnaround_ns", "store_wait_ns")
"""All that can be fitted to a chip whose small kernels were not timed."""
SHIPPED = {"a100": ["a100_80"], "h100": ["gh200", "h200"], "mi210": ["mi210"], "mi300x": ["mi300x"]}
"""The measured GPUs that each built-in target's own coefficients come from. The H100 keeps those
in `FROM_BANDWIDTH`, and takes the rest from its own gathers."""
SCORERS: dict[str, Callable[[Launches, Rates], Floats]] = {
    "model": lambda each, rates: estimate(each, rates).total_us,
    "sim": lambda each, rates: np.array(list(simulate(each, rates))),
}


def family(each: Timed) -> str:
    name = each.target.name
    return next((chip for chip, names in FAMILIES.items() if name in names), name)


def fitted(
    timed: Sequence[Timed], start: Mapping[str, float], free: Collection[str]
) -> dict[str, float]:
    """One set of coefficients for all these GPUs."""
    samples = [
        Sample(each.target, {"launches": each.launches}, Configs({}), each.us)
        for each in timed
        if each.kind in FITTED_KINDS
    ]

    def predict(problem, target, _):
        held = {name: value for name, value in start.items() if name not in free}
        return SCORERS["model"](problem["launches"], Rates(**vars(rates_of(target)) | held))

    found = fit(predict, SECTION, samples, {name: start[name] for name in free}, most_rounds=12)
    return {**start, **next(iter(found.values()))}


def errors(each: Timed, scorer: str, rates: Rates) -> list[float]:
    us = SCORERS[scorer](each.launches, rates)
    return np.abs(((us - rates.launch_us) / each.hops if each.hops else us) / each.us - 1).tolist()


def rounded(values: Mapping[str, float], names: Collection[str]) -> dict[str, float]:
    return {name: float(f"{values[name]:.3g}") for name in names}


def shipped(timed: Sequence[Timed]) -> dict[str, dict[str, float]]:
    """The defaults, from every GPU; then each measured chip's own, starting from those."""
    shared = fitted(timed, GatherModel.priors, FREE)
    found = {"default": rounded(shared, shared)}
    for chip, names in SHIPPED.items():
        own = [each for each in timed if each.target.name in names]
        free = GatherModel.separate if any(t.kind == "launch" for t in own) else FROM_BANDWIDTH
        found[chip] = rounded(fitted(own, shared, free), free)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--indices-a-value", type=int, default=SPATTER_INDICES_A_VALUE)
    args = parser.parse_args()
    training = read(args.data / "gather", FIT_EVERY)
    scored = read(args.data / "gather", SCORE_EVERY, args.indices_a_value)
    pooled = defaultdict(list)
    for chip in dict.fromkeys(map(family, scored)):
        others = [each for each in training if family(each) != chip]
        rates, own = Rates(**fitted(others, GatherModel.priors, FREE)), defaultdict(list)
        for each in (each for each in scored if family(each) == chip):
            for scorer in SCORERS:
                own[each.kind, scorer] += (found := errors(each, scorer, rates))
                pooled[each.kind, scorer] += found
        medians = (f"{k} {s} {statistics.median(e):.0%}" for (k, s), e in own.items())
        print(f"{chip:9}", "  ".join(medians), flush=True)
    for (kind, scorer), found in pooled.items():
        median, ninetieth = np.quantile(found, [0.5, 0.9])
        print(
            f"{kind:10}{scorer:6}{len(found):5} points  median {median:.1%}  90th {ninetieth:.0%}"
        )
    for name, values in shipped(training).items():
        print(f"fitted for {name}:", values)


if __name__ == "__main__":
    main()
