import json
import os
import threading
from pathlib import Path

import pytest

import autotune
from autotune._search.execution import cluster as backend

distributed = pytest.importorskip("distributed")

RESULTS = "SELECT problem_id, config, status, cost FROM results ORDER BY 1, 2"


@pytest.fixture
def cluster(spawn, until):
    """A scheduler on loopback, and a function that adds workers to it."""
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    quiet = {"stdout": None, "stderr": None}
    file = Path("scheduler.json")
    spawn(
        "-m",
        "distributed.cli.dask_scheduler",
        *loopback,
        "--port",
        0,
        "--scheduler-file",
        file,
        **quiet,
    )
    until(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]

    def add(*targets):
        workers = [
            spawn(
                *("-m", "distributed.cli.dask_worker", address, *loopback, "--no-nanny"),
                *("--nthreads", 1, "--resources", f"{target}=1"),
                env=os.environ | {"AUTOTUNE_DEVICE": f"{target}{number}"},
                **quiet,
            )
            for number, target in enumerate(targets)
        ]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(len(targets), timeout=120)
        return workers

    return address, add


def test_results_equal_the_local_ones_and_measurements_go_to_their_target(cluster, bowl_study, sql):
    address, add = cluster
    add("box", "other")
    gemms = autotune.init("llama3_gemms")[0]
    gemms.with_suffix(".csv").write_text("m,n,k,dtype\n256,256,256,f16\n512,512,64,f16")
    code = """
    print(os.environ.get("AUTOTUNE_DEVICE"), file=open("devices", "a"), flush=True)
    if x == 2: os.abort()
    """
    bowl = bowl_study(code)
    for db, where in (("cluster.db", {"scheduler": address}), ("local.db", {"jobs": 2})):
        autotune.run(gemms, target="mi300x", budget=10, db=db, **where)
        autotune.run(bowl, budget=16, db=db, **where)
    assert sql(RESULTS, "cluster.db") == sql(RESULTS, "local.db")
    assert Path("devices").read_text().split() == ["box0"] * 16 + ["None"] * 16
    with pytest.raises(autotune.InputError, match='--resources "mi300x=1"'):
        autotune.run(bowl, target="mi300x", scheduler=address)


def test_a_killed_worker_does_not_hang_a_study(cluster, bowl_study, calls, until, monkeypatch):
    address, add = cluster
    workers, study = add("box", "box"), bowl_study("time.sleep(0.2)")

    def kill(worker, after):
        threading.Thread(
            target=lambda: (until(lambda: len(calls()) >= after), worker.kill())
        ).start()

    kill(workers[0], after=4)
    report = autotune.run(study, budget=12, scheduler=address)
    assert (report.evaluated, report.failed) == (12, 0)
    monkeypatch.setattr(backend, "PATIENCE_S", 1)
    kill(workers[1], after=len(calls()) + 3)
    with pytest.raises(autotune.InputError, match="no worker with box"):
        autotune.run(study, budget=32, scheduler=address)
    assert autotune.run(study, budget=14).cached >= 14
