import sys
from pathlib import Path

import pytest

from runners.generic.command import CommandRunner
from runners.generic.placeholders import arguments, filled
from search_spaces.target import Target


def outcome(program, *arguments, config=None, **keys):
    runner = CommandRunner(
        folder=Path(),
        **{
            "command": [sys.executable, "-SE", "-c", program, *arguments],
            "units": {"time": "ms"},
            "timeout": 60,
        }
        | keys,
    )
    return next(runner.run({}, Target("t", {}), [config or {}]))


@pytest.mark.parametrize(
    ("printed", "keys", "cost"),
    [
        ("time: 9\ntime: 2.5 ms", {"cost": "time: ([0-9.]+)"}, 2.5),
        ("time: 1.5e-05", {"cost": "time: ([0-9.]+)"}, 1.5e-5),
        ("time: 1,234.5", {"cost": "time: ([0-9.]+)"}, 1234.5),
        ("took 1,002.5 us", {"cost": "([0-9.]+) us"}, 1.0025),
        ("took 1.5e-05 s", {"cost": r"(\d+) s"}, 0.015),
        ("took 12.5 ms", {"cost": r"took.*(\d) ms"}, 12.5),
        ("time: 950 us", {"cost": "time: ([0-9.]+)"}, 0.95),
        ("time: 950\u00b5s.", {"cost": "time: (.*)"}, 0.95),
        ("time: 2 seconds", {"cost": "time: ([0-9.]+)"}, 2000),
        ("time: 2.5.", {"cost": "time: ([0-9.]+)"}, 2.5),
        ("time: 3 s=4 runs", {"cost": "time: ([0-9.]+)"}, 3),
        ("time: 3 us/iter", {"cost": "time: ([0-9.]+)"}, 0.003),
        ("time: 950 [us]", {"cost": "time: ([0-9.]+)"}, 0.95),
        ("time (us): 950", {"cost": ": ([0-9.]+)"}, 0.95),
        ("time (min): 3", {"cost": ": ([0-9.]+)"}, 3),
        ("time: 3 min, 4 max", {"cost": ": ([0-9.]+)"}, 3),
        ("time: 3 min", {"cost": ": ([0-9.]+)"}, 180_000),
        ("launch(s): 950", {"cost": ": ([0-9.]+)"}, 950),
        ("a (ms): 3 (us): 4", {"cost": r"a \(ms\): ([0-9.]+)"}, 3),
        ("time: 950 \u00b1 3.5 us", {"cost": "time: ([0-9.]+)"}, 0.95),
        ("time: 950 +/- 3 ps", {"cost": "time: ([0-9.]+)"}, 9.5e-7),
        ("1.5k cycles", {"cost": "([0-9.]+)", "units": {"time": "cycles"}}, 1500),
        ("time: 12 tokens/s", {"cost": "time: ([0-9.]+)"}, None),
        ("real 1m2.5s", {"cost": "([0-9.]+)s"}, 62500),
        ("16,2.5 ms", {"cost": "([0-9.]+) ms"}, 2.5),
        ("run-5 ms", {"cost": "([0-9.]+) ms"}, 5),
        ("took -5 ms", {"cost": "([0-9.]+) ms"}, None),
        ("took 1,5 ms", {"cost": "([0-9.]+) ms"}, None),
        ("time: 1,234", {"cost": "time: ([0-9.]+)"}, None),
        ("took 1 002.5 ms", {"cost": "([0-9.]+) ms"}, None),
        ("elapsed 1:02.5", {"cost": "([0-9.]+)$"}, None),
        ("time: 12 cycles", {"cost": "time: ([0-9.]+)"}, None),
        ('{"t": "1.4 s"}', {"cost_key": "t"}, 1400),
        ("12,300", {"cost": "([0-9.]+),"}, 12),
        ("time: 2", {"cost": "time: ([0-9.]+)", "stored_units": {"time": "us"}}, 2000),
        ('log\n{"runs": [{"ms": 4}]}\ndone', {"cost_key": "runs.0.ms"}, 4),
        ('{\n"ms": 4\n}', {"cost_key": "ms"}, 4),
        ('{"ms": NaN}', {"cost_key": "ms"}, None),
        ('{"us": 4}', {"cost_key": "ms"}, None),
    ],
)
def test_the_cost_is_read_by_pattern_or_from_json(printed, keys, cost):
    Path("printed").write_text(printed, encoding="utf-8")
    assert outcome("", command=["cat", "printed"], **keys).cost == cost


def test_a_value_is_one_argument_and_meets_no_shell():
    program = "import sys; print(len(sys.argv) * len(sys.argv[1]))"
    assert outcome(program, "{v}", config={"v": "a; touch $X b"}, cost=r"\d+").cost == 2 * 13
    assert not list(Path().iterdir())


def test_with_no_cost_the_program_is_timed():
    assert outcome("import time; time.sleep(0.05)").cost >= 50


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("-DX={x}", "-DX=4"),
        ("{on}", "true"),
        ('{"a": {"b": {x}}}', '{"a": {"b": 4}}'),
        ("{{x}} {x}", "{x} 4"),
        ("{on:d} {\u00e9-1.b}", "1 7"),
        ("{tile} {tile[1]} {*tile}", "8,2 2 8 2"),
        ("${x[0]} ${HOME:-x} {a-b}", "${x[0]} ${HOME:-x} {a-b}"),
    ],
)
def test_only_placeholders_are_replaced(template, text):
    assert filled(template, {"x": 4, "on": True, "\u00e9-1.b": 7, "tile": "`(8, 2)`"}) == text


def test_a_value_may_be_several_arguments_or_none():
    values = {"flags": "-O3 '-DA=b c'", "none": "`None`"}
    templates = ["{*flags}", "{flags}", "--n={none}", "{none}", "{*none}"]
    assert arguments(templates, values) == ["-O3", "-DA=b c", values["flags"], ""]
