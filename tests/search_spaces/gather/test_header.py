import itertools
import shutil
import subprocess
from pathlib import Path

import pytest

from autotune._core import registry
from search_spaces.gather.kernels import KERNELS
from search_spaces.heuristic import NEVER, Constants

SPACE = registry.load("gather").space
MAIN = """
#include "selector.hpp"
#include <iostream>
#include <string>
using namespace autotune_gather;
static_assert(mi300x::block_size == 1024 && !find_gather_thresholds("other"));
static_assert(gather_optimization::basic != gather_optimization::const_data_opt);
int main() {
    std::string target;
    gather_analysis g{};
    while(std::cin >> target >> g.num_elements >> g.is_innermost_axis >> g.is_contiguous_input
                   >> g.is_constant_data)
        std::cout << get_gather_kernel_name(
            select_gather_optimization(g, *find_gather_thresholds(target))) << "\\n";
}"""
RETUNED = {"opt_threshold": 70000, "vec_threshold": NEVER, "const_data_threshold": 0}


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
@pytest.mark.parametrize(("number", "fixed"), [(0, False), (0, True), (1, False), (2, False)])
def test_the_header_agrees_with_python_at_every_edge(number, fixed):
    heuristic, options = SPACE.heuristics[number], SPACE.options({"fixed_kernels": fixed})
    parts = []
    for name, changes in (("mi300x", {}), ("gfx1100", RETUNED)):
        stock = heuristic.parameters(SPACE.target(name))
        parts.append(
            Constants(
                SPACE.target(name), {k: changes.get(k, v) for k, v in stock.items()}, "", name
            )
        )
    Path("selector.hpp").write_text(heuristic.header(parts, options))
    Path("main.cpp").write_text(MAIN)
    subprocess.run("g++ -std=c++17 -Wall -Wextra -Werror main.cpp -o main".split(), check=True)  # noqa: SIM905
    lines, expected = [], []
    for part in parts:
        cap = part.target.fields["cus"] * 2048
        edges = {*part.values.values(), 2 * cap, 4 * cap, 2**40} - {NEVER}
        sizes = [n for edge in edges for n in (edge - 1, edge, edge + 1) if n > 0]
        for n, innermost, contiguous, constant in itertools.product(sizes, *[(0, 1)] * 3):
            shapes = {"data_shape": "9" if innermost else "9x1", "indices_shape": n}
            problem = SPACE.problem(shapes | {"contiguous": contiguous, "constant": constant})
            # Past its limit, a kernel that would lose elements is as if never chosen.
            limits = {"const_data_opt_threshold": 2 * cap, "opt_threshold": 4 * cap}
            off = {
                k: NEVER
                for k, most in limits.items()
                if n > most and not fixed and k in part.values
            }
            kernel = heuristic.rule(problem, part.target, part.values | off)["kernel"]
            lines.append(f"{part.identifier} {n} {innermost} {contiguous} {constant}")
            expected.append(KERNELS[kernel].function)
    found = subprocess.run(
        "./main", input="\n".join(lines), text=True, capture_output=True, check=True
    )
    assert found.stdout.split() == expected
