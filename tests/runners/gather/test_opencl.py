import statistics
from pathlib import Path

import pytest

import autotune
from autotune._core import registry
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


@pytest.fixture
def child(runner):
    from runners.gather import opencl_child

    return opencl_child


def test_a_kernel_that_loses_elements_is_a_wrong_result(child, monkeypatch):
    source = Path(child.__file__).with_name("kernels.cl").read_text()
    Path("kernels.cl").write_text(
        source.replace("at += get_global_size(0) * length", "at = ELEMENTS")
    )
    monkeypatch.setattr(child, "__file__", str(Path("child.py").absolute()))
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
