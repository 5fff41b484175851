"""On a real device."""

import subprocess
import sys

import pytest
import torch
import triton
from kernels import bump, product

import autotune

BLOCKS = [triton.Config({"block": block}) for block in (1, 8, 32)]
SPOILER = """
import torch, triton, triton.language as tl, autotune
@autotune.triton([triton.Config({"far": far}) for far in (0, 2**40, 1)], key=[])
@triton.jit
def reach(x, far: tl.constexpr):
    tl.store(x + far // 2, 1.0)
reach[(1,)](torch.zeros(8, device="cuda"))
torch.cuda.synchronize()
"""


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bumping(kernel):
    def add_one(x):
        kernel[lambda meta: (triton.cdiv(x.numel(), 32 * meta["block"]),)](x, x.numel())
        return x

    return add_one


def test_its_timings_are_those_of_tritons_timer():
    x = torch.zeros(2**25, device="cuda")
    ours = autotune.triton(BLOCKS, ["n"])(bump)
    assert bumping(ours)(x).eq(1).all()
    theirs = triton.autotune(BLOCKS, ["n"])(bump)
    bumping(theirs)(x)
    for config in BLOCKS:
        expected = theirs.configs_timings[config][0]
        assert ours.configs_timings[config][0] == pytest.approx(expected, rel=0.25)


def test_a_product_is_checked_and_a_config_that_does_not_fit_is_passed_over():
    a, b, c = (torch.randn(512, 512, device="cuda", dtype=torch.float16) for _ in range(3))
    space = {"block": [64, 128], "depth": [32, 128], "num_stages": [2, 12]}
    kernel = autotune.triton(
        space=space, key=["n"], reference=lambda args: {"c": args["a"] @ args["b"]}
    )(product)
    kernel[lambda meta: (512 // meta["block"],) * 2](a, b, c, 512)
    torch.testing.assert_close(c, a @ b, atol=0.2, rtol=0.01)
    assert 0 < autotune.studies()[0].failed < 5


def test_a_capture_survives_a_new_size():
    add_one = bumping(autotune.triton(BLOCKS, ["n"])(bump))
    add_one(torch.zeros(1024, device="cuda"))
    x, graph = torch.zeros(2048, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        add_one(x)
    graph.replay()
    assert x.eq(1).all()


def test_inductor_runs_it():
    add_one = bumping(autotune.triton(BLOCKS, ["n"])(bump))
    x = add_one(torch.zeros(4096, device="cuda"))
    assert torch.compile(add_one, fullgraph=True)(x).eq(2).all()


def test_the_next_process_skips_an_illegal_access(tmp_path):
    (tmp_path / "spoiler.py").write_text(SPOILER)
    ends = [subprocess.run([sys.executable, "spoiler.py"]).returncode for _ in range(2)]
    assert (bool(ends[0]), ends[1], autotune.studies()[0].failed) == (True, 0, 1)
