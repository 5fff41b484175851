"""The search's own cost beside Optuna's TPE on SQLite, and building spaces beside Kernel Tuner.

python -m benchmarks.search_speed --data DIR
"""

import argparse
import math
import tempfile
from functools import partial
from pathlib import Path

import optuna

import autotune
from autotune._study.spaces import plugin_for
from benchmarks.recorded_spaces import Recorded
from benchmarks.timing import cpu_seconds

TRIALS = 200


def tpe_on_sqlite(space: Recorded, db: Path) -> None:
    def objective(trial: optuna.Trial) -> float:
        config = tuple(trial.suggest_categorical(n, values) for n, values in space.values.items())
        return space.times.get(config, math.inf)

    sampler = optuna.samplers.TPESampler(seed=0)
    optuna.create_study(storage=f"sqlite:///{db}", sampler=sampler).optimize(objective, TRIALS)


def trials(space: Recorded, folder: Path) -> None:
    def each(budget: int) -> float:
        db = folder / f"{space.name}{budget}.db"
        tune = partial(autotune.tune, space.space, space.measure, budget=budget, db=db)
        return cpu_seconds(tune)[0] / budget

    each(20)
    short, long = each(TRIALS), each(10 * TRIALS)
    peer = cpu_seconds(partial(tpe_on_sqlite, space, folder / f"{space.name}.optuna"))[0] / TRIALS
    print(
        f"{space.name}: {1 / short:.0f} trials a CPU-second, {peer / short:.1f} times TPE's "
        f"{1 / peer:.0f}. At {10 * TRIALS} trials, one costs {long / short:.2f} times as much."
    )


def building(path: Path) -> None:
    from kernel_tuner.searchspace import Searchspace

    declared = autotune.Space.from_t1(path)

    def ours() -> int:
        space = plugin_for(
            autotune.Space(declared.name, declared.parameters, declared.constraints), []
        ).space
        return len(space.candidates({}, space.target("any"), {}).configs)

    def theirs() -> int:
        return Searchspace(declared.parameters, list(declared.constraints), max_threads=1024).size

    (own, count), (peer, their_count) = cpu_seconds(ours, 5), cpu_seconds(theirs, 3)
    print(
        f"{path.name}: {count} configs in {own * 1e3:.1f} ms; Kernel Tuner {their_count} in "
        f"{peer * 1e3:.0f} ms, {peer / own:.0f} times as long."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for name in ("gemm", "hotspot"):
        building(data / "formats" / f"t1_input_{name}.json")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("convolution__A100", "dedispersion__MI250X"):
            trials(Recorded(data / "search" / f"{name}.csv.gz"), Path(folder))


if __name__ == "__main__":
    main()
