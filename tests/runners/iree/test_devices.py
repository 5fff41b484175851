"""The HIP path, with stand-ins for IREE's runtime tools, and the real tools on the CPU."""

import json
from pathlib import Path

import numpy as np
import pytest

import autotune
from autotune._core import registry
from runners.attention.iree.kind import ATTENTIONS
from runners.iree import compiler, devices, timing
from runners.iree.building import write_module
from runners.mma.iree.kind import PRODUCTS
from runners.runner import Status

pytestmark = pytest.mark.usefixtures("iree")

SQUARE = {"m": 32, "n": 32, "k": 32, "dtype": "f16", "layout": "nt"}
CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
LISTING = """# --device=hip://GPU-{number}
#   {name}
# ===---===

- gpu-compute-capability: 9.4
- gpu-arch-name: {arch}:sramecc+:xnack-
"""
# Every module gives the same bytes, but for the second candidate of a batch.
RUN_MODULE = """#!/bin/sh
here=$(dirname "$0")
case "$1" in --dump_devices=hip) cat "$here/listing$AUTOTUNE_DEVICE"; exit;; esac
echo "$1" >> "$here/used"
for last; do :; done
case "$2" in *candidate1.vmfb) printf wxyz;; *) printf abcd;; esac > "${last#--output=@}"
"""
RUNS = [
    {"run_type": "iteration", "real_time": 0.25, "time_unit": "ms"},
    {"run_type": "iteration", "real_time": 500.0, "time_unit": "ns"},
    {"run_type": "aggregate", "real_time": 9.0, "time_unit": "ms"},
]
MI300X, MI325X = ("AMD Instinct MI300X", "gfx942"), ("AMD Instinct MI325X", "gfx942")


@pytest.fixture
def gpus(tmp_path, monkeypatch):
    """Installs stand-in tools. They list the given GPUs where AUTOTUNE_DEVICE is `worker`."""
    tools = tmp_path / "tools"
    tools.mkdir()
    scripts = {
        "iree-run-module": RUN_MODULE,
        "iree-benchmark-module": f"#!/bin/sh\necho '{json.dumps({'benchmarks': RUNS})}'",
    }
    for name, script in scripts.items():
        (tools / name).write_text(script)
        (tools / name).chmod(0o755)
    monkeypatch.setenv("IREE_TOOL_PATH", str(tools))

    def install(*found, worker=""):
        entries = (LISTING.format(number=i, name=n, arch=a) for i, (n, a) in enumerate(found))
        (tools / f"listing{worker}").write_text("\n".join(entries))
        return tools

    return install


def runner(**settings):
    return registry.load("mma").runner("iree", settings)


def test_the_gpu_must_be_the_targets_chip_and_is_part_of_the_source(gpus, space):
    gpus(("AMD Radeon Graphics", "gfx1036"), MI325X)
    assert runner().identity(space.target("mi325x"))["device"] == "AMD Instinct MI325X (gfx942)"
    assert runner().identity(space.target("gfx942"))["device"] == "AMD Instinct MI325X (gfx942)"
    with pytest.raises(autotune.InputError, match=r"compiled as mi300x, but the GPU is .*MI325X"):
        runner().identity(space.target("mi300x"))
    with pytest.raises(autotune.InputError, match=r"but the GPU is AMD Radeon Graphics \(gfx1036"):
        runner(device="hip://0").identity(space.target("mi325x"))
    with pytest.raises(autotune.InputError, match="there is no device hip://2"):
        runner(device="hip://2").identity(space.target("mi325x"))
    assert runner(device="none").trust.evidence == "simulated"
    with pytest.raises(autotune.InputError, match="device must be"):
        runner(device="local-task")


