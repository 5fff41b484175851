import statistics

import pytest

from autotune._calibration.calibrate import Fitter
from benchmarks.mma_timings import PLUGIN, read_timings, scores


@pytest.mark.parametrize("kind", ["model", "sim"])
def test_the_shipped_coefficients_rank_real_timings(reference, kind):
    """They were fitted on these, so this catches a regression and claims no accuracy."""
    predict = Fitter.of(PLUGIN, kind).predict
    samples = [sample for sample, _ in read_timings(reference("mma/timings.csv"))]
    rows = [scores(predict(s.problem, s.target, s.configs), s.costs) for s in samples]
    assert statistics.mean(row["spearman"] for row in rows) >= 0.9
    assert statistics.geometric_mean(row["first pick"] for row in rows) >= 0.9
    assert min(row["best of ten"] for row in rows) >= 0.95
    assert statistics.mean(row["median error"] for row in rows) <= 0.2
