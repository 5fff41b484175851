import runpy
import shutil
import signal
import sys
from pathlib import Path

import pytest

PYTHON = f"'{sys.executable}', '-SE'"


def test_a_command_is_tuned_cached_and_queried_without_its_study(cli, bowl_study, calls):
    study = bowl_study()
    report = cli("run", study, "--json").json
    assert (report["evaluated"], report["results"][0]["config"]) == (32, {"x": 5, "y": 3})
    assert cli("run", study, "--json").json["evaluated"] == 0
    study.unlink()
    best = cli("best bowl --target box --json").json
    assert (best["cost"], best["unit"], best["evidence"], len(calls())) == (1, "ms", "measured", 32)
    assert len(cli("candidates bowl --target box").rows) == 32


def test_a_crash_a_hang_and_a_nan_are_failures_with_their_output(cli, bowl_study, sql, is_running):
    code = """
    if x == 1: print("about to crash", flush=True); os.abort()
    if x == 2: print("time: nan"); sys.exit()
    if x == 3: print("no figure here"); sys.exit()
    if x == 4:
        if not os.fork(): open("grandchild", "w").write(str(os.getpid()))
        time.sleep(600)
    """
    report = cli("run", bowl_study(code, "timeout = 2", size=(5, 1)), "--json").json
    rows = sql("SELECT status, log FROM results ORDER BY config")
    assert [status for status, _ in rows] == ["failed", "failed", "failed", "timeout", "ok"]
    for (_, log), part in zip(rows, ["about to crash", "nan", "no figure here"], strict=False):
        assert part in log
    assert (report["failed"], report["results"][0]["config"]["x"]) == (4, 5)
    assert not is_running(int(Path("grandchild").read_text()))


def test_a_failed_build_or_check_vetoes_until_the_command_is_mended(cli, bowl_study, sql):
    steps = f"""
    build = [{PYTHON}, "-c", "assert {{x}} != 5"]
    check = [{PYTHON}, "-c", "assert input() != 'time: 4'"]
    """
    report = cli("run", bowl_study(runner=steps, size=(5, 1)), "--json").json
    assert report["results"][0]["config"]["x"] == 3
    assert {status for (status,) in sql("SELECT status FROM results")} == {
        "ok",
        "compile_error",
        "wrong_result",
    }
    cli("run", bowl_study(size=(5, 1)))
    assert cli("best bowl --target box --json").json["config"]["x"] == 5


def test_builds_overlap_but_timed_steps_run_alone(cli, bowl_study):
    Path("note.py").write_text(
        "import sys, time\n"
        "def note(what):\n"
        "    print(what, file=open('order', 'a'))\n"
        "if __name__ == '__main__':\n"
        "    note('+build'); time.sleep(0.6); note('-build')\n"
    )
    code = "from note import note; note('+run'); time.sleep(0.05); note('-run')"
    study = bowl_study(code, f"build = [{PYTHON}, 'note.py']", size=(6, 1))
    assert cli("run", study, "--jobs 3 --json").json["evaluated"] == 6
    running, most = [], 0
    for line in Path("order").read_text().split():
        (running.append if line[0] == "+" else running.remove)(line[1:])
        assert "run" not in running or len(running) == 1
        most = max(most, len(running))
    assert most > 1


def test_each_job_has_a_device_to_itself(cli, bowl_study):
    code = """
    lock = "device" + os.environ["GPU"]
    os.close(os.open(lock, os.O_CREAT | os.O_EXCL)); time.sleep(0.1); os.rename(lock, "used" + lock)
    """
    study = bowl_study(code, 'devices = [0, 1]\nenv = { GPU = "{device}" }', size=(8, 1))
    assert cli("run", study, "--jobs 4 --json").json["failed"] == 0
    assert sorted(path.name for path in Path().glob("used*")) == ["useddevice0", "useddevice1"]


def test_timeouts_and_repeats_keep_the_cache_and_a_watched_file_does_not(cli, bowl_study):
    def evaluated(runner):
        return cli("run", bowl_study(runner=runner, size=(2, 1)), "--json").json["evaluated"]

    Path("kernel.cu").write_text("a")
    counts = [evaluated('watch = ["kernel.cu"]'), evaluated('watch = ["kernel.cu"]\ntimeout = 9')]
    Path("kernel.cu").write_text("b")
    assert [*counts, evaluated('watch = ["kernel.cu"]')] == [2, 0, 2]


def test_a_study_that_only_fails_stops_early_with_the_first_error(cli, bowl_study, calls):
    printed = cli(
        "run", bowl_study("sys.exit('libfoo.so is missing')", size=(20, 10)), "--budget 150"
    )
    assert printed.status == 1
    assert "libfoo.so is missing" in printed.err
    assert len(calls()) < 20


@pytest.mark.parametrize(
    ("sign", "jobs"),
    [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGTERM, 2), (signal.SIGHUP, 1)],
)
def test_an_interrupt_stops_the_children_and_shows_the_best_so_far(
    bowl_study, spawn, until, is_running, calls, sign, jobs
):
    code = """
    if len(open("calls").readlines()) > 4:
        open(f"{os.getpid()}.pid", "w"); time.sleep(600)
    """
    study = bowl_study(code)
    restore = lambda: signal.signal(sign, signal.SIG_DFL)  # noqa: E731
    run = spawn("-m", "autotune", "run", study, "--jobs", jobs, preexec_fn=restore)
    until(lambda: list(Path().glob("*.pid")))
    run.send_signal(sign)
    out, err = run.communicate(timeout=120)
    assert run.returncode == 130
    assert "x=" in out
    assert "again to resume" in err
    assert "Traceback" not in err
    until(lambda: not any(is_running(int(path.stem)) for path in Path().glob("*.pid")), 10)


