"""Retunes a heuristic's constants for a workload, on each of several targets."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from autotune._api.arguments import as_list
from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._core.plugin import Plugin
from autotune._evidence.reader import Reader
from autotune._evidence.stored_context import find_target
from autotune._retune.header import header
from autotune._retune.results import RetuneReport
from autotune._retune.retuning import Retuning
from autotune._retune.selection import choose_heuristic, choose_parameters
from autotune._retune.stamp import Stamp, stamped
from autotune._search.progress import Progress
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from autotune._study.starters import default_workload
from autotune._study.workloads import load_entries
from autotune._tables.emit.outputs import DEFAULT_OUT, safe_stem
from runners.runner import Runner
from search_spaces.errors import InputError
from search_spaces.fields import Given
from search_spaces.files.output import make_folder, write_file
from search_spaces.files.text import File
from search_spaces.target import Target


def retune(
    space: str,
    *,
    target: TargetName | Sequence[TargetName] = (),
    workload: File | Sequence[File] | None = None,
    dims: Given | None = None,
    defaults: Given | None = None,
    heuristic: str | None = None,
    parameters: Sequence[str] = (),
    runner: str | None = None,
    source: str | None = None,
    options: Given | None = None,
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
    files = as_list(workload)
    if dims and not files:
        raise InputError("dims are the open sizes of a model. Name its file with --workload.")
    if defaults and not files:
        raise InputError("KEY=VALUE gives a column that a file lacks. Name it with --workload.")
    plugin = registry.load(space)
    rule, evaluating = (
        choose_heuristic(plugin, heuristic),
        None if source else plugin.runner(runner),
    )
    entries = load_entries(plugin, files, dims=dims, defaults=defaults)
    with open_store(db, create=False) as store:
        targets = _targets(store, plugin, target, evaluating)
        contexts = [Context.of(plugin, each, options, rule.name) for each in targets]
        for context in contexts:
            Reader(store, context, source)  # Refuses an unknown source before anything is written.
    wanted = [parameters] if isinstance(parameters, str) else parameters
    names = [choose_parameters(rule, each, wanted) for each in contexts]
    make_folder(Path(out))
    with open_store(db, create=True) as store:
        job = Retuning(
            store=store,
            heuristic=rule,
            entries=entries,
            built_in_entries=partial(default_workload, plugin, rule),
            runner=evaluating,
            runner_only=bool(runner),
            source=source,
            progress=progress,
        )
        results = [job.run(context, each) for context, each in zip(contexts, names, strict=True)]
    path = Path(out, f"{safe_stem(space, rule.name)}_retuned.hpp")
    values = {
        result.target: {
            name: change.new
            for name, change in result.parameters.items()
            if change.new != change.old
        }
        for result in results
    }
    stamp = Stamp(space, rule.name, dict(options or {}), values)
    write_file(path, stamped(header(rule, contexts, results), stamp))
    copies = [Path(out, original.name) for original in rule.sources]
    for original, copy in zip(rule.sources, copies, strict=True):
        write_file(copy, original.read_bytes())
    return RetuneReport(space=space, targets=results, files=[path, *copies])


def _targets(
    store: Store, plugin: Plugin, given: TargetName | Sequence[TargetName], runner: Runner | None
) -> list[Target]:
    by_name: dict[str, Target] = {}
    for name in as_list(given):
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
