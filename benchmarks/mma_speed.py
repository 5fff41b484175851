"""How fast the MMA space is listed and scored, and how a model-only study grows.

python -m benchmarks.mma_speed --peer-python PYTHON_WITH_AMDSHARKTUNER
"""

import argparse
import random
import subprocess
import tempfile
from pathlib import Path

from autotune._core import registry
from autotune._core.context import Context
from benchmarks.timing import child_cpu_seconds, cpu_seconds, largest_child_mb

STUDY = (
    'space = "mma"\ntargets = ["mi355x"]\nworkload = "shapes.csv"\nrunner = { kind = "model" }\n'
)


def listing() -> None:
    for target in ("mi300x", "mi355x"):
        context = Context.of(registry.load("mma"), target)
        problem = context.space.problem({"m": 4096, "n": 4096, "k": 4096, "dtype": "f16"})
        seconds, (found, _) = cpu_seconds(lambda s=context, p=problem: s.ranked(p), repeats=5)
        count = len(found.configs)
        print(
            f"{target}: {count:,} candidates listed and scored, {count / seconds:,.0f} a CPU-second"
        )


def study(shapes: int) -> float:
    rng, rows = random.Random(0), set[str]()
    while len(rows) < shapes:
        m = rng.choice([16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, rng.randint(9, 8192)])
        n, k = (64 * rng.randint(2, 256) for _ in "nk")
        rows.add(f"{m},{n},{k},{rng.choice(['f16', 'f16', 'bf16', 'i8', 'f8'])},nt")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "shapes.csv").write_text("\n".join(["m,n,k,dtype,layout", *sorted(rows)]))
        (folder / "study.toml").write_text(STUDY)
        flags = ("--db", folder / "db", "--out", folder)
        seconds = child_cpu_seconds("-m", "autotune", "run", folder / "study.toml", *flags)
    print(f"{shapes:,} shapes: {seconds:.1f} CPU-seconds, {largest_child_mb():.0f} MB", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--peer-python")
    args = parser.parse_args()
    listing()
    for shapes in args.shapes:
        study(shapes)
    if args.peer_python:
        subprocess.run(
            [
                args.peer_python,
                Path(__file__).with_name("amdsharktuner_listing.py"),
                "4096x4096x4096:f16",
            ],
            check=True,
        )


if __name__ == "__main__":
    main()
