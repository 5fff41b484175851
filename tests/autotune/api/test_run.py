import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import autotune

SHAPE = {"m": 1024, "n": 1024, "k": 1024, "dtype": "f16"}
STUDY = """
space = "mma"
targets = ["mi300x"]
problems = [
    { name = "big", m = 1024, n = 1024, k = 1024, dtype = "fp16" },
    { m = 128, n = 4096, k = 512, dtype = "i8", count = 3 },
]
search = { budget = 12 }
table = { formats = ["json", "py"] }
"""


@pytest.fixture
def study():
    Path("s.toml").write_text(STUDY)
    return Path("s.toml")


def test_a_study_reports_each_winner_beside_the_default(cli, study):
    report = cli("run", study, "--json").json
    assert (report["evaluated"], report["cached"], report["failed"]) == (24, 0, 0)
    select = runpy.run_path(report["files"][1])["select"]
    for result in report["results"]:
        assert (result["evidence"], result["source"], result["unit"]) == ("simulated", "sim", "us")
        assert result["cost"] <= result["baseline"]["cost"]
        chosen = select(**result["problem"]) or result["baseline"]["config"]
        assert autotune.explain("mma", result["problem"] | chosen, target="mi300x").legal


def test_a_rerun_calls_no_runner_and_a_larger_budget_continues(study):
    first, again = autotune.run(study), autotune.run(study)
    assert (again.evaluated, again.filled, again.cached) == (0, 0, 24)
    assert again.results == first.results
    more = autotune.run(study, budget=20)
    assert (more.evaluated, more.cached) == (16, 24)


def test_a_seed_gives_the_same_results_with_any_jobs(study, sql):
    autotune.run(study, db="one.db")
    autotune.run(study, db="two.db", jobs=2)
    autotune.run(study, db="other.db", seed=1)
    query = "SELECT problem_id, config, cost FROM results ORDER BY 1, 2"
    assert sql(query, "one.db") == sql(query, "two.db") != sql(query, "other.db")


def test_best_says_where_its_answer_came_from(study):
    assert autotune.best("mma", SHAPE, target="mi300x").origin == "model"
    assert not Path("autotune.db").exists()
    tuned = autotune.run(study).results[0]
    hit = autotune.best("mma", SHAPE | {"dtype": "torch.float16", "batch": 1}, target="MI300X")
    assert (hit.origin, hit.config, hit.cost) == ("cache", tuned.config, tuned.cost)
    miss = autotune.best("mma", SHAPE | {"m": 512}, target="mi300x")
    assert (miss.origin, miss.evidence) in (("table", "predicted"), ("model", "predicted"))


def test_a_cache_hit_imports_neither_optuna_nor_scipy(study):
    autotune.run(study)
    arguments = ["best", "mma", "--target", "mi300x", *(f"{k}={v}" for k, v in SHAPE.items())]
    command = [sys.executable, "-X", "importtime", "-m", "autotune", *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "the store" in ran.stdout
    assert "sqlalchemy" in loaded
    assert not loaded & {"optuna", "scipy", "alembic", "joblib"}


def test_measurements_outrank_simulations_and_a_failure_vetoes(study):
    tuned = autotune.run(study).results[0]
    other = autotune.candidates("mma", SHAPE, target="mi300x")[40]

    def record(config, ending):
        row = SHAPE | {name: config[name] for name in tuned.config}
        Path("r.csv").write_text(
            f"{','.join(row)},time_ms,status\n{','.join(map(str, row.values()))},{ending}"
        )
        autotune.import_results("r.csv", space="mma", target="mi300x")
        return autotune.best("mma", SHAPE, target="mi300x")

    assert record(tuned.config, ",compile_error").config != tuned.config
    measured = record(other, "0.9,ok")
    assert (measured.evidence, measured.cost, measured.baseline) == ("measured", 900, None)
    assert autotune.best("mma", SHAPE, target="mi300x", source="sim").evidence == "simulated"


def test_a_study_does_not_recommend_what_crashed_on_hardware(study):
    row = SHAPE | (winner := autotune.run(study).results[0].config)
    Path("r.csv").write_text(
        f"{','.join(row)},time_us,status\n{','.join(map(str, row.values()))},,crash"
    )
    autotune.import_results("r.csv", space="mma", target="mi300x")
    assert (
        winner
        != autotune.run(study).results[0].config
        == autotune.best("mma", SHAPE, target="mi300x").config
    )


def test_changing_a_target_retires_its_simulations(study):
    Path("mine.toml").write_text('base = "mi300x"')
    autotune.run(study, target="mine.toml")
    assert autotune.best("mma", SHAPE, target="mine").origin == "cache"
    Path("mine.toml").write_text('base = "mi300x"\ncus = 100')
    assert autotune.best("mma", SHAPE, target="mine.toml").origin == "model"
    assert autotune.prune() == []
    assert autotune.run(study, target="mine.toml").cached == 0
    (stale,) = autotune.prune(delete=True)
    assert (stale.source, stale.results >= 24, autotune.prune()) == ("sim", True, [])
    assert autotune.run(study, target="mine.toml").evaluated == 0


def test_a_problem_with_no_candidate_says_why_and_the_others_go_on(study):
    study.write_text(STUDY.replace("m = 128", "m = 1"))
    report = autotune.run(study)
    assert [result.name for result in report.results] == ["big"]
    assert "no matrix instruction" in report.skipped[0].reason


def test_the_model_alone_calls_no_runner(study):
    study.write_text(STUDY + 'runner = { kind = "model" }')
    report = autotune.run(study)
    assert (report.evaluated, {result.evidence for result in report.results}) == (0, {"predicted"})


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        ("budget", "bugdet", ['Did you mean "budget"']),
        ("mi300x", "mi300", ["targets", 'Did you mean "mi300x"']),
        ("fp16", "fp61", ["item 1", 'Did you mean "fp16"']),
        ("m = 128", "m = -128", ["item 2", "m is -128"]),
        ('"mma"', '"mmma"', ['Did you mean "mma"']),
        ('"py"', '"pyy"', ['Did you mean "py"']),
        ("budget = 12", "budget = ", ["not valid TOML", "line 8"]),
        ("space =", "format_version = 99\nspace =", ["newer"]),
    ],
)
def test_a_mistake_names_the_file_the_place_and_the_way_out(cli, study, old, new, parts):
    study.write_text(STUDY.replace(old, new))
    printed = cli("run", study)
    assert (printed.status, printed.out, printed.err.count("\n")) == (2, "", 1)
    assert all(part in printed.err for part in ["s.toml", *parts])
    assert not Path("autotune.db").exists()


def test_a_baseline_that_cannot_launch_is_not_compared_with(cli):
    assert cli("best vortex --target vortex items_x=999 --json").json["baseline"] is None


def test_an_interrupt_among_worker_processes_is_quiet(study, recwarn):
    def interrupt(phase, done, total):
        if done:
            raise KeyboardInterrupt

    study.write_text(STUDY.replace("m = 128, n = 4096, k = 512", "m = 16, n = 16, k = 32"))
    with pytest.raises(autotune.Interrupted) as stop:
        autotune.run(study, jobs=2, budget=200, progress=interrupt)
    assert stop.value.report.results
    assert not [each for each in recwarn if "joblib" in each.filename]
