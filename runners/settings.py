"""What the keys of a study's `[runner]` are made of. Each runner has a Section of its own."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from search_spaces.errors import InputError, at
from search_spaces.fields import LARGEST_SIZE, whole_number
from search_spaces.files.sections import Section
from search_spaces.files.text import read_bytes

LONGEST_WAIT_S = 10**6
MOST_REPEATS = 10_000


def _count(given: Any, key: ValidationInfo) -> int:
    if type(given) is int:
        return given
    return whole_number(str(key.field_name), 0, LARGEST_SIZE, given)


def _words(given: Any, key: ValidationInfo) -> list[str]:
    is_list = isinstance(given, list | tuple)
    if not is_list or any(type(item) not in (str, int, float) for item in given):
        raise InputError(f'{key.field_name} must be a list such as ["a", "b"], not {given!r}.')
    return list(map(str, given))


def _command(given: Any, key: ValidationInfo) -> list[str]:
    words = _words(given, key)
    if not words:
        raise InputError(f'{key.field_name} must be a list such as ["a", "b"], not [].')
    return words


Seconds = Annotated[float, Field(gt=0, le=LONGEST_WAIT_S)]
Count = Annotated[int, BeforeValidator(_count)]
"""A whole number, however it is written."""
Text = Annotated[str, BeforeValidator(lambda given: str(given))]
"""A name, which may be written as a number."""
Words = Annotated[list[str], BeforeValidator(_words)]
Command = Annotated[list[str], BeforeValidator(_command)]


class ToolSettings(Section):
    """For the runner of one space's own tool or device. A key that is left blank is not set."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        blank = [key for key in cls.model_fields if given.get(key) in (None, "")]
        return {key: value for key, value in given.items() if key not in blank}


def watched(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """A digest of each file, for a runner's identity."""
    digests = {}
    for name in names:
        with at(f"watched file {folder / name}"):
            digests[name] = hashlib.sha256(read_bytes(folder / name)).hexdigest()
    return digests
