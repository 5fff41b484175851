"""Lists the problems in a file."""

from typing import Any

from autotune._core import registry
from autotune._study.workloads import read_workload
from search_spaces.fields import Given
from search_spaces.files.text import File


def workload(space: str, file: File, *, dims: Given | None = None) -> list[dict[str, Any]]:
    """The distinct problems in a file, each with its `name` and its total `count`.

    `dims` gives values to the sizes that a model leaves open.
    """
    entries = read_workload(registry.load(space), file, dims or {})
    return [{"name": entry.name, **entry.problem, "count": entry.count} for entry in entries]
