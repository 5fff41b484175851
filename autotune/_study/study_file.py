"""Study files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._core.plugin import Plugin
from autotune._core.records import Entry
from autotune._search.plan import SearchSettings
from autotune._search.strategies.samplers import SAMPLERS
from autotune._study.builds import Build, BuildRequest
from autotune._study.ranges import example_rows
from autotune._study.sizes import Sizes, parse_dims
from autotune._study.spaces import declared_in, names_t1, plugin_for
from autotune._study.study_keys import StudyKeys, flags_in, read_keys
from autotune._study.study_runners import make_runner
from autotune._study.workloads import study_entries
from autotune._tables.emit.outputs import writers
from autotune._tables.settings import TableSettings
from runners.runner import Runner
from search_spaces.errors import InputError, at, unknown
from search_spaces.fields import Given
from search_spaces.files.csv_file import read_sheet
from search_spaces.files.sections import validated
from search_spaces.files.text import File
from search_spaces.problem_sheets import LABELS
from search_spaces.target import Target, is_file
from search_spaces.values import scalar
from search_spaces.workloads import combinations


@dataclass(frozen=True)
class Study:
    name: str
    contexts: Sequence[Context]
    """One a target."""
    entries: Sequence[Entry]
    workloads: Sequence[Path]
    sizes: Sizes
    """Every value of each of its `dims`."""
    options: dict[str, Any]
    """As the file gave them."""
    runner: Runner
    verifier: Runner | None
    search: SearchSettings
    tables: TableSettings
    builds: Sequence[Build] = ()
    """One a target, where a real compiler decides the problems. `entries` are then the first's."""


def load_study(
    file: File, targets: Sequence[TargetName], *, jobs: int = 1, **search: float | None
) -> Study:
    """Reads and checks the whole study. `targets` and `search` override the file's."""
    path = Path(file)
    with at(path):
        given = read_keys(path)
        plugin = study_plugin(path, given)
        with at("runner"):
            keys = dict(given.runner.model_extra or {})
            flags = flags_in(keys.pop("flags", [])) if plugin.with_flags else []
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
    overrides: dict[str, float | None] = {
        name: value for name, value in search.items() if value is not None
    }
    if "total" in overrides:
        # The file's budget would cap a total that was asked for outright.
        overrides = {"budget": None} | overrides
    found = _distinct(found, path)
    if flags and plugin.with_flags:
        with at(path), at("runner.flags"):
            found = [plugin.with_flags(target, flags, path.parent) for target in found]
    study = Study(
        name=path.stem,
        contexts=[Context.of(plugin, target, given.options, given.baseline) for target in found],
        entries=(),
        workloads=given.files(path),
        sizes=parse_dims(given.dims),
        options=given.options,
        runner=runner,
        verifier=verifier,
        search=validated(SearchSettings, given.search.model_dump() | overrides),
        tables=_tables(given, plugin),
    )
    builds = _builds(study, path, given, keys, jobs)
    entries = builds[0].parts[0].entries if builds else study_entries(plugin, path, given)
    return replace(study, entries=entries, builds=builds)


def _builds(
    study: Study, path: Path, given: StudyKeys, runner_settings: Given, jobs: int
) -> list[Build]:
    builder = study.contexts[0].plugin.builder
    requests = (
        BuildRequest(
            context=context,
            workloads=study.workloads,
            every_dims=combinations(study.sizes),
            load_entries=lambda plugin: study_entries(plugin, path, given),
            runner=study.runner,
            runner_settings=runner_settings,
            verifier=study.verifier,
            has_own_baseline=context.heuristic != context.plugin.heuristic(),
            formats=study.tables.formats,
            jobs=jobs,
        )
        for context in study.contexts
    )
    return list(filter(None, map(builder, requests))) if builder else []


def study_plugin(path: Path, given: StudyKeys) -> Plugin:
    if isinstance(given.space, str) and not names_t1(given.space):
        return registry.load(given.space)
    table = {"t1": given.space} if isinstance(given.space, str) else given.space
    if not isinstance(table, dict):
        raise InputError(f"space should be a name, a T1 file or a table, not {table!r}.")
    rows = list(given.problems)
    for file in given.files(path):
        # The names that the study uses tell the header's row and its letter case.
        named = re.findall(r"\{(\w+)\}", repr(given.runner.model_extra))
        named += re.findall(r"[A-Za-z_]\w*", repr(table.get("constraints", "")))
        sheet = read_sheet(file, [*LABELS, *named, *given.defaults], types={"count": float})
        columns = [column for column in sheet.columns if column not in LABELS]
        for row in sheet:
            with at(row.place):
                rows.append(sheet.values(row, columns))
    with at("ranges"):
        rows += [row for ranges in given.ranges for row in example_rows(ranges)]
    rows = [row | {n: v for n, v in given.defaults.items() if row.get(n, "") == ""} for row in rows]
    problems = [{name: v for name, v in row.items() if name not in LABELS} for row in rows]
    with at("problems"):
        for value in (value for problem in problems for value in problem.values()):
            scalar(value)
    with at("space"):
        space = declared_in(table, path.parent, list(problems[0]) if problems else [])
    return plugin_for(space, problems, (given.runner.model_extra or {}).get("unit", ""))


def _tables(given: StudyKeys, plugin: Plugin) -> TableSettings:
    if "formats" in given.table.model_fields_set:
        return given.table
    formats = list(given.table.formats)
    for name in given.workload:
        formats += plugin.formats.get(Path(name).suffix.lower().lstrip("."), ())
    return given.table.model_copy(update={"formats": list(dict.fromkeys(formats))})


def _distinct(targets: Sequence[Target], path: Path) -> list[Target]:
    by_name: dict[str, Target] = {}
    for target in targets:
        if by_name.setdefault(target.name, target).fields != target.fields:
            raise InputError(
                f'{path}: two different targets are named "{target.name}". Rename one.'
            )
    return list(by_name.values())
