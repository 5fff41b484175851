"""`wide`: when it is legal, when it is chosen, and that the other five are stored as before."""

import itertools
from pathlib import Path

import pytest

import autotune
from autotune._core import registry
from autotune._core.context import Context
from autotune._core.records import key
from benchmarks import gather_kernels
from search_spaces.expressions.tree import evaluate

PLUGIN = registry.load("gather")
SPACE = PLUGIN.space
LARGE = {"data_shape": "50257x1024", "indices_shape": "4096", "dtype": "i8"}
STUDY = """
    space = "gather"
    targets = ["h100"]
    problems = [{ data_shape = "50257x1024", indices_shape = "4096", dtype = "i8" }]
"""


def test_the_candidates_are_the_launches_that_ran_on_an_h100():
    context = Context.of(PLUGIN, "h100", {"wide": True, "fixed_kernels": True})
    for each in gather_kernels.read()[::3]:
        found = SPACE.candidates(each.problem, context.target, context.options).configs
        assert sorted(map(key, found.rows())) == sorted(map(key, each.configs))
        assert (found.positions(each.configs) >= 0).all()


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"vector_bytes": 16}, "a row has 6 elements, which is not a multiple of the vector's 4"),
        ({"vector_bytes": 8, "axis": 1}, "the output has 45 elements"),
        ({"vector_bytes": 4}, "does not hold two f32 elements"),
        ({"vector_bytes": 8, "contiguous": False}, "needs contiguous data"),
        ({}, "needs a vector_bytes of 4, 8 or 16, not 0"),
        ({"vector_bytes": 8, "kernel": "basic"}, "only wide has a vector_bytes"),
        ({"vector_bytes": 8}, ""),
    ],
)
def test_explain_takes_wide_unasked_and_gives_its_reasons(values, reason):
    given = {"data_shape": "9x6", "indices_shape": 5, "kernel": "wide"} | values
    found = autotune.explain("gather", given, target="mi300x")
    assert reason in found.reason
    assert found.legal == (not reason)


def test_a_guard_admits_its_own_problem_and_only_legal_ones():
    context = Context.of(PLUGIN, "h100", {"wide": True})
    problems = [
        SPACE.problem({"data_shape": shape, "indices_shape": picks, "axis": axis, "dtype": dtype})
        for shape, axis, picks, dtype in itertools.product(
            ("9x16", "9x6", "5x4x2", "3x8x1"), (0, 1, -1), (3, 8), ("i8", "f16", "f32", "i64")
        )
    ]
    problems.append(problems[0] | {"contiguous": False})
    for width in (4, 8, 16):
        config = {"kernel": "wide", "block_size": 256, "vector_bytes": width}
        legal = [each for each in problems if context.legal(each, [config])]
        guards = [SPACE.guard(config, each, context.target, context.options) for each in legal]
        assert all(map(evaluate, guards, legal))
        for guard, problem in itertools.product(set(guards), problems):
            from_the_end = problem | {
                "axis": problem["axis"] - problem["data_shape"].count("x") - 1
            }
            assert evaluate(guard, problem) == evaluate(guard, from_the_end)
            assert problem in legal or not evaluate(guard, problem)


def test_wide_is_chosen_only_when_asked_for_whatever_is_stored(cli):
    def run(text):
        Path("study.toml").write_text(STUDY + text)
        return cli("run study.toml --json").json

    asked = run("options.wide = true\ntable.formats = ['wide']")
    (result,) = asked["results"]
    assert (result["config"]["kernel"], result["config"]["vector_bytes"]) == ("wide", 16)
    assert result["validated"]
    assert "void gather_wide(" in Path(asked["files"][0]).read_text()
    assert run("")["results"][0]["config"].keys() == {"kernel", "block_size"}
    assert autotune.best("gather", LARGE, target="h100").config["kernel"] != "wide"
    assert (
        autotune.best("gather", LARGE, target="h100", heuristic="wide").config["kernel"] == "wide"
    )


def test_files_with_and_without_the_column_mean_the_same_configs(cli):
    problem = "50257x1024,4096,i8"
    Path("old.csv").write_text(
        f"data_shape,indices_shape,dtype,kernel,block_size,time_us\n{problem},basic,256,8\n"
    )
    Path("new.csv").write_text(
        "data_shape,indices_shape,dtype,kernel,vector_bytes,block_size,time_us\n"
        f"{problem},basic,0,256,8\n{problem},basic,,256,8\n{problem},wide,16,256,3\n"
    )
    (old,), new = (cli(f"score gather {name}.csv --target h100").rows for name in ("old", "new"))
    assert old["cost"] == new[0]["cost"] == new[1]["cost"]
    assert float(new[2]["cost"]) < float(old["cost"]) / 2
    for name in ("old", "new"):
        assert cli(f"import {name}.csv --space gather --target h100 --source lab").status == 0
    assert autotune.best("gather", LARGE, target="h100").config == {
        "kernel": "basic",
        "block_size": 256,
    }
    Path("study.toml").write_text(
        STUDY + "baseline = 'wide'\nrunner = { kind = 'replay', file = 'new.csv' }"
    )
    assert cli("run study.toml --db replay.db --json").json["results"][0]["cost"] == 3


def test_a_listing_and_a_command_see_zero_for_the_other_five(cli):
    rows = autotune.candidates("gather", LARGE, target="h100", options={"wide": True})
    assert {row["vector_bytes"] for row in rows if row["kernel"] != "wide"} == {0}
    runner = "runner = { command = ['echo', '1{vector_bytes}'], kind = 'command', cost = '(.+)' }"
    Path("study.toml").write_text(f"{STUDY}search.budget = 1\n{runner}")
    assert cli("run study.toml --json").json["results"][0]["cost"] == 10


def test_retuning_wide_writes_its_selector_and_its_source():
    Path("w.csv").write_text("data_shape,indices_shape,dtype\n50257x1024,4096,i8\n")
    report = autotune.retune(
        "gather", target="h100", heuristic="wide", workload="w.csv", runner="model"
    )
    assert [path.name for path in report.files] == ["gather_wide_retuned.hpp", "gather_wide.hpp"]
    assert report.targets[0].problems[0].new.config["vector_bytes"] == 16


def test_only_what_was_timed_is_validated():
    def validated(target, **more):
        return autotune.explain("gather", LARGE | more, target=target).validated

    Path("smaller.toml").write_text('base = "h100"\ncus = 114')
    assert validated("h100")
    assert not validated("h100", contiguous=False)
    assert not any(map(validated, ("mi300x", "a100", "smaller.toml")))
