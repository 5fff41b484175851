"""Puts questions about MLIR files to IREE's own parser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from runners.mma.iree import compiler
from runners.mma.iree.products import Product
from runners.processes.child import ChildError, call_once
from search_spaces.errors import InputError
from search_spaces.files.text import decode, read_bytes, with_unix_line_ends

LARGEST_FILE_BYTES = 2**31
DEEPEST_NESTING = 256
WHOLE_MODEL_TIMEOUT_S = 1800.0
BYTECODE_MAGIC = b"ML\xefR"
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{}])"))


@dataclass(frozen=True)
class Site:
    """An op that multiplies matrices."""

    function: str
    op: str
    location: str
    count: int
    counted: bool
    """False where a loop of unknown length was counted as one pass."""
    product: Product | None
    reason: str
    """Why it has no product."""
    alone: bool
    """Whether its dispatch holds nothing else, and it starts from zero."""

    @classmethod
    def from_answer(cls, fields: Mapping[str, Any]) -> "Site":
        product = fields["product"] and Product(
            **{name: _frozen(value) for name, value in fields["product"].items()}
        )
        return cls(**{**fields, "product": product})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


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


def ask(task: str, paths: Sequence[Path], **options: str) -> list[dict[str, Any]]:
    """An answer a file. One that does not parse is answered with an `error`."""
    compiler.version()

    def in_child() -> list[dict[str, Any]]:
        from runners.mma.iree.child.tasks import answer

        return [answer(task, str(path), options) for path in paths]

    try:
        return call_once(in_child, timeout=WHOLE_MODEL_TIMEOUT_S)
    except ChildError as error:
        ending = error.ended.log.partition("\n")[0]
        last = error.ended.stderr.strip().rpartition("\n")[2]
        raise InputError(f"IREE's parser gave up on it: {ending}. {last[:200]}".strip()) from None


def parsed(answer: dict[str, Any]) -> dict[str, Any]:
    if "error" in answer:
        message = answer["error"][: compiler.ERROR_CHARACTERS].partition("\n")[0].rstrip(".")
        raise InputError(f"{message}. IREE {compiler.version()} must be able to parse the file.")
    return answer
