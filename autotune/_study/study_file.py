"""Study files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._core.plugin import Plugin
from autotune._core.records import Entry
from autotune._search.plan import SearchSettings
from autotune._search.strategies.samplers import SAMPLERS
from autotune._study.spaces import declared_in, names_t1, plugin_for
from autotune._study.study_runners import make_runner
from autotune._study.workloads import LABELS, inline_entry, merged, read_workload
from autotune._tables.emit.outputs import writers
from autotune._tables.settings import TableSettings
from runners.runner import Runner
from search_spaces.declared.declaration import scalar
from search_spaces.errors import InputError, at, unknown
from search_spaces.files.csv_file import read_sheet
from search_spaces.files.sections import Section, validated
from search_spaces.files.text import File, read_toml
from search_spaces.target import Target, is_file

FORMAT_VERSION = 1


class _Runner(Section):
    """Its other keys belong to the runner."""

    model_config = ConfigDict(extra="allow")
    kind: str | None = None
    verify: bool = False


class _StudyFile(Section):
    format_version: int = FORMAT_VERSION
    space: Any
    targets: list[str] = Field(default=[])
    workload: str | None = None
    problems: list[dict[str, Any]] | None = None
    dims: dict[str, int] = Field(default={})
    baseline: str | None = None
    options: dict[str, Any] = Field(default={})
    search: SearchSettings = SearchSettings()
    runner: _Runner = _Runner()
    table: TableSettings = TableSettings()


@dataclass(frozen=True)
class Study:
    name: str
    contexts: Sequence[Context]
    """One a target."""
    entries: Sequence[Entry]
    workload: Path | None
    dims: dict[str, int]
    options: dict[str, Any]
    """As the file gave them."""
    runner: Runner
    verifier: Runner | None
    search: SearchSettings
    tables: TableSettings


def load_study(file: File, targets: Sequence[TargetName], **search: float | None) -> Study:
    """Reads and checks the whole study. `targets` and `search` override the file's."""
    path = Path(file)
    with at(path):
        data = read_toml(path)
        if isinstance(version := data.get("format_version"), int) and version > FORMAT_VERSION:
            raise InputError(f"format {version} is newer than this autotune reads. Upgrade it.")
        given = validated(_StudyFile, data)
        plugin = _plugin(path, given)
        with at("runner"):
            keys = dict(given.runner.model_extra or {})
            runner = make_runner(plugin, given.runner.kind, keys, path.parent)
            if given.runner.verify and not plugin.verifier:
                raise InputError(f'space "{plugin.space.name}" has no compiler to verify with.')
            verifier = plugin.verifier() if plugin.verifier and given.runner.verify else None
        with at("baseline"):
            plugin.heuristic(given.baseline)
        with at("options"):
            plugin.space.options(given.options)
        if given.search.sampler not in SAMPLERS:
            raise unknown("search.sampler", given.search.sampler, SAMPLERS)
        for suffix in given.table.formats:
            if suffix not in writers(plugin):
                raise unknown("table.formats: format", suffix, writers(plugin))
        local = None if targets or given.targets else runner.local_target()
        if not (targets or given.targets or local):
            raise InputError('key "targets" is missing or empty. Add it, or pass --target.')
        with at("targets"):
            names = [] if targets else given.targets
            found = [plugin.space.target(str(path.parent / n) if is_file(n) else n) for n in names]
    found += [plugin.space.target(str(target)) for target in targets] + ([local] if local else [])
    overrides = {name: value for name, value in search.items() if value is not None}
    return Study(
        name=path.stem,
        contexts=[
            Context.of(plugin, target, given.options, given.baseline)
            for target in _distinct(found, path)
        ],
        entries=_entries(path, given, plugin),
        workload=path.parent / given.workload if given.workload else None,
        dims=given.dims,
        options=given.options,
        runner=runner,
        verifier=verifier,
        search=validated(SearchSettings, given.search.model_dump() | overrides),
        tables=_tables(given, plugin),
    )


def _plugin(path: Path, given: _StudyFile) -> Plugin:
    if isinstance(given.space, str) and not names_t1(given.space):
        return registry.load(given.space)
    table = {"t1": given.space} if isinstance(given.space, str) else given.space
    if not isinstance(table, dict):
        raise InputError(f"space should be a name, a T1 file or a table, not {table!r}.")
    rows = list(given.problems or ())
    if given.workload is not None:
        # The names that the study uses tell the header's row and its letter case.
        named = re.findall(r"\{(\w+)\}", repr(given.runner.model_extra))
        named += re.findall(r"[A-Za-z_]\w*", repr(table.get("constraints", "")))
        sheet = read_sheet(path.parent / given.workload, [*LABELS, *named])
        rows += [sheet.values(row, sheet.columns) for row in sheet]
    problems = [{name: v for name, v in row.items() if name not in LABELS} for row in rows]
    with at("problems"):
        for value in (value for problem in problems for value in problem.values()):
            scalar(value)
    with at("space"):
        space = declared_in(table, path.parent, list(problems[0]) if problems else [])
    return plugin_for(space, problems, str((given.runner.model_extra or {}).get("unit", "")))


def _tables(given: _StudyFile, plugin: Plugin) -> TableSettings:
    if "formats" in given.table.model_fields_set:
        return given.table
    more = plugin.formats.get(Path(given.workload or "").suffix.lower().lstrip("."), ())
    return given.table.model_copy(update={"formats": [*given.table.formats, *more]})


def _distinct(targets: Sequence[Target], path: Path) -> list[Target]:
    by_name: dict[str, Target] = {}
    for target in targets:
        if by_name.setdefault(target.name, target).fields != target.fields:
            raise InputError(
                f'{path}: two different targets are named "{target.name}". Rename one.'
            )
    return list(by_name.values())


def _entries(path: Path, given: _StudyFile, plugin: Plugin) -> list[Entry]:
    if given.workload is None and not given.problems:
        if not plugin.space.problem_fields:
            return [Entry({})]
        raise InputError(f'{path}: it has no problems. Give "workload" or "problems".')
    entries = (
        []
        if given.workload is None
        else read_workload(plugin, path.parent / given.workload, given.dims)
    )
    for number, values in enumerate(given.problems or (), 1):
        with at(f"{path}: problems, item {number}"):
            entries.append(inline_entry(plugin.space, values))
    return merged(entries)
