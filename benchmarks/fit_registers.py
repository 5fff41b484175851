"""Fits the weights in `search_spaces/mma/registers.py` to real assembly, and prints them.

python -m benchmarks.fit_registers
"""

import csv
from pprint import pprint

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.mma_compiler import DATA, HEAVY_SPILLS
from search_spaces.configs import Configs, Floats
from search_spaces.mma import registers
from search_spaces.mma.kernels import kernels
from search_spaces.mma.space import MmaSpace

FILES = ("compiled.csv", "compiled_two_waves.csv", "compiled_fitted.csv", "compiled_rdna4.csv")
SOFTNESS_REGISTERS = 8.0
FALSE_ALARM_WEIGHT = 2.0
"""A false alarm costs the search a good schedule, while a missed spill is caught by verifying."""
COUNT_WEIGHT = 0.05


def observations() -> tuple[Floats, Floats, Floats, Floats]:
    """For each compiled schedule: its uses of registers, its limit, its count and its spills."""
    space, rows = MmaSpace(), []
    for name in FILES:
        with (DATA / name).open() as file:
            compiled = [row for row in csv.DictReader(file) if row["compiled"] == "ok"]
        for row in compiled:
            problem = space.problem({f.name: row.get(f.name) for f in space.problem_fields})
            config = space.config({f.name: row[f.name] for f in space.config_fields})
            built = kernels(problem, space.target(row["target"]), Configs.from_rows([config]))
            most = built.registers.limit
            held = registers.uses(built.schedules, built.transfers, most)
            uses = [held[use][0] for use in registers.TAKEN]
            rows.append([*uses, most[0], int(row["vgprs"]), int(row["spills"])])
    table = np.array(rows, dtype=float)
    return table[:, :-3], table[:, -3], table[:, -2], table[:, -1]


def main() -> None:
    uses, limit, counts, spills = observations()
    start, bounds = np.ones(uses.shape[1]) * 0.7, [(0, None)] * uses.shape[1]
    # Weights are fitted in units of a typical contribution, which the optimiser needs.
    scale = np.where(uses.max(axis=0) == 1, 20.0, 1.0)
    uses = uses * scale

    def count_error(weights: Floats) -> float:
        return float(np.hypot(np.log(np.minimum(uses @ weights + 1, limit) / counts), 0.01).mean())

    def spill_error(weights: Floats) -> float:
        missing, slope = uses @ weights - limit, registers.SPILLS_PER_MISSING_REGISTER
        missed = expit((HEAVY_SPILLS / slope - missing) / SOFTNESS_REGISTERS)[spills > HEAVY_SPILLS]
        alarms = expit(missing / SOFTNESS_REGISTERS)[spills == 0]
        size = np.log((slope * np.maximum(missing, 0) + HEAVY_SPILLS) / (spills + HEAVY_SPILLS))
        return float(
            missed.mean() + FALSE_ALARM_WEIGHT * alarms.mean() + COUNT_WEIGHT * (size**2).mean()
        )

    for name, error in (("TAKEN", count_error), ("NEEDED", spill_error)):
        weights = minimize(error, start, method="L-BFGS-B", bounds=bounds).x * scale
        print(name, "=")
        pprint(dict(zip(registers.TAKEN, weights.round(2).tolist(), strict=True)), sort_dicts=False)


if __name__ == "__main__":
    main()
