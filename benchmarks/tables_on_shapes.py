"""Tables on Triton timings from an A100 and an H100, and rules beside scikit-learn's CART.

    python -m benchmarks.tables_on_shapes --data DIR [--seeds N] [quality] [sparse] [kinds] [speed]

The timings are Alnis Murtovi's, from AlnisM/autoheuristic-datasets.
"""

import argparse
import csv
import gzip
import random
import tempfile
import time
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

import autotune
from autotune._core.records import key
from autotune._evidence.reader import Reader
from autotune._evidence.stored_context import stored_context
from autotune._store.store import open_store
from autotune._tables.learn.learning import in_order
from autotune._tables.learn.rules import fit_rules
from autotune._tables.table import Limits
from search_spaces.declared.recorded import plain_value
from search_spaces.expressions.tree import evaluate

PROBLEM = ["m", "n", "k", "dtype", "tf32", "a_contiguous", "b_contiguous"]
CONFIG = ["block_m", "block_k", "block_n", "num_stages", "num_warps"]
RULES, FOLDS, REMOVED = 16, 5, 0.4


def read(path):
    with gzip.open(path, "rt") as file:
        return [{k: plain_value(v) for k, v in row.items()} for row in csv.DictReader(file)]


def by_problem(rows):
    """Each problem's time under each config that ran."""
    times = defaultdict(dict)
    for row in rows:
        if row["status"] == "ok":
            times[tuple(row[n] for n in PROBLEM)][key({n: row[n] for n in CONFIG})] = row["time_ms"]
    return times


def shares(choose, times):
    """A failed pick, or none, scores as the problem's slowest config."""
    return [
        min(own.values()) / own.get(choose(problem), max(own.values()))
        for problem, own in times.items()
    ]


def imported(rows, folder):
    columns = list(rows[0])
    problem = columns[: columns.index("block_m")]
    with (folder / "rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    db = folder / "autotune.db"
    autotune.import_results(file.name, space="matmul", target="a100", problem=problem, db=db)
    return db


def stored(rows):
    with (
        tempfile.TemporaryDirectory() as folder,
        open_store(imported(rows, Path(folder)), create=False) as store,
    ):
        context = stored_context(store, "matmul", "a100", None, None)
        return context, Reader(store, context).cases(store.workload("matmul", "a100"))


def table(context, cases, seed=0):
    """The rules that `autotune table` writes, without its own cross-validation."""
    rules = fit_rules(context, in_order(cases), Limits(RULES), seed=seed).rules()

    def choose(problem):
        values = dict(zip(PROBLEM, problem, strict=True))
        return next((key(rule.config) for rule in rules if evaluate(rule.when, values)), None)

    return choose


def raw_features(problem):
    return [*np.log2(problem[:3]), problem[3] == "float32", problem[3] == "bfloat16", *problem[4:]]


def derived_features(problem):
    sizes = problem[:3]
    derived = [f for a, b in combinations(sizes, 2) for f in (a * b, a / b, min(a, b))]
    derived += [np.prod(sizes, dtype=float), *(size & -size for size in sizes)]
    return [*raw_features(problem), *np.log2(derived)]


PEERS = {"CART": raw_features, "CART, derived features": derived_features}


def cart(times, features):
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_leaf_nodes=RULES, random_state=0)
    tree.fit(list(map(features, times)), [min(own, key=own.get) for own in times.values()])
    return lambda problem: tree.predict([features(problem)])[0]


def show(label, found):
    mean = np.exp(np.log(found).mean())
    print(f"{label:<48} {mean:.4f}  5th {np.percentile(found, 5):.3f}  worst {min(found):.3f}")


def in_folds(label, rows, truth, seed=0):
    shapes = sorted({problem[:3] for problem in truth})
    random.Random(seed).shuffle(shapes)
    (context, cases), times, found = stored(rows), by_problem(rows), defaultdict(list)
    for fold in range(FOLDS):
        out = set(shapes[fold::FOLDS])
        kept = [c for c in cases if tuple(c.entry.problem[n] for n in "mnk") not in out]
        tested = {problem: own for problem, own in truth.items() if problem[:3] in out}
        found["table"] += shares(table(context, kept), tested)
        taught = {problem: own for problem, own in times.items() if problem[:3] not in out}
        for name, features in PEERS.items():
            found[name] += shares(cart(taught, features), tested)
    for method, own in found.items():
        show(f"{label}: {method}", own)


def quality(drawn, real, seeds):
    in_folds("five folds", drawn, by_problem(drawn))
    context, cases = stored(drawn)
    for name, features in PEERS.items():
        show(f"model shapes: {name}", shares(cart(by_problem(drawn), features), by_problem(real)))
    for seed in range(seeds):
        label = f"model shapes: table, seed {seed}"
        show(label, shares(table(context, cases, seed), by_problem(real)))


def sparse(drawn):
    kept = random.Random(0).sample(drawn, round(len(drawn) * (1 - REMOVED)))
    in_folds(f"five folds, {REMOVED:.0%} removed", kept, by_problem(drawn))


def kinds(folder):
    """What each kind of table states, beside what it gets on a file that it never saw."""
    for name in ("matmul_a100", "matmul_h100", "attention_a100", "attention_h100"):
        rows, real = read(folder / f"{name}.csv.gz"), folder / f"{name}_model_shapes.csv.gz"
        with tempfile.TemporaryDirectory() as scratch:
            db = imported(rows, Path(scratch))
            for kind in ("rules", "scored"):
                learned = autotune.table("matmul", target="a100", kind=kind, db=db)
                print(
                    f"{name}, {kind}: states {learned.held_out.geometric_mean:.3f} held out, "
                    f"and {learned.share_beyond:.3f} beyond its range",
                    flush=True,
                )
                if real.exists():
                    on_model_shapes(learned, by_problem(read(real)))


def on_model_shapes(learned, times):
    def named(problem):
        return dict(zip(PROBLEM, problem, strict=True))

    outside = sum(not learned.spans(named(problem)) for problem in times)
    found = shares(lambda problem: key(learned.select(**named(problem))), times)
    show(f"  {len(times)} model shapes, {outside} outside its range", found)


def speed(drawn):
    """The whole command: reading the store, the fit, and five more for its stated quality."""
    larger = [row | {"m": row["m"] + 256 * copy} for copy in range(10) for row in drawn]
    seconds = []
    for rows in (drawn, larger):
        with tempfile.TemporaryDirectory() as folder:
            db = imported(rows, Path(folder))
            start = time.process_time()
            learned = autotune.table("matmul", target="a100", max_rules=RULES, db=db)
            seconds.append(time.process_time() - start)
        print(f"{learned.fitted_problems:,} problems: {seconds[-1]:.1f} CPU-s")
    print(f"ratio: {seconds[1] / seconds[0]:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("parts", nargs="*", default=["quality", "sparse", "kinds", "speed"])
    arguments = parser.parse_args()
    drawn = read(arguments.data / "shapes" / "matmul_a100.csv.gz")
    real = read(arguments.data / "shapes" / "matmul_a100_model_shapes.csv.gz")
    parts = {
        "quality": lambda: quality(drawn, real, arguments.seeds),
        "sparse": lambda: sparse(drawn),
        "kinds": lambda: kinds(arguments.data / "shapes"),
        "speed": lambda: speed(drawn),
    }
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
