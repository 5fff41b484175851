"""The studies that ship with the package."""

from collections.abc import Sequence
from pathlib import Path

from autotune._core.plugin import Plugin
from autotune._core.records import Entry
from autotune._study.entries import inline_entry, merged
from autotune._study.study_file import load_study
from search_spaces.errors import InputError
from search_spaces.files.text import read_toml
from search_spaces.heuristic import Heuristic

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the studies inside the package; a checkout has them beside it.
STUDIES = _PACKAGE / "studies" if (_PACKAGE / "studies").is_dir() else _PACKAGE.parent / "studies"


def default_workload(plugin: Plugin, heuristic: Heuristic) -> Sequence[Entry]:
    if heuristic.sweep:
        return merged(inline_entry(plugin.space, row) for row in heuristic.sweep())
    for path in sorted(STUDIES.glob("*.toml")):
        if read_toml(path)["space"] == plugin.space.name:
            return load_study(path, ()).entries
    raise InputError(f'space "{plugin.space.name}" has no built-in problems. Give --workload.')
