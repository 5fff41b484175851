"""Turns an ONNX model into MLIR with IREE's own importer."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from runners.iree import compiler
from runners.iree.parsing import parsable
from runners.processes.child import ChildError, call_once
from search_spaces.errors import InputError

OPSET = 17
"""IREE cannot lower several ops of earlier sets, so its guide has users upgrade to this one."""
LARGEST_INLINE_BYTES = 2**29
"""Weights beyond this are imported as parameters, since text takes twice their size."""


class Folder:
    """A temporary folder that lasts as long as this object does."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="autotune-iree-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class UndispatchableError(InputError):
    """IREE cannot take the model as far as dispatches."""


@dataclass(frozen=True)
class Source:
    """A model as `iree-compile` takes it."""

    path: Path
    folder: Folder
    size_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The model's own names for its inputs' open sizes, by their place, such as `arg0_1`."""
    is_imported: bool = False
    import_flags: Sequence[str] = ()


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def can_import() -> bool:
    return compiler.is_installed() and find_spec("onnx") is not None


def source_of(path: Path) -> Source:
    stat = path.stat() if path.exists() else None
    return _source_of(path.absolute(), stat and (stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=2)
def _source_of(path: Path, _state: object) -> Source:
    folder = Folder()
    if not is_onnx(path):
        return Source(parsable(path, folder.path), folder)
    from search_spaces.ir.onnx_file import outline

    found, imported = outline(path), folder.path / f"{path.stem}.mlir"
    flags = [f"--opset-version={OPSET}"] if found.opset < OPSET else []
    if found.weight_bytes > LARGEST_INLINE_BYTES:
        flags.append("--externalize-params")
    _import([str(path), *flags, "--no-save-params", "-o", str(imported)])
    names = {
        f"arg{position}_{axis}": names
        for position, sizes in enumerate(found.input_sizes)
        for axis, names in sizes.items()
    }
    return Source(imported, folder, names, is_imported=True, import_flags=flags)


def _import(arguments: Sequence[str]) -> None:
    def in_child() -> None:
        from iree.compiler.tools.import_onnx.__main__ import main, parse_arguments

        main(parse_arguments(arguments))

    compiler.version()
    try:
        call_once(in_child, timeout=compiler.WHOLE_MODEL_TIMEOUT_S)
    except ChildError as error:
        lines = error.ended.stderr.strip().splitlines() or error.ended.log.splitlines()
        cause = next((line for line in reversed(lines) if "Error" in line), lines[-1])
        cause = cause[: compiler.ERROR_CHARACTERS].rstrip(".")
        raise UndispatchableError(f"IREE cannot import it: {cause}.") from None
