"""Binds the MMA space to its model, runners, readers and writers."""

from collections.abc import Callable, Sequence

from autotune._core.deferring import deferred
from autotune._core.plugin import Plugin, Writer
from cost_models.mma.model import MmaModel
from runners.mma.simulator import MmaSimulator
from runners.recordings import RecordingReader
from runners.runner import Runner, RunnerFactory
from runners.verification import Checker
from search_spaces.heuristic import Heuristic, Rule
from search_spaces.mma.space import MmaSpace
from search_spaces.workloads import TextFormat, WorkloadReader

_MLIR_SUFFIXES = ("mlir", "mlirbc")


@deferred
def _iree() -> RunnerFactory:
    from runners.mma.iree.runner import make_runner

    return make_runner


@deferred
def _verifier() -> Callable[[], Runner]:
    from runners.mma.iree.runner import Verifier

    return Verifier


@deferred
def _installed_default() -> Rule:
    from runners.mma.iree.baseline import installed_default

    return installed_default


@deferred
def _read_mlir() -> WorkloadReader:
    from runners.mma.iree.models import read_workload

    return read_workload


@deferred
def _read_onnx() -> WorkloadReader:
    from search_spaces.mma.model_files import read_onnx

    return read_onnx


def _text_formats() -> Sequence[TextFormat]:
    from search_spaces.mma.formats import TEXT_FORMATS

    return TEXT_FORMATS


@deferred
def _read_tuner_csv() -> RecordingReader:
    from runners.mma.amdsharktuner import read_recording

    return read_recording


@deferred
def _write_spec() -> Writer:
    from autotune._builtin.mma.tuning_spec import write_spec

    return write_spec


@deferred
def _check_spec() -> Checker:
    from runners.mma.iree.checker import check_spec

    return check_spec


PLUGIN = Plugin(
    MmaSpace(),
    MmaModel(),
    MmaSimulator(),
    runners={"iree": _iree},
    verifier=_verifier,
    heuristics=[Heuristic("iree_installed", lambda _: {}, _installed_default)],
    readers={
        **dict.fromkeys(_MLIR_SUFFIXES, _read_mlir),
        "onnx": _read_onnx,
    },
    text_formats=_text_formats,
    recordings=[_read_tuner_csv],
    writers={"mlir": _write_spec},
    checkers=dict.fromkeys(_MLIR_SUFFIXES, _check_spec),
)
