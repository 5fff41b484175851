import csv
from pathlib import Path

import pytest

import autotune
from search_spaces.gather.kernels import KERNELS

TARGETS = ["mi210", "mi250x", "mi300x", "mi355x", "gfx1100", "gfx1201", "a100", "h100"]


def explain(target="mi300x", options=None, **values):
    return autotune.explain("gather", values, target=target, options=options)


def chosen(heuristic, n, **columns):
    values = {"data_shape": "9", "indices_shape": n, **columns}
    return autotune.explain("gather", values, target="mi300x", heuristic=heuristic).config["kernel"]


@pytest.mark.parametrize(
    ("columns", "n", "documented", "branch"),
    [
        ({"constant": True}, 1000, "basic", "basic"),
        ({"constant": True}, 1001, "optimized", "basic"),
        ({"constant": True}, 2000, "optimized", "basic"),
        ({"constant": True}, 2001, "const_data", "const_data"),
        ({"constant": True}, 10000, "const_data", "const_data"),
        ({"constant": True}, 10001, "const_data_opt", "const_data_opt"),
        ({}, 5000, "optimized", "basic"),
        ({}, 5001, "vectorized", "vectorized"),
        ({"contiguous": False}, 10000, "optimized", "basic"),
        ({"contiguous": False}, 10001, "optimized", "optimized"),
        ({"data_shape": "9x1"}, 10001, "optimized", "optimized"),
    ],
)
def test_the_selectors_follow_migraphx_s_table(columns, n, documented, branch):
    picks = [chosen(name, n, **columns) for name in ("documented", "branch", "upstream")]
    assert picks == [documented, branch, "basic"]


@pytest.mark.parametrize(
    ("kernel", "unwritten", "most"),
    [("optimized", "655,360", 4 * 304 * 2048), ("const_data_opt", "1,900,544", 2 * 304 * 2048)],
)
def test_two_kernels_are_illegal_past_the_launch_cap_until_fixed(kernel, unwritten, most):
    problem = {"data_shape": "9", "constant": True, "kernel": kernel}
    assert f"leaves {unwritten} of" in explain(indices_shape=3145728, **problem).reason
    assert explain(indices_shape=most, **problem).legal
    assert not explain(indices_shape=most + 1, **problem).legal
    assert explain(indices_shape=most + 1, options={"fixed_kernels": True}, **problem).legal


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"kernel": "const_data"}, "needs constant data"),
        ({"kernel": "vectorized"}, "needs the innermost axis"),
        ({"kernel": "vectorized", "axis": -1, "contiguous": "no"}, "needs contiguous data"),
        ({"kernel": "basic", "block_size": 2048}, "1024 threads at most"),
    ],
)
def test_a_kernel_s_preconditions_give_reasons(values, reason):
    assert reason in explain(data_shape="9x9", indices_shape="4", **values).reason


@pytest.mark.parametrize(
    ("target", "cus"), list(zip(TARGETS, [104, 110, 304, 256, 48, 32, 108, 132], strict=True))
)
def test_the_launch_is_capped_at_what_one_die_holds(target, cus):
    found = explain(target, data_shape="9", indices_shape=10**8, kernel="basic")
    assert found.facts["est_threads"] == cus * 2048
    assert found.validated == (target == "h100")


def test_only_amd_s_compiler_merges_a_thread_s_stores():
    given = {"data_shape": "30522x384", "indices_shape": 128, "kernel": "optimized"}
    merged = [explain(target, **given).facts["est_wide_stores"] for target in ("mi300x", "h100")]
    assert merged == [True, False]


def test_launch_sizes_and_instructions_are_the_compiled_ones(data):
    names = {kernel.function: name for name, kernel in KERNELS.items()}
    cases = {"axis0_30522x384": ("30522x384", 128, 0), "axis1_128x4096": ("128x4096", 384, 1)}
    with (data / "gather" / "isa_counts.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 20
    for row in rows:
        problem = dict(
            zip(("data_shape", "indices_shape", "axis"), cases[row["case"]], strict=True)
        )
        facts = explain(row["arch"], kernel=names[row["kernel"]], **problem).facts
        assert (facts["est_threads"], facts["est_instructions"]) == (
            int(row["global"]),
            int(row["instructions"]),
        )
        one_wide_store = "1xglobal_store" in row["memory_ops"] and row["global"] != "49152"
        assert facts["est_wide_stores"] == one_wide_store


@pytest.mark.parametrize("shape", ["30522x384", "[30522, 384]", "30,522 X 384", [30522, 384]])
def test_a_problem_has_one_spelling(shape):
    problem = explain(data_shape=shape, indices_shape="[]", axis=-2, dtype="half").problem
    assert list(problem.values())[:4] == ["30522x384", "scalar", 0, "f16"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"data_shape": "4xN"}, "not a shape"),
        ({"data_shape": "128,384"}, "not a shape"),
        ({"data_shape": "4x0"}, "must be from 1"),
        ({"data_shape": "scalar"}, "needs an axis"),
        ({"data_shape": "4x4", "axis": 2}, "from -2 to 1"),
        ({"data_shape": "x".join(["99999"] * 5)}, "2\\^48"),
        ({"data_shape": "1x" * 5000 + "1"}, "32 dimensions"),
        ({"data_shape": "4", "constant": "maybe"}, "maybe"),
    ],
)
def test_a_bad_problem_is_refused(values, message):
    with pytest.raises(autotune.InputError, match=message):
        explain(indices_shape="4", **values)


def test_explain_prints_the_trace_and_why(cli):
    out = cli("explain gather --target mi300x data_shape=512x384 indices_shape=8 constant=true").out
    assert "3,072 output elements; axis 0 (not innermost); contiguous: yes" in out
    assert "picks const_data (gather_const_data): 3,072 > const_data_threshold (2,000)" in out


def test_a_study_s_pin_decides_its_result_and_its_table(cli):
    Path("study.toml").write_text("""
        space = "gather"
        targets = ["mi300x"]
        problems = [
            { data_shape = "64x4096", indices_shape = "384", axis = 1 },
            { data_shape = "32x4096", indices_shape = "384", axis = 1 },
            { data_shape = "7x7", indices_shape = "7" },
        ]
        runner = { kind = "model" }
        table = { formats = ["py"] }
        options.pins = [
            { data_shape = "64x4096", axis = -1, kernel = "vectorized" },
            { data_shape = "7x7", kernel = "const_data" },
        ]""")
    report = cli("run study.toml --json").json
    assert [r["config"]["kernel"] for r in report["results"]] == ["vectorized", "basic"]
    assert "const_data needs constant data" in report["skipped"][0]["reason"]
    table = {}
    exec(Path(report["files"][0]).read_text(), table)
    assert table["select"](**report["results"][0]["problem"])["kernel"] == "vectorized"


def test_a_pin_can_be_typed_and_mistyped():
    problem = {"data_shape": "9x9", "indices_shape": 4}
    options = {"pins": "dtype=fp16 kernel=basic; data_shape=9x9 kernel=optimized"}
    assert explain(options=options, **problem).config["kernel"] == "optimized"
    with pytest.raises(autotune.InputError, match='pins: key "data_shap" is unknown'):
        explain(options={"pins": "data_shap=9 kernel=basic"}, **problem)


def test_a_result_warns_where_the_stock_kernel_loses_elements():
    def notes(n):
        return " ".join(explain(data_shape="9x1", indices_shape=n).notes)

    assert "picks optimized here, which loses elements" in notes(4 * 304 * 2048 + 1)
    assert "loses elements" not in notes(4 * 304 * 2048)
