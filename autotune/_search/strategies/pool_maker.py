"""Chooses the candidates that a search works on, and gathers hints of their speed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autotune._core.context import Context
from autotune._search.strategies.pool import Pool
from autotune._search.strategies.surrogate import merit
from autotune._search.strategies.transfer import Neighbour, hints_from
from search_spaces.configs import Configs, Floats, Ints
from search_spaces.fields import Config, Problem
from search_spaces.space import Candidates

Known = Sequence[tuple[Config, float]]
"""Configs that were tried, with their costs. A failure costs infinity."""

LARGEST_POOL = 2**14
"""The surrogate's time and memory grow with the pool, so a larger space is searched in parts."""
TRIALS_A_PART = 20
LEADERS = 4


@dataclass(frozen=True)
class PoolMaker:
    context: Context
    problem: Problem
    found: Candidates
    predicted: Floats | None
    """The model's cost of each candidate, before any charge for doubt."""
    neighbours: Sequence[Neighbour]
    focused: bool

    def next(self, known: Known, rng: np.random.Generator) -> tuple[Pool, dict[int, float], int]:
        """A pool, the costs known of it by position, and for how many trials it serves."""
        configs, predicted, lasts = self.found.configs, self.predicted, len(self.found.configs)
        if self.focused and (self.found.sampled or len(configs) > LARGEST_POOL):
            configs, lasts = self._part(known, rng), max(TRIALS_A_PART, len(known) // 4)
            if model := self.context.plugin.model:
                predicted = model.predict(self.problem, self.context.target, configs)
        if predicted is not None:
            predicted = predicted * self.context.doubts(self.problem, configs)
        pool = Pool(configs)
        modelled = [] if predicted is None else [merit(predicted.min() / predicted)]
        pool.hints = [*hints_from(self.neighbours, pool), *modelled]
        places = configs.positions([config for config, _ in known]).tolist()
        costs = {place: cost for place, (_, cost) in zip(places, known, strict=True) if place >= 0}
        return pool, costs, lasts

    def _part(self, known: Known, rng: np.random.Generator) -> Configs:
        """What was tried, what others found fast, the leaders' surroundings, and a random share."""
        every, quarter = self.found.configs, LARGEST_POOL // 4
        ranked = sorted(known, key=lambda pair: pair[1])[:LEADERS]
        leaders = [config for config, cost in ranked if cost < math.inf]
        named = [config for config, _ in known]
        named += [config for each in self.neighbours for config in each.configs[: quarter // 8]]
        rows = [every.positions(named), rng.permutation(len(every))[: 2 * quarter]]
        if self.predicted is not None:
            rows.append(np.arange(min(quarter, len(every))))
        if not self.found.sampled:
            rows += [self._around(leader, quarter // LEADERS, rng) for leader in leaders]
        chosen = np.unique(np.concatenate(rows))
        part = every.take(chosen[chosen >= 0])
        if not self.found.sampled:
            return part
        reasons = self.context.reasons(self.problem, named)
        legal = [self.context.space.config(c) for c, r in zip(named, reasons, strict=True) if not r]
        return part.plus([*legal, *(c for leader in leaders for c in self._beyond(leader, rng))])

    def _around(self, leader: Config, count: int, rng: np.random.Generator) -> Ints:
        """The listed candidates that differ from a leader in the fewest parameters."""
        every = self.found.configs
        distance = rng.random(len(every))
        for name, column in every.columns.items():
            distance += column != every.code(name, leader.get(name))
        return np.argpartition(distance, count)[:count]

    def _beyond(self, leader: Config, rng: np.random.Generator) -> list[Config]:
        """Configs a step from a leader, and some that are two steps from it."""
        s = self.context
        near = list(s.space.near(self.problem, s.target, s.options, leader))
        turns = (near[index] for index in rng.permutation(len(near))[:LEADERS])
        return near + [c for t in turns for c in s.space.near(self.problem, s.target, s.options, t)]
