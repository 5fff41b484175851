import os
import re
import shutil
import statistics
import subprocess
from pathlib import Path

import pytest

import autotune
from autotune._core import registry
from runners.gather import opencl_source
from runners.gather.opencl import device_target
from runners.runner import Status
from search_spaces.gather.gpu import gpu_of
from search_spaces.gather.kernels import KERNELS
from search_spaces.gather.problems import Gather

PLUGIN = registry.load("gather")


@pytest.fixture(scope="module")
def runner():
    try:
        return PLUGIN.runner("opencl", {"warmup": 1, "repeats": 3})
    except autotune.InputError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    "values",
    [
        {
            "data_shape": "3x50x7",
            "indices_shape": "11x101",
            "axis": 1,
            "dtype": "f16",
            "contiguous": False,
        },
        {"data_shape": "999", "indices_shape": "1001", "dtype": "i8", "pattern": "zipf"},
    ],
)
def test_every_kernel_matches_numpy_take_and_keeps_its_samples(runner, values):
    configs = [{"kernel": kernel, "block_size": 64} for kernel in KERNELS]
    outcomes = list(runner.run(PLUGIN.space.problem(values), runner.local_target(), configs))
    assert [each.status for each in outcomes] == [Status.OK] * 5
    assert all(len(o.samples) == 3 and o.cost == statistics.median(o.samples) > 0 for o in outcomes)


@pytest.mark.parametrize(("data_shape", "axis"), [("3x50x24", 1), ("5x77", 1)])
def test_wide_matches_numpy_take(runner, data_shape, axis):
    given = {"data_shape": data_shape, "indices_shape": 104, "axis": axis, "dtype": "f16"}
    configs = [{"kernel": "wide", "block_size": 64, "vector_bytes": n} for n in (4, 8, 16)]
    outcomes = runner.run(PLUGIN.space.problem(given), runner.local_target(), configs)
    assert [each.status for each in outcomes] == [Status.OK] * 3


def test_one_child_serves_every_problem_until_one_fails(runner):
    def child_after(data_shape):
        problem = PLUGIN.space.problem({"data_shape": data_shape, "indices_shape": "1"})
        list(runner.run(problem, runner.local_target(), [{"kernel": "basic", "block_size": 64}]))
        return runner._child.call(os.getpid, timeout=60)

    assert child_after("9") == child_after("9") != child_after("1000000x1000000")


class LikeAmd:
    """A real device that reports its limits as AMD's driver does."""

    max_work_group_size, max_work_item_sizes = 256, (1024, 1024, 1024)
    name, board_name_amd = "gfx942:sramecc+:xnack-", "AMD Instinct MI300X"
    extensions = "cl_amd_device_attribute_query"

    def __init__(self, real):
        self._real = real

    def __getattr__(self, name):
        return getattr(self._real, name)


def test_blocks_of_1024_run_under_amd_s_limit_of_256(child, monkeypatch):
    real, cl = child._device(""), child.cl
    queue, launch_really = child._queue(real), child._Bench._launch

    def launch_as_amd_does(self, launch, index_set):
        kernel = self._kernels[opencl_source.entry_name(launch, 256)]
        fixed = kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, real)
        assert launch["block_size"] <= (fixed[0] or 256)
        return launch_really(self, launch, index_set)

    monkeypatch.setattr(child, "_queue", lambda _: queue)
    monkeypatch.setattr(child._Bench, "_launch", launch_as_amd_does)
    assert gpu_of(device_target(child.describe(LikeAmd(real)))).max_threads == 1024
    launches = [{"kernel": "basic", "block_size": n, "threads": 1024} for n in (64, 512, 1024)]
    answers = child.measure(LikeAmd(real), Gather(1, 9, 4, 100, 4, "random"), launches, 0, 1)
    assert [each["status"] for each in answers] == ["ok"] * 3


