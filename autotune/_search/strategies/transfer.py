"""What the store knows of the same space on other targets and nearby problems."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from autotune._core.context import Context
from autotune._core.records import Entry, Record, Source, key
from autotune._evidence.tallies import for_search
from autotune._search.strategies.features import coordinates
from autotune._search.strategies.pool import Pool
from autotune._search.strategies.surrogate import interpolate, merit
from autotune._store.store import Store
from runners.runner import Status, Trust
from search_spaces.configs import Floats
from search_spaces.errors import InputError
from search_spaces.fields import Config, Problem, Value

MOST_NEIGHBOURS = 8
FEWEST_RESULTS = 3
OTHER_TARGET = 1.0
"""As far away as a problem with one size doubled."""
OTHER_KIND = 2.0


@dataclass(frozen=True)
class Neighbour:
    configs: Sequence[Config]
    """The fastest first."""
    speeds: Floats
    """As a share of the best; zero for a failure."""
    distance: float


def _gap(a: Any, b: Any) -> float:
    if type(a) in (int, float) and type(b) in (int, float) and min(a, b) > 0:
        return abs(math.log2(a / b))
    return OTHER_KIND if a != b else 0


def distance(problem: Problem, other: Problem) -> float:
    """In doublings of a size."""
    return sum(_gap(problem.get(name), other.get(name)) for name in problem | other)


@dataclass
class Transfer:
    store: Store
    context: Context
    source: Source
    entries: Sequence[Entry]
    """The study's own problems, whose results arrive as it goes."""

    @cached_property
    def _places(self) -> list[tuple[str, Problem]]:
        space, own = self.context.space.name, self.context.target.name
        stored = (
            (t, e) for t in self.store.target_names(space) for e in self.store.workload(space, t)
        )
        every = [*stored, *((own, entry) for entry in self.entries)]
        return list({(t, key(e.problem)): (t, e.problem) for t, e in every}.values())

    def neighbours(self, problem: Problem) -> list[Neighbour]:
        """The nearest first. Another source's results for this very problem are one of them."""
        own = self.context.target.name
        distances = [
            OTHER_TARGET * (target != own) + distance(problem, other)
            for target, other in self._places
        ]
        found: list[Neighbour] = []
        for index in np.argsort(distances, kind="stable")[: 8 * MOST_NEIGHBOURS].tolist():
            if len(found) < MOST_NEIGHBOURS and (each := self._read(index, distances[index])):
                found.append(each)
        return found

    def _read(self, index: int, distance: float) -> Neighbour | None:
        space, (target, problem) = self.context.space, self._places[index]
        records = self.store.records(space.name, target, problem)
        for source in self.store.sources(space.name, target) if records else ():
            if source.trust == Trust.MODEL or (source.id == self.source.id and not distance):
                continue
            own = [self._scored(each, source) for each in records if each.source_id == source.id]
            costs = {
                r.config_key: r for r in own if r.outcome.cost or r.outcome.status != Status.OK
            }
            ranked = sorted(costs.values(), key=lambda record: record.outcome.cost or math.inf)
            if len(ranked) >= FEWEST_RESULTS and (best := ranked[0].outcome.cost):
                speeds = np.array([best / (record.outcome.cost or math.inf) for record in ranked])
                return Neighbour(self._respelled([r.config for r in ranked]), speeds, distance)
        return None

    def _scored(self, record: Record, source: Source) -> Record:
        """With the cost of this study's objective, or none if its source has no such metric."""
        outcome = for_search(record.outcome, source, self.context.objective)
        return record if outcome is record.outcome else replace(record, outcome=outcome)

    def _respelled(self, configs: Sequence[Config]) -> list[Config]:
        """As the space spells its values today, leaving out any parameter that it has dropped."""
        parsers = {field.name: field.parse for field in self.context.space.config_fields}

        @lru_cache(maxsize=None, typed=True)
        def spelled(name: str, value: Value) -> Any:
            try:
                return parsers[name](value)
            except InputError:
                return value

        return [{n: spelled(n, v) for n, v in each.items() if n in parsers} for each in configs]


def hints_from(neighbours: Sequence[Neighbour], pool: Pool) -> list[Floats]:
    """A guess at every candidate's merit from each neighbour, led by their weighted mean."""
    guesses, weights = [], []
    points = coordinates(pool) if neighbours else np.zeros((0, 0))
    for neighbour in neighbours:
        places = pool.configs.positions(neighbour.configs)
        present = places >= 0
        if present.sum() >= FEWEST_RESULTS:
            guesses.append(interpolate(points, places[present], merit(neighbour.speeds[present])))
            weights.append(1 / (1 + neighbour.distance) ** 2)
    if len(guesses) < 2:
        return guesses
    return [np.average(guesses, axis=0, weights=weights), *guesses]
