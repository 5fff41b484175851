"""Parses a file, and carries out one task on it."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from iree.compiler import ir

from runners.mma.iree.child import modules, specs

TASKS: Mapping[str, Callable[..., dict[str, Any]]] = {
    "products": modules.products,
    "split": modules.split,
    "rules": specs.rules,
}


def answer(task: str, path: str, options: Mapping[str, str]) -> dict[str, Any]:
    with ir.Context(), ir.Location.unknown():
        try:
            module = ir.Module.parseFile(path)
        except ir.MLIRError as error:
            first = error.error_diagnostics[0]
            place = re.search(r":(\d+):(\d+)", str(first.location))
            where = f"line {place[1]}, column {place[2]}: " if place and place[1] != "0" else ""
            return {"error": where + first.message}
        return TASKS[task](module.operation, **options)
