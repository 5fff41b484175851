"""Several files, lists of sizes, and defaults."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import autotune
from autotune._core import registry
from autotune._study.starters import STUDIES
from autotune._study.workloads import load_entries
from runners.verification import Verification, combined

PROGRAM = """x = @param:x -> dynamic, float_type, {[ 1, 4096, {} ], [ 64, 64, {} ]}
w = @param:w -> float_type, {64, 32}, {32, 1}
@2 = dot(x,w) -> dynamic, float_type, {[ 1, 4096, {} ], [ 32, 32, {} ]}
"""


@pytest.fixture(autouse=True)
def _files():
    Path("a.csv").write_text("m,n,k,dtype,layout\n64,64,64,f16,nt\n128,64,64,f16,nt\n")
    Path("b.csv").write_text("m,n,k,dtype,layout,count\n128,64,64,f16,nt,2\n256,64,64,f16,nt,1\n")
    Path("p.txt").write_text(PROGRAM)


def counts(rows):
    return {int(row["m"]): int(row["count"]) for row in rows}


@pytest.mark.parametrize("files", ["a.csv b.csv", "--workload a.csv --workload b.csv"])
def test_several_files_add_up(cli, files):
    assert counts(cli("workload mma", files).rows) == {64: 1, 128: 3, 256: 1}


@pytest.mark.parametrize(
    ("flags", "sizes", "note"),
    [
        ("--dim x:0=1,8,32", [1, 8, 32], ""),
        ("--dim x:0=1 --dim x:0=8,8", [1, 8], ""),
        ("--dim x:0=2,048", [2048], ""),
        ("--dim x:0=1,536", [1536], "read as 1536"),
        ("--dim x:0=1,536,", [1, 536], ""),
        ("--dim x:0=1,128,512", [1, 128, 512], "read as a list"),
    ],
)
def test_a_dim_takes_a_list_and_still_takes_grouped_thousands(cli, flags, sizes, note):
    printed = cli("workload mma p.txt", flags)
    assert counts(printed.rows) == dict.fromkeys(sizes, 1)
    assert note in printed.err
    assert bool(note) == bool(printed.err)


@pytest.mark.parametrize("sizes", ["8,2,048", ",", "8,x", "8,-1"])
def test_a_wrong_list_is_refused(cli, sizes):
    printed = cli("workload mma p.txt", f"--dim x:0={sizes}")
    assert (printed.status, "dim x:0" in printed.err) == (2, True)


def test_a_flag_that_takes_one_value_refuses_a_second(cli):
    printed = cli("baseline mma a.csv --target mi300x --target=mi355x")
    assert (printed.status, "--target is given twice" in printed.err) == (2, True)
    assert cli("baseline mma a.csv --target mi300x --target mi300x").status == 0


def test_a_size_that_only_one_file_has_neither_repeats_the_other_nor_is_remarked_on(cli):
    printed = cli("workload mma a.csv p.txt --dim x:0=1,8")
    assert (counts(printed.rows), printed.err) == ({64: 1, 128: 1, 1: 1, 8: 1}, "")
    assert "no open size" in cli("workload mma p.txt a.csv --dim x:0=1 --dim y=1,2").err


def test_a_reader_of_the_first_release_is_called_for_each_combination(caplog):
    def read(path, dims):
        rows = [{"m": dims["a"] * dims["b"], "n": 8, "k": 8, "dtype": "f16"}]
        return autotune.Found(rows, ["a note"])

    plugin = replace(registry.load("mma"), readers={"own": read})
    entries = load_entries(plugin, ["x.own"], dims={"a": [1, 2], "b": (2, 4)})
    assert [(entry.problem["m"], entry.count) for entry in entries] == [(2, 1), (4, 2), (8, 1)]
    assert caplog.messages == ["x.own: a note"]


def test_defaults_fill_only_what_is_lacking(cli):
    Path("c.csv").write_text("m,n,k,dtype\n8,8,8,\n16,8,8,i8\n")
    rows = cli("workload mma c.csv dtype=bf16 layout=nt").rows
    assert [(row["dtype"], row["layout"]) for row in rows] == [("bf16", "nt"), ("i8", "nt")]
    assert "dtype=bf16 is not used" in cli("workload mma a.csv dtype=bf16").err
    assert 'Did you mean "dtype"' in cli("workload mma a.csv dtpye=bf16").err


def test_a_study_runs_all_its_files_and_stands_for_them_elsewhere(cli):
    Path("s.toml").write_text(
        'space = "mma"\ntargets = ["mi300x"]\nworkload = ["a.csv", "p.txt"]\n'
        'dims = { "x:0" = [32, 512] }\ndefaults = { dtype = "f16" }\n'
        "problems = [{ m = 96, n = 64, k = 64 }]\n"
        'runner = { kind = "model" }\nsearch = { budget = 2 }\ntable = { formats = [] }\n'
    )
    results = cli("run s.toml --json").json["results"]
    assert [result["problem"]["m"] for result in results] == [64, 128, 32, 512, 96]
    assert list(counts(cli("workload mma s.toml --dim x:0=16").rows)) == [64, 128, 16, 96]
    assert "not a study of space" in cli("workload gather s.toml").err
    Path("outer.toml").write_text('space = "mma"\nworkload = "s.toml"\n')
    assert "is a study too" in cli("workload mma outer.toml").err


def test_writers_see_every_file_and_size(monkeypatch):
    seen = []
    writers = registry.load("mma").writers
    monkeypatch.setitem(writers, "spy", lambda tuned: seen.append(tuned) or {})
    for keys in ('"p.txt"\ndims = {"x:0" = 32}', '["p.txt", "a.csv"]\ndims = {"x:0" = [32, 64]}'):
        Path("s.toml").write_text(
            f'space = "mma"\nworkload = {keys}\nrunner.kind = "model"\ntable.formats = ["spy"]\n'
        )
        autotune.run("s.toml", target="mi300x", budget=1)
    one, several = seen
    assert (one.workload, one.dims) == (Path("p.txt"), {"x:0": 32})
    assert (several.workload, several.dims) == (None, {})
    assert several.workloads == [Path("p.txt"), Path("a.csv")]
    assert several.sizes == {"x:0": [32, 64]}


def test_each_file_of_loops_is_rewritten_for_its_longest_size(cli):
    for name in ("one.mlir", "two.mlir"):
        shutil.copy(STUDIES / "rvv_loops.mlir", name)
    Path("s.toml").write_text(
        'space = "rvv"\nworkload = ["one.mlir", "two.mlir"]\ndims = { n = [4000, 12] }\n'
        'runner.kind = "model"\ntable.formats = ["mlir"]\n'
    )
    files = cli("run s.toml --target x60 --budget 2 --json").json["files"]
    assert [Path(file).name for file in files] == ["s_x60_one.mlir", "s_x60_two.mlir"]
    assert set(re.findall(r"for n = (\d+)", Path(files[1]).read_text())) == {"4000"}


def test_a_kernels_profile_sums_its_sizes(cli):
    shutil.copy(STUDIES / "vortex_blocks.mlir", "k.mlir")

    def seconds(name, items):
        Path(f"{name}.toml").write_text(
            f'space = "vortex"\nworkload = "k.mlir"\ndims = {{ items_x = {items} }}\n'
            'runner.kind = "model"\ntable.formats = ["pgo"]\n'
        )
        files = cli(f"run {name}.toml --target vortex-c1w32t32 --json").json["files"]
        times = [line.split()[-1] for file in files for line in Path(file).read_text().splitlines()]
        return [time for time in map(float, times) if time < 1]

    small, large, both = seconds("a", 1024), seconds("b", 8192), seconds("c", [1024, 8192])
    assert both == pytest.approx([x + y for x, y in zip(small, large, strict=True)])
    assert len(both) > 1


def test_a_rule_need_apply_in_only_one_workload():
    def part(unmatched, shadowed):
        return Verification(space="", compiler="", ops=[], unmatched=unmatched, shadowed=shadowed)

    both = combined([part(["a", "b", "c"], ["d"]), part(["a"], ["b"])])
    assert (both.unmatched, both.shadowed) == (["a"], ["b"])
