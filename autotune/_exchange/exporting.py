"""A space's stored results as a file for other tools, with all that is needed to take them back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from autotune._core.records import Entry, Source
from autotune._exchange.csv_results import write_csv
from autotune._exchange.history import history_of
from autotune._exchange.results_file import Item, ResultsFile
from autotune._exchange.t4 import write_t4
from autotune._store.listing import parameter_names, whole_results
from autotune._store.sources import state_of, uses
from autotune._store.store import Store
from runners.objective import MINIMIZE
from runners.runner import Outcome, Status
from search_spaces.fields import Config, JsonObject, sparse_defaults
from search_spaces.space import SearchSpace
from search_spaces.values import tree_of

FORMAT_VERSION = 2
_DETAILS = ("samples", "metrics", "series", "facts", "log")


def _write_optuna(results: ResultsFile, path: Path, *, journal: bool) -> None:
    from autotune._exchange.optuna_storage import write_optuna

    write_optuna(results, path, journal=journal)


WRITERS = {"csv": write_csv, "json": write_t4} | {
    suffix: partial(_write_optuna, journal=suffix in ("log", "journal"))
    for suffix in ("db", "sqlite", "sqlite3", "log", "journal")
}


class StoredResults:
    def __init__(
        self,
        store: Store,
        space: SearchSpace,
        workloads: Mapping[str, Sequence[Entry]],
        sources: Sequence[Source],
    ) -> None:
        self._store, self._space, self._workloads, self._sources = store, space, workloads, sources
        self.count = 0

    def as_file(self) -> ResultsFile:
        space, units = self._space, {source.unit(self._space) for source in self._sources}
        entries = [entry for workload in self._workloads.values() for entry in workload]
        present = dict.fromkeys(name for entry in entries for name in entry.problem)
        problem = [*({f.name: None for f in space.problem_fields if f.name in present} | present)]
        targets = filter(None, (self._store.target(space.name, name) for name in self._workloads))
        context = {
            "format_version": FORMAT_VERSION,
            "space": space.name,
            "definition": space.definition(),
            "problem": problem,
            "targets": {target.name: target.fields for target in targets},
            "history": {
                name: history_of(self._store, space.name, name, workload)
                for name, workload in self._workloads.items()
            },
            "sources": self._described_sources(),
            "labels": {
                name: [vars(entry) for entry in workload if entry.name or entry.count != 1]
                for name, workload in self._workloads.items()
            },
        }
        return ResultsFile(
            items=self._items,
            columns=[*problem, *self._config_columns()],
            unit=units.pop() if len(units) == 1 else "",
            source="",
            context=context,
        )

    def _described_sources(self) -> dict[str, JsonObject]:
        space = self._space
        state = state_of(self._store, space.name)
        used = (use for name in self._workloads for use in uses(self._store, space.name, name))
        directions = {(use.source.id, use.objective.name): use.objective.direction for use in used}
        return {
            source.id: {
                **asdict(source),
                "evidence": source.trust.evidence,
                "objective": source.objective.name,
                "direction": directions.get((source.id, source.objective.name), MINIMIZE),
                "unit": source.unit(space),
                "state": sorted(state.get(source.id, ())),
            }
            for source in self._sources
        }

    def _config_columns(self) -> list[str]:
        """A declared space may have had other parameters once."""
        names = dict.fromkeys(field.name for field in self._space.config_fields)
        if self._space.is_users:
            names |= dict.fromkeys(parameter_names(self._store, self._space.name))
        return list(names)

    def _items(self) -> Iterator[Item]:
        source_ids = [source.id for source in self._sources]
        left_out = sparse_defaults(self._space.config_fields)
        for target, workload in self._workloads.items():
            for entry in workload:
                rows = whole_results(
                    self._store, self._space.name, target, entry.problem, source_ids
                )
                for row in rows:
                    record = {"id": row.id, "source": row.source_id, "purpose": row.purpose}
                    record["at"] = row.created_at
                    record |= {name: getattr(row, name) for name in _DETAILS if getattr(row, name)}
                    outcome = Outcome(Status(row.status), row.cost)
                    self.count += 1
                    config = json.loads(row.config)
                    if not self._fits_columns(config):
                        record["exact"] = config
                    values = entry.problem | config
                    yield Item("", values | left_out | values, outcome, target, record)

    def _fits_columns(self, config: Config) -> bool:
        """Whether cells can say it exactly. A blank is both no value and the empty text."""
        if self._space.is_declared and len(config) < len(self._space.config_fields):
            return False
        return not any(value == "" or tree_of(value) for value in config.values())
