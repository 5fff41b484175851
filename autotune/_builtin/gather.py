"""Binds the gather space to its model, runners and readers."""

from autotune._core.plugin import Plugin, lazy
from cost_models.gather.model import GatherModel
from runners.gather.simulator import GatherSimulator
from search_spaces.gather.space import GatherSpace

PLUGIN = Plugin(
    GatherSpace(),
    GatherModel(),
    GatherSimulator(),
    runners={"opencl": lazy("runners.gather.opencl:create")},
    readers={
        "onnx": lazy("search_spaces.gather.model_files:read_onnx"),
        "txt": lazy("search_spaces.gather.model_files:read_migraphx"),
    },
)
