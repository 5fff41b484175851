"""Binds the RVV space to its model, runners, reader and writers."""

from autotune._core.deferring import deferred
from autotune._core.plugin import Plugin, Writer
from cost_models.rvv.model import RvvModel
from cost_models.rvv.trip_counts import spans
from runners.runner import RunnerFactory
from runners.rvv.simulator import RvvSimulator
from search_spaces.rvv.space import RvvSpace
from search_spaces.workloads import WorkloadReader


@deferred
def _llvm_mca() -> RunnerFactory:
    from runners.rvv.mca import LlvmMca

    return LlvmMca


@deferred
def _read_mlir() -> WorkloadReader:
    from search_spaces.rvv.dialect.reader import read_workload

    return read_workload


@deferred
def _write_loops() -> Writer:
    from autotune._builtin.rvv.writers import write_loops

    return write_loops


@deferred
def _write_intrinsics() -> Writer:
    from autotune._builtin.rvv.writers import write_intrinsics

    return write_intrinsics


PLUGIN = Plugin(
    RvvSpace(spans),
    RvvModel(),
    RvvSimulator(),
    runners={"llvm-mca": _llvm_mca},
    readers={"mlir": _read_mlir},
    writers={"mlir": _write_loops, "intrinsics": _write_intrinsics},
    formats={"mlir": ["mlir", "intrinsics"], "csv": ["intrinsics"]},
)
