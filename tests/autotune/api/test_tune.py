import math
import os
import time
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pytest

import autotune
from autotune import InputError, NoResultError, Space, tune


def test_the_optimum_is_found_in_a_fraction_of_the_space(grid, bowl):
    result = tune(grid, bowl, budget=35)
    assert (result.best.config, result.best.cost) == ({"x": 5, "y": 3}, 1)
    assert (result.best.evidence, result.best.validated) == ("measured", True)
    assert [(t.config["x"], t.config["y"]) for t in result.trials] == bowl.calls


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize(
    "sampler", ["guided", "tpe", "random", "exhaustive", optuna.samplers.RandomSampler(0)]
)
def test_no_budget_goes_to_an_illegal_or_repeated_config(grid, bowl, sampler, jobs):
    tune(grid, bowl, budget=40, sampler=sampler, jobs=jobs)
    assert len(set(bowl.calls)) == len(bowl.calls) == 40
    assert all(x * y <= 120 for x, y in bowl.calls)


@pytest.mark.parametrize(
    "sampler", ["guided", "tpe", "random", optuna.samplers.GridSampler({"x": [1, 5, 9]})]
)
def test_a_budget_beyond_the_space_tries_it_all_once(bowl, sampler):
    tune(Space("s", {"x": [1, 5, 9], "y": [3]}), bowl, budget=50, sampler=sampler)
    tune(Space("one", {"x": [2], "y": [2]}), bowl, budget=50, sampler=sampler)
    assert sorted(bowl.calls) == [(1, 3), (2, 2), (5, 3), (9, 3)]


def test_a_rerun_is_free_and_a_larger_budget_continues(grid, bowl):
    first = tune(grid, bowl, budget=10)
    again = tune(grid, bowl, budget=10)
    more = tune(grid, bowl, budget=25)
    assert (again.evaluated, again.cached, again.best) == (0, 10, first.best)
    assert (more.evaluated, more.cached, len(set(bowl.calls))) == (15, 10, 25)


def test_a_seed_reproduces_a_run(grid, bowl):
    runs = [tune(grid, bowl, budget=20, seed=s, db=f"{i}.db") for i, s in enumerate([1, 1, 2])]
    assert runs[0].trials == runs[1].trials != runs[2].trials


def test_adding_a_value_reuses_the_rest_and_removing_one_retires_it(bowl):
    tune(Space("s", {"x": [1, 2], "y": [3]}), bowl, target="t")
    assert tune(Space("s", {"x": [1, 2, 5], "y": [3]}), bowl, target="t").evaluated == 1
    tune(Space("s", {"x": [1, 2], "y": [3]}), bowl, target="t")
    assert autotune.best("s", target="t").config["x"] == 2


def test_results_outlive_a_new_parameter_or_problem_column(bowl):
    tune(Space("s", {"x": [1, 5], "y": [3]}), bowl, target="t")
    tune(Space("s", {"x": [1, 5], "y": [3]}), bowl, target="t", problem={"n": 2})
    assert autotune.best("s", target="t").cost == autotune.best("s", {"n": 2}, target="t").cost == 1
    wider = tune(Space("s", {"x": [1, 5], "y": [3], "z": ["a"]}), bowl, target="t")
    assert (wider.evaluated, wider.best.config) == (2, {"x": 5, "y": 3, "z": "a"})


def test_a_problem_keeps_its_results_when_its_column_gains_text(bowl):
    space = Space("s", {"x": [1, 5], "y": [3]})
    for layout in (1, "auto", 1):
        last = tune(space, bowl, target="t", problem={"layout": layout})
    assert last.evaluated == 0
    assert [autotune.best("s", {"layout": v}, target="t").cost for v in (1, "auto")] == [1, 1]
    table = autotune.table("s", target="t", out="t.hpp")
    assert table.select(layout=1) == table.select(layout="auto") == {"x": 5, "y": 3}


def test_problems_and_targets_are_never_confused():
    space = Space("s", {"x": [1, 2, 3]})
    cases = {("a", "f16"): 1, ("a", "bf16"): 2, ("b", "f16"): 3}
    for (target, dtype), wanted in cases.items():
        measure = partial(lambda p, c, w: 1 + abs(c["x"] - w), w=wanted)
        tune(space, measure, target=target, problem={"dtype": dtype})
    for (target, dtype), wanted in cases.items():
        assert autotune.best("s", {"dtype": dtype}, target=target).config == {"x": wanted}


