import contextlib
import gzip
import json
from pathlib import Path

import optuna
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import autotune

WHOLE = """
SELECT r.id, problem, r.target, config, r.source_id, purpose, status, cost,
    samples, facts, log, created_at
FROM results r JOIN problems p ON p.id = problem_id ORDER BY r.id
"""
CACHE = """{
"device_name": "Some GPU", "kernel_name": "k", "problem_size": 64, "objective": "time",
"tune_params_keys": ["x"], "tune_params": {"x": [1, 2, 3]},
"cache": {
"1": {"x": 1, "time": 2.5, "times": [2.0, 2.0, 3.5]},
"2": {"x": 2, "time": "CompilationFailedConfig"},
"3": {"x": 3, "time": 1.5, "compile_time": 80.0}}
}"""


@pytest.fixture
def awkward():
    """A space whose values and results are easily mangled."""
    space = autotune.Space(
        "odd", {"v": ["=1+1", "4,096", "a\nb", " é", True, 1, 0.1, -3], "w": [1, 2]}
    )

    def measure(problem, config):
        assert config["v"] != -3, "it failed, with a\nsecond line"
        return len(str(config["v"])) / 3 + config["w"]

    def tune(**keys):
        return [
            autotune.tune(
                space, measure, target=target, problem={"n": n}, repeats=2, unit=unit, **keys
            )
            for target, n, unit in (("a", 1, "ms"), ("b", 2, "ms"), ("b", 2, "GB"))
        ]

    return tune


@pytest.mark.parametrize("suffix", ["csv", "json", "db", "log"])
def test_an_export_imports_again_without_loss(awkward, sql, suffix):
    before = awkward()
    count = autotune.export("odd", out=f"out.{suffix}")
    assert autotune.import_results(f"out.{suffix}", space="odd").added == 0
    assert autotune.import_results(f"out.{suffix}", space="odd", db="new.db").added == count
    assert sql(WHOLE, "new.db") == sql(WHOLE)
    for tuned, objective in zip(before[1:], ["time", "memory"], strict=True):
        best = autotune.best("odd", {"n": 2}, target="b", db="new.db", objective=objective)
        assert (best.config, best.cost, best.unit) == (
            tuned.best.config,
            tuned.best.cost,
            tuned.best.unit,
        )
    assert [result.evaluated for result in awkward(db="new.db")] == [0, 0, 0]


@pytest.mark.parametrize("suffix", ["csv", "json", "log"])
def test_simulations_stay_simulations_and_keep_their_weights(sql, suffix):
    study = autotune.init("llama3_gemms")[0]
    study.with_suffix(".csv").write_text("name,m,n,k,dtype,count\nqkv,256,256,256,f16,3")
    autotune.run(study, target="mi300x", budget=4)
    autotune.export("mma", out=f"out.{suffix}")
    autotune.import_results(f"out.{suffix}", space="mma", db="new.db")
    assert sql(WHOLE, "new.db") == sql(WHOLE)
    assert sql("SELECT name, weight FROM run_problems", "new.db") == [("qkv", 3)]


def test_optuna_reads_the_export(grid, bowl):
    best = autotune.tune(grid, bowl, budget=15).best
    autotune.export("grid", out="optuna.db")
    study = optuna.load_study(study_name=None, storage="sqlite:///optuna.db")
    assert (study.best_params, study.best_value, len(study.trials)) == (best.config, best.cost, 15)


def test_the_dashboard_serves_the_export(grid, bowl):
    dashboard = pytest.importorskip("optuna_dashboard")
    autotune.tune(grid, bowl, budget=5)
    autotune.export("grid", out="optuna.db")
    request = {"REQUEST_METHOD": "GET", "PATH_INFO": "/api/studies/1"}
    page = dashboard.wsgi("sqlite:///optuna.db")(request, lambda *_: None)
    assert len(json.loads(b"".join(page))["trials"]) == 5


def test_the_t4_export_meets_kernel_tuners_schema(awkward):
    files = pytest.importorskip("kernel_tuner.file_utils")
    awkward()
    autotune.export("odd", out="out.json")
    version, schema = files.output_file_schema("results")
    written = json.loads(Path("out.json").read_text())
    pytest.importorskip("jsonschema").validate(written, schema)
    assert written["schema_version"] == version


