"""What an export says of a target beside its results: its declarations, and its sources' uses.

Both keep their times, so that importing an old export does not make it the latest word.
"""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from autotune._core.records import Entry, Run, key
from autotune._store.declarations import Declaration, declarations, declare
from autotune._store.sources import Use, uses
from autotune._store.store import Store
from runners.objective import Objective
from search_spaces.fields import JsonObject, Problem, whole_number
from search_spaces.target import Target

LATEST_TIME = 2**63 - 1


class ExportedUse(NamedTuple):
    objective: Objective
    at: int
    problems: Sequence[Problem]
    """Listed only where the target's problems were not all tuned alike."""


def history_of(store: Store, space: str, target: str, entries: Sequence[Entry]) -> JsonObject:
    wanted = {key(entry.problem) for entry in entries}
    definitions: list[JsonObject] = []
    declared = []
    for each, problems in declarations(store, space, target):
        if own := [problem for problem in problems if key(problem) in wanted]:
            if each.definition not in definitions:
                definitions.append(each.definition)
            position = definitions.index(each.definition)
            declared.append([position, each.target.fields, each.precedence, own])
    return {
        "definitions": definitions,
        "declarations": declared,
        "uses": _uses(store, space, target, entries),
    }


def _uses(store: Store, space: str, target: str, entries: Sequence[Entry]) -> list[list[Any]]:
    def row(use: Use) -> tuple[str, str, int]:
        return use.source.id, use.objective.text, use.last_at

    every = uses(store, space, target)
    problems: dict[tuple[str, str, int], list[Problem]] = {row(use): [] for use in every}
    for entry in entries if len({use.objective for use in every}) > 1 else ():
        for use in uses(store, space, target, entry.problem):
            problems.setdefault(row(use), []).append(entry.problem)
    return [[*use, own] for use, own in problems.items()]


def exported_uses(history: JsonObject, source_id: str) -> list[ExportedUse]:
    """The latest last."""
    found = [
        ExportedUse(Objective.from_text(text), whole_number("at", 1, LATEST_TIME, at), problems)
        for source, text, at, problems in history.get("uses", ())
        if source == source_id
    ]
    return sorted(found, key=lambda use: use.at)


def redeclare(
    store: Store, run: Run, history: JsonObject, imported: Mapping[str, Problem]
) -> set[str]:
    """Gives the imported problems their exported declarations, and returns those problems' keys."""
    done: set[str] = set()
    for position, figures, precedence, problems in history.get("declarations", ()):
        own = {name: imported[name] for name in map(key, problems) if name in imported}
        rank = whole_number("precedence", -LATEST_TIME, LATEST_TIME, precedence)
        target = Target(run.target, dict(figures))
        declare(
            store, run, own.values(), Declaration(history["definitions"][position], target, rank)
        )
        done |= own.keys()
    return done


def first_export_times(ranking: Sequence[str], latest: Mapping[str, int]) -> dict[str, int]:
    """The first format only ranked its sources, so they share out their latest results' times."""
    ranked = [source_id for source_id in ranking if source_id in latest]
    times = sorted((latest[source_id] for source_id in ranked), reverse=True)
    now = time.time_ns()
    return {source_id: min(at, now) for source_id, at in zip(ranked, times, strict=True)}
