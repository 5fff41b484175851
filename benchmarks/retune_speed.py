"""Times a default retune, and sets the exact threshold search beside Optuna's on the same costs.

python -m benchmarks.retune_speed
"""

import argparse
import itertools
import math
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import optuna

import autotune
from autotune._core import registry
from autotune._retune import thresholds
from autotune._retune.results import Retuned

PROBLEMS, THRESHOLDS, TRIALS, LARGEST = 200, 4, 300, 10**7
OTHER_LAYERS = [
    layer
    for sides in ((768, 3072), (5120, 13824), (3584, 18944), (4096, 11008))
    for layer in (sides, sides[::-1])
]
"""N and K in BERT base, Llama 2 13B, Qwen 2 7B and Llama 2 7B. None is a built-in problem."""


def against_optuna() -> None:
    """A ladder of configs, each best around its own size, under 10% noise."""
    rng = np.random.default_rng(0)
    sizes = np.geomspace(10, LARGEST, PROBLEMS).astype(np.int64)
    quantities = np.tile(sizes, (THRESHOLDS, 1)).T
    homes = np.geomspace(10, LARGEST, THRESHOLDS + 1)
    times = 1 + 0.1 * np.abs(np.log(sizes[:, None] / homes))
    times *= rng.lognormal(0, 0.1, times.shape)
    costs = times[:, [state.bit_length() for state in range(2**THRESHOLDS)]]

    def total(values: list[int]) -> float:
        return float(costs[np.arange(PROBLEMS), thresholds.states(quantities, values)].sum())

    def objective(trial: optuna.Trial) -> float:
        return total([trial.suggest_int(str(j), 1, LARGEST, log=True) for j in range(THRESHOLDS)])

    start = time.process_time()
    exact = total(thresholds.optimum(costs, quantities, {})[0])
    middle = time.process_time()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, n_trials=TRIALS)
    ratio = (time.process_time() - middle) / (middle - start)
    print(
        f"Optuna's {TRIALS} trials take {round(ratio, -int(math.log10(ratio))):,.0f}x as long as "
        f"the exact search, and end {study.best_value / exact - 1:.1%} above its cost."
    )


def on_other_models(found: Retuned) -> None:
    plugin = registry.load("mma")
    target, heuristic = plugin.space.target(found.target), plugin.heuristic(found.heuristic)
    stock = heuristic.parameters(target)
    new = {**stock, **{name: change.new for name, change in found.parameters.items()}}
    gains = []
    for m, (n, k) in itertools.product((64, 256, 1024, 4096, 16384), OTHER_LAYERS):
        problem = plugin.space.problem({"m": m, "n": n, "k": k, "dtype": "f16", "layout": "nt"})
        configs = [heuristic.rule(problem, target, values) for values in (stock, new)]
        before, after = plugin.runner("sim").run(problem, target, configs)
        gains.append(before.cost / after.cost)
    print(
        f"  on {len(gains)} GEMMs of other models: {statistics.geometric_mean(gains):.2f}x, "
        f"and {min(gains):.2f}x at worst"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="Not used.")
    parser.parse_args()
    against_optuna()
    for space, target in (("gather", "mi300x"), ("gather", "h100"), ("mma", "mi355x")):
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            report = autotune.retune(space, target=target, out=folder, db=Path(folder, "a.db"))
        (found,) = report.targets
        print(
            f"{space} on {target}: {time.process_time() - start:.1f} CPU-seconds, "
            f"{found.speedup:.2f}x, {found.held_out_speedup:.2f}x held out, {found.evidence}"
        )
        if space == "mma":
            on_other_models(found)


if __name__ == "__main__":
    main()
