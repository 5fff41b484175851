"""Users' spaces, as a study file or a command names them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from autotune._core import registry
from autotune._core.plugin import Plugin
from autotune._core.user_plugin import user_plugin
from autotune._exchange.reading import read_results
from runners.objective import TIME, implied_name
from search_spaces.declared.declaration import Space
from search_spaces.declared.definition import define, originals
from search_spaces.declared.recorded import plain_value
from search_spaces.errors import InputError, at
from search_spaces.files.sections import Section, validated
from search_spaces.values import problem_value


class _SpaceTable(Section):
    name: str | None = None
    parameters: dict[str, Any] | None = None
    t1: str | None = None
    configs: str | None = None
    constraints: list[str] = Field(default=[])
    baseline: dict[str, Any] | None = None
    model: str | None = None
    only_if: dict[str, str] | None = None


def declared_in(table: dict[str, Any], folder: Path, problem_columns: Sequence[str]) -> Space:
    """The space of a study's `[space]`."""
    given = validated(_SpaceTable, table)
    if sum(each is not None for each in (given.parameters, given.t1, given.configs)) != 1:
        raise InputError('give one of "parameters", "t1" and "configs".')
    guidance: dict[str, Any] = {"baseline": given.baseline, "model": given.model}
    if given.t1 is not None:
        read = Space.from_t1(folder / given.t1)
        guidance["baseline"] = given.baseline or read.baseline
        constraints = [*read.constraints, *given.constraints]
        return Space(
            given.name or read.name, read.parameters, constraints, only_if=given.only_if, **guidance
        )
    if given.name is None:
        raise InputError('key "name" is missing.')
    if given.configs is not None:
        if given.only_if:
            raise InputError('"only_if" does not go with "configs", which are listed as they are.')
        rows = (
            item.record.get("exact")
            or {
                name: plain_value(v)
                for name, v in item.values.items()
                if name not in problem_columns
            }
            for item in read_results(folder / given.configs).items()
        )
        return Space.from_configs(given.name, rows, given.constraints, **guidance)
    return Space(
        given.name, given.parameters or {}, given.constraints, only_if=given.only_if, **guidance
    )


def plugin_for(space: Space, problems: Sequence[Mapping[str, Any]], unit: object = "") -> Plugin:
    """The space, with the columns that these problems have. It keeps only a time's `unit`."""
    if registry.is_installed(space.name):
        raise InputError(f'"{space.name}" is a built-in space. Give yours another name.')
    columns = dict.fromkeys(name for problem in problems for name in problem)
    given = {name: [problem.get(name, "") for problem in problems] for name in columns}
    with at("problem"):
        values = {name: list(map(problem_value, column)) for name, column in given.items()}
    is_time = isinstance(unit, str) and implied_name(unit) == TIME
    with at(f'space "{space.name}"'):
        definition = define(space, values, str(unit) if is_time else "")
        plugin = user_plugin(space.name, definition, space.model)
    plugin.space.originals = originals(space) | {
        (name, stored): value
        for name in columns
        for stored, value in zip(values[name], given[name], strict=True)
        if isinstance(stored, str) and not isinstance(value, str)
    }
    return plugin


def names_t1(space: str) -> bool:
    return space.lower().endswith((".json", ".json.gz"))
