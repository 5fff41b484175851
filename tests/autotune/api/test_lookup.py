from pathlib import Path

import pytest

import autotune

SPACE = autotune.Space("tiles", {"tile": [(8, 8), (64, 64)]}, baseline={"tile": (8, 8)})


def measure(problem, config):
    return 1 + ((problem["n"] > 100) != (config["tile"] == (64, 64)))


@pytest.fixture
def _tuned():
    for n in (16, 32, 64, 256, 512, 1024):
        autotune.tune(SPACE, measure, problem={"n": n})


@pytest.mark.usefixtures("_tuned")
def test_stored_and_predicted_configs_need_no_database_afterwards():
    autotune.table("tiles", target="local")
    sizes = (16, 20, 256, 700)
    expected = [autotune.best("tiles", {"n": n}, target="local").config for n in sizes]
    config_for = autotune.lookup("tiles", target="local")
    Path("autotune.db").write_text("gone")
    config_for(n=256).clear()
    assert [config_for(n=n) for n in sizes] == expected
    assert [config["tile"] for config in expected] == [(8, 8), (8, 8), (64, 64), (64, 64)]


@pytest.mark.usefixtures("_tuned")
def test_with_no_table_a_new_problem_gets_the_baseline(caplog):
    config_for = autotune.lookup("tiles", target="local")
    assert config_for(n=700) == {"tile": (8, 8)}
    assert "gets the baseline" in caplog.text
    with pytest.raises(autotune.InputError, match='"m"'):
        config_for(m=700)


def test_with_no_baseline_either_there_is_no_answer():
    autotune.tune(autotune.Space("bare", {"x": [1, 2]}), lambda p, c: c["x"], problem={"n": 1})
    with pytest.raises(autotune.NoResultError, match="n=2 on local"):
        autotune.lookup("bare", target="local")(n=2)


def test_a_built_in_space_answers_from_its_model():
    problem = {"m": 512, "n": 512, "k": 512, "dtype": "f16"}
    expected = autotune.best("mma", problem, target="mi300x").config
    assert autotune.lookup("mma", target="mi300x")(**problem) == expected
