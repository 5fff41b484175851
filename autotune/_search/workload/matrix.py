"""What is known of each config on each probed problem, and the way to learn more."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from autotune._core.records import Entry, Purpose, Record, key
from autotune._evidence.weighing import Evidence, weigh
from autotune._search.execution.steps import Steps
from autotune._search.progress import Meter
from autotune._search.strategies.features import coordinates
from autotune._search.strategies.pool import Pool
from autotune._search.strategies.pool_maker import LARGEST_POOL
from autotune._search.tuning import Tuning
from search_spaces.configs import Configs, Floats, Ints
from search_spaces.fields import Config, Problem

FAVOURITES = 48
"""Of a model's, that each leading problem brings to the pool."""
SAMPLED = 256
"""The same, of a problem's candidates, where there is no model."""
UNASKED = -1

Pair = tuple[int, int]
"""A problem and a config, each by its position in the matrix."""


class CostMatrix:
    """Costs are charged for doubt, and a failure costs infinity."""

    def __init__(
        self, tuning: Tuning, entries: Sequence[Entry], points: Floats, leading: int, seed: int
    ) -> None:
        """The configs are drawn from the candidates of the first `leading` entries."""
        self._tuning = tuning
        self._context = tuning.context
        self._rows: list[Config] = []
        self._positions: dict[str, int] = {}
        self._guesses: dict[int, Floats] = {}
        self.problems = [entry.problem for entry in entries]
        self.problem_points = points
        self.weights = np.array([entry.count for entry in entries], dtype=float)
        self.weights /= self.weights.mean()
        rng = np.random.default_rng(seed)
        self._listed: list[Configs] = []
        self.own_candidates = [self._add_candidates(p, rng) for p in self.problems[:leading]]
        self.baselines = [self._add_baseline(problem) for problem in self.problems]
        records = [tuning.records(problem) for problem in self.problems]
        stored = [
            weigh(self._context, problem, own, tuning.source)
            for problem, own in zip(self.problems, records, strict=True)
        ]
        for evidence in stored:
            for tally in evidence.usable.values():
                self._add(self._context.space.config(tally.config))
        self.costs = list(map(self._stored_costs, records, stored))
        self._configs = Configs.from_rows(self._rows)
        self._pool = Pool(self._configs)
        self.config_points = coordinates(self._pool)
        # What a problem lists as a candidate is legal, and need not be asked about.
        for problem, listed in enumerate(self._listed):
            is_listed = listed.positions(self._rows) >= 0
            self._guesses[problem] = np.where(is_listed, 1.0, UNASKED)

    def __len__(self) -> int:
        return len(self._rows)

    def _add(self, config: Config) -> int:
        if key(config) not in self._positions:
            self._positions[key(config)] = len(self._rows)
            self._rows.append(config)
        return self._positions[key(config)]

    def _add_candidates(self, problem: Problem, rng: np.random.Generator) -> Ints:
        found, predicted = self._context.ranked(problem)
        self._tuning.notes[key(problem)] = found.notes
        configs = found.configs
        if not self.has_model:
            self._listed.append(configs)
        is_first = not self._rows
        if predicted is None or not self._context.plugin.simulator:
            # A user's model is only a hint, so the pool is not left to it.
            count = LARGEST_POOL if is_first else SAMPLED
            sampled = rng.permutation(len(configs))[:count]
        else:
            sampled = np.zeros(0, dtype=np.int64)
        favourites = np.arange(0 if predicted is None else min(FAVOURITES, len(configs)))
        chosen = configs.take(np.concatenate([favourites, sampled]))
        return np.array([self._add(config) for config in chosen.rows()], dtype=np.int64)

    def _add_baseline(self, problem: Problem) -> int | None:
        baseline = self._context.baseline(problem)
        if baseline and self._context.can_run(problem, baseline):
            return self._add(baseline)
        return None

    def _stored_costs(self, records: Sequence[Record], evidence: Evidence) -> dict[int, float]:
        """A config that was tried and is not usable, as one that breaks a bound, has failed."""
        own = {r.config_key for r in records if r.source_id == evidence.source.id}
        costs = dict.fromkeys(sorted(own | evidence.failed), math.inf)
        if evidence.baseline and evidence.baseline.is_within_bounds:
            costs[key(evidence.baseline.config)] = evidence.baseline.cost
        costs |= {name: evidence.charged_cost(name) for name in evidence.usable}
        return {self._positions[n]: cost for n, cost in costs.items() if n in self._positions}

    @property
    def has_model(self) -> bool:
        return self._context.plugin.model is not None

    def guesses(self, problem: int, configs: Ints) -> Floats:
        """The model's costs, or ones without a model. An illegal config has NaN."""
        if problem not in self._guesses:
            self._guesses[problem] = np.full(len(self), UNASKED, dtype=np.float32)
        known = self._guesses[problem]
        new = np.unique(configs[known[configs] == UNASKED])
        if len(new):
            known[new] = self._guess(self.problems[problem], self._configs.take(new))
        return known[configs]

    def legal(self, problem: int, configs: Ints) -> Ints:
        return configs[~np.isnan(self.guesses(problem, configs))]

    def _guess(self, problem: Problem, configs: Configs) -> Floats:
        context, model = self._context, self._context.plugin.model
        reasons = context.space.reasons(problem, context.target, context.options, configs)
        is_legal = np.array([not reason for reason in reasons])
        costs = np.where(is_legal, 1.0, np.nan)
        if model and is_legal.any():
            legal = configs.take(is_legal)
            predicted = model.predict(problem, context.target, legal)
            costs[is_legal] = predicted * context.doubts(problem, legal)
        return costs

    def pairs_of(self, named: Iterable[tuple[Problem, Config]]) -> list[Pair]:
        """Those that are in the matrix."""
        problems = {key(problem): position for position, problem in enumerate(self.problems)}
        keys = ((key(problem), key(config)) for problem, config in named)
        return [
            (problems[p], self._positions[c])
            for p, c in keys
            if p in problems and c in self._positions
        ]

    def tried(self) -> Ints:
        return np.array(sorted({config for own in self.costs for config in own}), dtype=np.int64)

    def working(self) -> Ints:
        """The configs that have a cost somewhere."""
        found = {config for own in self.costs for config, cost in own.items() if cost < math.inf}
        return np.array(sorted(found), dtype=np.int64)

    def best(self, problem: int) -> float:
        return min(self.costs[problem].values(), default=math.inf)

    def beside_best(self, problem: int) -> Ints:
        """The configs that are one step in one parameter from the problem's best so far."""
        if self.best(problem) == math.inf:
            return np.zeros(0, dtype=np.int64)
        leader = min(self.costs[problem], key=self.costs[problem].__getitem__)
        steps = np.zeros(len(self), dtype=np.int64)
        for name, codes in self._pool.codes.items():
            is_ordered = all(type(value) in (int, float) for value in self._pool.levels[name])
            steps += np.abs(codes - codes[leader]) if is_ordered else codes != codes[leader]
        return np.flatnonzero(steps == 1)

    def evaluate(self, pairs: Iterable[Pair], purpose: Purpose) -> None:
        by_problem = defaultdict(list)
        for problem, config in pairs:
            by_problem[problem].append(config)
        work = ((self.problems[p], self._steps(p, configs)) for p, configs in by_problem.items())
        self._tuning.evaluator.drive(work, purpose, Meter(None, "", len(by_problem)))

    def _steps(self, problem: int, configs: Sequence[int]) -> Steps:
        chosen = self._configs.take(np.array(configs))
        doubts = self._context.doubts(self.problems[problem], chosen, self._tuning.source)
        outcomes = yield [self._rows[config] for config in configs]
        for config, outcome, doubt in zip(configs, outcomes, doubts.tolist(), strict=True):
            self.costs[problem][config] = (outcome.cost or math.inf) * doubt
