"""Reads the text, TOML and JSON files that users hold."""

import codecs
import gzip
import io
import json
import os
import tomllib
import zlib
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError

MIB = 2**20
LARGEST_DATA_BYTES = 512 * MIB
LARGEST_TOML_BYTES = 16 * MIB
_GZIP_MAGIC = b"\x1f\x8b"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def decode(data: bytes) -> str:
    """Text in whichever encoding an editor or spreadsheet saved it."""
    marked = [name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)]
    # Without a mark, UTF-16 is valid UTF-8 with a NUL beside each letter.
    unmarked = "utf-16-le" if data[1:2] == b"\0" else "utf-16-be" if data[:1] == b"\0" else None
    try:
        text = data.decode(marked[0] if marked else unmarked or "utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        guess = from_bytes(data, cp_isolation=["cp1252"]).best() or from_bytes(data).best()
        text = str(guess) if guess else "\0"
    if "\0" in text:
        raise InputError("this is not a text file.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None


def read_text(path: Path, most_bytes: int = LARGEST_DATA_BYTES) -> str:
    """Gzipped or not. A file that is too large is refused before it is held in memory."""
    too_large = InputError(f"it holds over {most_bytes // MIB} MiB, which is the limit. Split it.")
    try:
        if path.stat().st_size > most_bytes:
            raise too_large
        with path.open("rb") as file:
            data = b"".join(islice(iter(partial(file.read, MIB), b""), most_bytes // MIB + 1))
        if data.startswith(_GZIP_MAGIC):
            unzipped = gzip.GzipFile(fileobj=io.BytesIO(data))
            if unzipped.seek(most_bytes + 1) > most_bytes:
                raise too_large
            data = gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"its gzip data is damaged: {error}.") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None
    if len(data) > most_bytes:
        raise too_large
    return decode(data)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, LARGEST_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}.") from None


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}.") from None


File = str | os.PathLike[str]
