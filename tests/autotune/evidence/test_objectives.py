"""Objectives, directions, units and bounds."""

import json
from pathlib import Path

import pytest

import autotune
from autotune import InputError, NoResultError, Space

SPACE = Space("s", {"clock": [1, 2, 3, 4]}, baseline={"clock": 1})
UNITS = {"time": "ms", "energy": "J"}


def measure(problem, config):
    return {"time": 12 / config["clock"], "energy": config["clock"], "spills": 0, "note": "x"}


def tune(function=measure, n=1, **keys):
    return autotune.tune(SPACE, function, problem={"n": n}, **keys)


def best(n=1, **keys):
    return autotune.best("s", {"n": n}, target="local", **keys)


def test_every_metric_is_stored_and_any_can_rank_without_measuring(cli):
    result = tune(unit=UNITS, bounds=["energy <= 3", "spills == 0"], repeats=2).best
    assert (result.config, result.cost, result.unit, result.speedup) == ({"clock": 3}, 4, "ms", 3)
    assert result.metrics == {"energy": 3, "spills": 0, "time": 4}
    assert best() == result
    assert best(bounds=[]).config == {"clock": 4}
    frugal = best(objective="energy", bounds="time < 7")
    assert (frugal.config, frugal.cost, frugal.unit) == ({"clock": 2}, 2, "J")
    shown = cli("best s --target local n=1 --objective energy --direction maximize").out
    assert "clock=4" in shown
    assert "the highest energy" in shown
    again = tune(unit=UNITS, objective="energy")
    assert (again.evaluated, again.best.config, best().config) == (0, {"clock": 1}, {"clock": 3})
    assert autotune.table("s", target="local", objective="energy", direction="maximize").select(
        n=1
    ) == {"clock": 4}
    with pytest.raises(InputError, match='Did you mean "energy"'):
        best(objective="enrgy")


@pytest.mark.parametrize("suffix", ["csv", "json", "log"])
def test_each_problem_keeps_its_bounds_through_an_export(suffix):
    for n in (1, 2):
        tune(n=n, unit=UNITS, bounds=[f"energy <= {n}"])
    autotune.export("s", out=f"out.{suffix}")
    autotune.import_results(f"out.{suffix}", space="s", db="new.db")
    assert [best(n, db="new.db") for n in (1, 2)] == [best(1), best(2)]
    assert [best(n).config["clock"] for n in (1, 2)] == [1, 2]


def test_a_bound_that_nothing_meets_gives_no_winner():
    with pytest.raises(NoResultError, match="No config keeps within energy < 1"):
        tune(bounds=["energy < 1"])
    with pytest.raises(NoResultError, match="energy < 1"):
        best()


@pytest.mark.parametrize(
    "keys", [{"unit": "TFLOPS"}, {"unit": "Gbps"}, {"objective": "score", "direction": "maximize"}]
)
def test_a_rate_is_maximised_by_the_search_the_store_and_the_table(keys):
    space = Space("s", {"x": range(1, 200)}, baseline={"x": 1})
    result = autotune.tune(space, lambda p, c: 400 - abs(c["x"] - 128), budget=20, **keys).best
    assert (result.config, result.cost, result.speedup) == ({"x": 128}, 400, 400 / 273)
    assert autotune.best("s", target="local") == result
    assert autotune.table("s", target="local").select() == {"x": 128}


@pytest.mark.parametrize("unit", ["J", "cycles", "widgets"])
def test_costs_in_unlike_units_never_compete(unit, caplog):
    for n in (1, 2):
        tune(lambda p, c: 12 / c["clock"], n, unit="ms")
    for n in (2, 3):
        tune(lambda p, c: c["clock"], n, unit=unit)
    assert [(best(n).config["clock"], best(n).unit) for n in (1, 2, 3)] == [
        (4, "ms"),
        (4, "ms"),
        (1, unit),
    ]
    table = autotune.table("s", target="local")
    assert (table.fitted_problems, table.select(n=2)) == (2, {"clock": 4})
    assert "left out 1 of the problems" in caplog.text
    assert autotune.prune(superseded=True) == []


def command_study(printed, keys):
    Path("s.toml").write_text(f"""
    targets = ["g"]
    space = {{ name = "s", parameters = {{ printed = {json.dumps(printed)} }} }}
    [runner]
    command = ["echo", "{{printed}}"]
    warmup = 0
    repeats = 1
    {keys}
    """)
    return autotune.run("s.toml")


