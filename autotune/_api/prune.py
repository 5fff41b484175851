"""Finds and removes stale results."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from autotune._core import registry
from autotune._core.context import Context
from autotune._core.plugin import Plugin
from autotune._core.records import IMPORT_KIND, Source
from autotune._store import schema
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from search_spaces.errors import InputError, unknown

_runs, _results = schema.runs.c, schema.results.c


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
        found = list(_stale(store, superseded) if study is None else _of_study(store, study))
    if delete and found:
        with open_store(db, create=True) as store:
            for _, runs in found:
                for column in (_results.run_id, schema.run_problems.c.run_id, _runs.id):
                    store.link.write(sa.delete(column.table).where(column.in_(runs)))
            store.commit()
    return [stale for stale, _ in found]


def _count(store: Store, runs: sa.Select[Any]) -> int:
    return int(store.read(sa.select(sa.func.count()).where(_results.run_id.in_(runs)))[0][0])


def _of_study(store: Store, name: str) -> Iterator[tuple[Stale, sa.Select[Any]]]:
    places = sa.select(_runs.space, _runs.target, _runs.source_id).filter_by(name=name).distinct()
    if not (found := store.read(places)):
        raise unknown(
            "study", name, [row.name for row in store.read(sa.select(_runs.name).distinct())]
        )
    for place in found:
        runs = sa.select(_runs.id).filter_by(name=name, **place._asdict())
        source, count = store.source(place.source_id).name, _count(store, runs)
        yield (
            Stale(
                space=place.space,
                target=place.target,
                source=source,
                reason=f"of {name}",
                results=count,
            ),
            runs,
        )


def _stale(store: Store, superseded: bool) -> Iterator[tuple[Stale, sa.Select[Any]]]:
    definitions = store.definitions()
    for space, target in store.read(sa.select(_runs.space, _runs.target).distinct()):
        if not (definitions[space] or registry.is_installed(space)):
            continue
        plugin, newer = registry.load(space, definitions), set[str]()
        for source in store.sources(space, target):
            runs = sa.select(_runs.id).filter_by(space=space, target=target, source_id=source.id)
            reason = ""
            if source.kind in plugin.built_in_runners:
                reason = "made with other figures" * _is_retired(store, plugin, target, source)
            elif superseded and source.kind in newer:
                reason = f"superseded by a later {source.kind}"
            count = _count(store, runs)
            worked = sa.select(_results.id).where(_results.run_id.in_(runs)).filter_by(status="ok")
            if source.kind != IMPORT_KIND and store.read(worked.limit(1)):
                newer.add(source.kind)
            if reason and count:
                yield (
                    Stale(
                        space=space, target=target, source=source.name, reason=reason, results=count
                    ),
                    runs,
                )


def _is_retired(store: Store, plugin: Plugin, name: str, source: Source) -> bool:
    """Under the target as it was last used, and under the built-in one of its name too."""
    space = plugin.space
    targets = [space.restore_target(each) for each in [store.target(space.name, name)] if each]
    with suppress(InputError):
        targets.append(space.target(name))
    return all(Context.of(plugin, target).is_retired(source) for target in targets)
