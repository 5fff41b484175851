"""Stores results that were taken elsewhere."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from autotune._api.arguments import as_list
from autotune._core import registry
from autotune._core.context import TargetName
from autotune._core.plugin import Plugin
from autotune._core.records import IMPORT_KIND, Source
from autotune._core.results import ImportReport
from autotune._core.user_plugin import user_plugin
from autotune._evidence.stored_context import find_target
from autotune._exchange.csv_results import COST_COLUMNS
from autotune._exchange.exporting import FORMAT_VERSION
from autotune._exchange.intake import Intake
from autotune._exchange.reading import expected_shape, read_results
from autotune._exchange.results_file import Item, ResultsFile
from autotune._exchange.target_column import TargetColumn
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from autotune._study.workloads import load_entries
from runners.objective import MAXIMIZE, TIME, Objective, cost_identity
from runners.runner import TRUST_OF_EVIDENCE
from runners.units import converts, is_known
from search_spaces.declared.recorded import plain_value, respelled, typed_columns
from search_spaces.errors import InputError, at, nearest, unknown
from search_spaces.fields import Given, JsonObject
from search_spaces.files.text import File
from search_spaces.space import SearchSpace
from search_spaces.target import Target

log = logging.getLogger("autotune")


def import_results(
    file: File,
    *,
    space: str,
    target: TargetName | None = None,
    problem: Sequence[str] = (),
    values: Given | None = None,
    workload: File | Sequence[File] | None = None,
    dims: Given | None = None,
    evidence: str | None = None,
    source: str | None = None,
    db: Location = None,
    objective: str | None = None,
    direction: str | None = None,
) -> ImportReport:
    """Stores every result in a file, or none. Results that were imported before are not repeated.

    For a new space, `problem` names the columns that describe the problem; the rest are the config.
    `values` and `workload` supply what the file leaves out. The cost is the file's own objective,
    unless `objective` names another of its metrics.
    """
    if evidence is not None and evidence not in TRUST_OF_EVIDENCE:
        raise unknown("evidence", evidence, TRUST_OF_EVIDENCE)
    path, given = Path(file), dict(values or {})
    with open_store(db, create=False) as store:
        stored = store.definitions(space)
    plugin = (
        registry.load(space, stored) if space in stored or registry.is_installed(space) else None
    )
    results = _read(path, plugin, problem, given, as_list(workload), dims or {}, objective)
    results = _aimed(path, results, objective, direction)
    with expected_shape(f"{path}: its export record"):
        if results.context.get("format_version", 0) > FORMAT_VERSION:
            raise InputError(f"{path}: it was exported by a newer autotune. Upgrade to read it.")
        with at(path):
            known = plugin.space if plugin else _new_space(space, results, problem, given)
            _check_columns(known, results, problem, given)
        trust = TRUST_OF_EVIDENCE[evidence] if evidence else results.trust
        origin = Source.named(
            IMPORT_KIND,
            source or results.source,
            trust,
            {**_cost_identity(known, results), **results.identity},
        )
        with open_store(db, create=True) as store:
            intake = Intake(store, known, results, origin, path.name, bool(source or evidence))
            for found, item in _with_targets(path, results, target, _finder(store, known, results)):
                with at(item.place):
                    intake.add(found, _completed(item, given, results, found))
            return intake.commit()


def _read(
    path: Path,
    plugin: Plugin | None,
    problem: Sequence[str],
    given: Given,
    workloads: Sequence[File],
    dims: Given,
    objective: str | None,
) -> ResultsFile:
    if plugin is None:
        return read_results(path, named=problem, objective=objective)
    space = plugin.space
    named = [entry.problem for entry in load_entries(plugin, workloads, dims=dims)]
    for read in plugin.recordings:
        if found := read(path, named):
            is_described = given.keys() - {field.name for field in space.config_fields}
            items = [
                Item(
                    each.place or str(path), {**stand_ins, **each.values}, each.outcome, each.target
                )
                for each in found.results
                for stand_ins in [{} if is_described else each.unless_described]
            ]
            return ResultsFile(
                items=items.copy,
                columns=[],
                unit=space.unit,
                source=found.source,
                trust=found.trust,
                scale=found.scale,
                complete=found.complete,
            )
    if workloads:
        log.warning("%s: its rows give their own problems, so --workload is not used.", path)
    fields = (*space.problem_fields, *space.config_fields)
    return read_results(path, [field for field in fields if field.name not in given], (), objective)


def _completed(item: Item, given: Given, results: ResultsFile, target: Target) -> Item:
    """With the user's pairs. In place of a column's values they would merge its rows."""
    if not (given or results.complete):
        return item
    for name, value in given.items():
        own = item.values.get(name, "") if name in results.columns else ""
        if own != "" and str(plain_value(own)).lower() != str(plain_value(value)).lower():
            raise InputError(
                f"{name} is {own}, but {name}={value} was given. "
                "KEY=VALUE is for what the file lacks: leave it out, or remove the column."
            )
    values = {**item.values, **given}
    return replace(item, values=results.complete(values, target) if results.complete else values)


def _aimed(
    path: Path, results: ResultsFile, objective: str | None, direction: str | None
) -> ResultsFile:
    """With the direction that the user gave. One that is only assumed is said."""
    name = results.objective.name
    if results.context and (objective or direction):
        raise InputError(f"{path}: an export keeps its objectives. Give --objective to a query.")
    if objective not in (None, name, *COST_COLUMNS):
        raise InputError(f'{path}: it holds only {name}, and no "{objective}".')
    is_implied = name == TIME or is_known(results.unit) or results.objective.direction == MAXIMIZE
    if not (direction or is_implied):
        log.warning("%s: a lower %s is taken as better. Else say --direction maximize.", path, name)
    return replace(results, objective=Objective.of(name, direction, unit=results.unit))


def _cost_identity(space: SearchSpace, results: ResultsFile) -> JsonObject:
    """A cost is kept in the space's unit, unless it does not convert into that."""
    name, unit = results.objective.name, results.unit
    if name == TIME and not space.is_users:
        return {}
    if results.context:
        return cost_identity(name, space.unit or unit)
    return cost_identity(name, space.unit if converts(unit, space.unit) else unit)


