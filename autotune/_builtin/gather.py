"""Binds the gather space to its model, runners and readers."""

from autotune._core.deferring import deferred
from autotune._core.plugin import Plugin
from cost_models.gather.model import GatherModel
from runners.gather.simulator import GatherSimulator
from runners.runner import RunnerFactory
from search_spaces.gather.space import GatherSpace
from search_spaces.workloads import WorkloadReader


@deferred
def _opencl() -> RunnerFactory:
    from runners.gather.opencl import create

    return create


@deferred
def _read_onnx() -> WorkloadReader:
    from search_spaces.gather.model_files import read_onnx

    return read_onnx


@deferred
def _read_config_json() -> WorkloadReader:
    from search_spaces.gather.config_json import read_workload

    return read_workload


@deferred
def _read_migraphx() -> WorkloadReader:
    from search_spaces.gather.model_files import read_migraphx

    return read_migraphx


PLUGIN = Plugin(
    GatherSpace(),
    GatherModel(),
    GatherSimulator(),
    runners={"opencl": _opencl},
    readers={
        "onnx": _read_onnx,
        "json": _read_config_json,
        "txt": _read_migraphx,
    },
)
