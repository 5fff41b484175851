import sys
from pathlib import Path

import pytest

from runners.generic.command import CommandRunner
from runners.generic.placeholders import filled
from search_spaces.target import Target


def outcome(program, *arguments, config=None, **keys):
    runner = CommandRunner(
        folder=Path(),
        command=[sys.executable, "-SE", "-c", program, *arguments],
        **{"units": {"time": "ms"}, "timeout": 60} | keys,
    )
    return next(runner.run({}, Target("t", {}), [config or {}]))


@pytest.mark.parametrize(
    ("printed", "keys", "cost"),
    [
        ("time: 9\ntime: 2.5 ms", {"cost": "time: ([0-9.]+)"}, 2.5),
        ("time: 1.5e-05", {"cost": "time: ([0-9.]+)"}, 1.5e-5),
        ("time: 1,234.5", {"cost": "time: ([0-9.]+)"}, 1234.5),
        ("12,300", {"cost": "([0-9.]+),"}, 12),
        ("time: 2", {"cost": "time: ([0-9.]+)", "stored_units": {"time": "us"}}, 2000),
        ('log\n{"runs": [{"ms": 4}]}\ndone', {"cost_key": "runs.0.ms"}, 4),
        ('{\n"ms": 4\n}', {"cost_key": "ms"}, 4),
        ('{"ms": NaN}', {"cost_key": "ms"}, None),
        ('{"us": 4}', {"cost_key": "ms"}, None),
    ],
)
def test_the_cost_is_read_by_pattern_or_from_json(printed, keys, cost):
    assert outcome("import sys; print(sys.argv[1])", printed, **keys).cost == cost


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
    ],
)
def test_only_placeholders_are_replaced(template, text):
    assert filled(template, {"x": 4, "on": True}) == text
