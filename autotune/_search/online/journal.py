"""One problem's results in the store, which other processes may be tuning at the same time."""

import os
import secrets
import socket
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from autotune._core.context import Context
from autotune._core.records import Entry, Purpose, Record, Run, Source
from autotune._evidence.weighing import Evidence, weigh
from autotune._store import history
from autotune._store.declarations import Declaration, declare, latest_declaration
from autotune._store.retracting import delete_results
from autotune._store.store import Store
from runners.runner import Outcome, Status
from search_spaces.fields import Facts, JsonObject, Problem

FATAL = "it ended its process"
"""How the log of such a failure begins."""
LONGEST_LAUNCH_S = 60
"""A launch that was noted before this, and never struck out, did not return."""


def _is_running(launch: Facts) -> bool:
    """Whether the process that noted a launch may still be waiting for it."""
    if time.time() - float(launch.get("at", 0)) > LONGEST_LAUNCH_S:
        return False
    if launch["host"] != socket.gethostname() or os.name != "posix":
        return True
    try:
        os.kill(int(launch["pid"]), 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        return True
    # A restarted container gives out the same ids again.
    return int(launch["pid"]) != os.getpid()


def _standing(records: Sequence[Record]) -> list[Record]:
    """Without launches in progress, or the failures of a run in which nothing worked.

    Those were most likely the caller's fault, such as a missing argument. A wrong result stands
    once anything has worked, even if it is from a rank whose timings came too late to be kept.
    """
    worked = {record.series for record in records if record.outcome.status == Status.OK}

    def stands(record: Record) -> bool:
        if record.outcome.log.startswith(FATAL):
            return not _is_running(record.outcome.facts)
        is_wrong = record.outcome.status == Status.WRONG_RESULT
        return record.series in worked or (is_wrong and bool(worked))

    return list(filter(stands, records))


class Journal:
    def __init__(
        self, store: Store, context: Context, source: Source, problem: Problem, settings: JsonObject
    ) -> None:
        """The `settings` are stored with its run."""
        self.store, self.context, self.source, self.problem = store, context, source, problem
        self.place = history.Place(context.space.name, context.target.name, source)
        self._settings = settings
        self._series = secrets.randbits(62) + 1
        self.stored = self.records_of(problem)

    def records_of(self, problem: Problem) -> list[Record]:
        return _standing(history.records_with_facts(self.store, self.place, problem))

    @cached_property
    def fatal_configs(self) -> set[str]:
        """The keys of those that ended a process, on any problem."""
        records = history.failures_saying(self.store, self.place, FATAL)
        return {record.config_key for record in _standing(records)}

    def evidence(self, offered: Collection[str], more: Sequence[Record] = ()) -> Evidence:
        records = [record for record in (*self.stored, *more) if record.config_key in offered]
        return weigh(self.context, self.problem, records, self.source)

    def record(self, config: str, outcome: Outcome, purpose: Purpose = Purpose.SEARCH) -> Record:
        """One that is not stored yet."""
        source = self.source
        return Record(config, source.id, purpose, outcome, source.kind, source.trust, self._series)

    def _begin(self, name: str) -> Run:
        space, target = self.context.space, self.context.target
        run = self.store.begin_run(space, target, self.source, name, self._settings)
        self.store.add_workload(run, [Entry(self.problem)])
        return run

    @cached_property
    def _run(self) -> Run:
        run = self._begin(self.place.space)
        self.store.commit()
        return run

    @contextmanager
    def launching(self, config: str) -> Iterator[None]:
        """The config is on record as fatal for as long as it runs, in case it is."""
        facts: Facts = {"host": socket.gethostname(), "pid": os.getpid(), "at": time.time()}
        record = self.record(config, Outcome(Status.FAILED, facts=facts, log=FATAL))
        ids = self.store.add_results(self._run, self.problem, [record])
        self.store.commit()
        try:
            yield
        finally:
            # Whatever is stored meanwhile is committed with this.
            delete_results(self.store, ids)
            self.store.commit()

    def add_fatal(self, config: str, cause: str) -> None:
        record = self.record(config, Outcome(Status.FAILED, log=f"{FATAL}: {cause}"))
        self.store.add_results(self._run, self.problem, [record])

    def conclude(self, records: Sequence[Record], *, is_settled: Callable[[], bool]) -> None:
        """Stores the results at once. Only the failures, if another process `is_settled` first.

        So every process reads the same timings, and names the same winner.
        """
        store, run = self.store, self._run
        history.lock_space(store, run.space)
        self.stored = self.records_of(self.problem)
        is_late = is_settled()
        kept = [each for each in records if not (is_late and each.outcome.status == Status.OK)]
        store.add_results(run, self.problem, kept)
        self._declare(run)
        store.commit()
        self.stored = self.records_of(self.problem)

    def _declare(self, run: Run) -> None:
        definition = self.context.space.definition()
        declared = Declaration(definition, self.context.target, time.time_ns())
        declare(self.store, run, [self.problem], declared)
        self.store.redefine(run.space, definition)
        self.store.finish_run(run)

    @property
    def is_outdated(self) -> bool:
        """Whether a query would take other configs, or another version, for today's."""
        space, target, source = self.place
        declared = latest_declaration(self.store, space, target, self.problem)
        if declared is None or declared.definition != self.context.space.definition():
            return True
        versions = [each for each in self.store.sources(space, target) if each.kind == source.kind]
        return versions[0].id != source.id

    def bring_up_to_date(self) -> None:
        self._declare(self._run)
        self.store.commit()

    def add_miss(self, name: str) -> None:
        """Notes, as a run of that name with no results, that the problem was wanted."""
        if not history.has_run(self.store, self.place, name, self.problem):
            self.store.finish_run(self._begin(name))
            self.store.commit()
