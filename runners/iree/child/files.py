"""Parses a file."""

import re
from collections.abc import Callable
from typing import Any

from iree.compiler import ir


def with_module(path: str, question: Callable[[Any], Any]) -> tuple[Any, str]:
    """The answer for the file's module, or else the parser's error."""
    with ir.Context(), ir.Location.unknown():
        try:
            module = ir.Module.parseFile(path)
        except ir.MLIRError as error:
            first = error.error_diagnostics[0]
            place = re.search(r":(\d+):(\d+)", str(first.location))
            where = f"line {place[1]}, column {place[2]}: " if place and place[1] != "0" else ""
            return None, where + first.message
        return question(module.operation), ""
