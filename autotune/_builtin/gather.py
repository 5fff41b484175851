"""Binds the gather space to its model, runners and readers."""

from collections.abc import Sequence

from autotune._core.deferring import deferred
from autotune._core.plugin import Plugin
from cost_models.gather.model import GatherModel
from runners.gather.simulator import GatherSimulator
from runners.runner import RunnerFactory
from search_spaces.gather.space import GatherSpace
from search_spaces.gather.wide_heuristic import SOURCE
from search_spaces.workloads import TextFormat, WorkloadReader


@deferred
def _opencl() -> RunnerFactory:
    from runners.gather.opencl import create

    return create


@deferred
def _read_onnx() -> WorkloadReader:
    from search_spaces.gather.model_files import read_onnx

    return read_onnx


def _text_formats() -> Sequence[TextFormat]:
    from search_spaces.gather.formats import TEXT_FORMATS

    return TEXT_FORMATS


def _write_wide(tuned: object) -> dict[str, bytes]:
    return {SOURCE.name: SOURCE.read_bytes()}


PLUGIN = Plugin(
    GatherSpace(),
    GatherModel(),
    GatherSimulator(),
    runners={"opencl": _opencl},
    readers={"onnx": _read_onnx},
    text_formats=_text_formats,
    writers={"wide": _write_wide},
)
