"""The model and the simulator, against measurements and what the hardware is known to do."""

import itertools
import re
import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import autotune
from autotune._core import registry
from benchmarks import rvv_loops
from cost_models.rvv.trip_counts import cheapest_path, spans

PLUGIN = registry.load("rvv")
SPACE = PLUGIN.space
COPY = {"ops": "vle8.v vse8.v", "sew": 8, "live_groups": 1}


@pytest.fixture(params=["model", "sim"])
def cost(request):
    def run(target, ops, config, n=4096, sew=32, live_groups=2, **more):
        problem = SPACE.problem({"ops": ops, "sew": sew, "n": n, "live_groups": live_groups} | more)
        runner = PLUGIN.runner(request.param)
        return next(runner.run(problem, SPACE.target(target), [SPACE.config(config)])).cost

    return run


@pytest.mark.parametrize("runner", ["model", "sim"])
@pytest.mark.parametrize("file", rvv_loops.FILES)
def test_the_shipped_choice_of_lmul_is_near_the_measured_best(reference, runner, file):
    cases = defaultdict(list)
    for row in autotune.score("rvv", reference(f"rvv/{file}"), runner=runner):
        assert row["legal"]
        if (row["target"], row["loop"]) in rvv_loops.ERRATIC:
            continue
        cases[row["target"], row["loop"], row["n"]].append((row["cost"], float(row["cycles"])))
    regrets = [min(case)[1] / min(cycles for _, cycles in case) for case in cases.values()]
    assert statistics.geometric_mean(regrets) < 1.03
    assert statistics.mean(regret <= 1.25 for regret in regrets) >= 0.95


def test_the_shipped_coefficients_are_what_the_fit_gives(reference):
    fitted = rvv_loops.Scorer("model").fitted(rvv_loops.read_cases(reference("rvv")), "x100")
    assert fitted["x100"] == pytest.approx(SPACE.target("x100").fields["rvv_model"], rel=0.05)


def test_only_the_x280_skips_the_empty_part_of_a_group(cost):
    def growth(target):
        small, large = (cost(target, "vle32.v vse32.v", {"lmul": m}, n=1) for m in ("m1", "m8"))
        return large / small

    assert growth("x280") == 1
    assert growth("x60") > 1.5


def test_six_accumulators_spill_at_m8(cost):
    ops = "vle32.v" + " vfmacc.vf" * 6
    m4, m8 = (cost("x60", ops, {"lmul": lmul}, live_groups=7) for lmul in ("m4", "m8"))
    assert m8 > 2 * m4


def test_order_and_masking_cost_what_they_were_measured_to(cost):
    def ordered(choice):
        return cost("x280", "vle32.v vfredosum.vs", {"lmul": "m8", "ordered": choice}, reorder=True)

    def adds(target, masked):
        return cost(target, "vadd.vx " * 8, {"lmul": "m8"}, masked=masked)

    assert 9 < ordered(True) / ordered(False) < 15
    assert adds("x60", True) / adds("x60", False) == pytest.approx(2, rel=0.15)
    assert adds("x100", True) / adds("x100", False) == pytest.approx(1, rel=0.05)


def test_segments_beat_strides_for_bytes_but_not_for_doubles(cost):
    def strided_over_segment(sew):
        configs = ({"lmul": "m2", "access": access} for access in ("strided", "segment"))
        strided, segment = (cost("x60", f"vlseg2e{sew}.v", c, sew=sew) for c in configs)
        return strided / segment

    assert strided_over_segment(8) > 3
    assert strided_over_segment(64) < 1


def test_unrolling_pays_on_a_long_loop_only_and_policy_is_nearly_free(cost):
    def copy(n, **config):
        return cost("c908", "vle32.v vse32.v", {"lmul": "m1"} | config, n=n, live_groups=1)

    assert copy(4096, unroll=4) < copy(4096)
    assert copy(8, unroll=4) > copy(8)
    assert 1 < copy(4096, tail="tu") / copy(4096) < 1.05


def test_the_cheapest_path_matches_brute_force():
    losses = np.random.default_rng(0).random((6, 3))

    def total(path):
        return losses[range(6), path].sum() + 0.3 * np.count_nonzero(np.diff(path))

    best = min(itertools.product(range(3), repeat=6), key=total)
    assert cheapest_path(losses, 0.3) == list(best)


