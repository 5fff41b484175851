"""Binds the Vortex space to its model, runners, readers and writers."""

from autotune._core.deferring import deferred
from autotune._core.plugin import Plugin, Writer
from cost_models.vortex.model import VortexModel
from runners.recordings import RecordingReader
from runners.runner import RunnerFactory
from runners.vortex.simulator import VortexSimulator
from search_spaces.vortex.space import VortexSpace
from search_spaces.workloads import WorkloadReader


@deferred
def _simx() -> RunnerFactory:
    from runners.vortex.simx import make_runner

    return make_runner


@deferred
def _read_mlir() -> WorkloadReader:
    from search_spaces.vortex.polygeist.reader import read_workload

    return read_workload


@deferred
def _read_recording() -> RecordingReader:
    from runners.vortex.recordings import read_recording

    return read_recording


@deferred
def _write_profiles() -> Writer:
    from autotune._builtin.vortex.polygeist_files import write_profiles

    return write_profiles


@deferred
def _write_ir() -> Writer:
    from autotune._builtin.vortex.polygeist_files import write_ir

    return write_ir


@deferred
def _write_environment() -> Writer:
    from autotune._builtin.vortex.environment import write_environment

    return write_environment


@deferred
def _write_header() -> Writer:
    from autotune._builtin.vortex.header import write_header

    return write_header


PLUGIN = Plugin(
    VortexSpace(),
    VortexModel(),
    VortexSimulator(),
    runners={"simx": _simx},
    readers={"mlir": _read_mlir},
    recordings=[_read_recording],
    writers={
        "pgo": _write_profiles,
        "mlir": _write_ir,
        "env": _write_environment,
        "variants": _write_header,
    },
    # Not "mlir": Polygeist often leaves the best variant's kernel undefined, which is an error.
    formats={"mlir": ("pgo", "env", "variants")},
)
