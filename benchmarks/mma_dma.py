"""Whether the model or simulator agrees with real GPUs on when DMA helps IREE's default schedule.

python -m benchmarks.mma_dma model --data DIR
python -m benchmarks.mma_dma sim --data DIR
"""

import statistics

import numpy as np
from scipy.stats import spearmanr

from autotune._calibration.calibrate import Fitter
from benchmarks import mma_data
from benchmarks.mma_gains import show


def main() -> None:
    args = mma_data.arguments(__doc__)
    predict = Fitter.of(mma_data.PLUGIN, args.what).predict
    pairs = mma_data.dma_pairs(args.data, held_out=True)
    estimated = np.array([predict(pair.problem, pair.target, pair.configs) for pair in pairs])
    timed = np.array([pair.times_us for pair in pairs])
    claimed, measured = estimated[:, 0] / estimated[:, 1], timed[:, 0] / timed[:, 1]
    scores = {
        "pairs": len(pairs),
        "DMA won": (measured > 1).mean(),
        "direction right": ((claimed > 1) == (measured > 1)).mean(),
        "Spearman": spearmanr(claimed, measured).statistic,
        "claimed gain": statistics.geometric_mean(claimed),
        "measured gain": statistics.geometric_mean(measured),
    }
    show("held out", scores)
    lost = mma_data.lost_occupancy()
    copy, dma = predict(lost.problem, lost.target, lost.configs)
    slowdowns = {"claimed": dma / copy, "measured": lost.times_us[1] / lost.times_us[0]}
    show("DMA's time over the copy's where it costs occupancy, fitted", slowdowns)


if __name__ == "__main__":
    main()
