"""Binds the MMA space to its model, runners, readers and writers."""

from collections.abc import Sequence

from autotune._builtin._iree.bindings import through_iree
from autotune._core.deferring import deferred
from autotune._core.plugin import Plugin
from cost_models.mma.model import MmaModel
from runners.mma.simulator import MmaSimulator
from runners.recordings import RecordingReader
from search_spaces.mma.space import MmaSpace
from search_spaces.workloads import TextFormat, WorkloadReader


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


PLUGIN = through_iree(
    Plugin(
        MmaSpace(),
        MmaModel(),
        MmaSimulator(),
        readers={"onnx": _read_onnx},
        text_formats=_text_formats,
        recordings=[_read_tuner_csv],
    )
)
