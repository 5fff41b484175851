"""Our own selector: the widest legal vector for a large gather of rows, and otherwise `basic`."""

from collections.abc import Sequence
from pathlib import Path

from search_spaces.fields import Config, Options, Problem
from search_spaces.files.templates import render
from search_spaces.gather.gpu import gpu_of
from search_spaces.gather.heuristics import OUTPUT_ELEMENTS
from search_spaces.gather.kernels import BLOCK_SIZES, VECTOR_BYTES, WIDE
from search_spaces.gather.legality import vector_reason
from search_spaces.gather.problems import elements, is_innermost
from search_spaces.gather.sweep import sweep
from search_spaces.heuristic import NEVER, Choices, Constants, Heuristic, Parameters
from search_spaces.target import Target

SOURCE = Path(__file__).with_name("gather_wide.hpp")
# What did best on an H100. The threshold is about where `basic` needs a second pass there.
WIDE_THRESHOLD = 200_000
BLOCK_SIZE = 256


def _stock(target: Target) -> Parameters:
    return {
        "wide_threshold": WIDE_THRESHOLD,
        "max_vector_bytes": max(VECTOR_BYTES),
        "block_size": min(BLOCK_SIZE, gpu_of(target).max_threads),
    }


def _select(problem: Problem, target: Target, values: Parameters) -> Config:
    block_size = int(values["block_size"])
    if not is_innermost(problem) and elements(problem) > values["wide_threshold"]:
        for width in VECTOR_BYTES:
            if width <= values["max_vector_bytes"] and not vector_reason(problem, width):
                return {"kernel": WIDE, "block_size": block_size, "vector_bytes": width}
    return {"kernel": "basic", "block_size": block_size}


def _header(parts: Sequence[Constants], options: Options) -> str:
    return render(Path(__file__).with_name("wide_selector.hpp.j2"), never=NEVER, parts=parts)


HEURISTIC = Heuristic(
    WIDE,
    _stock,
    _select,
    tunable={
        "wide_threshold": OUTPUT_ELEMENTS,
        "max_vector_bytes": Choices.of(*VECTOR_BYTES),
        "block_size": Choices.of(*BLOCK_SIZES),
    },
    sweep=sweep,
    header=_header,
    options={"wide": True},
    sources=[SOURCE],
)
