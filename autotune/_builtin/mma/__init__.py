"""Binds the MMA space to its model, runners, readers and writers."""

from autotune._core.plugin import Plugin, lazy
from cost_models.mma.model import MmaModel
from runners.mma.simulator import MmaSimulator
from search_spaces.heuristic import Heuristic
from search_spaces.mma.space import MmaSpace

_IREE = "runners.mma.iree"
_MLIR_SUFFIXES = ("mlir", "mlirbc")

PLUGIN = Plugin(
    MmaSpace(),
    MmaModel(),
    MmaSimulator(),
    runners={"iree": lazy(f"{_IREE}.runner:make_runner")},
    verifier=lazy(f"{_IREE}.runner:Verifier"),
    heuristics=[
        Heuristic("iree_installed", lambda _: {}, lazy(f"{_IREE}.baseline:installed_default"))
    ],
    readers={
        **dict.fromkeys(_MLIR_SUFFIXES, lazy(f"{_IREE}.models:read_workload")),
        "onnx": lazy("search_spaces.mma.model_files:read_onnx"),
        "txt": lazy("search_spaces.mma.model_files:read_migraphx"),
    },
    writers={"mlir": lazy(f"{__name__}.tuning_spec:write_spec")},
    checkers=dict.fromkeys(_MLIR_SUFFIXES, lazy(f"{_IREE}.checker:check_spec")),
)
