"""Reads the text, TOML and JSON files that users hold."""

import gzip
import io
import json
import os
import tomllib
import zlib
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError

MIB = 2**20
LARGEST_DATA_BYTES = 512 * MIB
LARGEST_TOML_BYTES = 16 * MIB
_GZIP_MAGIC = b"\x1f\x8b"
# Latin-1 takes the five bytes that Windows-1252 leaves out.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


class NotTextError(InputError):
    pass


@dataclass(frozen=True)
class Decoded:
    text: str
    """With its line ends as they were."""
    encoding: str
    """The codec that writes it back."""


def decode(data: bytes) -> Decoded:
    """Text in whichever encoding an editor or spreadsheet saved it."""
    # Imported here, so that a query which reads no file of the user's starts without it.
    from charset_normalizer import from_bytes

    # With no sample to judge, it goes by the byte-order mark and by which encoding is valid.
    # Given one, it takes some UTF-8 (symbols, a log's colours) for Windows-1252 or UTF-16.
    found = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None or "\0" in str(found):
        raise NotTextError("this is not a text file. If it should be, save it as UTF-8.")
    is_marked_utf8 = found.encoding == "utf_8" and found.bom
    return Decoded(str(found), "utf_8_sig" if is_marked_utf8 else found.encoding)


def with_unix_line_ends(text: str) -> str:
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
    return with_unix_line_ends(decode(data).text)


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
