"""Tunes varied shapes from MLIR, and checks the spec with the real compiler.

python -m benchmarks.iree_specs --target mi355x
"""

import argparse
import random
import statistics
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import autotune
from autotune._core import registry
from autotune._core.context import Context
from autotune._core.records import Purpose, key
from autotune._store.store import open_store
from runners.iree.kinds import HEAVY_SPILLS
from runners.iree.runner import Verifier
from runners.mma.iree.kind import PRODUCTS
from runners.runner import Status
from search_spaces.configs import Configs
from search_spaces.fields import Config, Problem

PLUGIN = registry.load("mma")
DTYPES, LAYOUTS = ("f16", "bf16", "f32", "i8", "f8"), ("nn", "nt", "tn", "tt")
STUDY = """space = "mma"
workload = "model.mlir"
runner = {{ kind = "{kind}", verify = true }}
table = {{ formats = ["mlir"] }}
"""


def draw(rng: random.Random, index: int) -> Problem:
    """Types and layouts in turn; a quarter each are aligned, batched, skinny and unaligned."""

    def size(most_bits: float, steps: tuple[int, ...]) -> int:
        step = rng.choice(steps)
        return max(1, round(2 ** rng.uniform(6, most_bits) / step)) * step

    style = rng.choice(["aligned", "batched", "skinny", "unaligned"])
    steps = (1, 1, 2, 8, 10) if style == "unaligned" else (32, 64, 128, 256)
    values = {dim: size(11 if style == "batched" else 14, steps) for dim in "mnk"}
    if style == "batched":
        values["batch"] = rng.choice([2, 3, 8, 12, 32, 64])
    elif style == "skinny":
        values[rng.choice("mmn")] = rng.choice([5, 7, 8, 12, 16, 24, 32, 48])
    labels = {"dtype": DTYPES[index % len(DTYPES)], "layout": LAYOUTS[index % len(LAYOUTS)]}
    return PLUGIN.space.problem(values | labels)


def write_model(path: Path, problems: list[Problem], arch: str) -> Path:
    path.write_text(
        "".join(PRODUCTS.function_text(f"p{i}", p, arch) for i, p in enumerate(problems))
    )
    return path


def first_picks(context: Context, problems: list[Problem], db: Path) -> None:
    """A pick that the study has already compiled is not compiled again."""
    passed, verifier, target = 0, Verifier(PRODUCTS), context.target
    with open_store(db, create=True) as store:
        for problem in problems:
            pick = context.ranked(problem, most=1)[0].configs.row(0)
            records = store.records("mma", target.name, problem)
            known = [r for r in records if (r.purpose, r.config_key) == (Purpose.VERIFY, key(pick))]
            outcome = known[0].outcome if known else next(verifier.run(problem, target, [pick]))
            passed += outcome.status == Status.OK
            if outcome.status != Status.OK:
                shown = (
                    context.space.summarize_problem(problem),
                    context.space.summarize_config(pick),
                )
                print("  first pick fails:", *shown, outcome.log, sep="  ", flush=True)
    print(f"model's first picks that pass: {passed}/{len(problems)}")


def tuned_figures(context: Context, report: autotune.RunReport, model: Path, jobs: int) -> None:
    found = autotune.verify(report.files[0], target=context.target.name, workload=model, jobs=jobs)
    ops, wide = {key(op.problem): op for op in found.ops}, []
    applied = exact = 0
    for result in report.results:
        op, configs = ops[key(result.problem)], Configs.from_rows([result.config])
        applied += op.status == "ok" and (op.rule or "").startswith("gemm")
        estimates = context.space.facts(result.problem, context.target, configs)
        exact += estimates["lds_bytes"][0] == op.facts.get("lds_bytes")
        if estimates["dma_bits"][0] == "128":
            wide.append(op.facts.get("dma_bits") == "128")
    spills = [op.facts.get("spills", 0) for op in found.ops]
    print(f"{found.compiler}; verify passes: {found.ok}; winners compiled: {report.verified}")
    print(f"entries that apply and compile: {applied}/{len(report.results)}")
    print(f"winners over {HEAVY_SPILLS} spills: {sum(n > HEAVY_SPILLS for n in spills)}", end="")
    print(f" (most: {max(spills)})")
    print(f"winners whose LDS estimate is exact: {exact}/{len(report.results)}")
    print(f"winners labelled 128-bit DMA that have only that: {sum(wide)}/{len(wide)}")


def untuned_figures(context: Context, spec: Path, model: Path, jobs: int) -> None:
    ops = autotune.verify(spec, target=context.target.name, workload=model, jobs=jobs).ops
    ruled = [op for op in ops if op.rule]
    print(f"untuned shapes that a range rule takes: {len(ruled)}/{len(ops)}")
    print(f"  of those: {dict(Counter(op.status for op in ruled))}")
    for op in ops:
        if op.status != "ok":
            print(f"  {op.name}, {op.rule or 'default'}: {op.reason}")
    ratios = [
        costs[1] / costs[0]
        for op in ruled
        if op.problem and op.config and (default := context.baseline(op.problem))
        if (costs := simulated(context, op.problem, [op.config, default]))
    ]
    if ratios:
        print(
            f"  simulated speed-up over the default: {statistics.geometric_mean(ratios):.3f}",
            end="",
        )
        print(f" (worst {min(ratios):.2f}; {sum(r < 0.9 for r in ratios)} under 0.9)")


def simulated(context: Context, problem: Problem, configs: list[Config]) -> list[float]:
    return [each.cost or 0 for each in PLUGIN.runner("sim").run(problem, context.target, configs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", required=True)
    parser.add_argument("--runner", default="sim", choices=["sim", "model"])
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--tuned", type=int, default=200)
    parser.add_argument("--untuned", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="A folder for the files and the store.")
    args = parser.parse_args()
    context, rng = Context.of(PLUGIN, args.target), random.Random(args.seed)
    drawn = list(
        {key(p): p for i in range(args.tuned + args.untuned) if (p := draw(rng, i))}.values()
    )
    tuned, arch = drawn[: args.tuned], context.target.fields["arch"]
    with TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        model, db = write_model(folder / "model.mlir", tuned, arch), folder / "results.db"
        (study := folder / "study.toml").write_text(STUDY.format(kind=args.runner))
        report = autotune.run(study, target=args.target, jobs=args.jobs, out=folder, db=db)
        first_picks(context, tuned, db)
        tuned_figures(context, report, model, args.jobs)
        others = write_model(folder / "untuned.mlir", drawn[args.tuned :], arch)
        untuned_figures(context, report.files[0], others, args.jobs)


if __name__ == "__main__":
    main()
