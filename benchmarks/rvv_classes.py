"""Fits each core's figures for its classes of instruction to measured throughputs, and scores them.

python -m benchmarks.rvv_classes --data DIR

It prints each target's `[classes]`, and the error on instructions left out of the fit.
"""

import argparse
import csv
import gzip
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from search_spaces.rvv.core import Core, Rate, core_of, rate_terms
from search_spaces.rvv.instructions import Instruction, instruction, is_instruction
from search_spaces.rvv.space import RvvSpace
from search_spaces.rvv.vtype import LMULS

TERMS = ("fixed", "register", "element", "pair", "level")
NEUTRAL = dict.fromkeys(TERMS, 0.0) | {"e64": 1.0, "masked": 1.0}
WORTH_A_FIGURE = 0.02
"""The mean log error that a further term must remove."""
SLOWDOWNS = (1.0, 2.0, 4.0, 6.0, 8.0)


@dataclass(frozen=True)
class Timing:
    instruction: Instruction
    width: int
    vlmax: int
    masked: bool
    cycles: float


def read_timings(folder: Path) -> dict[str, list[Timing]]:
    """At full `vl`. The file of policies adds the floats that the X60 lacks in the other."""
    found, space = defaultdict(dict), RvvSpace()
    cores = {name: core_of(space.target(name)) for name in space.target_names()}
    for file in ("instruction_policy_costs.csv.gz", "instruction_costs.csv.gz"):
        with gzip.open(folder / file, "rt") as lines:
            for row in csv.DictReader(lines):
                if not is_instruction(row["mnemonic"]) or row.get("vl", "max") != "max":
                    continue
                name = row["core"].replace("a100", "spacemit-a100")
                form, sew = instruction(row["mnemonic"]), int(row["sew"])
                vlmax = cores[name].vlmax(sew / LMULS[row["lmul"]])
                if form.data_bits in (0, sew) and vlmax and float(row["cycles"]) > 0:
                    key = (form, sew, vlmax, row["masked"] == "1")
                    found[name][key] = Timing(*key, float(row["cycles"]))
    return {name: list(timings.values()) for name, timings in found.items()}


def is_typical(form: Instruction) -> bool:
    """Fault-only-first loads and strided segments are costed by their class, but do not set it."""
    return not (
        form.mnemonic.endswith("ff.v") or (form.addressing == "strided" and form.fields > 1)
    )


def fit_rate(timings: Sequence[Timing], core: Core) -> dict[str, float]:
    """The fewest terms that explain the timings, with the least relative error."""
    plain = [t for t in timings if not t.masked and is_typical(t.instruction)]
    elements = [
        core.paid_lanes(t.instruction, t.vlmax, t.vlmax) * t.instruction.fields for t in plain
    ]
    terms = np.array(
        [
            rate_terms(t.instruction, t.width, e, core.vlen)
            for e, t in zip(elements, plain, strict=True)
        ]
    )
    cycles, wide = np.array([t.cycles for t in plain]), np.array([t.width == 64 for t in plain])
    # At one cycle the issue slot is the limit, and says nothing of the unit.
    thinned_ranks = cycles > 1.2 if (cycles > 1.2).mean() > 0.25 else cycles > 0
    best = (np.inf, NEUTRAL)
    possible = range(4 if plain[0].instruction.addressing else len(TERMS))
    for kept in (list(c) for size in (1, 2, 3) for c in combinations(possible, size)):
        for e64 in SLOWDOWNS:
            scaled = terms[:, kept] * np.where(wide, e64, 1)[:, None]
            weights = 1 / cycles
            for _ in range(2):
                figures = nnls(
                    (scaled * weights[:, None])[thinned_ranks], (cycles * weights)[thinned_ranks]
                )[0]
                fitted = np.maximum(scaled @ figures, 1)
                misfit = np.abs(np.log(fitted / cycles))
                weights = 1 / np.sqrt(cycles * fitted * (misfit + 0.05))
            loss = misfit.mean() + WORTH_A_FIGURE * (len(kept) + (e64 > 1))
            if loss < best[0]:
                named = {TERMS[i]: float(f"{v:.3g}") for i, v in zip(kept, figures, strict=True)}
                best = (loss, NEUTRAL | named | {"e64": e64})
    unmasked = {(t.instruction, t.width, t.vlmax): t.cycles for t in plain if t.cycles > 1.2}
    pairs = ((t, unmasked.get((t.instruction, t.width, t.vlmax))) for t in timings if t.masked)
    ratios = [t.cycles / other for t, other in pairs if other]
    return best[1] | {"masked": max(1.0, round(statistics.median(ratios or [1]), 1))}


def by_class(timings: Sequence[Timing], core: Core) -> dict[str, list[Timing]]:
    groups = defaultdict(list)
    for timing in timings:
        groups[core.cost_class(timing.instruction)].append(timing)
    return {name: groups[name] for name in core.classes if name in groups}


def held_out_errors(timings: Sequence[Timing], name: str, core: Core) -> list[float]:
    """Fitted on every other mnemonic of the class, and scored on the rest."""
    held = set(list(dict.fromkeys(t.instruction for t in timings))[1::2])
    if not held:
        return []
    rate = Rate(**fit_rate([t for t in timings if t.instruction not in held], core))
    trial = Core(**vars(core) | {"classes": {**core.classes, name: rate}})
    return [
        abs(
            trial.busy_cycles(t.instruction, t.width, t.vlmax, t.vlmax, masked=t.masked) / t.cycles
            - 1
        )
        for t in timings
        if t.instruction in held
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    everything = []
    for target, timings in read_timings(parser.parse_args().data / "rvv").items():
        core, errors = core_of(RvvSpace().target(target)), []
        print(f"# {target}\n[classes]")
        for name, group in by_class(timings, core).items():
            rate = fit_rate(group, core)
            shown = ", ".join(f"{key} = {v}" for key, v in rate.items() if v != NEUTRAL[key])
            print(f"{name} = {{ {shown} }}")
            errors += held_out_errors(group, name, core)
        print(f"# median error {statistics.median(errors):.1%} on {len(errors):,} held out\n")
        everything += errors
    median, ninth = np.quantile(everything, [0.5, 0.9])
    print(f"# all: median {median:.1%}, 90th percentile {ninth:.1%}, on {len(everything):,}")


if __name__ == "__main__":
    main()
