import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import autotune
from autotune._api.check_table import check_table

PROBLEMS = [{"n": n} for n in (10, 20, 1000, 2000)]
TIMES = {1: [1, 1, 4, 4], 2: [2, 2, 1, 1], 3: [3, 3, 3, "failed"], 4: [1, None, None, None]}


@pytest.fixture
def good(stored):
    stored(PROBLEMS, [{"tile": t} for t in TIMES], lambda p, c: TIMES[c["tile"]][PROBLEMS.index(p)])
    autotune.table("toy", target="gpu", out="good.json")
    return json.loads(Path("good.json").read_text())


def always(good, tile):
    rules = [{"when": "True", "config": {"tile": tile}}]
    Path("t.json").write_text(json.dumps(good | {"rules": rules}))


def test_a_table_fails_only_past_the_given_loss(cli, good):
    assert cli("table toy --target gpu --check good.json --max-loss 0").status == 0
    always(good, 2)
    quality = cli("table --check t.json --max-loss 30% --json").json["quality"]
    assert (quality["geometric_mean"], quality["worst"]) == (round(0.5**0.5, 4), 0.5)
    failed = cli("table --check t.json --max-loss 0.29")
    assert failed.status == 1
    assert "loses 29.29%" in failed.err


def test_a_config_that_failed_fails_any_check(cli, good):
    always(good, 3)
    failed = cli("table --check t.json")
    assert failed.status == 1
    assert "on 1 problem its config failed" in failed.err


def test_an_unmeasured_pick_scores_as_the_slowest(good):
    always(good, 4)
    quality = check_table("t.json").quality
    assert quality.unmeasured == 3
    assert quality.geometric_mean == round((1 / 3 / 4 / 4) ** 0.25, 4)


def test_two_tables_are_compared(cli, good):
    always(good, 1)
    compared = cli("table --check t.json --against good.json --json").json["compared"]
    assert (compared["faster"], compared["slower"]) == (0, 2)
    assert [(c["problem"]["n"], c["speedup"]) for c in compared["changes"]] == [
        (1000, 0.25),
        (2000, 0.25),
    ]
    assert "0.25x at n=1000" in cli("table --check t.json --against good.json").out


def test_losses_to_the_baseline_and_illegal_configs_are_named(cli):
    Path("s.toml").write_text("""
        space = "mma"
        targets = ["mi300x"]
        runner.kind = "model"
        problems = [{m=32, n=512, k=8192, dtype="f16"}, {m=8192, n=8192, k=8192, dtype="f16"}]
    """)
    small, large = cli("run s.toml --json").json["results"]
    table = json.loads(Path("autotune-out/s_mi300x.json").read_text())
    table["rules"] = [{"when": "True", "config": small["config"]}]
    Path("t.json").write_text(json.dumps(table))
    assert [each.problem for each in check_table("t.json").quality.slower] == [large["problem"]]
    table["rules"][0]["config"]["tiles_k"] = 1024
    Path("t.json").write_text(json.dumps(table))
    assert check_table("t.json").quality.failed == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--check absent.json", "cannot be read"),
        ("--check toy.csv", "only the JSON form"),
        ("--check good.json --max-loss 5", "such as 0.05 or 5%"),
        ("--check good.json --max-loss much", "such as 0.05 or 5%"),
        ("--check good.json --out t.py", "--out does not go with --check"),
        ("mma --target mi300x --check good.json", 'a table for space "toy"'),
        ("toy --target gpu --max-loss 0.1", "--max-loss needs --check"),
        ("toy --target gpu --max-configs 0", "must be 1 or more"),
        ("toy --target gpu --out t.hp", 'Did you mean "hpp"'),
        ("toy", "name a SPACE and a --target"),
    ],
)
def test_bad_requests_are_explained(cli, good, arguments, message):
    refused = cli("table", arguments)
    assert refused.status == 2
    assert message in refused.err


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)
ODD_CONDITIONS = ["n +", "m > 1", "n > 'a'", "size(n) > 1", "n // 0", "'a'", "n ** n ** n", "n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(data=st.data())
def test_a_damaged_file_is_refused_or_scored(good, data):
    table = json.loads(json.dumps(good))
    rule = table["rules"][0]
    part = data.draw(
        st.sampled_from([table, rule, rule, rule["config"], table["problem_columns"][0]])
    )
    part[data.draw(st.sampled_from(sorted(part)))] = data.draw(
        JUNK | st.sampled_from(ODD_CONDITIONS)
    )
    Path("t.json").write_text(json.dumps(table))
    try:
        scored = check_table("t.json", space="toy", target="gpu").quality.problems
    except autotune.InputError as error:
        scored = str(error).startswith("t.json: ") * len(PROBLEMS)
    assert scored == len(PROBLEMS)
