"""With Triton's real compiler, and a stand-in for the device."""

import itertools
import random
import threading

import pytest
import torch
import triton
from kernels import bump, copy_tiles, product
from stand_in import TARGETS, StandIn
from triton.tools.tensor_descriptor import TensorDescriptor

import autotune
from autotune._core.warning import warn_once

BLOCKS = [triton.Config({"block": block}) for block in (64, 32, 16)]


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("autotune._triton.device.WARM_UP_S", 0.001)
    warn_once.cache_clear()
    for kernel in (bump, copy_tiles, product):
        kernel.device_caches.clear()
    return StandIn(effect=lambda args, constants: args[0].add_(1)).install(monkeypatch)


def bumped(kernel, n=256):
    x = torch.zeros(n)
    kernel[lambda meta: (triton.cdiv(n, meta["block"]),)](x, n)
    return x


@pytest.mark.parametrize("name", TARGETS)
def test_candidates_compile_side_by_side_and_limits_are_learned(gpu, name, monkeypatch):
    gpu.name, gpu.effect = name, lambda args, constants: args[2].fill_(1)
    gpu.kernel_us = lambda constants: 1000 / constants["block"]
    too_many = 4 if "NVIDIA" in name else 3
    shapes = [(16, 32, 2), (48, 32, 2), (64, 32, 2), (64, 256, too_many), (64, 256, too_many + 1)]
    configs = [
        triton.Config({"block": b, "depth": d}, num_stages=stages) for b, d, stages in shapes
    ]
    threads, compile_ = [], triton.compiler.compile

    def noted(*args, **kwargs):
        threads.append(threading.current_thread())
        return compile_(*args, **kwargs)

    monkeypatch.setattr(triton.compiler, "compile", noted)
    tensors = [torch.zeros(64, 64, dtype=torch.float16) for _ in range(3)]
    kernel = autotune.triton(configs[:4], ["n"])(product)
    kernel[(1, 1)](*tensors, 64)
    assert kernel.best_config is configs[2]
    assert len(threads) == 4
    assert threading.current_thread() not in threads
    later = autotune.triton(configs, ["n"])(product)
    later[(1, 1)](*tensors, 32)
    assert (later.best_config, len(threads)) == (configs[2], 4)
    (study,) = autotune.studies()
    assert (study.target, study.failed) == (name.lower().replace(" ", "-"), 2)


def test_a_descriptor_is_compiled_with_its_configs_shape(gpu):
    def shape(args):
        args["source"].block_shape = args["target"].block_shape = [args["block"]]

    gpu.effect = lambda args, constants: args[1].base.add_(1)
    configs = [triton.Config({"block": block}, pre_hook=shape) for block in (64, 32)]
    kernel = autotune.triton(configs, ["n"])(copy_tiles)
    descriptors = [TensorDescriptor.from_tensor(torch.zeros(64), [8]) for _ in range(2)]
    compiled = kernel.warmup(*descriptors, 64, grid=(1,))
    for block, each in zip((64, 32), compiled, strict=True):
        assert f"[{block}]" in each.src.signature["source"]
    kernel[(1,)](*descriptors, 64)
    assert descriptors[1].base.eq(1).all()
    assert len(copy_tiles.device_caches[0][0]) == 2


def test_late_launches_are_not_timed_and_clear_losers_are_dropped(gpu):
    delays = itertools.cycle([30, 900, 30, 30, 2500])
    gpu.launch_us = lambda: next(delays)
    gpu.kernel_us = lambda constants: {64: 7.5, 32: 7, 16: 70}[constants["block"]]
    kernel = autotune.triton(BLOCKS, ["n"])(bump)
    assert bumped(kernel).eq(1).all()
    timings = [1000 * kernel.configs_timings[config][0] for config in BLOCKS]
    assert (kernel.best_config, timings) == (BLOCKS[1], pytest.approx([7.5, 7, 70]))
    launched = [constants["block"] for constants in gpu.launches]
    assert 3 * launched.count(16) < launched.count(32)


def test_a_small_gain_is_found_among_scattered_samples(gpu):
    noise = random.Random(0)
    gpu.kernel_us = lambda constants: (4.4 if constants["block"] == 32 else 5) * noise.gauss(1, 0.1)
    kernel = autotune.triton(BLOCKS, ["n"])(bump)
    assert [kernel.best_config for n in (32, 48, 64, 80) if bumped(kernel, n).all()] == [
        BLOCKS[1]
    ] * 4


def test_a_launch_that_is_always_late_is_said_to_be(gpu, caplog):
    gpu.launch_us = lambda: max(gpu.busy_until - gpu.host, 0) + 1
    bumped(autotune.triton(BLOCKS, ["n"])(bump))
    assert "its timings include the host's time" in caplog.text


def test_an_error_that_shows_only_later_is_held_against_its_own_config(gpu):
    def effect(args, constants):
        args[0].add_(1)
        gpu.error = gpu.error or ("CUDA error: 719" if constants["block"] == 32 else "")

    gpu.effect = effect
    kernel = autotune.triton(BLOCKS, ["n"])(bump)
    for n in (256, 128):
        with pytest.raises(RuntimeError, match="719"):
            bumped(kernel, n)
    gpu.error = ""
    assert bumped(autotune.triton(BLOCKS, ["n"])(bump)).eq(1).all()
    assert autotune.studies()[0].failed == 1


def test_frozen_passes_over_a_config_that_cannot_be_built(gpu):
    kernel = autotune.triton([triton.Config({"block": 48}), *BLOCKS], ["n"], mode="frozen")(bump)
    assert (bumped(kernel).eq(1).all(), len(gpu.launches)) == (True, 1)


def without_16(configs, args, **kwargs):
    return [config for config in configs if config.kwargs["block"] != 16]


def step(args):
    return 1


def no_hook(args):
    pass


@pytest.mark.parametrize(
    "case", ["plain", "dynamic", "heuristics", "pruned", "constrained", "config hook"]
)
def test_torch_compile_launches_the_stored_config(gpu, case, monkeypatch, caplog):
    import torch._dynamo

    monkeypatch.setattr("torch.utils._triton.has_triton", lambda: True)
    torch._dynamo.reset()
    gpu.kernel_us = lambda constants: abs(constants["block"] - 30)
    pruning = {"early_config_prune": without_16, "perf_model": lambda **_: 1, "top_k": 0.99}
    hooked = [triton.Config(config.kwargs, pre_hook=no_hook) for config in BLOCKS]
    kernel = autotune.triton(
        hooked if case == "config hook" else [*BLOCKS, triton.Config({"block": 128})],
        ["n"],
        prune_configs_by=pruning if case == "pruned" else None,
        constraints=["n % block == 0"] if case == "constrained" else [],
    )(triton.heuristics({"step": step})(bump) if case == "heuristics" else bump)

    def model(x):
        kernel[lambda meta: (triton.cdiv(x.numel(), meta["block"]),)](x, x.numel())
        return x

    model(torch.zeros(256))
    is_dynamic = case in ("dynamic", "constrained")
    compiled = torch.compile(
        model, backend="eager", fullgraph=case != "config hook", dynamic=is_dynamic
    )
    gpu.launches.clear()
    assert compiled(torch.zeros(256)).eq(1).all()
    assert [constants["block"] for constants in gpu.launches] == [32]
    assert compiled(torch.zeros(80)).eq(1).all()
    expected = {"dynamic": 32, "constrained": 16, "config hook": 32}.get(case)
    assert expected in (None, gpu.launches[-1]["block"])
    assert ("under torch.compile" in caplog.text) == (case not in ("dynamic", "config hook"))
