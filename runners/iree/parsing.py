"""Puts questions about MLIR files to IREE's own parser."""

import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from runners.iree import compiler
from runners.processes.child import Child, ChildError
from search_spaces.errors import InputError
from search_spaces.files.text import decode, read_bytes, with_unix_line_ends

LARGEST_FILE_BYTES = 2**31
DEEPEST_NESTING = 256
BYTECODE_MAGIC = b"ML\xefR"
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{}])"))
_OLDER_SYNTAX = re.compile(
    rb"pipeline = LLVMGPU|translation_info<LLVMGPU|linalg\.\w*matmul_transpose_[ab]"
    rb"|flow\.dispatch\.tensor\b|iree_linalg_ext\.\w*attention \{"
)
_CHILD, _CHILDS_TURN = Child(), threading.Lock()

Answer = TypeVar("Answer")


class ParseError(InputError):
    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


def parsable(path: Path, folder: Path) -> Path:
    """The file, or a copy in `folder` if the parser would not take its encoding."""
    if path.is_file() and path.stat().st_size > LARGEST_FILE_BYTES:
        raise InputError("an MLIR file may be 2 GiB at most. Keep its weights in a parameter file.")
    data = read_bytes(path)
    if data.startswith(BYTECODE_MAGIC):
        return path
    decoded = decode(data)
    ends_lines_with_cr = "\r" in decoded.text and "\n" not in decoded.text
    if decoded.encoding != "utf_8" or ends_lines_with_cr:
        data, path = with_unix_line_ends(decoded.text).encode(), folder / path.name
        path.write_bytes(data)
    brackets = np.frombuffer(data.translate(None, _NOT_BRACKETS), np.uint8)
    if np.cumsum(np.where(np.isin(brackets, list(b"([{")), 1, -1)).max(initial=0) > DEEPEST_NESTING:
        raise InputError(f"its brackets may nest {DEEPEST_NESTING} deep at most.")
    return path


def ask(path: Path, question: Callable[[Any], Answer]) -> Answer:
    """What `question` says of the file's module, in a child. It must import what it needs."""
    version, name = compiler.version(), str(path.absolute())

    def in_child() -> tuple[Any, str]:
        from runners.iree.child.files import with_module

        return with_module(name, question)

    try:
        with _CHILDS_TURN:
            found, error = _CHILD.call(in_child, timeout=compiler.WHOLE_MODEL_TIMEOUT_S)
    except ChildError as failure:
        ending = failure.ended.log.partition("\n")[0]
        last = failure.ended.stderr.strip().rpartition("\n")[2]
        raise InputError(f"IREE's parser gave up on it: {ending}. {last[:200]}".strip()) from None
    if error:
        cause = error[: compiler.ERROR_CHARACTERS].partition("\n")[0].rstrip(".")
        raise ParseError(f"{cause}. {_way_out(path, version)}", cause)
    answer: Answer = found
    return answer


def _way_out(path: Path, version: str) -> str:
    if not _OLDER_SYNTAX.search(read_bytes(path)):
        return f"IREE {version} must be able to parse the file."
    return (
        f"This is an older IREE's syntax. Export the model again with IREE {version}, or dump its "
        "dispatches again with that iree-compile and --iree-hal-dump-executable-sources-to=DIR."
    )
