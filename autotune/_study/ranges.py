"""Draws problems from a study's `ranges`. The same ranges always give the same problems."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from autotune._core.records import Entry, key
from autotune._study.entries import check_keys
from autotune._study.spreads import Listed, Spread, parse_spread
from search_spaces.errors import InputError, at
from search_spaces.fields import Field, Given, describe, whole_number
from search_spaces.space import SearchSpace

DRAWS_FOR_EACH_RANGE = 64
MOST_DRAWS = 100_000
MOST_MISSES = 2000
"""After so many draws in a row that are repeats or are refused, the ranges are used up."""
TRIES_FOR_A_LANDMARK = 200
log = logging.getLogger("autotune")

Point = tuple[Any, ...]
"""A value for each axis."""


@dataclass(frozen=True)
class _Axis:
    """A column, or one length of a column that holds a shape."""

    column: str
    spread: Spread
    is_length: bool = False


def draw(space: SearchSpace, ranges: Given, count: int | None = None, seed: int = 0) -> list[Entry]:
    """Distinct problems that the space accepts. A larger `count` only adds to those of a smaller.

    The first have the ends of the ranges, and each listed value.
    """
    check_keys(space, ranges, labels=["name"])
    axes: list[_Axis] = []
    for field in space.problem_fields:
        if field.name in ranges:
            with at(field.name):
                axes += _axes(field, ranges[field.name])
    drawing = _Drawing(space, axes, seed)
    range_count = sum(not isinstance(axis.spread, Listed) for axis in axes)
    if count is None:
        wanted = DRAWS_FOR_EACH_RANGE * range_count or MOST_DRAWS
    else:
        wanted = whole_number("draws", 1, MOST_DRAWS, count)
    problems = list(islice(drawing.problems(), wanted))
    if not problems:
        raise InputError(f"the space accepts no problem that was drawn. {drawing.first_refusal}")
    for text in drawing.absent:
        log.warning("ranges: no problem has %s", text)
    if count and len(problems) < wanted:
        log.warning("ranges: they gave only %d distinct problems, not %d.", len(problems), wanted)
    return [Entry(problem, str(ranges.get("name", ""))) for problem in problems]


def example_rows(ranges: Given) -> list[dict[str, Any]]:
    """Enough rows to tell each column's type, for a space that has no columns yet."""
    examples = {}
    for name, given in ranges.items():
        with at(name):
            spread = parse_spread(given)
        examples[name] = [*spread.landmarks, *islice(spread.draws(""), 8)]
    return [
        {name: values[number % len(values)] for name, values in examples.items()}
        for number in range(max(map(len, examples.values()), default=0))
    ]


def _axes(field: Field, given: Any) -> list[_Axis]:
    # As in `problems`, a list of numbers in a column of text is one value: a shape.
    is_list = isinstance(given, list | tuple) and len(given) > 0
    if is_list and field.type is str and all(type(each) in (int, dict) for each in given):
        lengths = [parse_spread(each) for each in given]
        field.parse([spread.landmarks[0] for spread in lengths])
        return [_Axis(field.name, spread, is_length=True) for spread in lengths]
    if isinstance(given, dict) and field.type is int:
        given = {name: int(v) if _is_whole_float(v) else v for name, v in given.items()}
    spread = parse_spread(given)
    for value in spread.landmarks:
        field.parse(value)
    return [_Axis(field.name, spread)]


def _is_whole_float(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()


class _Drawing:
    def __init__(self, space: SearchSpace, axes: Sequence[_Axis], seed: int) -> None:
        self._space, self._axes = space, axes
        # Seeded by position, so that no column's name has a say in its values.
        self._streams = [axis.spread.draws(f"{seed} {place}") for place, axis in enumerate(axes)]
        self._refusals: dict[str, str] = {}
        """For each point that was tried: why the space refused it, or nothing."""
        self._keys: set[str] = set()
        self._taken: list[Point] = []
        self.absent: list[str] = []
        """Each end or listed value that the space refuses, with its reason."""

    @property
    def first_refusal(self) -> str:
        return next(iter(self._refusals.values()))

    def problems(self) -> Iterator[dict[str, Any]]:
        for end in (0, -1):
            yield from self._new(tuple(axis.spread.landmarks[end] for axis in self._axes))
        for place, axis in enumerate(self._axes):
            for value in axis.spread.landmarks:
                yield from self._one_with(place, value)
        misses = 0
        while misses < MOST_MISSES:
            found = self._new(tuple(map(next, self._streams)))
            misses = 0 if found else misses + 1
            yield from found

    def _one_with(self, place: int, value: Any) -> list[dict[str, Any]]:
        """A problem with this value on this axis, unless there is one already."""
        if any(point[place] == value for point in self._taken):
            return []
        for _ in range(TRIES_FOR_A_LANDMARK):
            point = list(map(next, self._streams))
            point[place] = value
            if found := self._new(tuple(point)):
                return found
        if refusal := self._refusals[repr(tuple(point))]:
            self.absent.append(f"{value} for {self._axes[place].column}. {refusal}")
        return []

    def _new(self, point: Point) -> list[dict[str, Any]]:
        """The point's problem, or none if it is a repeat or the space refuses it."""
        if repr(point) in self._refusals:
            return []
        row = self._row(point)
        try:
            problem = self._space.problem(row)
            self._space.require_a_config(problem)
        except InputError as error:
            self._refusals[repr(point)] = f"For {describe(row)}: {error}"
            return []
        self._refusals[repr(point)] = ""
        if key(problem) in self._keys:
            return []
        self._keys.add(key(problem))
        self._taken.append(point)
        return [problem]

    def _row(self, point: Point) -> dict[str, Any]:
        row: dict[str, Any] = {}
        for axis, value in zip(self._axes, point, strict=True):
            row[axis.column] = [*row.get(axis.column, ()), value] if axis.is_length else value
        return row