@pytest.mark.parametrize("unit", ["unit = 'us'", ""])
def test_a_cost_has_the_unit_that_was_printed(unit):
    for printed in (["1.4 ms"], ["1.4 ms", "950 us", "3 cycles"]):
        report = command_study(printed, f"cost = '([0-9.]+)'\n{unit}")
    result = autotune.best("s", target="g")
    assert (result.cost, result.unit) == ((950, "us") if unit else (0.95, "ms"))
    assert "came in cycles" in report.commonest_failure


def test_a_printed_rate_is_never_minimised_unasked():
    printed, pattern = ["900 GFLOPS", "1.2 TFLOPS"], "cost = '([0-9.]+)'\n"
    with pytest.raises(InputError, match=r'more is better\. Say unit = ".FLOPS"'):
        command_study(printed, pattern)
    assert command_study(printed, pattern + "unit = 'GFLOPS'").results[0].cost == 1200


def test_the_direction_of_a_strange_unit_is_said_once(caplog):
    tune(unit="points", direction="minimize")
    assert not caplog.messages
    for n in (1, 2):
        tune(n=n, unit="points")
    (warning,) = caplog.messages
    assert 'a lower cost in "points" is taken as better' in warning


def test_a_command_gives_several_metrics():
    keys = "cost = { time = 't=(.*) e', energy = 'e=(.*)' }\nunit = { energy = 'J' }\n"
    printed = ["t=1 ms e=3 J", "t=2 ms e=1500 mJ", "t=3 ms e=1 J"]
    (result,) = command_study(printed, keys + "bounds = ['energy <= 2']").results
    assert (result.metrics, result.units) == ({"energy": 1.5, "time": 2}, UNITS)
    assert command_study(printed, keys + "objective = 'energy'").evaluated == 0


CACHE = {
    "tune_params_keys": ["clock"],
    "objective": ["nvml_energy"],
    "cache": {
        "1": {"clock": 1, "time": 2.0, "nvml_energy": 0.12, "GFLOP/s": 5},
        "2": {"clock": 2, "time": 1.2, "nvml_energy": 0.31, "GFLOP/s": 8},
        "3": {"clock": 3, "__error__": "CompilationFailedConfig"},
    },
}
T4 = {
    "results": [
        {
            "configuration": {"clock": clock},
            "objectives": ["energy"],
            "measurements": [
                {"name": "time", "value": time, "unit": "ms"},
                {"name": "energy", "value": energy, "unit": unit},
            ],
        }
        for clock, time, energy, unit in ((2, 1.2, 0.31, "J"), (1, 2, 120, "mJ"))
    ]
}


@pytest.mark.parametrize(
    ("text", "objective"),
    [
        (json.dumps(CACHE), None),
        (json.dumps(T4), None),
        ("clock,time_ms,energy_j\n1,2,0.12\n2,1.2,0.31", "energy"),
    ],
)
def test_an_import_follows_its_objective_and_keeps_the_other_metrics(text, objective):
    Path("file").write_text(text)
    autotune.import_results("file", space="s", target="g", objective=objective)
    frugal, fast = (autotune.best("s", target="g", objective=each) for each in (None, "time"))
    assert (frugal.config, frugal.cost, frugal.unit) == ({"clock": 1}, 0.12, "J")
    assert (fast.config, fast.cost, fast.unit) == ({"clock": 2}, 1.2, "ms")


def test_a_caches_failures_are_failures_and_its_rates_are_maximised():
    Path("file").write_text(json.dumps(CACHE))
    report = autotune.import_results("file", space="s", target="g", objective="GFLOP/s")
    assert (report.added, report.failed, autotune.best("s", target="g").cost) == (3, 1, 8)


def test_a_built_in_space_keeps_its_model_for_time():
    problem = {"m": 256, "n": 256, "k": 256, "dtype": "f16"}
    keys = {"target": "mi300x", "objective": "energy"}
    autotune.tune("mma", lambda p, c: c["tiles_k"], problem=problem, budget=3, unit="J", **keys)
    assert autotune.best("mma", problem, **keys).unit == "J"
    assert autotune.best("mma", problem, target="mi300x", objective="time").origin == "model"
    assert autotune.best("mma", problem | {"m": 512}, target="mi300x").origin == "model"
    with pytest.raises(NoResultError, match="lowest energy"):
        autotune.best("mma", problem | {"m": 512}, **keys)
