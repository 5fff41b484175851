"""A space's workload readers, given what it makes of each kind of operation."""

from collections.abc import Mapping
from pathlib import Path

from search_spaces.ir import migraphx_text
from search_spaces.ir.graph import Describe, Graph, problems_in
from search_spaces.workloads import WorkloadReader


def _read_onnx(path: Path, dims: Mapping[str, int]) -> Graph:
    from search_spaces.ir.onnx_file import read

    return read(path, dims)


def onnx_reader(**describers: Describe) -> WorkloadReader:
    return lambda path, dims: problems_in(path, dims, _read_onnx, describers)


def migraphx_reader(**describers: Describe) -> WorkloadReader:
    return lambda path, dims: problems_in(path, dims, migraphx_text.read, describers)
