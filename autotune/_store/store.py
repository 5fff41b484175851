"""Reads and writes the database."""

import json
import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from autotune._core.records import Entry, Purpose, Record, Run, Source, digest, key
from autotune._store import schema
from autotune._store.connection import Location, connect, database_url, place_of
from autotune._store.link import Link, Rows
from autotune._store.rows import key_hash, record_of, result_row
from runners.objective import Objective
from runners.runner import Trust
from search_spaces.declared.recorded import continuing
from search_spaces.errors import InputError
from search_spaces.fields import Given, JsonObject, Problem
from search_spaces.space import SearchSpace
from search_spaces.target import Target

_results, _runs, _problems = schema.results.c, schema.runs.c, schema.problems.c
_OF_PROBLEM = (
    _results.problem_id == sa.bindparam("problem"),
    _results.target == sa.bindparam("name"),
)
_RECORDS = (
    sa.select(*_results["config", "source_id", "purpose", "status", "cost", "samples"])
    .add_columns(*_results["metrics", "series", "log"])
    .add_columns(sa.case((_results.purpose == Purpose.VERIFY.value, _results.facts)))
    .order_by(_results.created_at, _results.config)
)
_RECORDS_OF_PROBLEM = _RECORDS.where(*_OF_PROBLEM)
# Given the problem too, SQLite would go through all of that problem's results.
_RECORDS_OF_CONFIGS = _RECORDS.where(_results.key_hash.in_(sa.bindparam("hashes", expanding=True)))
_CHEAPEST = (
    sa.select(_results.config, _results.cost)
    .where(*_OF_PROBLEM, _results.source_id == sa.bindparam("source"), _results.cost >= 0)
    .order_by(_results.cost)
    .limit(sa.bindparam("count"))
)
_SOURCES_USED = (
    sa.select(_runs.source_id)
    .where(_runs.space == sa.bindparam("space"), _runs.target == sa.bindparam("name"))
    .group_by(_runs.source_id)
    .order_by(sa.func.max(_runs.started_at).desc())
)
_SOURCES = (
    sa.select(schema.sources)
    .add_columns(schema.source_metrics.c.name.label("metric"), schema.source_metrics.c.unit)
    .outerjoin_from(schema.sources, schema.source_metrics)
    .where(schema.sources.c.id.in_(sa.bindparam("ids", expanding=True)))
)
_DEFINITION = sa.select(schema.spaces).where(schema.spaces.c.name == sa.bindparam("space"))

StoredTable = tuple[list[str], Any]
"""The ids of the sources that it rests on, and its content."""


@contextmanager
def open_store(location: Location, *, create: bool) -> Iterator["Store"]:
    """Without `create`, a database that does not exist reads as an empty one."""
    with connect(location, create=create) as connection:
        yield Store(Link(connection) if connection else None, place_of(database_url(location)))


