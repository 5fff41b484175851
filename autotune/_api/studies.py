"""Lists and shows the studies that a database holds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from autotune._core import registry
from autotune._core.context import Context
from autotune._core.results import Result
from autotune._evidence.declaring import as_declared
from autotune._evidence.weighing import weigh
from autotune._store.connection import Location
from autotune._store.listing import StoredRun, problems_of, stored_runs
from autotune._store.store import Store, open_store
from runners.objective import Objective
from search_spaces.errors import unknown
from search_spaces.fields import JsonObject
from search_spaces.target import Target


@dataclass(frozen=True, kw_only=True)
class StoredStudy:
    """The runs of one study, or the imports of one file, on one target with one source."""

    name: str
    space: str
    target: str
    source: str
    evidence: str
    runs: int
    stored: int
    failed: int
    last_run: str
    finished: bool
    settings: JsonObject
    results: Sequence[Result] = ()
    """The best for each of its problems, when the study was asked for by name."""


def studies(name: str | None = None, *, db: Location = None) -> list[StoredStudy]:
    """What was run or imported, the latest last. Naming one adds its best configs."""
    with open_store(db, create=False) as store:
        runs = stored_runs(store)
        named = [run for run in runs if name in (None, run.name)]
        if name is not None and not named:
            raise unknown("study", name, sorted({run.name for run in runs}))
        groups = defaultdict(list)
        for run in named:
            groups[run.name, run.space, run.target, run.source_id].append(run)
        in_order = sorted(groups.values(), key=lambda group: group[-1].started_at)
        return [_study(store, group, with_results=name is not None) for group in in_order]


def _study(store: Store, runs: Sequence[StoredRun], *, with_results: bool) -> StoredStudy:
    last = runs[-1]
    source = store.source(last.source_id)
    return StoredStudy(
        name=last.name,
        space=last.space,
        target=last.target,
        source=source.name,
        evidence=source.trust.evidence,
        runs=len(runs),
        stored=sum(run.stored for run in runs),
        failed=sum(run.failed for run in runs),
        last_run=datetime.fromtimestamp(last.started_at // 10**9, UTC).isoformat(),
        finished=last.finished_at is not None,
        settings=last.settings,
        results=list(_bests(store, runs)) if with_results else [],
    )


def _bests(store: Store, runs: Sequence[StoredRun]) -> Iterator[Result]:
    last = runs[-1]
    plugin = registry.load(last.space, store.definitions(last.space))
    target = store.target(last.space, last.target) or Target(last.target, {})
    if plugin.space.is_users:
        plugin, target = as_declared(store, plugin, target, is_label=True, only=None)
    context = Context.of(plugin, plugin.space.restore_target(target), last.settings.get("options"))
    source = store.source(last.source_id)
    objective = Objective.from_text(last.objective) if last.objective else source.objective
    for problem in problems_of(store, runs):
        records = store.records(last.space, last.target, problem)
        evidence = weigh(context, problem, records, source, objective)
        if evidence.usable:
            yield evidence.result(context, problem)
