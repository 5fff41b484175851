"""Studies that share a process, and what outlives one that is killed."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import autotune

SPACE = autotune.Space("k", {"b": [1, 2]})


def test_threads_each_create_a_database_or_share_one():
    def job(db):
        return autotune.tune(SPACE, lambda p, c: c["b"], db=db).best.config

    databases = [f"{n}.db" for n in range(4)] + ["shared.db"] * 4
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(job, databases)) == [{"b": 1}] * 8


def write_study(name, build):
    Path(f"{name}.toml").write_text(f"""
    targets = ["g"]
    table = {{ formats = [] }}
    space = {{ name = "{name}", parameters = {{ b = [1, 2] }} }}
    [runner]
    build = ["sh", "-c", "{build}"]
    command = ["echo", "{{b}}"]
    cost = '[0-9]+'
    repeats = 1
    exclusive = false
    """)


def test_one_studys_end_stops_its_own_programs_and_no_others(until, is_running):
    write_study("slow", "touch began{b}; until [ -e over ]; do sleep 0.02; done")
    write_study("short", "[ {b} = 1 ] || {{ echo $$ > own; exec sleep 600; }}")

    def end(phase, done, total):
        if done:
            until(lambda: Path("own").exists() and Path("own").read_text())
            raise KeyboardInterrupt

    reports = []
    other = threading.Thread(target=lambda: reports.append(autotune.run("slow.toml", jobs=2)))
    other.start()
    try:
        until(lambda: len(list(Path().glob("began*"))) == 2)
        autotune.run("short.toml", jobs=2, budget=2, progress=end)
    except autotune.Interrupted:
        until(lambda: not is_running(int(Path("own").read_text())), 10)
    finally:
        Path("over").touch()
        other.join()
    assert (reports[0].evaluated, reports[0].failed, Path("own").exists()) == (2, 0, True)


@pytest.mark.parametrize("stall", [0, 600], ids=["running", "just started"])
def test_a_killed_program_leaves_no_child_or_grandchild(spawn, until, is_running, stall):
    script = "sleep 600 & echo $$ $! > pids.new; mv pids.new pids; wait"
    call = f"run_process(['sh', '-c', {script!r}], timeout=600)"
    program = f"""
import time
from runners.processes import warden
from runners.processes.programs import run_process
guard = warden.guard
warden.guard = lambda group: (time.sleep({stall}), guard(group))
{call}
"""
    process = spawn("-c", program)
    until(Path("pids").exists)
    process.send_signal(signal.SIGKILL)
    until(lambda: not any(map(is_running, map(int, Path("pids").read_text().split()))), 10)