def test_changed_code_a_version_or_a_watched_file_measures_again():
    space, kernel = Space("s", {"x": [1, 2]}), Path("kernel.cu")
    kernel.write_text("a")
    counts = [
        tune(space, lambda p, c: c["x"]).evaluated,
        tune(space, lambda p, c: c["x"], repeats=1, jobs=2).evaluated,
        tune(space, lambda p, c: c["x"] + 1).evaluated,
        tune(space, lambda p, c: c["x"], version=2).evaluated,
        tune(space, lambda p, c: c["x"], watch=[kernel]).evaluated,
    ]
    kernel.write_text("b")
    counts.append(tune(space, lambda p, c: c["x"], watch=[kernel]).evaluated)
    assert counts == [2, 0, 2, 2, 2, 2]


def test_values_reach_the_function_as_they_were_declared():
    values, seen = [True, 1, 2.5, "64", "1.1", "1.10", "fast", np.int64(7)], []
    tune(Space("s", {"v": values}), lambda p, c: seen.append(c["v"]) or 1)
    assert sorted(map(repr, seen)) == sorted(map(repr, [*values[:-1], 7]))


def test_an_exception_or_a_bad_cost_fails_that_config_alone():
    answers = [math.nan, math.inf, -1, 0, None, "fast", 2.0]
    result = tune(Space("s", {"i": range(8)}), lambda p, c: answers[c["i"]])
    logs = {trial.config["i"]: trial.log for trial in result.trials if trial.status != "ok"}
    assert (result.best.config, result.failed) == ({"i": 6}, 7)
    assert "nan" in logs[0]
    assert logs[7].startswith("IndexError")


def test_failures_are_retried_only_on_request():
    broken = {2}

    def measure(problem, config):
        assert config["x"] not in broken
        return 3 - config["x"]

    space = Space("s", {"x": [1, 2]})
    tune(space, measure)
    broken.clear()
    assert tune(space, measure).best.config == {"x": 1}
    retried = tune(space, measure, retry_failed=True)
    assert (retried.evaluated, retried.best.config) == (1, {"x": 2})


def test_the_search_learns_to_avoid_a_failing_region():
    space = Space("s", {"x": range(1, 41), "y": range(1, 21)})
    result = tune(space, lambda p, c: c["x"] + c["y"] if c["x"] > 20 else 1 / 0, budget=60)
    assert sum(trial.status != "ok" for trial in result.trials[20:]) < 15
    assert result.best.cost <= 24


def test_when_everything_fails_it_stops_with_the_first_error(grid):
    seen = []
    with pytest.raises(NoResultError, match="NameError: name 'nvcc'"):
        tune(grid, lambda p, c: seen.append(c) or nvcc, budget=100)  # noqa: F821
    assert len(seen) < 20


def test_with_a_timeout_a_crash_and_a_hang_are_failures():
    def measure(problem, config):
        return {"crash": os.abort, "hang": partial(time.sleep, 600), "fine": lambda: 1}[
            config["how"]
        ]()

    result = tune(Space("s", {"how": ["crash", "hang", "fine"]}), measure, timeout=8, jobs=3)
    statuses = {trial.config["how"]: trial.status for trial in result.trials}
    assert statuses == {"crash": "failed", "hang": "timeout", "fine": "ok"}


def test_a_lucky_timing_does_not_win_and_a_rerun_is_still_free():
    seen = []

    def measure(problem, config):
        seen.append(config["x"])
        is_lucky = config["x"] == 9 and seen.count(9) <= 2
        return 0.5 if is_lucky else config["x"]

    space = Space("s", {"x": range(1, 11)})
    assert tune(space, measure, repeats=2).best.config == {"x": 1}
    before = len(seen)
    tune(space, measure, repeats=2)
    assert len(seen) == before


def test_warm_up_runs_are_not_counted():
    answers = iter([100, 3, 1, 2])
    assert (
        tune(Space("s", {"x": [1]}), lambda p, c: next(answers), warmup=1, repeats=3).best.cost == 2
    )


