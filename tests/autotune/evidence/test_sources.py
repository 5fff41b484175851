"""Which declaration holds, and which source answers."""

import itertools
from pathlib import Path

import pytest

import autotune
from autotune import Space


def tune(constraints=(), n=1, target="g", values=(10, 20, 30), name="b", **keys):
    space = Space("k", {name: values}, constraints)
    return autotune.tune(
        space, lambda p, c: min(c.values()), problem={"n": n}, target=target, unit="us", **keys
    )


def load(rows, target="g", **keys):
    Path("r.csv").write_text("n,b,time_us\n" + rows)
    return autotune.import_results("r.csv", space="k", target=target, problem=["n"], **keys)


def best(n=1, target="g", **keys):
    return autotune.best("k", {"n": n}, target=target, **keys)


def test_a_ruled_out_config_stays_out_whatever_comes_from_elsewhere():
    tune(db="old.db")
    autotune.export("k", out="old.json", db="old.db")
    tune()
    tune(["b > 10"])
    load("9,30,30", target="other", db="old.db")
    for event in (
        lambda: autotune.merge("old.db"),
        lambda: autotune.import_results("old.json", space="k"),
        lambda: load("1,10,1"),
        lambda: tune(target="h"),
        lambda: tune(n=2),
    ):
        event()
        assert best().config == {"b": 20}
    assert best(target="h").config == best(n=2).config == {"b": 10}
    table = autotune.table("k", target="g")
    assert (table.select(n=1), table.select(n=2)) == ({"b": 20}, {"b": 10})
    assert [row["b"] for row in autotune.candidates("k", {"n": 1}, target="g")] == [20, 30]


def test_a_legal_config_stays_legal_in_any_order():
    events = [
        lambda db: tune(values=[5, 50], db=db),
        lambda db: tune(["b > 10"], n=2, db=db),
        lambda db: load("1,7,1", target="h", db=db),
    ]
    for number, order in enumerate(itertools.permutations(events)):
        db = f"{number}.db"
        for event in order:
            event(db)
        found = [best(db=db), best(n=2, db=db), best(target="h", db=db)]
        assert [each.config["b"] for each in found] == [5, 20, 7]


def test_each_problem_keeps_the_figures_that_its_target_had():
    for n, least in ((1, 30), (2, 10)):
        tune(n=n, target={"name": "g", "least": 0})
        tune(["b >= least"], n=n, target={"name": "g", "least": least})
    assert [best(n).config["b"] for n in (1, 2)] == [30, 10]


@pytest.mark.parametrize("where", [{"n": 2}, {"target": "h"}])
def test_another_space_under_the_same_name_is_noticed_and_harms_nothing(where, caplog):
    tune()
    tune(name="z", **where)
    assert "has the parameters z, but is stored with b" in caplog.text
    assert (best().config, best(**where).config) == ({"b": 10}, {"z": 10})
    assert autotune.table("k", target="g").fitted_problems == 1


def test_undoing_a_study_or_an_import_takes_back_what_it_declared(sql):
    load("1,10,1")
    autotune.table("k", target="g")
    autotune.prune(study="r.csv", delete=True)
    tables = [name for (name,) in sql("SELECT name FROM sqlite_master WHERE type = 'table'")]
    assert [name for name in tables if sql(f"SELECT * FROM {name}")] == ["autotune_version"]
    load("1,10,1")
    tune(["b > 10"])
    autotune.prune(study="k", delete=True)
    assert best().config == {"b": 10}


@pytest.mark.parametrize(("row", "is_news"), [("1,30,30", False), ("1,30,3", True)])
def test_an_imported_row_displaces_no_study_but_a_faster_one_is_told_of(row, is_news):
    tune()
    load(row)
    assert (best().config, best().source) == ({"b": 10}, "function")
    assert any("may be faster: b=30, measured at 3 us" in note for note in best().notes) == is_news
    assert tune().best == best()


@pytest.mark.parametrize(
    ("status", "winner", "note"),
    [("crashed", 10, "says that this config failed"), ("wrong_result", 20, "failed in an import")],
)
def test_an_imported_failure_of_the_leader_is_told_of(status, winner, note):
    tune()
    Path("r.csv").write_text(f"n,b,time_us,status\n1,10,,{status}")
    autotune.import_results("r.csv", space="k", target="g")
    assert best().config == {"b": winner}
    assert note in best().notes[0]


def test_a_row_displaces_no_wider_import():
    load("1,10,10\n1,20,20\n1,30,30", source="sweep")
    load("1,30,30", source="spot")
    assert best().source == "sweep"


def test_a_replay_displaces_no_study_and_its_gaps_rule_nothing_out():
    Path("old.csv").write_text("b,time_us\n20,5\n30,6")
    Path("s.toml").write_text("""
    targets = ["g"]
    problems = [{ n = 1 }]
    space = { name = "k", parameters = { b = [10, 20, 30] } }
    runner = { kind = "replay", file = "old.csv" }
    """)
    tune()
    load("1,10,1\n1,20,2", source="guess", evidence="simulated")
    autotune.run("s.toml")
    assert best().config == best(source="guess").config == {"b": 10}
    assert 'Source "replay" knows' in best().notes[0]


def test_an_old_export_does_not_bring_back_an_earlier_version():
    tune(version=1, db="old.db")
    autotune.export("k", out="old.csv", db="old.db")
    now = tune(version=2, values=[20, 30]).best
    autotune.import_results("old.csv", space="k")
    assert best() == now


def test_one_measured_row_says_that_a_simulation_looked_further():
    load("1,10,10\n1,20,20\n1,30,30", source="sim", evidence="simulated")
    load("1,30,35")
    assert best().evidence == "measured"
    assert "b=10, simulated at 10 us" in best().notes[0]
