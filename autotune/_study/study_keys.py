"""The keys of a study file, and the type of each."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from autotune._search.plan import SearchSettings
from autotune._tables.settings import TableSettings
from search_spaces.errors import InputError
from search_spaces.files.sections import Section, validated
from search_spaces.files.text import File, read_toml

FORMAT_VERSION = 1
_ONE_OR_SEVERAL = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class _Runner(Section):
    """Its other keys belong to the runner."""

    model_config = ConfigDict(extra="allow")
    kind: str | None = None
    verify: bool = False


class StudyKeys(Section):
    format_version: int = FORMAT_VERSION
    space: Any
    targets: list[str] = Field(default=[])
    workload: Annotated[list[str], _ONE_OR_SEVERAL] = Field(default=[])
    problems: list[dict[str, Any]] = Field(default=[])
    dims: dict[str, Annotated[list[int], _ONE_OR_SEVERAL]] = Field(default={})
    defaults: dict[str, Any] = Field(default={})
    ranges: Annotated[list[dict[str, Any]], _ONE_OR_SEVERAL] = Field(default=[])
    draws: int | None = None
    baseline: str | None = None
    options: dict[str, Any] = Field(default={})
    search: SearchSettings = SearchSettings()
    runner: _Runner = _Runner()
    table: TableSettings = TableSettings()

    def files(self, study: Path) -> list[Path]:
        return list(dict.fromkeys(study.parent / name for name in self.workload))


def flags_in(given: object) -> list[str]:
    """The value of `runner.flags`."""
    if not isinstance(given, list) or not all(isinstance(flag, str) for flag in given):
        raise InputError(f'flags must be a list such as ["--iree-opt-level=O3"], not {given!r}.')
    return given


def is_study(file: File) -> bool:
    return Path(file).suffix.lower() == ".toml"


def read_keys(path: Path) -> StudyKeys:
    data = read_toml(path)
    if isinstance(version := data.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(f"format {version} is newer than this autotune reads. Upgrade it.")
    keys = validated(StudyKeys, data)
    for name in filter(is_study, keys.workload):
        raise InputError(f'its workload "{name}" is a study too. Copy the keys of that one here.')
    if keys.draws is not None and not keys.ranges:
        raise InputError('"draws" counts the problems that are drawn from "ranges". Add those.')
    return keys
