"""MIGraphX's selector: as `documented`, as coded on its `branch`, and as it is `upstream`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from search_spaces.fields import Config, Options, Problem
from search_spaces.files.templates import render
from search_spaces.gather.gpu import gpu_of
from search_spaces.gather.kernels import BLOCK_SIZES, KERNELS, STOCK_BLOCK_SIZE
from search_spaces.gather.legality import most_elements
from search_spaces.gather.problems import elements, is_innermost
from search_spaces.gather.sweep import sweep
from search_spaces.heuristic import NEVER, Choices, Constants, Heuristic, Parameters, Threshold
from search_spaces.target import Target

DOCUMENTED = {
    "opt_threshold": 1000,
    "vec_threshold": 5000,
    "const_data_threshold": 2000,
    "const_data_opt_threshold": 10000,
}
BRANCH = DOCUMENTED | {"large_threshold": 10000}
OUTPUT_ELEMENTS = Threshold(lambda problem, _: elements(problem), "output elements")


def _decision(problem: Problem, values: Parameters) -> tuple[str, list[str]]:
    """The kernel, and the thresholds that it passed. Every test is strict; the first match wins."""
    constant, n = problem["constant"], elements(problem)
    vectorizable = not constant and is_innermost(problem) and problem["contiguous"]
    for kernel, applies, names in (
        ("const_data_opt", constant, ["const_data_opt_threshold"]),
        ("const_data", constant, ["const_data_threshold"]),
        ("vectorized", vectorizable, ["vec_threshold"]),
        ("optimized", True, ["opt_threshold", "large_threshold"]),
    ):
        tested = [name for name in names if name in values]
        if applies and tested and all(n > values[name] for name in tested):
            return kernel, tested
    return "basic", []


def _select(problem: Problem, target: Target, values: Parameters) -> Config:
    return {"kernel": _decision(problem, values)[0], "block_size": int(values["block_size"])}


def _stock(thresholds: Parameters, target: Target) -> Parameters:
    return {**thresholds, "block_size": min(STOCK_BLOCK_SIZE, gpu_of(target).max_threads)}


def trace(problem: Problem) -> list[str]:
    """What MIGRAPHX_TRACE_GATHER_OPTIMIZATION=1 shows of a problem, and why."""
    n, yes = elements(problem), {True: "yes", False: "no"}
    lines = [
        f"Trace: {n:,} output elements; axis {problem['axis']} "
        f"({'innermost' if is_innermost(problem) else 'not innermost'}); "
        f"contiguous: {yes[problem['contiguous']]}; constant data: {yes[problem['constant']]}; "
        f"size class: {'large' if n > BRANCH['large_threshold'] else 'small'}."
    ]
    for name, values in (("documented", DOCUMENTED), ("branch", BRANCH)):
        kernel, passed = _decision(problem, values)
        tests = " and ".join(f"{n:,} > {each} ({values[each]:,})" for each in passed)
        why = tests or "no threshold that applies is passed"
        lines.append(f"The {name} selector picks {kernel} ({KERNELS[kernel].function}): {why}.")
    return lines


def _header(parts: Sequence[Constants], options: Options) -> str:
    def limit(part: Constants, kernel: str) -> int | None:
        config = {"kernel": kernel, "block_size": part.values["block_size"]}
        return most_elements(config, gpu_of(part.target), options)

    return render(
        Path(__file__).with_name("selector.hpp.j2"),
        never=NEVER,
        parts=parts,
        kernels=KERNELS,
        thresholds=[name for name in BRANCH if name in parts[0].values],
        limit=limit,
    )


def _heuristic(name: str, thresholds: Parameters) -> Heuristic:
    blocks = {"block_size": Choices.of(*BLOCK_SIZES)}
    tunable = dict.fromkeys(thresholds, OUTPUT_ELEMENTS) or blocks
    return Heuristic(name, partial(_stock, thresholds), _select, tunable, sweep, _header)


HEURISTICS = (
    _heuristic("documented", DOCUMENTED),
    _heuristic("branch", BRANCH),
    _heuristic("upstream", {}),
)
