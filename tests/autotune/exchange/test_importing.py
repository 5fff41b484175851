"""What a file says is what is stored, and an import can be taken back."""

import csv
import io
from pathlib import Path

import pytest

import autotune

KNOBS = (
    "knob_M,knob_N,knob_K,knob_tile_k,knob_subgroup_m_cnt,knob_subgroup_n_cnt,knob_intrinsic_mn,"
    "knob_intrinsic_k,knob_subgroup_m,knob_subgroup_n,to_compile,compile_status,to_benchmark,"
    "benchmark_device_id,benchmark_queue_position,benchmark_status,benchmark_time_us\n"
)
CANDIDATES = f"""{KNOBS}512,768,1024,2,1,2,16,16,4,3,True,True,True,hip://0,1,True,18.4
512,768,1024,8,1,1,32,8,1,2,True,True,True,hip://0,2,False,
512,768,1024,4,1,1,32,8,1,2,True,False,False,,,False,
512,768,1024,1,1,1,32,8,1,2,True,True,True,,3,False,
512,768,1024,1,2,1,32,8,1,2,False,False,False,,,False,
512,768,1024,16,2,4,16,16,0,0,True,True,True,hip://0,4,True,9.1
"""


def imported(text, name="a.csv", **more):
    Path(name).write_text(text)
    return autotune.import_results(name, **{"space": "sp", "target": "g", "problem": ["n"]} | more)


def exported():
    return io.StringIO(Path("e.csv").read_bytes().decode(), newline="")


@pytest.mark.parametrize(
    ("cells", "best"),
    [
        (["012", "021", "102"], "012"),
        (["1.10", "1.1", "trunk"], "1.10"),
        (["1.10", "1.1"], "1.10"),
        (["1.10", "1.9"], "1.10"),
        (["1e3", "1000"], "1e3"),
        (["128_128", "64_64"], "128_128"),
        (["128_128", "256_256"], "128_128"),
        (["128 128", "256 256"], "128 128"),
        (['"16,160"', '"32,8"', '"16,16"'], "16,160"),
        (['"\'128,128"', '"\'256,128"'], "128,128"),
        (["0.50", "0.25"], 0.5),
        (["64.0", "32.0"], 64),
        (['"4,096"', "512"], 4096),
    ],
)
def test_a_column_is_numbers_only_if_no_spelling_is_lost(cells, best):
    rows = "".join(f"1,{cell},{500 + 100 * place}\n" for place, cell in enumerate(cells))
    imported("n,v,cycles\n" + rows)
    autotune.export("sp", out="e.csv")
    autotune.import_results("e.csv", space="sp", db="other.db")
    assert len({row["v"] for row in csv.DictReader(exported())}) == len(cells)
    for db in (None, "other.db"):
        found = autotune.best("sp", {"n": 1}, target="g", db=db)
        assert (found.config, found.cost) == ({"v": best}, 500)


def test_a_later_file_cannot_merge_its_text_into_a_column_of_numbers():
    imported("n,v,cycles\n1,1.1,500\n1,1.2,600\n")
    assert imported("n,v,cycles\n1.0,1.30,700\n", "b.csv").added == 1
    with pytest.raises(autotune.InputError, match=r'"1\.10" would become 1\.1'):
        imported("n,v,cycles\n1,1.10,5\n1,1.9,6\n", "c.csv")


def test_a_pair_does_not_overwrite_a_column():
    text = "n,v,cycles\n1,a,500\n2,a,900\n"
    with pytest.raises(autotune.InputError, match="line 3: n is 2, but n=1 was given"):
        imported(text, values={"n": "1"})


def test_an_export_of_formulas_and_control_characters_is_safe_and_imports_again():
    space = autotune.Space("k", {"=2+2": ["a\r=3+3", "@x;-y"]})
    autotune.tune(space, lambda _, config: len(config["=2+2"]), target="g")
    autotune.export("k", out="e.csv")
    cells = [cell for row in csv.reader(exported()) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "@")) or "\r" in cell]
    autotune.import_results("e.csv", space="k", db="other.db")
    autotune.export("k", out="e.json", db="other.db")
    assert '"=2+2": "a\\r=3+3"' in Path("e.json").read_text().replace('":"', '": "')


def test_a_repeated_problem_flag_adds_and_a_mistaken_import_is_undone_whole(cli):
    Path("a.csv").write_text("m,n,block,time_us\n64,64,16,5.5\n4096,64,32,700.5\n")
    assert cli("import a.csv --space sp --problem n --target g").status == 0
    assert cli("prune --study a.csv --delete").status == 0
    assert 'space "sp" is unknown' in cli("best sp --target g n=64").err
    assert cli("import a.csv --space sp --problem m --problem n --target g").status == 0
    assert cli("best sp --target g m=4096 n=64 --json").json["config"] == {"block": 32}


def test_the_tuners_candidates_become_schedules(caplog):
    name = "gemm_512_768_1024_bf16_f32_tB_benchmark.csv"
    report = imported(CANDIDATES, name, space="mma", target="mi300x", problem=[])
    assert (report.added, report.failed) == (3, 2)
    problem = {"m": 512, "n": 768, "k": 1024, "dtype": "bf16", "layout": "nt"}
    found = autotune.best("mma", problem, target="mi300x")
    assert (found.cost, found.evidence) == (18.4, "measured")
    assert found.config == {
        "intrinsic": "MFMA_F32_16x16x16_BF16",
        **{"subgroups_m": 1, "subgroups_n": 2, "tiles_m": 4, "tiles_n": 3, "tiles_k": 2},
        **{"load": "copy", "stages": 2, "waves_per_eu": 2},
    }
    for note in ("2 candidates that the tuner did not try", "1 candidates of the Vec", "layout=nt"):
        assert note in caplog.text


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (CANDIDATES, "--target mi300x", "dtype=f16"),
        (CANDIDATES, "--target gfx1201 dtype=f16", "line 3: gfx1201 has no 32x32x8"),
        (CANDIDATES.replace("knob_tile_k", "x"), "--target mi300x", '"knob_tile_k" is missing'),
        (CANDIDATES.replace("18.4", ""), "--target mi300x dtype=f16", "line 2: benchmark_time_us"),
        ("cfg.M,cfg.sg_m_cnt,benchmark_time_ms\n128,2,55\n", "--target mi300x", "an early"),
    ],
)
def test_what_the_tuners_file_leaves_open_is_asked_for(cli, text, words, message):
    Path("tuning.csv").write_text(text)
    printed = cli("import tuning.csv --space mma", words)
    assert (printed.status, message in printed.err) == (2, True)


def test_a_workload_says_which_problem_the_tuner_timed(cli):
    Path("tuning.csv").write_text(CANDIDATES)
    Path("w.csv").write_text("m,n,k,dtype,layout,batch\n512,768,1024,f16,tn,3\n8,8,8,i8,nn,1\n")
    cli("import tuning.csv --space mma --target mi300x --workload w.csv")
    asked = "best mma --target mi300x m=512 n=768 k=1024 dtype=f16 layout=tn batch=3 --json"
    assert cli(asked).json["cost"] == 18.4