def test_an_export_never_replaces_a_store(cli, grid, bowl):
    autotune.tune(grid, bowl, budget=3)
    before = Path("autotune.db").read_bytes()
    assert cli("export grid --out autotune.db").status == 2
    assert Path("autotune.db").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "added", "cost"),
    [(CACHE, 3, 1.5), (CACHE[:-3] + ",", 3, 1.5), (CACHE[:-3], 3, 1.5), (CACHE[:-20], 2, 2.5)],
)
def test_a_kernel_tuner_cache_is_read_even_if_interrupted(text, added, cost):
    Path("cache.json").write_text(text)
    report = autotune.import_results("cache.json", space="k")
    assert (report.added, report.failed, report.targets) == (added, 1, ["Some GPU"])
    assert autotune.best("k", target="Some GPU").cost == cost


def test_caches_of_two_sizes_become_two_problems():
    for size, text in ((1, CACHE), (2, CACHE.replace("1.5", "9.5"))):
        Path("cache.json").write_text(text)
        autotune.import_results("cache.json", space="k", target="gpu", values={"size": size})
    assert [autotune.best("k", {"size": s}, target="gpu").config["x"] for s in (1, 2)] == [3, 1]


def test_t4_results_may_each_have_their_own_unit():
    results = [
        {"configuration": {"x": x}, "measurements": [{"name": "time", "value": v, "unit": unit}]}
        for x, v, unit in ((1, 2, "ms"), (2, 900, "us"))
    ]
    Path("t4.json").write_text(json.dumps({"results": results}))
    autotune.import_results("t4.json", space="s", target="t")
    assert autotune.best("s", target="t").cost == 0.9


def test_a_real_t4_file_agrees_with_its_csv(reference):
    files = {
        "t4.db": reference("formats/t4_output_convolution_A100.json.gz"),
        "csv.db": reference("search/convolution__A100.csv.gz"),
    }
    reports = [autotune.import_results(f, space="s", target="t", db=db) for db, f in files.items()]
    own, other = (autotune.best("s", target="t", db=db) for db in files)
    assert reports[0] == reports[1]
    assert (own.config, own.unit, own.cost) == (other.config, "ms", pytest.approx(other.cost, 1e-5))


def test_a_real_cache_is_read_whole(reference):
    path = reference("formats/kernel_tuner_cache_pnpoly_RTX_3090.json.gz")
    times = [
        entry["time"] for entry in json.loads(gzip.decompress(path.read_bytes()))["cache"].values()
    ]
    timed = [time for time in times if not isinstance(time, str)]
    report = autotune.import_results(path, space="s", target="t")
    assert (report.added, report.failed) == (len(times), len(times) - len(timed))
    assert autotune.best("s", target="t").cost == min(timed)


def test_a_gzip_bomb_is_refused(cli):
    Path("bomb.csv.gz").write_bytes(gzip.compress(bytes(2**24), 1) * 33)
    printed = cli("import bomb.csv.gz --space s --target t")
    assert (printed.status, "512 MiB" in printed.err) == (2, True)


def damaged(text):
    """The text with a stretch replaced."""
    pieces = st.sampled_from(["", "0", "[]", "{}", "null", '"', ",", "\n", "-1", "1e999", '"x"'])
    edits = st.tuples(st.integers(0, len(text)), st.integers(0, 12), pieces)
    return edits.map(lambda edit: text[: edit[0]] + edit[2] + text[edit[0] + edit[1] :])


@pytest.mark.parametrize("suffix", ["cache", "csv", "json", "log"])
def test_a_damaged_file_is_read_or_refused(suffix):
    space = autotune.Space("s", {"x": [1, 2]}, ["x <= n"])
    autotune.tune(space, lambda p, c: 1 / (c["x"] - 1), problem={"n": 4}, repeats=2)
    if suffix != "cache":
        autotune.export("s", out=f"out.{suffix}")

    @settings(max_examples=150, suppress_health_check=list(HealthCheck))
    @given(damaged(CACHE if suffix == "cache" else Path(f"out.{suffix}").read_text()))
    def check(text):
        Path("in").write_text(text)
        with contextlib.suppress(autotune.InputError):
            assert autotune.import_results("in", space="s", db=":memory:").added <= 3

    check()
