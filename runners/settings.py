"""The keys that runners take from a study's `[runner]`, to be read with `parse_fields`."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError, at
from search_spaces.fields import Field
from search_spaces.files.text import read_bytes

LONGEST_WAIT_S = 10**6


def seconds(name: str, default: float) -> Field:
    def parse(given: Any) -> float:
        if type(given) not in (int, float) or not 0 < given <= LONGEST_WAIT_S:
            raise InputError(f"{name} must be from above 0 to {LONGEST_WAIT_S:,} s, not {given!r}.")
        return float(given)

    return Field(name, float, parse, default)


def strings(name: str, default: tuple[str, ...] | None = None) -> Field:
    """A list, such as a command's arguments. With no default it is required, and not empty."""

    def parse(given: Any) -> tuple[str, ...]:
        is_list = isinstance(given, list | tuple) and (given or default is not None)
        if not is_list or any(type(item) not in (str, int, float) for item in given):
            raise InputError(f'{name} must be a list such as ["a", "b"], not {given!r}.')
        return tuple(map(str, given))

    return Field(name, tuple, parse, default)


def watched(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """A digest of each file, for a runner's identity."""
    digests = {}
    for name in names:
        with at(f"watched file {folder / name}"):
            digests[name] = hashlib.sha256(read_bytes(folder / name)).hexdigest()
    return digests