def test_a_table_is_guarded_by_the_constraints(cli):
    Path("cost.py").write_text("def measure(problem, config):\n    return 100 / config['block']\n")
    Path("sizes.csv").write_text("n,count\n64,1\n128,5\n256,1\n48,1\n")
    Path("s.toml").write_text("""
    targets = ["cpu"]
    workload = "sizes.csv"
    table = { formats = ["py"] }
    runner = { kind = "function", function = "cost.py:measure" }
    [space]
    name = "blur"
    parameters = { block = [8, 16, 32, 64] }
    constraints = ["n % block == 0"]
    """)
    (file,) = cli("run s.toml --json").json["files"]
    select = runpy.run_path(file)["select"]
    assert (select(n=128), select(n=48)) == ({"block": 64}, {"block": 16})
    assert all(not (config := select(n=n)) or n % config["block"] == 0 for n in range(1, 600))


def test_a_recording_is_replayed(cli):
    Path("all.csv").write_text(
        "x,time_ms,status\n1,3.0,ok\n2,90,ok\n2,1.5,ok\n2,1.5,ok\n3,,compile_error\n"
    )
    Path("s.toml").write_text("""
    targets = ["gpu"]
    space = { name = "s", configs = "all.csv" }
    runner = { kind = "replay", file = "all.csv" }
    """)
    report = cli("run s.toml --json").json
    best = report["results"][0]
    assert (best["config"], best["cost"], best["unit"], report["failed"]) == (
        {"x": 2},
        1.5,
        "ms",
        1,
    )


def test_a_t1_file_is_a_space_and_t4_its_recording(cli, reference):
    Path("s.toml").write_text(f"""
    targets = ["A100"]
    space = '{reference("formats/t1_input_convolution.json")}'
    [runner]
    kind = "replay"
    file = '{reference("formats/t4_output_convolution_A100.json.gz")}'
    """)
    report = cli("run s.toml --budget 20 --json").json
    assert report["evaluated"] == 20
    assert 0.55 < report["results"][0]["cost"] < 3


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_the_c_starter_is_measured_and_every_config_is_right(cli):
    cli("init c_matmul")
    report = cli("run c_matmul.toml --budget 3 --json").json
    result = report["results"][0]
    assert (report["failed"], result["evidence"]) == (0, "measured")
    assert result["cost"] <= result["baseline"]["cost"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"{y}"', '"{yy}"', 'placeholder "yy" is unknown. Did you mean "y"'),
        ("warmup", "wramup", 'Did you mean "warmup"'),
        ('"command"', '"comand"', 'Did you mean "command"'),
        ("(\\S+)", "(", "not a regular expression"),
        ("[runner]", 'constraints = ["x < yy"]\n[runner]', 'name "yy" is unknown'),
        ("[runner]", "constraints = [\"open('f', 'w')\"]\n[runner]", 'function "open"'),
        ("[runner]", "baseline = { x = 1 }\n[runner]", "no value for y"),
        ('name = "bowl"', 'name = "mma"', "built-in space"),
        (sys.executable, "./absent", '"./absent" cannot be started'),
    ],
)
def test_a_mistake_in_a_study_gets_one_message(cli, bowl_study, old, new, message):
    study = bowl_study()
    study.write_text(study.read_text().replace(old, new))
    printed = cli("run", study)
    assert (printed.status, printed.err.count("error:")) == (2, 1)
    assert message in printed.err


@pytest.mark.parametrize(
    "slip",
    ["build = ['false']", "check = ['false']", f"build = [{PYTHON}, '-c', 'assert {{x}} != 5']"],
)
def test_undoing_a_bad_edit_brings_the_best_back(cli, bowl_study, slip):
    for runner in ("", slip, ""):
        report = cli("run", bowl_study(runner=runner, size=(6, 1)), "--json")
    assert report.json["results"][0]["config"]["x"] == 5
    assert cli("best bowl --target box --json").json["config"]["x"] == 5
    assert cli("run bowl.toml --json").json["evaluated"] == 0


@pytest.mark.parametrize("slip", ["build = ['false']", "check = ['false']"])
def test_a_version_that_never_worked_hides_nothing(cli, bowl_study, slip):
    cli("run", bowl_study(size=(6, 1)))
    assert cli("run", bowl_study(runner=slip, size=(6, 1))).status == 1
    assert cli("best bowl --target box --json").json["config"]["x"] == 5


def test_infeasible_problems_do_not_end_a_study_and_prints_do_not_spoil_its_json(cli):
    Path("cost.py").write_text(
        "def measure(p, c):\n    print('hi')\n    return p['n'] < 99 and c['x']"
    )
    Path("sizes.csv").write_text('N\n"4,096"\n2000\n1000\n10\n')
    Path("s.toml").write_text(f"""
    targets = ["cpu"]
    workload = "sizes.csv"
    runner = {{ kind = "function", function = "cost.py:measure" }}
    space = {{ name = "s", parameters = {{ x = {list(range(1, 50))} }}, constraints = ["x <= n"] }}
    """)
    report = cli("run s.toml --json").json
    assert [result["problem"] for result in report["results"]] == [{"n": 10}]
    assert [each["problem"]["n"] for each in report["skipped"]] == [4096, 2000, 1000]
