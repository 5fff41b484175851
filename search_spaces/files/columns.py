"""Checks a CSV file's columns against the fields that it should hold."""

import builtins
import logging
import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from search_spaces.errors import InputError, nearest, unknown
from search_spaces.files.csv_file import Sheet, read_sheet
from search_spaces.files.text import File

_OF_THE_RESULT = re.compile("out|result|acc|compute|c_")
log = logging.getLogger("autotune")


class Expected(Protocol):
    """A column, such as a `Field`. One whose default is None is required."""

    @property
    def name(self) -> str: ...
    @property
    def type(self) -> builtins.type: ...
    @property
    def default(self) -> object: ...
    @property
    def lookalikes(self) -> str: ...
    @property
    def assumption(self) -> str: ...


def types_of(fields: Iterable[Expected]) -> dict[str, type]:
    return {field.name: field.type for field in fields}


def squeezed(column: str) -> str:
    """A column's name as letters and digits alone: `Transpose A` is `transposea`."""
    return re.sub(r"[\W_]+", "", column.lower())


def read_columns(
    file: File, fields: Sequence[Expected], others: Iterable[str] = (), *, strict: bool = True
) -> Sheet:
    known = [*(field.name for field in fields), *others]
    sheet = read_sheet(file, known, types=types_of(fields))
    check_columns(sheet, fields, known, strict=strict)
    warn_of_assumptions(sheet, fields)
    return sheet


def warn_of_assumptions(sheet: Sheet, fields: Sequence[Expected]) -> None:
    for field in fields:
        if field.assumption and field.name not in sheet.columns:
            log.warning("%s: %s", sheet.path, field.assumption)


def check_columns(
    sheet: Sheet,
    fields: Sequence[Expected],
    others: Iterable[str],
    *,
    strict: bool = True,
    way_out: str = "",
) -> None:
    """Requires every field with no default. If `strict`, no column may look like a misspelt one.

    `way_out` ends the message for a missing column, whose name takes the place of its `{}`.
    """
    known = [*(field.name for field in fields), *others]
    strays = [column for column in sheet.columns if column not in known]
    for field in fields:
        for column in strays if field.lookalikes and field.name not in sheet.columns else ():
            if re.fullmatch(field.lookalikes, squeezed(column)):
                raise InputError(
                    f'{sheet.path}: column "{column}" could change the problem, and is not read '
                    f'here. Put what it says in a column "{field.name}", or remove it.'
                )
    # A result's type is no hint at the operands'.
    candidates = [column for column in strays if not _OF_THE_RESULT.match(column.lower())]
    for field in fields:
        if field.default is None and field.name not in sheet.columns:
            near = nearest(field.name, candidates)
            hint = (
                f'Is "{near}" meant to be it?' if near else f"It has: {', '.join(sheet.columns)}."
            )
            message = f'column "{field.name}" is missing. {hint} {way_out.format(field.name)}'
            raise InputError(f"{sheet.path}: {message.rstrip()}")
    absent = [name for name in known if name not in sheet.columns]
    for column in strays:
        # Left unread, `bacth` would silently make every problem a batch of one.
        if nearest(column, absent, slip=True):
            message = f"{sheet.path}: {unknown('column', column, [], also=absent)}"
            if strict:
                raise InputError(message)
            log.warning("%s", message)
