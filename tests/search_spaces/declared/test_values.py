"""Spaces as people write them: None, tuples, dtypes, and parameters that a config may lack."""

import enum
import itertools
import json
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import autotune
from autotune import Space, Table


class Layout(enum.Enum):
    ROWS, COLUMNS = "r", "c"


CONFIGS = [
    {"tile": (32, 32), "maxnreg": None, "dtype": np.float16, "flags": ""},
    {"tile": (64, 16, 2), "maxnreg": 128, "dtype": np.dtype("int8"), "flags": "-O3", "split": 4},
    {"tile": (16, 8), "maxnreg": 64, "dtype": float, "flags": "None"},
]


def same(one, other):
    """Equal, and of the same types."""
    return repr(sorted(one.items())) == repr(sorted(other.items()))


def tuned(**keys):
    """The first config wins problem 0, and so on."""
    space = Space.from_configs("s", CONFIGS, baseline=CONFIGS[2])

    def measure(problem, config):
        return 1 if same(config, CONFIGS[problem["n"]]) else 9

    return [autotune.tune(space, measure, problem={"n": n}, **keys) for n in range(3)]


@pytest.mark.parametrize("sampler", ["guided", "tpe"])
def test_every_kind_of_value_reaches_the_function_as_it_was_given(sampler):
    values = [None, "None", (1, 2), [1, 2], "(1, 2)", (), (None, [True]), 0, "", "`ls`"]
    values += [np.float16, np.dtype("float16"), "float16", Layout.ROWS]
    seen = []
    result = autotune.tune(
        Space("s", {"v": values}), lambda p, c: seen.append(c["v"]) or 1, sampler=sampler
    )
    assert sorted(map(repr, seen)) == sorted(map(repr, values))
    assert [repr(trial.config["v"]) for trial in result.trials] == list(map(repr, seen))


def test_they_survive_repeats_the_store_and_best(cli):
    for n, result in enumerate(tuned(repeats=2)):
        best = autotune.best("s", {"n": n}, target="local")
        assert (result.failed, result.best) == (0, best)
        assert same(best.config, CONFIGS[n])
        assert same(best.baseline.config, CONFIGS[2])
    assert "tile=(32, 32) maxnreg=None dtype=numpy.float16" in cli("best s --target local n=0").out
    assert cli("best s --target local n=1 --json").json["config"]["tile"] == [64, 16, 2]
    assert len(cli("candidates s --target local n=0").rows) == 3
    assert "`" not in autotune.report().read_text()


@pytest.mark.parametrize("suffix", ["csv", "json", "log"])
def test_they_survive_an_export(suffix):
    tuned()
    autotune.export("s", out=f"out.{suffix}")
    autotune.import_results(f"out.{suffix}", space="s", db="new.db")
    for n, config in enumerate(CONFIGS):
        assert same(autotune.best("s", {"n": n}, target="local", db="new.db").config, config)
    assert [result.evaluated for result in tuned(db="new.db")] == [0, 0, 0]


@pytest.fixture
def written():
    space = Space.from_configs("s", CONFIGS)
    for n in range(3):
        autotune.tune(space, lambda p, c: 9 - 8 * same(c, CONFIGS[p["n"]]), problem={"n": n})
    return lambda suffix: autotune.table("s", target="local", out=f"t.{suffix}")


def test_they_survive_a_table(written):
    tables = [written(suffix) for suffix in ("py", "json", "md", "csv")]
    loaded = Table.from_json(json.loads(Path("t.json").read_text()))
    for select in (tables[0].select, loaded.select, runpy.run_path("t.py")["select"]):
        assert all(same(select(n=n), config) for n, config in enumerate(CONFIGS))
    assert autotune.check_table("t.json").quality.geometric_mean == 1
    assert all("(32, 32)" in Path(f"t.{suffix}").read_text() for suffix in ("md", "csv"))


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_in_c_a_tuple_is_its_items_and_what_may_be_missing_has_a_flag(written):
    written("h")
    Path("m.c").write_text("""
    #include <stdio.h>
    #include "t.h"
    int main(void) {
      for (int n = 0; n < 2; n++) {
        const autotune_s_local_config *c = autotune_s_local_select((autotune_s_local_problem){n});
        printf("%d %d %d %d %d %s|", (int)c->tile_0, c->has_tile_2, c->has_maxnreg,
               (int)c->maxnreg, (int)c->split, c->dtype);
      }
    }""")
    subprocess.run(["gcc", "-Wall", "-Werror", "m.c"], check=True)
    assert subprocess.check_output("./a.out") == b"32 0 0 0 0 numpy.float16|64 1 1 128 4 int8|"


