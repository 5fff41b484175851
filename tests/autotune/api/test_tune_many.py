import json
import statistics
from pathlib import Path

import pytest
import threadpoolctl

import autotune
from tests.autotune import tiled_kernel as kernel

BASELINE = {"a": 64, "b": 32, "c": 2, "d": 0}


@pytest.fixture
def measure():
    def timed(problem, config):
        timed.calls.append((tuple(problem.values()), tuple(config.values())))
        return kernel.time(problem, config)

    timed.calls = []
    return timed


def tune(measure, count=20, space=None, **keywords):
    keywords = {"total": 200, "kind": "scored", "version": 1} | keywords
    return autotune.tune_many(
        space or kernel.space(), measure, kernel.problems(count, 0), **keywords
    )


def test_a_table_from_few_calls_holds_on_other_problems(measure):
    result = tune(measure, 60, total=700, kind="auto")
    assert result.evaluated == len(measure.calls) == len(set(measure.calls)) == 700
    assert len({config for _, config in measure.calls}) <= 700 // 8
    assert result.table.kind == "scored"
    others = kernel.problems(100, 1)
    shares = [kernel.least(p) / kernel.time(p, result.table.select(**p)) for p in others]
    assert statistics.geometric_mean(shares) > 0.97
    assert min(shares) > 0.75
    row = result.table.to_json()["rules"][0]
    assert row["quantities"]["tiles"] == f"ceil(p / {row['config']['a']}) * r"
    assert f"ceil(tiles / {kernel.UNITS})" in row["cost"]


def test_a_rerun_evaluates_nothing_and_a_larger_total_goes_on(measure):
    first = tune(measure, total=120)
    again = tune(measure, total=120)
    assert (again.evaluated, again.cached, again.table) == (0, 120, first.table)
    assert tune(measure, total=160).evaluated == 40
    assert len(set(measure.calls)) == len(measure.calls) == 160


def test_an_interrupted_search_resumes_within_its_total(measure):
    def interrupted(problem, config):
        if len(measure.calls) == 50 and not Path("stopped").exists():
            Path("stopped").touch()
            raise KeyboardInterrupt
        return measure(problem, config)

    with pytest.raises(KeyboardInterrupt):
        tune(interrupted, total=120)
    assert tune(interrupted, total=120).evaluated == 70


def test_jobs_do_not_change_the_search(measure):
    assert tune(measure, total=100, jobs=3, db="a.db").table == tune(measure, total=100).table


@pytest.mark.parametrize("total", [1, 7, 90])
def test_the_total_caps_measuring_again_too(measure, total):
    result = tune(measure, total=total, repeats=2, space=kernel.space(baseline=BASELINE))
    assert result.evaluated <= total
    assert len(measure.calls) <= 2 * total


def test_a_problem_that_was_not_probed_gets_the_tables_choice(measure):
    result = tune(measure, 40, total=120)
    probed = {problem for problem, _ in measure.calls}
    assert len(probed) < len(result.results) == 40
    for each in result.results:
        if tuple(each.problem.values()) not in probed:
            assert (each.origin, each.evidence, each.cost) == ("table", "predicted", None)
            assert each.config == result.table.select(**each.problem)


def test_the_baseline_keeps_what_lies_outside_and_little_loses_to_it(measure):
    table = tune(measure, 60, total=600, space=kernel.space(baseline=BASELINE)).table
    assert table.select(p=10**6, q=512, r=4) is None
    assert table.select(p=500, q=4, r=4) is None
    others = kernel.problems(100, 1)
    gains = [
        kernel.time(p, BASELINE) / kernel.time(p, table.select(**p) or BASELINE) for p in others
    ]
    assert min(gains) > 0.9
    assert statistics.geometric_mean(gains) == pytest.approx(table.held_out.speedup, rel=0.1)


def test_a_rate_can_be_maximised():
    def rate(problem, config):
        return 1 / kernel.time(problem, config)

    result = tune(rate, total=240, objective="rate", direction="maximize")
    shares = [kernel.least(r.problem) / kernel.time(r.problem, r.config) for r in result.results]
    assert statistics.geometric_mean(shares) > 0.9


def test_the_measured_code_keeps_its_blas_threads():
    import scipy.linalg  # noqa: F401

    blas = threadpoolctl.ThreadpoolController().select(user_api="blas")
    seen = set()

    def counting(problem, config):
        seen.update(library["num_threads"] for library in blas.info())
        return kernel.time(problem, config)

    with blas.limit(limits=2):
        tune(counting, total=60)
        autotune.tune(kernel.space(), counting, problem={"p": 9, "q": 9, "r": 9}, budget=20)
    assert seen == {2}


def test_where_nothing_works_it_says_so():
    with pytest.raises(autotune.NoResultError, match="ZeroDivisionError"):
        tune(lambda problem, config: 1 / 0, total=60)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"problems": []}, "problems must be a list"),
        ({"problems": {"p": 1}}, "problems must be a list"),
        ({"total": 0}, "total"),
        ({"total": None}, "total"),
        ({"kind": "tree"}, "kind"),
    ],
)
def test_a_wrong_argument_is_an_input_error(keywords, message):
    given = {"problems": kernel.problems(2, 0), "total": 10} | keywords
    with pytest.raises(autotune.InputError, match=message):
        autotune.tune_many(kernel.space(), kernel.time, **given)


def test_a_study_with_a_total_ends_with_a_summary_of_its_table(cli):
    layers = autotune.init("transformers")[1]
    layers.write_text("\n".join(layers.read_text().splitlines()[:101]))
    printed = cli("run transformers.toml --target mi300x --total 150")
    assert "that it left out" in printed.out
    assert len(printed.out.splitlines()) < 20
    report = cli("run transformers.toml --target mi300x --total 150 --json").json
    assert (report["evaluated"], report["filled"], report["cached"]) == (0, 0, 150)
    assert len(report["results"]) == 100
    written = json.loads(Path("autotune-out/transformers_mi300x.json").read_text())
    assert report["tables"][0]["speedup"] == written["held_out"]["speedup"]


def test_a_study_without_a_total_says_how_many_calls_it_may_make(cli):
    autotune.init("gather")
    printed = cli("run gather_embeddings.toml --target mi300x --budget 2 --json")
    most = int(printed.err.partition("up to ")[2].split()[0].replace(",", ""))
    assert printed.json["evaluated"] + printed.json["filled"] <= most
