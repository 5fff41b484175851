import re

from hypothesis import given
from hypothesis import strategies as st

from runners.mma.iree.lowering import compilation_info, read_config
from runners.mma.iree.products import canonical
from runners.mma.iree.ranges import ranges_for
from runners.mma.iree.texts import Range
from runners.mma.iree.trimming import trimmed
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import evaluate

COUNTS = st.integers(1, 6)
SIZES = st.integers(2, 5000)
FORMS = [
    {"m": 1000, "layout": "nt"},
    {"m": 1024, "batch": 3},
    {"m": 4 * 14 * 14, "kind": "conv", "out_h": 14, "out_w": 14, "taps": 9},
]


def sizes_of(text, name):
    return re.search(rf"\b{name} = (\[.*?\])", text)[1]


@given(st.sampled_from(FORMS), COUNTS, COUNTS, COUNTS, st.sampled_from(["copy", "dma", "dma_xor"]))
def test_a_schedule_is_read_back_from_its_attribute(
    space, schedule, form, subgroups, tiles, k, load
):
    product = canonical(space.problem({"n": 512, "k": 576, "dtype": "f16"} | form), "gfx950")
    config = schedule(
        subgroups_m=subgroups, tiles_m=tiles, tiles_k=k, load=load, waves_per_eu=k % 3
    )
    assert read_config(product, compilation_info(product, config, 64)) == config


def test_a_tile_is_spread_over_a_convolutions_loops_with_the_least_padding(space, schedule):
    problem = space.problem({"n": 64, "k": 576, "dtype": "f16"} | FORMS[2])
    text = compilation_info(canonical(problem, "gfx950"), schedule(), 64)
    assert sizes_of(text, "workgroup") == "[2, 2, 16, 64, 0]"
    assert sizes_of(text, "padding_conv") == "[2, 2, 16, 64, 0, 0, 0]"


def test_padding_is_asked_for_only_where_it_may_be_needed(space, schedule):
    product = canonical(space.problem({"m": 128, "n": 128, "k": 128, "dtype": "f16"}), "gfx950")
    assert "padding" not in compilation_info(product, schedule(), 64)
    ranged = compilation_info(product, schedule(), 64, any_size=True)
    assert sizes_of(ranged, "padding") == "[64, 64, 64]"


def tuned(*shapes):
    return [{"m": m, "n": n, "k": k, "batch": 1, "dtype": "f16"} for m, n, k in shapes]


def test_ranges_stop_at_twice_the_tuned_sizes_that_they_hold_for():
    problems = tuned((64, 16, 8192), (128, 1024, 512), (2048, 4096, 512))
    assert ranges_for(parse("dtype == 'f16' and m > 100 and k % 64 == 0"), problems) == {
        "m": Range(101, 4096),
        "n": Range(512, 8192),
        "k": Range(256, 1024, 64),
    }


def test_a_condition_that_no_matcher_can_test_gives_no_rule():
    problems = tuned((64, 1024, 512), (2048, 4096, 512))
    assert not ranges_for(parse("m * n > 1000"), problems)
    assert not ranges_for(parse("dtype == 'i8'"), problems)


@given(SIZES, SIZES, SIZES)
def test_ranges_admit_nothing_that_their_condition_refuses(m, n, k):
    when = parse("m <= 3000 and n > 40 and n % 2 == 0 and batch * m * k < 2000000")
    problems = tuned((8, 64, 16), (1200, 4096, 1500))
    ranges, (problem,) = ranges_for(when, problems), tuned((m, n, k))
    assert all(each[role] in ranges[role] for each in problems for role in "mnk")
    assert evaluate(when, problem) or not all(problem[role] in ranges[role] for role in "mnk")


def test_a_rule_is_cut_back_to_where_it_gains():
    wide = {"m": Range(16, 16384, 16), "n": Range(16, 16384), "k": Range(16, 16384)}
    cut = trimmed(wide, tuned((64, 512, 512)), lambda p: 1.5 if p["m"] <= 256 else 0.3)
    assert 128 < cut["m"].high <= 256
    assert cut == wide | {"m": Range(16, cut["m"].high, 16)}
    assert trimmed(wide, tuned((64, 512, 512)), lambda _: 0.96) == wide
    assert not trimmed(wide, tuned((64, 512, 512)), lambda _: 0.9)
    assert not trimmed(wide, tuned((65, 512, 512)), lambda _: 1.5)


def test_great_gains_on_odd_sizes_do_not_pay_for_losses_on_round_ones():
    def speedup(problem):
        if problem["m"] <= 256:
            return 1.2
        return 0.7 if problem["k"] % 64 == 0 else 3

    wide = {"m": Range(16, 16384), "n": Range(128, 16384), "k": Range(128, 16384)}
    assert trimmed(wide, tuned((64, 512, 512)), speedup)["m"].high < 320
