import gzip
import json
import sys
from pathlib import Path

import pytest

import autotune
from runners.runner import Status
from runners.vortex.logs import outcome
from search_spaces.errors import NoResultError

LOGS = Path(__file__).parents[2] / "data" / "vortex" / "logs"
SAMPLE = LOGS.parent / "scale_kernel.mlir"
PROFILE = '+srcloc("+src+scale.cu":12:5)_Z12launch_scalePfS_fi.func.0'
GOOD = (LOGS / "c1w4t4_vecadd_n1024_b16.log").read_text()
EXPECTED = {
    "c1w16t16_vecadd_n4096_b256_perf1": 121914,
    "c1w4t4_vecadd_n1024_b16": 44668,
    "c4w8t8L2_matmul_tiled_n64_b8x8_perf2": 231215,
    "c1w32t32_matmul_tiled_n64_b32x32_alias_wrong": Status.WRONG_RESULT,
    "c1w4t4_reduce_n1024_b1_wrong": Status.WRONG_RESULT,
    "c4w8t8L2_vecadd_n640_b64_uneven_wrong": Status.WRONG_RESULT,
    "c1w4t4_vecadd_n1024_b256_too_large": Status.FAILED,
}


@pytest.mark.parametrize("name", EXPECTED)
def test_real_logs(name):
    found = outcome((LOGS / f"{name}.log").read_text())
    assert (found.cost or found.status) == EXPECTED[name]


@pytest.mark.parametrize(
    "text",
    [
        f"#0: error: group_size > threads_per_core (256,16)\n{GOOD}",
        f"Error: 'vx_start(device)' returned -1!\n{GOOD}",
        f"Memory access violation from 0x2040 to 0x2044\n{GOOD}",
        f"{GOOD}make: *** [run-simx] Error 1\n",
        f"PERF: core0: instrs=-5, cycles=10, IPC=1\n{GOOD}",
        GOOD.replace("cycles=44668", "cycles=-44668"),
        GOOD.replace("instrs=33063", "instrs=18446744073709551000"),
        GOOD.replace("cycles=44668", "cycles=0"),
        GOOD[: GOOD.index("68, IPC")],
        "PERF: core0: instrs=5, cycles=10, IPC=1\n",
    ],
    ids=lambda text: str(len(text)),
)
def test_a_faulty_run_is_never_a_time(text):
    assert (outcome(text).status, outcome(text).cost) == (Status.FAILED, None)


def test_harmless_mentions_of_errors_are_not_failures():
    assert (
        outcome(f"g++ -Werror -Wfatal-errors a.cpp\nmax error: 0.1\nerrors=0\n{GOOD}").cost == 44668
    )


def test_the_runner_passes_the_hardware_and_believes_only_sound_runs(cli):
    Path("vortex.py").write_text(f"""
import json, sys
print(json.dumps(sys.argv[1:]), file=open("calls", "a"))
block = int(sys.argv[1])
if block == 64:
    print(open({str(LOGS / "c1w4t4_vecadd_n1024_b256_too_large.log")!r}).read())
else:
    print(f"PERF: instrs=9, cycles={{50000 + abs(block - 32)}}, IPC=1")
sys.exit(block == 16)
""")
    command = [sys.executable, "-S", "vortex.py", "{block}", "{variant}", "-c{cores}", "{l2cache}"]
    Path("s.toml").write_text(f"""
space = "vortex"
targets = ["vortex-c2w8t8-l2"]
problems = [{{ items_x = 1024, variants = "16 32 64 128" }}]
search = {{ budget = 3 }}
runner = {{ kind = "simx", command = {json.dumps([*command, "{l3cache}"])} }}
""")
    report = cli("run s.toml --json").json
    (result,) = report["results"]
    assert (result["config"]["block_x"], result["cost"], result["source"]) == (32, 50000, "simx")
    assert (report["failed"], result["evidence"]) == (2, "simulated")
    calls = list(map(json.loads, Path("calls").read_text().splitlines()))
    assert ["32", "1", "-c2", "--l2cache"] in calls
    assert "128" not in [call[0] for call in calls]


def test_imported_logs_keep_the_time_and_not_the_faster_failure(cli):
    Path("good.log.gz").write_bytes(gzip.compress(GOOD.encode()))
    for log in (LOGS / "c1w4t4_vecadd_n1024_b256_too_large.log", Path("good.log.gz")):
        assert cli("import", log, "--space vortex --target vortex int_ops=2").status == 0
    best = cli("best vortex --target vortex items_x=1024 int_ops=2 --json").json
    assert (best["config"]["block_x"], best["cost"], best["evidence"]) == (16, 44668, "simulated")


def test_bare_logs_of_two_kernels_are_two_problems(cli):
    Path("a.log").write_text(GOOD)
    Path("b.log").write_text(GOOD.replace("vecadd", "relu").replace("44668", "100"))
    for name in "ab":
        assert cli(f"import {name}.log --space vortex --target vortex").status == 0
    assert (
        autotune.best("vortex", {"items_x": 1024, "site": "vecadd"}, target="vortex").cost == 44668
    )


def test_a_plain_log_takes_its_block_from_the_command_line(cli):
    Path("a.log").write_text("PERF: instrs=5, cycles=777, IPC=1\n")
    refused = cli("import a.log --space vortex --target vortex items_x=64")
    assert (refused.status, "block_x" in refused.err) == (2, True)
    cli("import a.log --space vortex --target vortex --workload", SAMPLE, "block_x=8")
    (problem,) = autotune.workload("vortex", SAMPLE)
    del problem["name"], problem["count"]
    options = {"blocks": "all"}
    assert autotune.best("vortex", problem, target="vortex", options=options).cost == 777


def test_a_profile_gives_cycles_at_the_targets_clock_and_no_illegal_winner(cli):
    Path(PROFILE).write_text("0 0.004\n1 0.002\n1 2e-3\n2 0.003\n3 1e+09\n4 0.00001\n")
    arguments = "--space vortex --target vortex-c1w16t16 --json --workload"
    assert cli("import", Path(PROFILE), arguments, SAMPLE).json["added"] == 5
    (problem,) = autotune.workload("vortex", SAMPLE)
    del problem["name"], problem["count"]
    best = autotune.best("vortex", problem, target="vortex-c1w16t16")
    assert (best.config["block_x"], best.cost, best.evidence) == (64, 400_000, "measured")
    with pytest.raises(NoResultError):
        autotune.best("vortex", problem, target="vortex")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (PROFILE, "0 0.1\n6 0.1\n", "line 2: variant 6 is not one of 0 to 5"),
        (PROFILE, "0 0.1\n1 -0.1\n", "line 2: "),
        ("other.func.0", "0 0.1\n", "its name is no kernel's id"),
    ],
)
def test_a_bad_profile_is_refused(cli, name, text, message):
    Path(name).write_text(text)
    printed = cli("import", Path(name), "--space vortex --target vortex --workload", SAMPLE)
    assert printed.status == 2
    assert message in printed.err
