"""Chooses a config without timing: the stored best, a table's choice, or the first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from autotune._core.records import IMPORT_KIND
from autotune._core.warning import warn_once
from autotune._evidence.weighing import Evidence, weigh
from autotune._exchange.triton_cache import as_triton_keys_it
from autotune._search.online.journal import Journal
from autotune._store.store import open_store
from autotune._tables.checking import read_table
from autotune._tables.table import Table
from autotune._triton.sizes import Size
from runners.objective import Objective
from search_spaces.errors import InputError

STORED, IMPORTED, TABLE, FIRST = "stored", "imported", "a table's choice", "the first config"


class Option(NamedTuple):
    config: str
    origin: str


def load_tables(given: Sequence[object]) -> list[Table]:
    return [each if isinstance(each, Table) else read_table(str(each)) for each in given]


def options(size: Size, journal: Journal, tables: Sequence[Table]) -> Iterator[Option]:
    """In order of preference. None of them is known to fail, unless all are."""
    evidence = journal.evidence(size.offered)
    if evidence.usable:
        yield Option(winner_of(size, evidence), STORED)
    ruled_out = {*evidence.failed, *journal.fatal_configs}
    guesses = [
        *(Option(name, IMPORTED) for name in _imported(size, journal)),
        *(Option(name, TABLE) for name in table_choices(size, journal, tables)),
        *(Option(name, FIRST) for name in size.live),
    ]
    yield from [each for each in guesses if each.config not in ruled_out] or guesses


def winner_of(size: Size, evidence: Evidence) -> str:
    name = size.key_of(evidence.winner.config)
    assert name, "only what is offered was weighed"
    return name


def _imported(size: Size, journal: Journal) -> Iterator[str]:
    space, target, _ = journal.place
    problems = (size.problem, as_triton_keys_it(size.problem))
    for source in journal.store.sources(space, target):
        if source.kind == IMPORT_KIND and source.objective == Objective():
            for problem in problems:
                records = journal.store.records(space, target, problem)
                evidence = weigh(size.context, problem, records, source)
                ranked = (size.key_of(evidence.usable[name].config) for name in evidence.ranked)
                yield from filter(None, ranked)


def table_choices(size: Size, journal: Journal, given: Sequence[Table]) -> Iterator[str]:
    """Of the decorator's tables for this target, and then of the store's latest."""
    space, target, source = journal.place
    tables = [table for table in given if table.target == target]
    if given and not tables:
        others = ", ".join(sorted({table.target for table in given}))
        warn_once(space, f'{space}: its table is for {others}, so it is not used on "{target}".')
    stored = journal.store.latest_table(space, target, Objective())
    if stored and all(
        each == source.id or journal.store.source(each).kind == IMPORT_KIND for each in stored[0]
    ):
        tables.append(Table.from_json(stored[1]))
    for table in tables:
        if name := _choice_of(size, table):
            yield name


def _choice_of(size: Size, table: Table) -> str | None:
    space = size.context.space.name
    try:
        config = table.select(**size.problem)
    except (InputError, TypeError) as error:
        warn_once(space, f"{space}: its table is not used, since it has other keys: {error}")
        return None
    name = size.key_of(config)
    if config and not name:
        warn_once(space, f"{space}: its table chose a config that is not on offer. Make it again.")
    return name


def record_miss(size: Size) -> None:
    """In a store that exists and can be written. `autotune studies` lists it."""
    space = size.context.space.name
    with suppress(InputError):
        with open_store(size.settings.db, create=False) as store:
            if not store.exists:
                return
        with open_store(size.settings.db, create=True) as store:
            size.journal(store).add_miss(f"{space}-missed")