def test_the_answer_changes_where_the_x60_was_measured_to_change():
    """Copying 15 bytes was fastest at m1, 66 at m4, and 8,005 at m8."""
    winner = (SPACE.problem(COPY | {"n": 1}), SPACE.config({"lmul": "m1"}))
    (found,) = spans([winner], SPACE.target("x60"), SPACE.options({}))
    picks = [next(s for s in found if n <= (s.max_n or n)) for n in (15, 66, 8005)]
    assert [span.program.attributes.lmul for span in picks] == ["m1", "m4", "m8"]
    notes = autotune.explain("rvv", COPY | {"n": 66}, target="x60").notes
    assert "m1 up to n = 32, m2 up to n = 64" in notes[0]


def test_one_run_gives_one_answer_for_a_loop_at_a_trip_count():
    """The timings favour what the model does not, and the ranges must follow them."""
    measured = {40: "m8", 41: "m1", 5000: "m2"}
    rows = [
        f"vle8.v vse8.v,8,1,{n},{lmul},{50 if lmul == best else 99}"
        for n, best in measured.items()
        for lmul in ("m1", "m2", "m4", "m8")
    ]
    Path("t.csv").write_text("\n".join(["ops,sew,live_groups,n,lmul,cycles", *rows]))
    Path("s.toml").write_text("""
        space = "rvv"
        targets = ["x60"]
        workload = "t.csv"
        runner = { kind = "replay", file = "t.csv" }
        options = { tune = ["lmul"], lmul = ["m1", "m2", "m4", "m8"] }
        table = { formats = ["intrinsics"] }""")
    report = autotune.run("s.toml")
    header = report.files[0].read_text()
    table = re.findall(r'{(\d+|UINT64_MAX), "e8, (m\d)', header)
    (note,) = {result.notes[-1] for result in report.results}
    for n, best in measured.items():
        assert f'_N{n}_VSETVLI "e8, {best},' in header
        assert next(lmul for end, lmul in table if end == "UINT64_MAX" or n <= int(end)) == best
    assert "m8 up to n = 40, m1 up to n = " in note


def test_the_x280_moves_a_segment_a_cycle_past_two_fields(cost):
    two, three, eight = (
        cost("x280", f"vlseg{fields}e8.v", {"lmul": "m1"}, sew=8, live_groups=fields)
        for fields in (2, 3, 8)
    )
    assert three > 3 * two
    assert eight == pytest.approx(three, rel=0.1)
    assert three / 4096 == pytest.approx(1.1, rel=0.15)


def test_sixteen_bit_indices_double_a_gather_of_bytes(cost):
    """On an X60 at m4: 64 cycles for vrgather.vv, and 128 for vrgatherei16.vv."""
    plain, wide = (
        cost("x60", f"{name}.vv", {"lmul": "m4"}, sew=8) for name in ("vrgather", "vrgatherei16")
    )
    assert wide / plain == pytest.approx(2, rel=0.1)


def test_a_stride_is_slow_where_it_crowds_the_cache(cost):
    def column(stride, n=256):
        return cost("c908", "vlse32.v vse32.v", {"lmul": "m2"}, n=n, stride=stride)

    assert column(0) == column(8) == column(-4) == column(1024 + 64)
    assert 3 * column(8) < column(1024) == column(-1024) < column(4096)
    assert column(1024, n=32) == column(8, n=32)


def test_a_stride_is_a_column_that_older_problems_lack():
    strided = {"ops": "vlse32.v", "sew": 32, "n": 256, "live_groups": 1}
    assert "stride" not in SPACE.problem(strided | {"stride": 0})
    assert SPACE.problem(COPY | {"n": 9, "stride": 1}) == SPACE.problem(COPY | {"n": 9})
    found = autotune.explain("rvv", strided | {"stride": 1024}, target="c908")
    assert (found.bound, found.validated) == ("cache conflicts from the stride", False)
    assert "reaches only 32 lines" in found.notes[0]
    with pytest.raises(autotune.InputError, match="no op is strided or indexed"):
        SPACE.problem(COPY | {"n": 9, "stride": 1024})