def listed(space, **problem):
    seen = []
    autotune.tune(
        space, lambda p, c: seen.append(c) or 1, problem=problem, budget=99, db=":memory:"
    )
    return sorted(map(repr, seen))


def test_a_conditional_parameter_exists_only_where_its_condition_holds():
    space = Space(
        "s",
        {"algo": ["plain", "split"], "parts": [2, 4, 8], "atomic": [True, False]},
        ["n % parts == 0"],
        only_if={"parts": "algo == 'split'", "atomic": "parts != 2"},
        baseline={"algo": "plain"},
    )
    split = {"algo": "split", "parts": 4}
    wanted = [
        {"algo": "plain"},
        split | {"parts": 2},
        split | {"atomic": True},
        split | {"atomic": False},
    ]
    assert listed(space, n=12) == sorted(map(repr, wanted))


@pytest.mark.parametrize(
    "constraint",
    [
        "regs is None or regs >= 128",
        "regs != None and tile[0] * tile[1] <= n",
        "dtype == np.float16 or tile[-1] == 8",
        "not regs or n % regs == 0",
        "regs in [None, 64]",
    ],
)
def test_constraints_mean_what_they_do_in_python(constraint):
    values = {"regs": [None, 64, 128], "tile": [(8, 8), (16, 32)], "dtype": [np.float16, np.int8]}
    every = [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]
    wanted = [config for config in every if eval(constraint, {"np": np, "n": 192}, config)]
    assert listed(Space("s", values, [constraint]), n=192) == sorted(map(repr, wanted))


def test_a_tables_guards_know_of_none_items_and_conditions():
    space = Space(
        "s",
        {"tile": [(4, 1), (8, 1)], "unroll": [None, 3], "split": [2]},
        ["n % tile[0] == 0", "unroll is None or n % unroll == 0"],
        only_if={"split": "n > 40"},
    )
    for n in (4, 8, 24, 48, 56):
        autotune.tune(space, lambda p, c: 99 / c["tile"][0] / (c["unroll"] or 1), problem={"n": n})
    table = autotune.table("s", target="local", out="t.hpp")
    chosen = {n: table.select(n=n) for n in range(1, 60) if table.select(n=n)}
    assert chosen[48] == {"tile": (8, 1), "unroll": 3, "split": 2}
    for n, config in chosen.items():
        assert n % config["tile"][0] == n % (config["unroll"] or 1) == 0
        assert ("split" in config) == (n > 40)


def test_a_problem_may_hold_a_dtype_or_none():
    seen, problem = [], {"dtype": np.float16, "bias": None}
    space = Space("s", {"x": [1, 2]}, ["bias is None and dtype == 'float16' or x == 1"])
    autotune.tune(space, lambda p, c: seen.append(p) or 1 / c["x"], problem=problem)
    assert seen == [problem, problem]
    assert autotune.best("s", problem, target="local").config == {"x": 2}
    assert autotune.table("s", target="local").select(**problem) == {"x": 2}


def test_a_study_fills_any_name_and_spreads_a_list(cli):
    Path("s.toml").write_text("""
    targets = ["g"]
    [space]
    name = "k"
    parameters = { block-size = [16], flags = [["-a"], ["-b", "c d"]], fast = [true], split = [2] }
    only_if = { split = "flags[0] == '-b'" }
    [runner]
    command = ["sh", "k.sh", "{block-size}", "{flags}", "-DS={split}", "-DF={fast}", "{fast:d}"]
    cost = '5'
    repeats = 1
    warmup = 0
    """)
    Path("k.sh").write_text("""printf '%s|' "$@" >> args; echo >> args; echo 5""")
    assert "{fast:d} gives 1 or 0" in cli("run s.toml").err
    lines = sorted(Path("args").read_text().splitlines())
    assert lines == ["16|-a|-DF=true|1|", "16|-b|c d|-DS=2|-DF=true|1|"]
