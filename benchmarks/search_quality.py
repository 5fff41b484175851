"""The fraction of the optimum that each tuner reaches on real measured spaces.

python -m benchmarks.search_quality --data DIR

It needs kernel_tuner. A failed config uses budget. The peers' repeats and illegal proposals are
free, which favours them.
"""

import argparse
import contextlib
import io
import json
import math
import random
import shutil
import sqlite3
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna

import autotune
from benchmarks.recorded_spaces import TUNED_ON, Recorded, recorded_spaces

CHECKPOINTS = (25, 50, 100)
BUDGET = CHECKPOINTS[-1]

Tuner = Callable[[Recorded, int], Sequence[float]]
"""Gives the times of the distinct configs that it tried, in order."""


def guided(space: Recorded, seed: int, db: Path | str = ":memory:") -> list[float]:
    found = autotune.tune(
        space.space, space.measure, target=space.gpu, budget=BUDGET, seed=seed, db=db
    )
    return [trial.cost or math.inf for trial in found.trials]


def at_random(space: Recorded, seed: int) -> list[float]:
    return random.Random(seed).sample(list(space.times.values()), BUDGET)


def tpe(space: Recorded, seed: int) -> list[float]:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    axes = {n: optuna.distributions.CategoricalDistribution(v) for n, v in space.values.items()}
    tried: dict[tuple[int, ...], float] = {}
    while len(tried) < BUDGET and len(study.get_trials(deepcopy=False)) < 20 * BUDGET:
        trial = study.ask(axes)
        if (config := tuple(trial.params[name] for name in space.names)) in space.times:
            tried[config] = space.times[config]
        study.tell(trial, space.times.get(config, math.inf))
    return list(tried.values())


def by_kernel_tuner(strategy: str, folder: Path, space: Recorded, seed: int) -> list[float]:
    import kernel_tuner

    cache = folder / f"{space.name}.json"
    if not cache.exists():
        cache.write_text(json.dumps(_kernel_tuner_cache(space), indent=0))
    random.seed(seed)
    np.random.seed(seed)
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        results, _ = kernel_tuner.tune_kernel(
            space.kernel,
            f"__global__ void {space.kernel}() {{}}",
            1,
            [],
            space.values,
            restrictions=_listed(space),
            cache=str(cache),
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": BUDGET},
            quiet=True,
        )
    tried = dict.fromkeys(tuple(result[name] for name in space.names) for result in results)
    return [space.times[config] for config in tried]


def _listed(space: Recorded) -> Callable[..., bool]:
    def is_listed(*values: Any) -> bool:
        """Kernel Tuner passes the values, or one mapping of them."""
        config = tuple(values[0][name] for name in space.names) if len(values) == 1 else values
        return config in space.times

    return is_listed


def _kernel_tuner_cache(space: Recorded) -> dict[str, object]:
    overheads = dict.fromkeys(["compile_time", "verification_time", "benchmark_time"], 0)
    entries = {
        ",".join(map(str, config)): dict(zip(space.names, config, strict=True))
        | {"time": time if time < math.inf else "RuntimeFailedConfig", **overheads}
        for config, time in space.times.items()
    }
    header = {"device_name": space.gpu, "kernel_name": space.kernel, "problem_size": 1}
    keys = {"tune_params_keys": space.names, "tune_params": space.values, "objective": "time"}
    return header | keys | {"cache": entries}


def with_others(every: Sequence[Recorded], folder: Path, *, shuffled: bool) -> Tuner:
    """Guided, with the same kernel's results on the other GPUs in the store."""

    def tuner(space: Recorded, seed: int) -> list[float]:
        stored, now = folder / f"{space.name}.db", folder / "now.db"
        others = [each for each in every if each.kernel == space.kernel and each is not space]
        for other in () if stored.exists() else others:
            autotune.import_results(other.path, space=space.kernel, target=other.gpu, db=stored)
        shutil.copy(stored, now)
        if shuffled:
            _shuffle(now, random.Random(seed))
        return guided(space, seed, now)

    return tuner


def _shuffle(db: Path, rng: random.Random) -> None:
    """Deals each GPU's outcomes out to its configs anew."""
    with contextlib.closing(sqlite3.connect(db)) as connection, connection:
        for (target,) in connection.execute(
            "SELECT DISTINCT target FROM runs ORDER BY 1"
        ).fetchall():
            query = "SELECT status, cost, rowid FROM results WHERE target = ? ORDER BY rowid"
            rows = connection.execute(query, [target]).fetchall()
            dealt = zip(rng.sample(rows, len(rows)), rows, strict=True)
            update = "UPDATE results SET status = ?, cost = ? WHERE rowid = ?"
            connection.executemany(update, [(*new[:2], old[2]) for new, old in dealt])


def reached(space: Recorded, times: Sequence[float]) -> list[float]:
    return [min(space.times.values()) / min(times[:count]) for count in CHECKPOINTS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", nargs="*", default=[], help="words of the tuners' labels")
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    every = recorded_spaces(args.data)
    with tempfile.TemporaryDirectory() as scratch:
        tuners: dict[str, Tuner] = {
            "random": at_random,
            "Optuna TPE": tpe,
            "Kernel Tuner genetic": partial(by_kernel_tuner, "genetic_algorithm", Path(scratch)),
            "Kernel Tuner hybrid_vndx": partial(by_kernel_tuner, "hybrid_vndx", Path(scratch)),
            "guided, cold": guided,
            "guided, other GPUs": with_others(every, Path(scratch), shuffled=False),
            "guided, shuffled": with_others(every, Path(scratch), shuffled=True),
        }
        for title, wanted in (("The seven spaces", True), ("The other spaces", False)):
            spaces = [space for space in every if (space.name in TUNED_ON) == wanted]
            print(f"{title}, after {CHECKPOINTS} evaluations, then each space after {BUDGET}")
            for label, tuner in tuners.items():
                if any(word in label for word in args.only or [""]):
                    runs = [
                        [reached(s, tuner(s, seed)) for seed in range(args.seeds)] for s in spaces
                    ]
                    means = np.mean(runs, axis=1)
                    print(
                        f"  {label:26}{means.mean(axis=0).round(3)}  {means[:, -1].round(2)}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
