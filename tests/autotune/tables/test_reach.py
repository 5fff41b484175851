"""A table says only what it knows, and is checked on other problems."""

import json
from pathlib import Path

import pytest

import autotune
from autotune._core import registry
from autotune._core.context import Context
from autotune._core.records import Entry
from autotune._evidence.weighing import Case
from autotune._tables.learn.reach import confined
from autotune._tables.rows import Rule
from search_spaces.expressions.tree import TRUE, evaluate

STUDY = """
targets = ["box"]
workload = "tuned.csv"
runner = {{ kind = "function", function = "kernel.py:time" }}
space = {{ name = "toy", parameters = {{ tile = [1, 2, 3] }}, baseline = {{ tile = 1 }} }}
{}
"""


def study(time, rows, more=""):
    Path("kernel.py").write_text(f"def time(p, c):\n    return {time}\n")
    Path("tuned.csv").write_text("\n".join(rows))
    Path("s.toml").write_text(STUDY.format(more))
    autotune.run("s.toml")
    return autotune.Table.from_json(json.loads(Path("autotune-out/s_box.json").read_text()))


def test_a_rule_stays_near_the_problems_that_it_was_chosen_for():
    rows = ["m,n", *(f"{m},{n}" for m in (8, 4096) for n in range(100, 900, 100))]
    table = study("1 if c['tile'] == (2 if p['m'] < 100 else 3) else 2", rows)
    assert table.select(m=10, n=250) == {"tile": 2}
    assert table.select(m=3000, n=250) == {"tile": 3}
    for problem in ({"m": 200, "n": 250}, {"m": 5000, "n": 250}, {"m": 8, "n": 5000}):
        assert table.select(**problem) is None
        best = autotune.best("toy", problem, target="box")
        assert (best.config, best.origin) == ({"tile": 1}, "table")
        assert "baseline" in best.notes[0]


def test_guesses_that_lose_held_out_leave_only_the_tuned_problems():
    # Each layer has a winner of its own, so leaving out single problems would look perfect.
    layers = {101: 2, 111: 3, 121: 2, 131: 3, 141: 2, 151: 3, 161: 2, 171: 3}
    rows = ["m,n", *(f"{m},{n}" for m in range(1, 10) for n in layers)]
    table = study(f"2 if c['tile'] == 1 else 1 if c['tile'] == {layers}[p['n']] else 8", rows)
    assert (table.left_out, table.reach, table.held_out.speedup) == ("families", "tuned", 1)
    assert table.select(m=3, n=131) == {"tile": 3}
    assert table.select(m=3, n=132) is None


def test_a_table_is_checked_on_a_workload_with_a_studys_runner(cli):
    rows = ["m", *map(str, range(10, 101, 10))]
    study("2 if c['tile'] == 1 else 1 if p['m'] % 10 == 0 else 4", rows)
    Path("other.csv").write_text("m\n15\n20\n1000\n")
    check = "table --check autotune-out/s_box.json --workload other.csv --json"
    assert cli(check).json["quality"]["problems"] == 1
    assert "--with STUDY.toml" in cli(check).err
    found = cli(check, "--with s.toml").json
    assert (found["outside"], found["quality"]["slower"]) == (
        1,
        [{"problem": {"m": 15}, "speedup": 0.5}],
    )
    assert found["evaluated"] > 0
    assert cli(check, "--with s.toml").json["evaluated"] == 0
    assert cli(check, "--with s.toml --max-loss 5%").status == 1


def test_retuned_constants_get_the_same_check(cli):
    Path("w.csv").write_text("data_shape,indices_shape\n50000x768,8192\n1000x64,16\n4096x128,64\n")
    retuned = autotune.retune(
        "gather", target="mi300x", workload="w.csv", options={"fixed_kernels": "true"}
    )
    (header,), (result,) = retuned.files, retuned.targets
    gains = [problem.old.cost / problem.new.cost for problem in result.problems]
    found = autotune.check_table(header, workload="w.csv")
    assert found.quality.speedup == pytest.approx(
        (gains[0] * gains[1] * gains[2]) ** (1 / 3), abs=1e-3
    )
    header.write_text(header.read_text().replace("= 1", "= 2"))
    assert "edited" in cli("table --workload w.csv --check", header).err


def test_with_no_baseline_a_table_answers_anywhere_and_states_the_doubt(stored):
    problems = [{"m": m} for m in range(100, 160)]
    stored(
        problems,
        [{"tile": 1}, {"tile": 2}],
        lambda p, c: p["m"] * (1 + ((c["tile"] == 1) ^ (p["m"] < 106))),
    )
    table = autotune.table("toy", target="gpu", out="table.md")
    assert table.held_out.geometric_mean > 0.97
    assert table.share_beyond == 0.5
    assert "most of these (m 115 to 144)" in Path("table.md").read_text()
    assert "also answers outside" in Path("table.md").read_text()
    assert "outside the ranges" in autotune.best("toy", {"m": 9}, target="gpu").notes[0]


def test_a_table_of_static_gemms_leaves_a_dynamic_one_alone():
    context = Context.of(registry.load("mma"), "mi300x")
    problem = context.space.problem({"m": 512, "n": 512, "k": 512, "dtype": "f16"})
    always = [Rule(TRUE, context.baseline(problem))]
    (rule,) = confined(context, always, [Case(Entry(problem), None)], "range")
    columns = {field.name: field.default for field in context.space.problem_fields} | problem
    assert evaluate(rule.when, columns)
    assert not evaluate(rule.when, columns | {"dynamic": "m"})
