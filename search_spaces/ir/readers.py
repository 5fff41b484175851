"""A space's workload readers, given what it makes of each kind of operation."""

from collections.abc import Callable, Mapping
from pathlib import Path

from search_spaces.errors import at
from search_spaces.ir import migraphx_text
from search_spaces.ir.graph import Describe, problems_in
from search_spaces.workloads import Found, TextFile, WorkloadReader


def onnx_reader(**describers: Describe) -> WorkloadReader:
    def read(path: Path, dims: Mapping[str, int]) -> Found:
        with at(path):
            from search_spaces.ir import onnx_file

            return problems_in(onnx_file.read(path, dims), dims, describers)

    return read


def migraphx_reader(**describers: Describe) -> Callable[[TextFile], Found]:
    def read(file: TextFile) -> Found:
        with at(file.path):
            return problems_in(migraphx_text.read(file), file.dims, describers)

    return read
