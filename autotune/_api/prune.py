"""Finds and removes stale results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from autotune._core import registry
from autotune._core.context import Context
from autotune._core.plugin import Plugin
from autotune._core.records import IMPORT_KIND, Source
from autotune._store.connection import Location
from autotune._store.listing import StoredRun, stored_runs
from autotune._store.pruning import delete_runs
from autotune._store.store import Store, open_store
from search_spaces.errors import InputError, unknown

Runs = Sequence[StoredRun]


@dataclass(frozen=True, kw_only=True)
class Stale:
    space: str
    target: str
    source: str
    reason: str
    results: int


def prune(
    *, study: str | None = None, superseded: bool = False, delete: bool = False, db: Location = None
) -> list[Stale]:
    """Finds the results that no query reads any more, and with `delete` removes them.

    Those are predictions and simulations made with other figures than their target's today.
    `superseded` adds measurements of an earlier command, function or tool version.
    Naming a `study`, or an imported file, takes its results instead, whatever they are.
    """
    with open_store(db, create=False) as store:
        runs = stored_runs(store)
        groups = _stale(store, runs, superseded) if study is None else _of_study(runs, study)
        doomed = list(groups)
        found = [_described(store, group, reason) for group, reason in doomed]
    if delete and doomed:
        with open_store(db, create=True) as store:
            delete_runs(store, [run.id for group, _ in doomed for run in group])
            store.commit()
    return found


def _described(store: Store, runs: Runs, reason: str) -> Stale:
    return Stale(
        space=runs[0].space,
        target=runs[0].target,
        source=store.source(runs[0].source_id).name,
        reason=reason,
        results=sum(run.stored for run in runs),
    )


def _grouped(runs: Runs) -> dict[tuple[str, str, str], Runs]:
    """By space, target and source."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.space, run.target, run.source_id].append(run)
    return dict(groups)


def _of_study(runs: Runs, name: str) -> Iterator[tuple[Runs, str]]:
    own = [run for run in runs if run.name == name]
    if not own:
        raise unknown("study", name, dict.fromkeys(run.name for run in runs))
    for group in _grouped(own).values():
        yield group, f"of {name}"


def _stale(store: Store, runs: Runs, superseded: bool) -> Iterator[tuple[Runs, str]]:
    definitions = store.definitions()
    groups = _grouped(runs)
    for space, target in sorted({(run.space, run.target) for run in runs}):
        if not (definitions[space] or registry.is_installed(space)):
            continue
        plugin = registry.load(space, definitions)
        working_kinds: set[str] = set()
        for source in store.sources(space, target):
            group = groups.get((space, target, source.id), ())
            if not any(run.stored for run in group):
                continue
            if source.kind in plugin.built_in_runners:
                if _is_retired(store, plugin, target, source):
                    yield group, "made with other figures"
            elif superseded and source.kind in working_kinds:
                yield group, f"superseded by a later {source.kind}"
            if source.kind != IMPORT_KIND and any(run.stored > run.failed for run in group):
                working_kinds.add(source.kind)


def _is_retired(store: Store, plugin: Plugin, name: str, source: Source) -> bool:
    """Under the target as it was last used, and under the built-in one of its name too."""
    space = plugin.space
    targets = [space.restore_target(each) for each in [store.target(space.name, name)] if each]
    with suppress(InputError):
        targets.append(space.target(name))
    return all(Context.of(plugin, target).is_retired(source) for target in targets)
