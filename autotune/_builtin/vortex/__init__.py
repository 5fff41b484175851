"""Binds the Vortex space to its model, runners, readers and writers."""

from autotune._core.plugin import Plugin, lazy
from cost_models.vortex.model import VortexModel
from runners.vortex.simulator import VortexSimulator
from search_spaces.vortex.space import VortexSpace

PLUGIN = Plugin(
    VortexSpace(),
    VortexModel(),
    VortexSimulator(),
    runners={"simx": lazy("runners.vortex.simx:make_runner")},
    readers={"mlir": lazy("search_spaces.vortex.polygeist.reader:read_workload")},
    recordings=[lazy("runners.vortex.recordings:read_recording")],
    writers={
        "pgo": lazy(f"{__name__}.polygeist_files:write_profiles"),
        "mlir": lazy(f"{__name__}.polygeist_files:write_ir"),
        "env": lazy(f"{__name__}.environment:write_environment"),
        "variants": lazy(f"{__name__}.header:write_header"),
    },
    # Not "mlir": Polygeist often leaves the best variant's kernel undefined, which is an error.
    formats={"mlir": ("pgo", "env", "variants")},
)
