"""Checks a table of a TOML file against a pydantic model, in words that a user can act on."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from search_spaces.errors import InputError, unknown


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


_TYPE = re.compile(r"str|int|float|(list|dict)\[.*\]")
SectionType = TypeVar("SectionType", bound=Section)


def validated(section: type[SectionType], data: dict[str, Any]) -> SectionType:
    try:
        return section.model_validate(data)
    except ValidationError as invalid:
        # A misspelt key also leaves one missing, and the misspelling is the better clue.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    # Where a key may have several types, pydantic adds the one that it tried.
    keys = [part for part in error["loc"] if isinstance(part, str) and not _TYPE.fullmatch(part)]
    place = ".".join(keys)
    if error["type"] == "value_error":
        raise InputError(str(error["ctx"]["error"]))
    if error["type"] == "missing":
        raise InputError(f'key "{place}" is missing.')
    if error["type"] == "extra_forbidden":
        owner: Any = section
        for part in error["loc"][:-1]:
            owner = owner.model_fields[part].annotation
        within = f"{place.rpartition('.')[0]}: key".lstrip(": ")
        raise unknown(within, error["loc"][-1], owner.model_fields)
    wanted = (
        "be a table"
        if error["type"] == "model_type"
        else error["msg"].removeprefix("Input should ")
    )
    raise InputError(f"{place} should {wanted}, not {error['input']!r}.")