@pytest.mark.skipif(not shutil.which("clang-22"), reason="clang-22 is not installed")
def test_amd_s_compiler_allows_each_launch_its_block():
    """The driver refuses a block over the size that the compiler records for its kernel."""
    launches = [{"kernel": "wide", "vector_bytes": 16, "block_size": n} for n in (256, 1024)]
    Path("k.cl").write_text(opencl_source.program_text(launches, 256))
    command = "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -S k.cl -o -"
    options = opencl_source.build_options(Gather(1, 9, 64, 100, 2, "random"))
    text = subprocess.check_output([*command.split(), *options], text=True)
    assert re.findall(r"max_flat_workgroup_size: (\d+)", text) == ["256", "1024"]


@pytest.fixture
def child(runner):
    from runners.gather import opencl_child

    return opencl_child


def test_a_kernel_that_loses_elements_is_a_wrong_result(child, monkeypatch):
    source = opencl_source.KERNELS_FILE.read_text()
    Path("kernels.cl").write_text(
        source.replace("at += get_global_size(0) * length", "at = ELEMENTS")
    )
    monkeypatch.setattr(opencl_source, "KERNELS_FILE", Path("kernels.cl"))
    launches = [{"kernel": "optimized", "block_size": 64, "threads": n} for n in (64, 128)]
    capped, whole = child.measure(
        child._device(""), Gather(1, 9, 4, 100, 4, "random"), launches, 0, 1
    )
    assert capped == {"status": "wrong_result", "log": "144 elements differ from numpy.take."}
    assert whole["status"] == "ok"


def test_repeats_are_interleaved_after_the_warm_up(child, monkeypatch):
    class Clock:
        def __init__(self, *_):
            self.time_us = lambda _, ticks=iter(range(99)): next(ticks)  # noqa: B008
            self.check = lambda _: {"status": "ok", "samples": []}

    monkeypatch.setattr(child, "_Bench", Clock)
    answers = child.measure(None, None, [{}] * 3, warmup=2, repeats=4)
    assert [[tick // 3 for tick in each["samples"]] for each in answers] == [[2, 3, 4, 5]] * 3


def test_a_gather_too_large_for_the_device_fails_cleanly(runner):
    problem = PLUGIN.space.problem({"data_shape": "1000000x1000000", "indices_shape": "1"})
    (outcome,) = runner.run(problem, runner.local_target(), [{"kernel": "basic", "block_size": 64}])
    assert outcome.status == Status.FAILED
    assert "more than the device allows" in outcome.log


def test_an_unknown_device_lists_the_real_ones(runner):
    with pytest.raises(autotune.InputError, match=r'holds "no such"; there are: \w'):
        PLUGIN.runner("opencl", {"device": "no such"})


def test_one_command_gives_measured_thresholds_for_the_device(runner, cli):
    Path("w.csv").write_text("data_shape,indices_shape,constant\n512x64,48,true\n")
    (result,) = cli("retune gather --with opencl --workload w.csv --json").json["targets"]
    assert (result["evidence"], result["validated"]) == ("measured", True)
    problem = "data_shape=512x64 indices_shape=48 constant=true"
    best = cli(f"best gather --target {result['target']} {problem} --json")
    assert best.json["source"] == "opencl"


@pytest.mark.parametrize(
    ("arch", "wave", "threads_a_cu"),
    [("gfx942", 64, 2048), ("gfx1030", 32, 2048), ("sm_89", 32, 1536)],
)
def test_a_device_is_described_from_its_nearest_relative(arch, wave, threads_a_cu):
    device = {
        "name": "Some GPU (TM)",
        "arch": arch,
        "cus": 10,
        "clock_mhz": 1500,
        "max_threads": 256,
    }
    target = device_target(device)
    assert (target.name, gpu_of(target).subgroup_size) == ("some-gpu-tm", wave)
    assert gpu_of(target).launch_cap == 10 * threads_a_cu
    problem = PLUGIN.space.problem({"data_shape": "9", "indices_shape": "9"})
    assert PLUGIN.heuristic().choose(problem, target)["block_size"] == 256
