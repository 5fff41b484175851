"""Checks a CSV file's columns against the fields that it should hold."""

import logging
from collections.abc import Iterable, Sequence
from typing import Protocol

from search_spaces.errors import InputError, nearest, unknown
from search_spaces.files.csv_file import Sheet, read_sheet
from search_spaces.files.text import File

log = logging.getLogger("autotune")


class Expected(Protocol):
    """A column, such as a `Field`. One whose default is None is required."""

    @property
    def name(self) -> str: ...
    @property
    def default(self) -> object: ...


def read_columns(
    file: File, fields: Sequence[Expected], others: Iterable[str] = (), *, strict: bool = True
) -> Sheet:
    known = [*(field.name for field in fields), *others]
    sheet = read_sheet(file, known)
    check_columns(sheet, fields, known, strict=strict)
    return sheet


def check_columns(
    sheet: Sheet, fields: Sequence[Expected], others: Iterable[str], *, strict: bool = True
) -> None:
    """Requires every field with no default. If `strict`, no column may look like a misspelt one."""
    known = [*(field.name for field in fields), *others]
    sheet.require([field.name for field in fields if field.default is None], known)
    absent = [name for name in known if name not in sheet.columns]
    for column in sheet.columns:
        # Left unread, `bacth` would silently make every problem a batch of one.
        if column not in known and nearest(column, absent, slip=True):
            message = f"{sheet.path}: {unknown('column', column, [], also=absent)}"
            if strict:
                raise InputError(message)
            log.warning("%s", message)
