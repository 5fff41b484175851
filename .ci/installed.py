"""What an installed copy must do, in a project whose own modules have the names of our folders.

`.ci/wheel` runs it. It needs gcc and an OpenCL device, and skips only the starter that
needs a download.
"""

import json
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

import pytest
from distributed import LocalCluster

INSTALLED = files("compiler-autotune")
STARTERS = [file.stem for file in INSTALLED if file.match("autotune/studies/*.toml")]
SCRIPTS = [file.stem for file in INSTALLED if file.match("autotune/studies/*.py")]
# A child's failure is only a failed config, so a decoy also leaves a mark.
DECOY = "open('decoy-imported', 'w').close()\nraise RuntimeError('a decoy was imported')\n"
FUNCTION_STUDY = """
targets = ["box"]
space = { name = "own", parameters = { x = [1, 2, 3] } }
[runner]
kind = "function"
function = "cost.py:measure"
"""
MEASURE = """
import runners
def measure(problem, config):
    return runners.cost(config["x"])
"""
IMPORT_EVERYTHING = """
import importlib, pkgutil, autotune
for name in autotune.__all__:
    getattr(autotune, name)
for module in pkgutil.walk_packages(autotune.__path__, "autotune."):
    try:
        importlib.import_module(module.name)
    except autotune.InputError as error:
        assert "extra" in str(error), error
    except ModuleNotFoundError as error:
        assert not error.name.startswith("autotune"), error  # Any other is an extra's.
"""


@pytest.fixture(autouse=True)
def _among_decoys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("runners.py", "cost_models/__init__.py", "search_spaces/__init__.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(DECOY)
    yield
    assert not Path("decoy-imported").exists()


def autotune(words):
    command = [Path(sys.executable).with_name("autotune"), *words.split()]
    return subprocess.check_output(command, text=True, timeout=300)


def run(words):
    report = json.loads(autotune(f"run {words} --json"))
    if {result["evidence"] for result in report["results"]} == {"predicted"}:
        # A cost model is asked with no runner call.
        assert all(result["cost"] > 0 for result in report["results"])
    else:
        assert report["evaluated"] > report["failed"]
    return report


def write_function_study(keys=""):
    """Its cost comes from the user's own `runners.py`, and is least at x = 2."""
    Path("runners.py").write_text("def cost(x):\n    return 1 + abs(x - 2)\n")
    Path("cost.py").write_text(MEASURE)
    Path("own.toml").write_text(FUNCTION_STUDY + keys)


def test_it_claims_one_name_and_has_its_starters():
    tops = {file.parts[0] for file in INSTALLED}
    assert {top for top in tops if top != ".." and not top.endswith(".dist-info")} == {"autotune"}
    assert "mlp" in STARTERS
    assert "triton_matmul" in SCRIPTS


def test_every_module_and_public_name_loads():
    subprocess.run([sys.executable, "-c", IMPORT_EVERYTHING], check=True)


@pytest.mark.parametrize("starter", STARTERS)
def test_a_starter_runs_and_is_reported(starter):
    if starter == "minilm":
        pytest.skip(
            "its model is a download, and takes a minute. benchmarks/iree_models.py runs it"
        )
    autotune(f"init {starter}")
    limit = "--total 300" if starter == "transformers" else "--budget 6"
    assert all(Path(file).exists() for file in run(f"{starter}.toml {limit}")["files"])
    autotune("report --out report.html")
    assert "</html>" in Path("report.html").read_text()


@pytest.mark.parametrize("starter", SCRIPTS)
def test_a_script_starter_runs_and_is_reported(starter):
    autotune(f"init {starter}")
    subprocess.run([sys.executable, f"{starter}.py"], check=True, timeout=300)
    (study,) = json.loads(autotune("studies --json"))
    assert study["stored"] > study["failed"]
    autotune("report --out report.html")
    assert "</html>" in Path("report.html").read_text()


def test_simulations_spread_over_processes():
    autotune("init rvv_loops")
    assert run("rvv_loops.toml --budget 6 --target x60 --jobs 2")["failed"] == 0


@pytest.mark.parametrize("keys", ["", "timeout = 100"], ids=["here", "in a child"])
def test_a_function_imports_the_users_own_runners(keys):
    write_function_study(keys)
    report = run("own.toml --jobs 2")
    assert (report["failed"], report["results"][0]["config"]) == (0, {"x": 2})


def test_opencl_measures_in_its_child():
    Path("s.toml").write_text("""
    space = "gather"
    problems = [{ data_shape = "512x64", indices_shape = "48" }]
    runner = { kind = "opencl", repeats = 1 }
    """)
    report = run("s.toml --budget 3")
    assert (report["failed"], report["results"][0]["evidence"]) == (0, "measured")


def test_a_dask_worker_simulates_and_measures():
    keys = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "resources": {"box": 1}}
    with LocalCluster(n_workers=1, threads_per_worker=1, **keys) as cluster:
        there = f"--scheduler {cluster.scheduler_address}"
        autotune("init rvv_loops")
        assert run(f"rvv_loops.toml --budget 6 --target x60 {there}")["failed"] == 0
        write_function_study()
        assert run(f"own.toml {there}")["failed"] == 0
