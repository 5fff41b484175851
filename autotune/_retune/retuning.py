"""Retunes a heuristic's constants for a workload, on each of several targets."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from autotune._core import registry
from autotune._core.context import Setting, TargetName
from autotune._core.plugin import Plugin
from autotune._core.records import Entry, Source
from autotune._evidence.reader import Reader
from autotune._evidence.stored_context import find_target
from autotune._retune.assessment import assess
from autotune._retune.costs import Costs, Row, live_row, stored_row
from autotune._retune.header import header
from autotune._retune.landscape import Landscape
from autotune._retune.results import RUN_NAME, Retuned, RetuneReport, record
from autotune._retune.selection import choose_heuristic, choose_parameters, default_workload
from autotune._run import DEFAULT_OUT
from autotune._search.execution.evaluator import Evaluator
from autotune._search.execution.workers import Workers
from autotune._search.tuning import Progress
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from autotune._tables.emit.outputs import safe_stem
from autotune._workload import read_workload
from runners.runner import Runner, Trust
from search_spaces.errors import InputError, NoResultError
from search_spaces.files.output import make_folder, write_file
from search_spaces.files.text import File
from search_spaces.heuristic import Heuristic
from search_spaces.target import Target

RIVALS = 32
"""How many of the model's favourites are evaluated to find each problem's best."""
log = logging.getLogger("autotune")


def retune(
    space: str,
    *,
    target: TargetName | Sequence[TargetName] = (),
    workload: File | None = None,
    dims: Mapping[str, Any] | None = None,
    heuristic: str | None = None,
    parameters: Sequence[str] = (),
    runner: str | None = None,
    source: str | None = None,
    options: Mapping[str, Any] | None = None,
    out: File = DEFAULT_OUT,
    db: Location = None,
    progress: Progress | None = None,
) -> RetuneReport:
    """The values of a heuristic's parameters that minimise a workload's weighted time.

    Costs come from `runner`, or from the stored results of `source`. With neither, stored
    measurements are used where a problem has them, and the built-in simulator elsewhere.
    """
    if runner and source:
        raise InputError("give a runner to evaluate with, or a source to read, but not both.")
    if dims and workload is None:
        raise InputError("dims are the open sizes of a model. Name its file with --workload.")
    plugin = registry.load(space)
    rule, evaluating = (
        choose_heuristic(plugin, heuristic),
        None if source else plugin.runner(runner),
    )
    entries = [] if workload is None else read_workload(plugin, workload, dims or {})
    with open_store(db, create=False) as store:
        targets = _targets(store, plugin, target, evaluating)
        settings = [Setting.of(plugin, each, options, rule.name) for each in targets]
        for setting in settings:
            Reader(store, setting, source)  # Refuses an unknown source before anything is written.
    wanted = [parameters] if isinstance(parameters, str) else parameters
    names = [choose_parameters(rule, each, wanted) for each in settings]
    make_folder(Path(out))
    with open_store(db, create=True) as store:
        job = _Job(store, rule, entries, evaluating, bool(runner), source, progress)
        results = [job.run(setting, each) for setting, each in zip(settings, names, strict=True)]
    path = Path(out, f"{safe_stem(space, rule.name)}_retuned.hpp")
    write_file(path, header(rule, settings, results))
    return RetuneReport(space=space, targets=results, files=[path])


def _targets(
    store: Store, plugin: Plugin, given: TargetName | Sequence[TargetName], runner: Runner | None
) -> list[Target]:
    by_name: dict[str, Target] = {}
    for name in [given] if isinstance(given, str | os.PathLike) else given:
        target = find_target(store, plugin.space, name)
        if by_name.setdefault(target.name, target).fields != target.fields:
            raise InputError(f'two different targets are named "{target.name}". Rename one.')
    if by_name:
        return list(by_name.values())
    if local := runner and runner.local_target():
        return [local]
    raise InputError(
        f"name a target with --target. `autotune targets {plugin.space.name}` lists them."
    )


@dataclass(frozen=True)
class _Job:
    store: Store
    heuristic: Heuristic
    entries: Sequence[Entry]
    """Empty if no workload was given."""
    runner: Runner | None
    runner_only: bool
    source: str | None
    progress: Progress | None

    def run(self, setting: Setting, names: Sequence[str]) -> Retuned:
        store, target, rows = self.store, setting.target, self._rows(setting)
        evaluator = None
        if self.runner and (live := [row for row in rows if row.live]):
            run = store.begin_run(setting.space, target, live[0].evidence.source, RUN_NAME, {})
            store.add_workload(run, [row.entry for row in live])
            evaluator = Evaluator(store, run, self.runner, target, Workers(1))
        landscape = Landscape(Costs(setting, rows, evaluator), self.heuristic, names)
        rivals = (
            setting.ranked(row.entry.problem, RIVALS)[0].configs if row.live else None
            for row in rows
        )
        wanted = [
            [*reachable, *(configs.take(slice(RIVALS)).rows() if configs else ())]
            for reachable, configs in zip(landscape.reachable({}), rivals, strict=True)
        ]
        landscape.costs.fill(wanted, self._phase(f"{target.name}: evaluate"))
        if not any(row.evidence.usable for row in rows):
            raise NoResultError(f"on {target.name}, no config of any problem has a cost.")
        fitting, is_sample = self._phase(f"{target.name}: fit"), not (self.entries or self.source)
        result = assess(landscape, self.heuristic.name, names, fitting, is_sample=is_sample)
        if evaluator:
            store.finish_run(evaluator.run)
        record(store, setting.space, target, rows[0].evidence.source, result)
        return result

    def _phase(self, name: str) -> Callable[[int, int], None]:
        return partial(self.progress or (lambda *_: None), name)

    def _rows(self, setting: Setting) -> list[Row]:
        store, name, runner = self.store, setting.target.name, self.runner
        reader, entries = Reader(store, setting, self.source), self.entries
        if not entries and self.source:
            entries = store.workload(setting.space.name, name)
        elif not entries:
            entries = default_workload(setting.plugin, self.heuristic)
        above = max(Trust) if self.runner_only else runner.trust if runner else 0
        source = Source.of(runner, setting.target) if runner else None
        rows = []
        for entry in (entry for entry in entries if setting.baseline(entry.problem)):
            if stored := stored_row(reader, setting, entry, above):
                rows.append(stored)
            elif source:
                rows.append(live_row(store, setting, entry, source))
        cause = f"{self.heuristic.name} chooses no config"
        if self.source:
            cause += f", or {self.source} does not compare its choice with another"
        if not rows:
            why = setting.ranked(entries[0].problem, 1)[0].notes if entries and runner else ()
            raise NoResultError(
                " ".join([f"on {name}, no problem is left to retune on: {cause}.", *why])
            )
        if len(rows) < len(entries):
            log.warning("%s: %d problems are left out: %s.", name, len(entries) - len(rows), cause)
        if 0 < (read := sum(not row.live for row in rows)) < len(rows):
            log.warning("%s: %d of %d problems have stored measurements.", name, read, len(rows))
        return rows