def test_why_no_gpu_was_found_is_shown(gpus, space):
    tool = gpus() / "iree-run-module"
    assert "Nothing was timed: `iree-run-module --dump_devices=hip` finds no" in runner().accuracy
    tool.write_text("#!/bin/sh\necho \"UNAVAILABLE; 'libamdhip64.so' not available\" >&2; exit 1")
    assert (runner().trust.evidence, "IREE_HIP_DYLIB_PATH" in runner().accuracy) == (
        "simulated",
        True,
    )
    with pytest.raises(autotune.InputError, match="cannot load libamdhip64"):
        runner(device="hip://0").identity(space.target("mi300x"))


def test_candidates_are_timed_and_checked_against_the_default(gpus, space, schedule):
    gpus(("AMD Instinct MI355X", "gfx950"))
    small = schedule(tiles_m=1, tiles_n=1, tiles_k=1)
    right, wrong = runner().run(space.problem(SQUARE), space.target("mi355x"), [small, small])
    assert (right.status, right.samples, right.cost) == (Status.OK, [250, 0.5], 125.25)
    assert right.facts["lds_bytes"] == 2 * 32 * (32 * 2 + 8)
    assert (wrong.status, wrong.cost) == (Status.WRONG_RESULT, None)


def test_a_clusters_worker_times_on_its_own_gpu_when_the_driver_has_none(gpus):
    distributed = pytest.importorskip("distributed", reason='the "dask" extra is not installed')
    gpus()
    tools = gpus(MI300X, MI300X, worker="1")
    Path("study.toml").write_text(
        "space = 'mma'\ntargets = ['mi300x']\nsearch = { budget = 1 }\n"
        "problems = [{ m = 32, n = 32, k = 32, dtype = 'f16' }]\n"
        "runner = { kind = 'iree', repeats = 1 }\ntable = { formats = [] }"
    )
    keys = {"resources": {"mi300x": 1}, "env": {"AUTOTUNE_DEVICE": "1"}, "host": "127.0.0.1"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0", **keys
    ) as cluster:
        (result,) = autotune.run("study.toml", scheduler=cluster.scheduler_address).results
    assert (result.evidence, result.cost) == ("measured", 125.25)
    assert set((tools / "used").read_text().split()) == {"--device=hip://GPU-1"}


def on_cpu(kind, problem, folder):
    """The real runtime's result for the problem's own module and inputs."""
    if not devices.tool("iree-benchmark-module"):
        pytest.skip('the IREE runtime is absent; install the "iree" extra')
    source, module = (
        write_module(kind, problem, kind.space.target("mi300x"), folder),
        folder / "cpu",
    )
    assert compiler.compile_file(source, *CPU, timing.REPEAT_FLAG, "-o", str(module)).ok
    operands, device = kind.operands(problem, ""), timing.Device("local-sync", timeout=60)
    inputs = timing.write_inputs(operands, folder)
    return operands, device.result(module, inputs), lambda: device.times(module, inputs, 2)


def test_the_inputs_reach_the_device_as_written_and_it_is_timed(space, tmp_path):
    sizes = {"m": 8, "n": 24, "k": 40, "dtype": "f16", "dynamic": "m", "m_multiple": 4}
    operands, result, times = on_cpu(PRODUCTS, space.problem(sizes), tmp_path)
    a, b = (operand.values.view(np.float16) for operand in operands)
    assert result.any()
    assert (result.view(np.float32) == (a.astype(float) @ b).ravel()).all()
    assert [time > 0 for time in times()] == [True, True]


def test_attention_is_judged_by_numpy(tmp_path):
    sizes = {"batch": 2, "m": 16, "kv": 32, "head_dim": 16, "dtype": "f32", "causal": True}
    problem = ATTENTIONS.space.problem(sizes)
    operands, result, _ = on_cpu(ATTENTIONS, problem, tmp_path)
    assert ATTENTIONS.judge(problem, operands, None)(result) == ""
    unmasked = ATTENTIONS.judge(problem | {"causal": False}, operands, None)
    assert "differ from numpy's" in unmasked(result)
