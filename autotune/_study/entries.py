"""Checks rows of problem columns, and merges those that are equal."""

import math
from collections.abc import Iterable
from dataclasses import replace

from autotune._core.records import Entry, key
from search_spaces.errors import InputError, unknown
from search_spaces.fields import Given
from search_spaces.problem_sheets import LABELS
from search_spaces.space import SearchSpace


def check_keys(space: SearchSpace, given: Iterable[str], labels: Iterable[str] = LABELS) -> None:
    known = [*(field.name for field in space.problem_fields), *labels]
    for name in given:
        if name not in known:
            space.refuse(name)
            raise unknown("key", name, known)


def inline_entry(space: SearchSpace, values: Given) -> Entry:
    check_keys(space, values)
    count = values.get("count", 1)
    if type(count) not in (int, float) or not 0 < count < math.inf:
        raise InputError(f'count "{count}" is not a number above zero.')
    problem = space.problem({name: v for name, v in values.items() if name not in LABELS})
    return Entry(problem, str(values.get("name", "")), count)


def merged(entries: Iterable[Entry]) -> list[Entry]:
    """One entry a problem, with the first name and the sum of the counts."""
    by_key: dict[str, Entry] = {}
    for entry in entries:
        name = key(entry.problem)
        first = by_key.get(name) or replace(entry, count=0)
        total = float(first.count + entry.count)
        count = int(total) if total.is_integer() else total
        by_key[name] = Entry(entry.problem, first.name or entry.name, count)
    return list(by_key.values())


def check_defaults(space: SearchSpace, defaults: Given) -> None:
    check_keys(space, defaults, labels=())
    for field in space.problem_fields:
        if field.name in defaults:
            field.parse(defaults[field.name])
