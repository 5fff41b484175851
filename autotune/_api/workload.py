"""Lists the problems in files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autotune._api.arguments import as_list
from autotune._core import registry
from autotune._core.plugin import Plugin
from autotune._study.study_keys import is_study, read_keys
from autotune._study.workloads import load_entries
from search_spaces.errors import InputError, at
from search_spaces.fields import Given
from search_spaces.files.text import File


def workload(
    space: str,
    file: File | Sequence[File],
    *,
    dims: Given | None = None,
    defaults: Given | None = None,
) -> list[dict[str, Any]]:
    """The distinct problems in one file or several, each with its `name` and its total `count`.

    `dims` gives a value, or a list of them, to each size that a model leaves open, and `defaults`
    to the columns that a file lacks. A study file stands for all of its problems.
    """
    files = as_list(file)
    if not files:
        raise InputError("name a file of problems.")
    entries = load_entries(_plugin(space, files), files, dims=dims, defaults=defaults)
    return [{"name": entry.name, **entry.problem, "count": entry.count} for entry in entries]


def _plugin(space: str, files: Sequence[File]) -> Plugin:
    """An installed space, or one that a study among the files declares."""
    for path in map(Path, files):
        if is_study(path) and not registry.is_installed(space):
            from autotune._study.study_file import study_plugin

            with at(path):
                plugin = study_plugin(path, read_keys(path))
            if plugin.space.name == space:
                return plugin
    return registry.load(space)
