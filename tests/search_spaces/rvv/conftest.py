import shutil
import subprocess
from pathlib import Path

import pytest

from search_spaces.rvv.dialect.reader import read_loops
from search_spaces.rvv.outputs import Answer, rewritten
from search_spaces.rvv.space import RvvSpace

TARGET = ["--target=riscv64-linux-gnu", "-march=rv64gcv_zvfh_zvbb", "-ffreestanding"]
START = """
void _start(void) {
  register long status __asm__("a0") = check(), call __asm__("a7") = 93;
  __asm__ volatile("ecall" : : "r"(status), "r"(call));
}
"""


def installed(*names):
    for name in names:
        if not shutil.which(name):
            pytest.skip(f"{name} is absent; install clang-22, lld-22 and qemu-user")


@pytest.fixture(scope="session")
def clang():
    installed("clang-22")

    def run(source, *flags):
        command = ["clang-22", *TARGET, *flags, "-x", "c", "-"]
        return subprocess.run(command, input=source, capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def qemu(clang):
    """Builds C that defines `check`, and gives its result at each VLEN, agnostic lanes poisoned."""
    installed("ld.lld-22", "qemu-riscv64")

    def run(source, vlens):
        flags = ["-O1", "-nostdlib", "-static", "--ld-path=ld.lld-22", "-Wl,--no-relax"]
        built = clang(source + START, *flags, "-fno-vectorize", "-o", "program")
        assert built.returncode == 0, built.stderr
        cpu = "rv64,v=true,vext_spec=v1.0,rvv_ta_all_1s=true,rvv_ma_all_1s=true"
        commands = (["qemu-riscv64", "-cpu", f"{cpu},vlen={vlen}", "./program"] for vlen in vlens)
        return [subprocess.run(command, timeout=60).returncode for command in commands]

    return run


@pytest.fixture
def read():
    """The loops of a text, by name."""

    def run(text, **dims):
        Path("loop.mlir").write_text(text)
        return {loop.kernel.name: loop for loop in read_loops(Path("loop.mlir"), dims)[1]}

    return run


@pytest.fixture
def rewrite(read):
    """Gives every loop of a text the same config."""

    def run(text, config, **dims):
        space, answers = RvvSpace(), []
        for name, loop in read(text, **dims).items():
            problem = space.problem({**loop.columns, "n": loop.trip_counts[0]})
            answers.append(Answer(name, problem, space.config(config), 1, "predicted"))
        return rewritten(*read_loops(Path("loop.mlir"), dims), "x60", answers)

    return run
