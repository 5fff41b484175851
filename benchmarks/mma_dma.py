"""Whether the model and simulator agree with real GPUs on when DMA helps IREE's default schedule.

python -m benchmarks.mma_dma --data DIR
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from autotune._core import registry
from autotune._core.context import Context


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    with (parser.parse_args().data / "mma" / "dma_on_off.csv").open() as file:
        rows = list(csv.DictReader(file))
    context = Context.of(registry.load("mma"), "gfx950", {"dma_alignment": "off"})
    gains: dict[str, list[float]] = {"measured": [], "model": [], "sim": []}
    for row in rows:
        problem = context.space.problem(
            {k: row[k] for k in ("m", "n", "k", "layout")} | {"dtype": "bf16"}
        )
        default = context.baseline(problem)
        pair = [default | {"load": load} for load in ("copy", "dma_xor")] if default else []
        if pair and not any(context.reasons(problem, pair)):
            gains["measured"].append(float(row["dma_off_us"]) / float(row["dma_on_us"]))
            for kind, runner in context.plugin.built_in_runners.items():
                off, on = runner.run(problem, context.target, pair)
                gains[kind].append(off.cost / on.cost)
    measured = np.array(gains.pop("measured"))
    print(f"{len(measured)} of {len(rows)} have both forms. DMA won {(measured > 1).mean():.0%}.")
    for kind, each in gains.items():
        right = (np.array(each) > 1) == (measured > 1)
        print(
            f"{kind}: right on {right.mean():.0%} ({right[measured > 1].mean():.0%} of gains, "
            f"{right[measured < 1].mean():.0%} of losses); Spearman "
            f"{spearmanr(each, measured).statistic:.2f}; "
            f"mean gain {np.exp(np.log(each).mean()):.2f} "
            f"against {np.exp(np.log(measured).mean()):.2f}"
        )


if __name__ == "__main__":
    main()