def test_a_gain_within_the_spread_keeps_the_baseline():
    rng = np.random.default_rng(0)
    space = Space("s", {"x": range(6)}, baseline={"x": 4})
    result = tune(space, lambda p, c: 10 + rng.uniform(-1, 1), repeats=15)
    assert result.best.config == result.best.baseline.config == {"x": 4}


def test_a_time_limit_stands_in_for_a_budget(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def measure(problem, config):
        clock[0] += 1
        return config["x"]

    assert tune(Space("s", {"x": range(1, 500)}), measure, time_limit=49.5).evaluated == 50


@pytest.mark.parametrize(
    "model", ["1 + abs(x - 5) + abs(y - 3)", lambda p, c: abs(c["x"] * c["y"] - 15) + c["x"]]
)
def test_a_users_model_leads_the_search(bowl, model):
    space = Space("s", {"x": range(4, 60), "y": range(1, 40)}, model=model)
    assert tune(space, bowl, budget=1).best.config == {"x": 5, "y": 3}


def test_a_misleading_model_is_recovered_from(bowl):
    space = Space("s", {"x": range(1, 31), "y": range(1, 21)}, model="100 - x - y")
    assert tune(space, bowl, budget=50).best.cost <= 2


def test_other_targets_and_nearby_problems_give_a_head_start(grid, bowl):
    tune(grid, bowl, target="a", problem={"n": 64}, budget=40)
    assert tune(grid, bowl, target="b", problem={"n": 64}, budget=1).best.cost == 1
    assert tune(grid, bowl, target="a", problem={"n": 96}, budget=1).best.cost == 1


def test_a_misleading_target_is_recovered_from(grid, bowl):
    tune(grid, lambda p, c: 30 - c["x"] - c["y"], target="a", budget=200, sampler="exhaustive")
    assert tune(grid, bowl, target="b", budget=40).best.cost == 1


@pytest.mark.parametrize("is_shared", [True, False])
def test_rugged_results_are_followed_only_while_they_hold(bowl, is_shared):
    space = Space("s", {"x": range(1, 41), "y": range(1, 21)})
    noise = np.random.default_rng(0).uniform(1, 30, (41, 21))

    def rugged(problem, config):
        return noise[config["x"], config["y"]]

    tune(space, rugged, target="a", budget=800, sampler="exhaustive")
    result = tune(space, rugged if is_shared else bowl, target="b", budget=45)
    assert result.best.cost == (noise[1:, 1:].min() if is_shared else 1)


def test_a_space_too_large_to_list_is_searched_beyond_its_sample():
    names = "abcdef"
    space = Space("s", dict.fromkeys(names, range(1, 65)), ["a + b <= 100"])
    result = tune(space, lambda p, c: 1 + sum(abs(math.log2(v) - 3) for v in c.values()), budget=90)
    # Of 6e10 configs, under a millionth are this good.
    assert result.best.cost < 2.2
    assert len({tuple(trial.config.values()) for trial in result.trials}) == 90


def test_constraints_see_the_problem_and_the_target_and_are_stored(bowl):
    space = Space("s", {"x": range(1, 9), "y": [3]}, ["n % x == 0", "x <= lanes"])
    tune(space, bowl, target={"name": "gpu", "lanes": 4}, problem={"n": 20})
    assert sorted(x for x, _ in bowl.calls) == [1, 2, 4]
    assert autotune.best("s", {"n": "20"}, target="gpu").config["x"] == 4


def test_a_built_in_space_can_be_measured_by_a_function():
    problem = {"m": 256, "n": 256, "k": 256, "dtype": "f16"}
    result = tune(
        "mma", lambda p, c: c["tiles_k"], target="mi300x", problem=problem, budget=6, unit="ms"
    )
    assert (result.best.unit, result.best.cost) == ("us", 1000 * result.best.config["tiles_k"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 0}, "budget should be greater"),
        ({"jobs": 0}, "jobs is 0"),
        ({"sampler": "giuded"}, 'Did you mean "guided"'),
        ({"problem": {"x": 1}}, "both a parameter and a key"),
        ({"problem": {"shape": (1, 2)}}, "Give each part a name"),
        ({"watch": ["absent.cu"]}, "absent.cu"),
    ],
)
def test_bad_arguments_are_explained(grid, bowl, arguments, message):
    with pytest.raises(InputError, match=message):
        tune(grid, bowl, **arguments)