class Store:
    """Writes become permanent at `commit`; closing the store discards the rest."""

    def __init__(self, link: Link | None, place: str) -> None:
        self._link = link
        self.place = place
        """Tells this database from others."""
        self._sources: dict[str, Source] = {}

    @property
    def exists(self) -> bool:
        return self._link is not None

    @property
    def link(self) -> Link:
        assert self._link, "the store was opened without create"
        return self._link

    def commit(self) -> None:
        if self._link:
            self._link.commit()

    def roll_back(self) -> None:
        self.link.roll_back()

    def read(self, query: sa.Executable, **parameters: Any) -> Sequence[Any]:
        return self._link.read(query, parameters) if self._link else ()

    def definitions(self, wanted: str = "") -> dict[str, Mapping[str, Any]]:
        """Those of the stored spaces, by name; only the `wanted` one, if it is there."""
        return dict(self.read(_DEFINITION, space=wanted) or self.read(sa.select(schema.spaces)))

    def begin_run(
        self,
        space: SearchSpace,
        target: Target,
        source: Source,
        name: str,
        settings: Given,
        objective: Objective | None = None,
    ) -> Run:
        """Notes a use of the source, with all that is needed to read its results later."""
        run = Run(uuid.uuid4().hex, space.name, target.name, source.id)
        self._add_space(space)
        self.add_source(source)
        details = {
            "name": name,
            "settings": settings,
            "started_at": time.time_ns(),
            "target_id": self.add_target(target),
            "objective": objective.text if objective else None,
        }
        self.link.add_new(schema.runs, [vars(run) | details])
        return run

    def _add_space(self, space: SearchSpace) -> None:
        new, stored = space.definition(), self.read(_DEFINITION, space=space.name)
        if not stored:
            self.link.add_new(schema.spaces, [{"name": space.name, "definition": new}])
        elif bool(new) != bool(stored[0].definition):
            raise InputError(f'this database has another space named "{space.name}". Use --db.')

    def redefine(self, space: str, definition: JsonObject) -> None:
        """Makes it the latest definition of a user's space."""
        (stored,) = self.read(_DEFINITION, space=space)
        if definition != stored.definition:
            update = sa.update(schema.spaces).filter_by(name=space)
            self.link.write(update.values(definition=continuing(definition, stored.definition)))

    def add_definition(self, definition: JsonObject) -> str:
        # The order of its parameters matters, and a digest of a mapping would lose that.
        row = {"id": digest(json.dumps(definition)), "definition": definition}
        self.link.add_new(schema.definitions, [row])
        return str(row["id"])

    def add_target(self, target: Target) -> str:
        target_id = digest(target.name, target.fields)
        self.link.add_new(schema.targets, [{"id": target_id, **vars(target)}])
        return target_id

    def add_source(self, source: Source) -> None:
        row = {column.name: getattr(source, column.name) for column in schema.sources.c}
        self.link.add_new(schema.sources, [row | {"trust": int(source.trust)}])

    def finish_run(self, run: Run, *, instant: int | None = None) -> None:
        """An import takes no time: it both begins and ends at its `instant`."""
        times = {"finished_at": instant or time.time_ns()}
        if instant:
            times["started_at"] = instant
        self.link.write(sa.update(schema.runs).filter_by(id=run.id).values(times))

    def add_settings(self, run: Run, more: Given) -> None:
        """Keeps what a run found out beside how it was made."""
        ((settings,),) = self.read(sa.select(_runs.settings).filter_by(id=run.id))
        change = sa.update(schema.runs).filter_by(id=run.id)
        self.link.write(change.values(settings={**settings, **more}))

    def add_problems(self, space: str, problems: Iterable[Problem]) -> None:
        rows = [{"id": digest(space, p), "space": space, "problem": key(p)} for p in problems]
        # In one order everywhere, so that two writers cannot each hold what the other waits for.
        self.link.add_new(schema.problems, sorted(rows, key=lambda row: row["id"]))

    def add_workload(self, run: Run, entries: Sequence[Entry]) -> None:
        self.add_problems(run.space, (entry.problem for entry in entries))
        rows: Rows = [
            {
                "run_id": run.id,
                "problem_id": digest(run.space, entry.problem),
                "name": entry.name,
                "weight": entry.count,
            }
            for entry in entries
        ]
        self.link.add_new(schema.run_problems, rows)

    def add_results(self, run: Run, problem: Problem, records: Sequence[Record]) -> list[str]:
        """Gives their ids."""
        problem_id = digest(run.space, problem)
        rows = [result_row(run, problem_id, r) | {"id": uuid.uuid4().hex} for r in records]
        self.add_result_rows(rows)
        return [row["id"] for row in rows]

    def add_result_rows(self, rows: Rows) -> int:
        """Takes rows from `result_row`, each with an id, and counts those that are new."""
        return self.link.add_new(schema.results, rows)

    def records(
        self, space: str, target: str, problem: Problem, configs: Collection[str] | None = None
    ) -> list[Record]:
        """The problem's results from any source, oldest first. Only checks bring their facts.

        `configs` limits them to the configs with those keys.
        """
        problem_id = digest(space, problem)
        if configs is None:
            rows = self.read(_RECORDS_OF_PROBLEM, problem=problem_id, name=target)
        else:
            hashes = [key_hash(problem_id, target, config) for config in configs]
            rows = self.read(_RECORDS_OF_CONFIGS, hashes=hashes)
        wanted = (row for row in rows if configs is None or row.config in configs)
        return [record_of(row, self.source(row.source_id)) for row in wanted]

    def cheapest(
        self, space: str, target: str, problem: Problem, source: Source, count: int
    ) -> Sequence[tuple[str, float]]:
        """The config's key and the cost of a source's lowest results, lowest first."""
        place = {"problem": digest(space, problem), "name": target}
        return self.read(_CHEAPEST, source=source.id, count=count, **place)

    def source(self, source_id: str) -> Source:
        if source_id not in self._sources:
            self.load_sources([source_id])
        return self._sources[source_id]

    def load_sources(self, source_ids: Iterable[str]) -> None:
        """Reads them all at once, for `source` to give."""
        new = [each for each in source_ids if each not in self._sources]
        for row in self.read(_SOURCES, ids=new) if new else ():
            read = Source(row.id, row.kind, row.name, Trust(row.trust), row.identity)
            source = self._sources.setdefault(row.id, read)
            if row.metric is not None:
                source.metrics[row.metric] = row.unit

    def sources(self, space: str, target: str) -> list[Source]:
        """Those used on the target: the most trusted first, then the most recently used."""
        rows = self.read(_SOURCES_USED, space=space, name=target)
        self.load_sources(row.source_id for row in rows)
        latest_first = [self.source(row.source_id) for row in rows]
        return sorted(latest_first, key=lambda source: -source.trust)

    def target_names(self, space: str) -> list[str]:
        query = sa.select(_runs.target).filter_by(space=space).distinct()
        return sorted(row.target for row in self.read(query))

    def target(self, space: str, name: str) -> Target | None:
        """The target as it was described to its latest run."""
        query = sa.select(schema.targets.c.fields).join(schema.runs)
        query = query.where(_runs.space == space, _runs.target == name)
        rows = self.read(query.order_by(_runs.started_at.desc()).limit(1))
        return Target(name, rows[0].fields) if rows else None

    def workload(self, space: str, target: str) -> list[Entry]:
        """The problems that have results, each with the name and count that it was last given."""
        given = sa.select(*schema.run_problems.c["problem_id", "name", "weight"]).join(schema.runs)
        given = given.where(_runs.space == space, _runs.target == target).order_by(_runs.started_at)
        labels = {problem_id: (name, weight) for problem_id, name, weight in self.read(given)}
        has_results = sa.exists().where(
            _results.problem_id == _problems.id, _results.target == target
        )
        query = sa.select(_problems.id, _problems.problem).filter_by(space=space).where(has_results)
        return [
            Entry(json.loads(row.problem), *labels.get(row.id, ()))
            for row in sorted(self.read(query), key=lambda row: row.problem)
        ]

    def add_table(
        self, space: str, target: str, source_ids: Sequence[str], content: Any, objective: Objective
    ) -> None:
        if self.latest_table(space, target, objective) != (list(source_ids), content):
            row = {"id": uuid.uuid4().hex, "space": space, "target": target, "content": content}
            row |= {"source_ids": list(source_ids), "created_at": time.time_ns()}
            self.link.add_new(schema.rule_tables, [row | {"objective": objective.text}])

    def latest_table(self, space: str, target: str, objective: Objective) -> StoredTable | None:
        return next(iter(self.tables(space, target, objective, most=1)), None)

    def tables(
        self, space: str, target: str, objective: Objective, most: int | None = None
    ) -> list[StoredTable]:
        """The latest first."""
        columns = schema.rule_tables.c
        query = sa.select(columns.source_ids, columns.content).filter_by(space=space, target=target)
        is_wanted = columns.objective == objective.text
        if objective == Objective():
            is_wanted |= columns.objective.is_(None)
        rows = self.read(query.where(is_wanted).order_by(columns.created_at.desc()).limit(most))
        return [(row.source_ids, row.content) for row in rows]
