"""Guides a session by what the store holds of the nearest problems."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from autotune._core.blas import one_blas_thread
from autotune._core.records import Record, key
from autotune._evidence.failures import standing_failures
from autotune._evidence.tallies import tallies_of
from autotune._search.online.history import NEW, History
from autotune._search.online.journal import Journal
from autotune._search.online.limits import LIMIT, MEMORY, Build, chances_of_fitting, too_large
from autotune._search.online.model import Fit
from autotune._search.online.picking import Picker
from autotune._search.online.sizes import Sizes
from autotune._search.strategies.transfer import Transfer, distance
from autotune._store.history import solved_problems
from runners.runner import Outcome, Status
from search_spaces.configs import Floats
from search_spaces.fields import Config, Problem

MOST_PROBLEMS = 64
BORROWED = 3


@dataclass
class Shelf:
    """What a kernel keeps from one session to the next."""

    configs: Mapping[str, Config]
    """All of its own, by key."""
    shaping: Collection[str]
    """The problem's columns that a build depends on."""
    records: dict[str, list[Record]] = field(default_factory=dict)
    """Those of earlier problems, by the key of the source and the problem."""
    fit: Fit | None = None

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.configs)}

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes.of(list(self.configs.values()))


class Recall:
    def __init__(
        self, journal: Journal, shelf: Shelf, budget: int, suggested: Sequence[str]
    ) -> None:
        """The `suggested` configs are tried before any that it would pick itself."""
        self._journal, self._shelf, self._budget = journal, shelf, budget
        self._suggested = suggested
        problem = journal.problem
        others = [each for each in solved_problems(journal.store, journal.place) if each != problem]
        others.sort(key=lambda other: distance(problem, other))
        self._problems = [problem, *others[:MOST_PROBLEMS]]
        self._shapes = Sizes.of(
            [{name: each.get(name) for name in shelf.shaping} for each in self._problems]
        )
        self._builds: list[Build] = []
        self._unbuildable: set[str] = set()
        self._costs: list[dict[int, float]] = []
        for position, records in enumerate([journal.stored, *map(self._read, self._problems[1:])]):
            self._costs.append(self._costs_in(records))
            for record in records:
                self._note_build(position, record.config_key, record.outcome)

    def _read(self, problem: Problem) -> list[Record]:
        name = key([self._journal.source.id, problem])
        if name not in self._shelf.records:
            self._shelf.records[name] = self._journal.records_of(problem)
        return self._shelf.records[name]

    def _costs_in(self, records: Sequence[Record]) -> dict[int, float]:
        source, positions = self._journal.source, self._shelf.positions
        tallies = tallies_of(records, source, source.objective)
        costs = {name: tally.cost for name, tally in tallies.items()}
        costs |= {name: math.inf for _, name in standing_failures(records)}
        return {positions[name]: cost for name, cost in costs.items() if name in positions}

    def _is_kindred(self, problem: int) -> bool:
        return bool((self._shapes.rows[problem] == self._shapes.rows[NEW]).all())

    def _note_build(self, problem: int, config: str, outcome: Outcome) -> None:
        if config not in self._shelf.positions:
            return
        fits = outcome.facts.get(MEMORY, 0) <= outcome.facts.get(LIMIT, math.inf)
        if outcome.status == Status.COMPILE_ERROR and fits:
            if self._is_kindred(problem):
                self._unbuildable.add(config)
        elif outcome.status == Status.OK or not fits:
            own = self._shelf.sizes.rows[self._shelf.positions[config]]
            sizes = np.concatenate([own, self._shapes.rows[problem]])
            self._builds.append(
                Build(sizes, outcome.facts.get(MEMORY), fits, outcome.facts.get(LIMIT))
            )

    def hear(self, config: str, outcome: Outcome) -> None:
        self._costs[NEW][self._shelf.positions[config]] = outcome.cost or math.inf
        self._note_build(NEW, config, outcome)

    def _build_sizes(self, configs: Sequence[str]) -> Floats:
        own = self._shelf.sizes.rows[[self._shelf.positions[name] for name in configs]]
        return np.hstack([own, np.tile(self._shapes.rows[NEW], (len(own), 1))])

    def fitting(self, configs: Sequence[str]) -> list[str]:
        is_number = np.concatenate([self._shelf.sizes.is_number, self._shapes.is_number])
        is_large = too_large(self._builds, self._build_sizes(configs), is_number)
        small = (name for name, large in zip(configs, is_large, strict=True) if not large)
        return [name for name in small if name not in self._unbuildable]

    @cached_property
    def _picker(self) -> Picker:
        shelf = self._shelf
        history = History(
            problem_points=Sizes.of(self._problems).as_problems(),
            config_points=shelf.sizes.as_configs(),
            config_steps=shelf.sizes.steps(),
            costs=self._costs,
            kindred=list(filter(self._is_kindred, range(1, len(self._problems)))),
        )
        return Picker(history, self._budget, shelf.fit)

    @cached_property
    def _borrowed(self) -> list[str]:
        """The winners of imports, earlier code and other devices, where those are nearer."""
        journal = self._journal
        store, (space, target, source) = journal.store, journal.place
        is_alone = all(each.id == source.id for each in store.sources(space, target))
        if is_alone and store.target_names(space) in ([], [target]):
            return []
        nearest = min((distance(journal.problem, p) for p in self._problems[1:]), default=math.inf)
        transfer = Transfer(store, journal.context, source, ())
        nearer = [each for each in transfer.neighbours(journal.problem) if each.distance < nearest]
        ranks = [(rank, each) for each in nearer for rank in range(BORROWED) if each.speeds[rank]]
        ranks.sort(key=lambda pair: pair[0] + pair[1].distance)
        names = [key(journal.context.space.config(each.configs[rank])) for rank, each in ranks]
        return list(dict.fromkeys(names))[:BORROWED]

    def pick(self, untried: Sequence[str], most: int) -> list[str]:
        if known := [name for name in (*self._suggested, *self._borrowed) if name in untried]:
            return list(dict.fromkeys(known))[:most]
        positions = np.array([self._shelf.positions[name] for name in untried])
        with one_blas_thread():
            chances = chances_of_fitting(self._builds, self._build_sizes(untried))
            picked = self._picker.next_batch(positions, chances, most)
        self._shelf.fit = self._picker.model.fit
        names = list(self._shelf.configs)
        return [names[position] for position in picked]
