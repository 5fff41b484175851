"""Finds and removes stale results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from autotune._core import registry
from autotune._core.context import Context
from autotune._core.plugin import Plugin
from autotune._core.records import Source
from autotune._evidence.versions import earlier_versions
from autotune._store.connection import Location
from autotune._store.listing import StoredRun, stored_runs
from autotune._store.pruning import delete_runs
from autotune._store.sources import uses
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
    Naming a `study`, or an imported file, undoes that instead, with what it declared.
    """
    with open_store(db, create=False) as store:
        runs = stored_runs(store)
        groups = _stale(store, runs, superseded) if study is None else _of_study(runs, study)
        doomed = list(groups)
        found = [_described(store, group, reason) for group, reason in doomed]
    if delete and doomed:
        with open_store(db, create=True) as store:
            delete_runs(
                store, [run.id for group, _ in doomed for run in group], undo=study is not None
            )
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
        replaced = _superseded(store, space, target) if superseded else set()
        for source in store.sources(space, target):
            group = groups.get((space, target, source.id), ())
            if not any(run.stored for run in group):
                continue
            if source.kind in plugin.built_in_runners:
                if _is_retired(store, plugin, target, source):
                    yield group, "made with other figures"
            elif source.id in replaced:
                yield group, f"superseded by a later {source.kind}"


def _superseded(store: Store, space: str, target: str) -> set[str]:
    """The ids of the sources that a later version has replaced for each objective that they had."""
    used = uses(store, space, target)
    latest_first = list({use.source.id: use.source for use in reversed(used)}.values())
    current: set[str] = set()
    for name in {use.objective.name for use in used}:
        giving = [source for source in latest_first if source.gives(name)]
        earlier = earlier_versions(store, space, target, giving)
        replaced = {source_id for source_id, each in earlier.items() if each.is_replaced}
        current |= {use.source.id for use in used if use.objective.name == name} - replaced
    return {source.id for source in latest_first} - current


def _is_retired(store: Store, plugin: Plugin, name: str, source: Source) -> bool:
    """Under the target as it was last used, and under the built-in one of its name too."""
    space = plugin.space
    targets = [space.restore_target(each) for each in [store.target(space.name, name)] if each]
    with suppress(InputError):
        targets.append(space.target(name))
    return all(Context.of(plugin, target).is_retired(source) for target in targets)
