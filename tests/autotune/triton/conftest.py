"""These tests run real kernels under Triton's interpreter. Those in `children` compile them."""

import importlib.util
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import autotune
from autotune._core.warning import warn_once


@pytest.fixture(autouse=True)
def _interpreted(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    monkeypatch.delenv("AUTOTUNE_MODE", raising=False)
    warn_once.cache_clear()


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch", reason='the "triton" extra is not installed')
    torch.manual_seed(0)
    return torch


@pytest.fixture
def triton(_interpreted, torch):
    return pytest.importorskip("triton", reason='the "triton" extra is not installed')


@pytest.fixture
def load(triton):
    def load(path):
        spec = importlib.util.spec_from_file_location(Path(path).stem, Path(path).absolute())
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


@pytest.fixture
def kernels(load):
    return load(Path(__file__).with_name("kernels.py"))


@dataclass
class Clock:
    """A `do_bench` that launches, and then gives what `cost` says of the arguments."""

    cost: object = lambda args: args["block"] + args["n"] / args["block"]
    timed: list = field(default_factory=list)
    args: dict = field(default_factory=dict)

    def note(self, args):
        self.args = args

    def __call__(self, launch, quantiles):
        launch()
        self.timed.append(self.args)
        return [self.cost(self.args)] * len(quantiles)

    @property
    def blocks(self):
        return [args["block"] for args in self.timed]


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def tuned(triton, clock):
    """Decorates a kernel anew, as another process would. A config is a block, or its values."""

    def tuned(kernel, configs=(64, 32, 16, 8), **arguments):
        values = (each if isinstance(each, dict) else {"block": each} for each in configs)
        listed = [triton.Config(each, pre_hook=clock.note) for each in values]
        return autotune.triton(listed, **{"key": ["n"], "do_bench": clock} | arguments)(kernel)

    return tuned


@pytest.fixture
def launch(torch):
    """Adds one to a tensor in place. By the clock, the best block is the square root of `n`."""

    def launch(kernel, n=256, x=None, **more):
        x = torch.zeros(n) if x is None else x
        kernel[lambda meta: (-(-n // (32 * meta["block"])),)](x, n, **more)
        return x

    return launch
