"""The model and the simulator must each show every effect, and agree with real GPUs."""

import statistics
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autotune._core import registry
from benchmarks import gather_data, gather_kernels, gather_timings
from search_spaces.gather.gpu import rates_of
from search_spaces.gather.problems import PATTERNS

PLUGIN = registry.load("gather")
SPACE = PLUGIN.space
BOTH = pytest.mark.parametrize("runner", ["model", "sim"])


def cost(runner, data, indices, target="mi210", kernel="basic", block_size=1024, **columns):
    problem = SPACE.problem({"data_shape": data, "indices_shape": indices, **columns})
    config = {"kernel": kernel, "block_size": block_size}
    return next(PLUGIN.runner(runner).run(problem, SPACE.target(target), [config])).cost


@BOTH
def test_launch_hides_small_gathers(runner):
    """A streaming kernel takes 2.11 us on an MI210 at both of these sizes."""
    assert [cost(runner, "99x512", n) for n in (8, 20)] == pytest.approx([2.11] * 2, rel=0.15)


@BOTH
@pytest.mark.parametrize(
    ("target", "gb_per_s"), [("mi210", 1362), ("mi300x", 3997), ("a100", 1737)]
)
def test_long_rows_move_at_the_measured_stream_bandwidth(runner, target, gb_per_s):
    us = cost(runner, "200000x4096", 65536, target, dtype="f64")
    assert 2 * 65536 * 4096 * 8 / us / 1e3 == pytest.approx(gb_per_s, rel=0.25)


@BOTH
def test_scattered_reads_cost_more_the_further_they_go(runner):
    in_l1, in_l2, in_memory = (cost(runner, rows, 2**24) for rows in (2**10, 2**19, 2**28))
    assert 1.5 * in_l1 < in_l2 < in_memory / 1.2


@BOTH
def test_order_and_skew_in_the_indices_save_time(runner):
    us = {pattern: cost(runner, 2**26, 2**24, pattern=pattern) for pattern in PATTERNS}
    assert us["sequential"] < us["sorted"] < us["zipf"] < us["random"]
    assert us["random"] > 2 * us["sorted"]


@BOTH
def test_whole_rows_coalesce_and_narrow_elements_move_less(runner):
    f32, f16 = (cost(runner, "262144x1024", 2**14, dtype=dtype) for dtype in ("f32", "f16"))
    assert f16 < 0.8 * f32
    assert cost(runner, 2**28, 2**24) > 4 * f32
    assert cost(runner, "262144x1024", 2**14, contiguous=False) > 1.2 * f32


@BOTH
def test_a_kernel_s_name_earns_it_nothing(runner):
    """The two compile to the same thirty instructions on an inner axis."""
    same = {"axis": 1, "constant": True}
    assert cost(runner, "512x4096", 384, kernel="const_data", **same) == cost(
        runner, "512x4096", 384, **same
    )


@given(
    lengths=st.tuples(*[st.floats(0, 5.5).map(lambda x: int(10**x))] * 2),
    rest=st.tuples(*[st.sampled_from([1, 1, 2, 3, 48, 1000])] * 2),
    target=st.sampled_from(["mi300x", "gfx1201", "h100"]),
    columns=st.fixed_dictionaries(
        {
            "dtype": st.sampled_from(["i8", "f32"]),
            "pattern": st.sampled_from(PATTERNS),
            "kernel": st.sampled_from(["basic", "optimized"]),
            "block_size": st.sampled_from([64, 96, 1024]),
        }
    ),
)
def test_the_model_and_the_simulator_roughly_agree(lengths, rest, target, columns):
    data = [rest[0], lengths[0], rest[1]]
    model, sim = (
        cost(name, data, lengths[1], target, axis=1, **columns) for name in ("model", "sim")
    )
    assert 0.5 < model / sim < 2


def test_both_are_within_a_quarter_of_real_gpus(reference):
    errors = defaultdict(list)
    for each in gather_data.read(reference("gather"), every=41):
        if each.kind != "bandwidth" or each.target.name in ("mi210", "mi300x", "a100_80"):
            for scorer in gather_timings.SCORERS:
                errors[each.kind, scorer] += gather_timings.errors(
                    each, scorer, rates_of(each.target)
                )
    assert len(errors) == 8
    assert max(map(statistics.median, errors.values())) < 0.25


def test_the_shipped_coefficients_are_what_the_fit_gives(reference):
    found = gather_timings.shipped(gather_data.read(reference("gather"), gather_timings.FIT_EVERY))
    default = found.pop("default")
    streamed = found.pop("h100")
    for name in gather_timings.FROM_BANDWIDTH:
        assert getattr(rates_of(SPACE.target("h100")), name) == pytest.approx(
            streamed[name], rel=0.02
        )
    for name, own in (found | {"gfx1100": {}}).items():
        shipped = vars(rates_of(SPACE.target(name)))
        assert np.allclose([shipped[k] for k in default], list((default | own).values()), rtol=0.02)


@pytest.mark.parametrize(("runner", "every"), [("model", 1), ("sim", 20)])
def test_on_an_h100_the_pick_is_near_the_best_of_the_six_kernels(runner, every):
    timed, rates = gather_kernels.read()[::every], rates_of(SPACE.target("h100"))
    predicted = [gather_timings.SCORERS[runner](each.launches, rates) for each in timed]
    found = gather_kernels.figures(timed, predicted)
    assert found["pick"] < 1.04
    assert found["worst"] < 1.5
    assert found["median error"] < 0.12


@BOTH
def test_a_short_last_run_makes_a_thread_s_loads_wait_for_each_other(runner):
    """On an H100, `optimized` took 2.0 us for 25 x 111 outputs, and 1.6 us for 12 x 552."""
    whole, short = (
        cost(runner, data, picks, "h100", "optimized", 256, axis=1)
        for data, picks in (("12x103", 552), ("25x205", 111))
    )
    assert short > 1.15 * whole
