"""What a user takes to MIGraphX: the kernel and its selector, through real compilers."""

import ctypes
import itertools
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from autotune._core import registry
from search_spaces.gather.problems import Gather
from search_spaces.gather.wide_heuristic import HEURISTIC, SOURCE
from search_spaces.heuristic import Constants

SPACE = registry.load("gather").space
pytestmark = pytest.mark.skipif(not shutil.which("clang-22"), reason="clang-22 is not installed")
TYPES = {1: "char", 2: "short", 4: "float", 8: "double"}
PICKS = 48
# The data's shape, the axis, and the bytes of an element and of a vector.
CASES = [((50, 24), 0, 4, 16), ((3, 9, 2, 4), 1, 2, 16), ((5, 31), 1, 1, 8), ((7, 6), 0, 2, 4)]


def entry(name, shape, axis, width, vector_bytes, prefix="", standard="true"):
    def tensor(element, lengths, standard="true"):
        return f"tensor<{element}, shape<{standard}, {', '.join(map(str, lengths))}>>"

    element, out = TYPES[width], (*shape[:axis], PICKS, *shape[axis + 1 :])
    return f"""
        #include "{SOURCE}"
        using namespace migraphx;
        extern "C" {prefix} void {name}({element}* data, long* picks, {element}* out) {{
            gather_wide<{axis}, {vector_bytes}>({tensor(element, shape, standard)}{{data}},
                {tensor("long", [PICKS])}{{picks}}, {tensor(element, out)}{{out}});
        }}"""


def clang(data, text, flags):
    Path("k.cpp").write_text(text)
    command = ["clang-22", "-std=c++17", "-O2", "-Wall", "-Werror", f"-I{data / 'gather'}"]
    return subprocess.run([*command, *flags.split()], capture_output=True, text=True)


def test_the_kernel_gives_what_numpy_take_does(data):
    text = "".join(entry(f"case{i}", *case) for i, case in enumerate(CASES))
    assert clang(data, text, "-shared -fPIC k.cpp -o k.so").stderr == ""
    library, rng = ctypes.CDLL(str(Path("k.so").absolute())), np.random.default_rng(0)
    for i, (shape, axis, width, _) in enumerate(CASES):
        values = rng.integers(1, 120, shape).astype(f"i{width}")
        picks = rng.integers(-shape[axis], shape[axis], PICKS)
        expected = np.take(values, picks, axis)
        found = np.zeros_like(expected)
        library[f"case{i}"](*(ctypes.c_void_p(x.ctypes.data) for x in (values, picks, found)))
        assert (found == expected).all()


@pytest.mark.parametrize(
    ("case", "accesses"),
    [
        (CASES[1], ["load_dwordx2", "load_dwordx4", "store_dwordx4"]),
        (CASES[2], ["load_ubyte"] * 8 + ["store_dwordx2"]),
    ],
)
def test_for_gfx942_a_thread_stores_one_vector(data, case, accesses):
    hip = "-x hip --cuda-device-only --offload-arch=gfx942 -nogpuinc -nogpulib -S k.cpp -o -"
    compiled = clang(data, entry("k", *case, prefix="__attribute__((global))"), hip)
    assert compiled.stderr == ""
    found = sorted(re.findall(r"\tglobal_(\w+)", compiled.stdout))
    assert found[-len(accesses) :] == accesses
    assert sum("store" in each for each in found) == 1


@pytest.mark.parametrize(
    ("case", "standard", "message"),
    [(((50, 6), 0, 4, 16), "true", "whole vectors"), (CASES[0], "false", "must be contiguous")],
)
def test_an_illegal_use_does_not_compile(data, case, standard, message):
    assert message in clang(data, entry("k", *case, standard=standard), "-c k.cpp").stderr


def test_the_selector_agrees_with_the_heuristic(data):
    target, asserts = SPACE.target("mi300x"), []
    values = {"wide_threshold": 960, "max_vector_bytes": 8, "block_size": 128}
    Path("selector.hpp").write_text(HEURISTIC.header([Constants(target, values, "", "mi300x")], {}))
    for row, picks, dtype, contiguous in itertools.product(
        (1, 2, 3, 4, 6, 8, 24), (40, 41, 999), ("i8", "f16", "f32", "f64"), (0, 1)
    ):
        given = {"data_shape": f"9x{row}", "indices_shape": picks, "dtype": dtype}
        problem = SPACE.problem(given | {"contiguous": contiguous})
        g, expected = Gather.of(problem), HEURISTIC.rule(problem, target, values)
        analysis = f"{{{g.elements}, {g.inner}, {g.element_bytes}, {contiguous}}}"
        call = f'select_vector_bytes({analysis}, *find_gather_thresholds("mi300x"))'
        asserts.append(f"static_assert({call} == {expected.get('vector_bytes', 0)});")
    text = "\n".join(['#include "selector.hpp"', "using namespace autotune_gather_wide;", *asserts])
    assert clang(data, text, "-c k.cpp").stderr == ""
