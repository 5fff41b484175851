"""The shipped coefficients beside real timings. Most were fitted on, so only catch regressions."""

import statistics

import numpy as np
import pytest

import autotune
from autotune._calibration.calibrate import Fitter
from autotune._core.context import Context
from benchmarks import mma_data, mma_gains
from benchmarks.mma_timings import errors_by_architecture, scores

DOCUMENTED_SPEARMAN = 0.68
BOTH = pytest.mark.parametrize("kind", ["model", "sim"])


def predictor(kind):
    return Fitter.of(mma_data.PLUGIN, kind).predict


@pytest.fixture(scope="module")
def public(reference):
    return reference("mma").parent


@BOTH
def test_the_shipped_coefficients_rank_real_timings(public, kind):
    predict = predictor(kind)
    scored = [(s, predict(s.problem, s.target, s.configs)) for s in mma_data.sweeps(public)]
    rows = [scores(sweep, predicted) for sweep, predicted in scored]
    assert statistics.mean(row["spearman"] for row in rows) >= 0.9
    assert statistics.geometric_mean(row["first pick"] for row in rows) >= 0.95
    assert min(row["best of ten"] for row in rows) >= 0.95
    assert statistics.mean(row["median error"] for row in rows) <= 0.2
    assert errors_by_architecture(scored).keys() == {"gfx942", "gfx950", "gfx1201"}


def test_the_printed_ranges_hold_the_gains_of_shapes_left_out_of_the_fit(public):
    rows = [row for row in mma_data.tuner_rows(public, held_out=True) if not row.padded]
    found = mma_gains.claims("model", rows)
    gain = mma_gains.gain_scores("model", found)
    assert gain["boldest quarter claimed"] == pytest.approx(gain["boldest quarter measured"], 0.1)
    assert gain["Spearman"] == pytest.approx(DOCUMENTED_SPEARMAN, abs=0.02)
    held = [
        result.speedup_low <= row.gain <= result.speedup_high
        for row, result in found
        if result.speedup_low
    ]
    assert len(held) >= 0.8 * len(found)
    assert statistics.mean(held) >= 0.8


@BOTH
def test_dma_is_slow_where_its_buffers_leave_room_for_one_workgroup(kind):
    pair = mma_data.lost_occupancy()
    copy, dma = predictor(kind)(pair.problem, pair.target, pair.configs)
    assert dma / copy == pytest.approx(pair.times_us[1] / pair.times_us[0], rel=0.15)


@BOTH
@pytest.mark.parametrize(("dtype", "fastest_pflops"), [("bf16", 1.60), ("f8", 3.0)])
def test_nothing_outruns_amds_best_kernel_on_the_mi355x(kind, dtype, fastest_pflops):
    context = Context.of(mma_data.PLUGIN, "mi355x", {"doubt": "ignore"})
    problem = context.space.problem(dict.fromkeys("mnk", 8192) | {"dtype": dtype, "layout": "nt"})
    costs = predictor(kind)(problem, context.target, context.ranked(problem, 32)[0].configs)
    assert fastest_pflops / 2 < 2 * 8192**3 / costs.min() / 1e9 < fastest_pflops


@pytest.mark.parametrize("target", ["mi300x", "mi355x"])
@pytest.mark.parametrize("m", [32, 4096])
def test_the_model_and_the_simulator_agree_on_f8(target, m):
    context = Context.of(mma_data.PLUGIN, target, {"doubt": "ignore"})
    problem = context.space.problem({"m": m, "n": 8192, "k": 4096, "dtype": "f8", "layout": "nt"})
    found, predicted = context.ranked(problem, 32)
    simulated = predictor("sim")(problem, context.target, found.configs)
    assert np.median(simulated / predicted) == pytest.approx(1, abs=0.15)


@BOTH
def test_a_target_that_the_release_calibrated_still_fits_its_timings(public, data, kind):
    target = mma_data.SPACE.target(str(data / "mma" / "calibrated_format_1.toml"))
    (figures,) = autotune.targets("mma", target=data / "mma" / "calibrated_format_1.toml")
    assert (figures["clock_ghz"], figures["sustained_share"]) == (1.6, 1.0)
    sweep = mma_data.sweeps(public)[2]
    predicted = predictor(kind)(sweep.problem, target, sweep.configs)
    assert scores(sweep, predicted)["median error"] < 0.35