def _new_space(
    name: str, results: ResultsFile, problem: Sequence[str], given: Given
) -> SearchSpace:
    for installed in registry.installed_names():
        if nearest(name, [installed], slip=True):
            raise unknown("space", name, [installed])
    if definition := results.context.get("definition"):
        return user_plugin(name, definition).space
    problem = results.problem or problem or results.context.get("problem", ())
    for column in problem:
        if column not in (*results.columns, *given):
            raise unknown("problem column", column, results.columns)
    config = [column for column in results.columns if column not in (*problem, *given)]
    if not config:
        raise InputError("no column is left to be the config.")
    problems = {column: results.values_of(column) for column in problem if column not in given}
    definition = {
        "unit": results.unit if results.objective.name == TIME else "",
        "problem": typed_columns(problems | {column: [value] for column, value in given.items()}),
        "config": typed_columns({column: results.values_of(column) for column in config}),
    }
    return user_plugin(name, definition).space


def _check_columns(
    space: SearchSpace, results: ResultsFile, problem: Sequence[str], given: Given
) -> None:
    names = [field.name for field in space.problem_fields]
    if set(problem) - set(names):
        listed = ", ".join(names) or "none"
        raise InputError(f'the problem columns of space "{space.name}" are: {listed}.')
    exported, stored = results.context.get("definition") or {}, space.definition()
    if any(exported.get(k, stored.get(k)) != stored.get(k) for k in ("parameters", "constraints")):
        message = 'space "%s" is declared otherwise here. What that rules out stays unused.'
        log.warning(message, space.name)
    config = [field.name for field in space.config_fields]
    for name in given.keys() - {*names, *config}:
        raise unknown("key", name, [*names, *config])
    if space.is_users and not results.context:
        _require_spellings_kept(space, results)
    # A user's space has no defaults to fill a missing parameter with.
    for name in config if space.is_users and not results.context else ():
        if name not in (*results.columns, *given):
            raise InputError(f'column "{name}" is missing. It has: {", ".join(results.columns)}.')


def _require_spellings_kept(space: SearchSpace, results: ResultsFile) -> None:
    """A column that held numbers so far would turn this file's text into numbers too."""
    fields = (*space.problem_fields, *(() if space.is_declared else space.config_fields))
    for field in fields:
        if field.type in (int, float) and field.name in results.columns:
            for text in respelled(results.values_of(field.name), among_numbers=True)[:1]:
                raise InputError(
                    f'{field.name} "{text}" would become {plain_value(text)}, since that column of '
                    f'space "{space.name}" holds numbers. Write it so, or use another space.'
                )


def _finder(store: Store, space: SearchSpace, results: ResultsFile) -> Callable[[str], Target]:
    exported = results.context.get("targets", {})

    def find(name: str) -> Target:
        if name in exported:
            return store.target(space.name, name) or Target(name, exported[name])
        return find_target(store, space, name)

    return find


def _with_targets(
    path: Path, results: ResultsFile, flag: TargetName | None, find: Callable[[str], Target]
) -> Iterator[tuple[Target, Item]]:
    column = TargetColumn(flag, find, default=results.target)
    for item in results.items():
        target = column.target_of(item.target, item.place, exact=bool(item.record))
        if target:
            yield target, item
    if not column.seen:
        raise InputError(f"{path}: it holds no results.")
    column.require_a_row(path)
