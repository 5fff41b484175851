"""Finds the best values on some of a workload's problems, keeping the stock ones on a tie."""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from autotune._retune import thresholds
from autotune._retune.landscape import Landscape, Times
from search_spaces.configs import Ints
from search_spaces.heuristic import NEVER, Parameters

MOST_ENUMERATED = 500
TRIALS = 60


@dataclass
class ConstantsFit:
    landscape: Landscape
    rows: Ints
    exact: bool = True

    def best(self) -> Parameters:
        stock, values = self.landscape.stock, self._search()
        optimum, kept = self._times(values), set[str]()
        if not optimum.is_worth_changing(self._times(stock)):
            return stock
        # An extreme value that gains only a tie is the likeliest to fail on other problems.
        for _ in range(2):
            for name, steps in self.landscape.choices.items():
                start, end = steps.index(stock[name]), steps.index(values[name])
                towards = range(start, end, 1 if start < end else -1)
                milder = (self._solved({**values, name: steps[i]}) for i in towards)
                values = next((v for v in milder if not optimum.beats(self._times(v))), values)
        for name in self.landscape.thresholds:
            simpler = self._solved({**values, name: stock[name]}, {*kept, name})
            if not optimum.beats(self._times(simpler)):
                values, kept = simpler, {*kept, name}
        return values

    def equal_range(self, values: Parameters, name: str) -> tuple[float, float]:
        """How far the parameter can move from its value, each way, before it loses a tie."""
        value, chosen = values[name], self._times(values)
        if name in self.landscape.choices:
            downs = ups = self.landscape.choices[name]
        else:
            column = self.landscape.quantities[
                self.rows, list(self.landscape.thresholds).index(name)
            ]
            levels = np.unique(column).tolist()
            downs, ups = [0, *levels], [*(level - 1 for level in levels), NEVER]

        def furthest(steps: Iterable[float]) -> float:
            ties = itertools.takewhile(
                lambda step: not chosen.beats(self._times({**values, name: step})), steps
            )
            return [value, *ties][-1]

        return (
            furthest(step for step in reversed(downs) if step < value),
            furthest(step for step in ups if step > value),
        )

    def matters(self, values: Parameters, name: str) -> bool:
        """Whether the parameter can change the config of any of these problems."""
        landscape = self.landscape
        if name in landscape.thresholds:
            bit = 1 << list(landscape.thresholds).index(name)
            reachable = landscape.reachable(values)
            return any(
                c != reachable[i][s ^ bit] for i in self.rows for s, c in enumerate(reachable[i])
            )
        first, *others = map(landscape.reachable, landscape.varied(values, name).values())
        return any(other[i] != first[i] for other in others for i in self.rows)

    def _times(self, values: Parameters) -> Times:
        return self.landscape.times(values, self.rows)

    def _score(self, values: Parameters) -> tuple[int, float]:
        return self._times(values).score()

    def _solved(self, values: Parameters, kept: Collection[str] = ()) -> Parameters:
        """The values with every threshold that is not kept at its optimum."""
        names = list(self.landscape.thresholds)
        if not names:
            return values
        table = self.landscape.table(values)
        costs = Times(table.costs[self.rows], table.margins[self.rows]).finite()
        fixed = {j: int(values[name]) for j, name in enumerate(names) if name in kept}
        found, certain = thresholds.optimum(costs, self.landscape.quantities[self.rows], fixed)
        self.exact &= certain
        return {**values, **dict(zip(names, found, strict=True))}

    def _search(self) -> Parameters:
        stock, choices = self.landscape.stock, self.landscape.choices
        if math.prod(map(len, choices.values())) <= MOST_ENUMERATED:
            grid = (
                dict(zip(choices, c, strict=True)) for c in itertools.product(*choices.values())
            )
            return min((self._solved({**stock, **point}) for point in grid), key=self._score)
        self.exact = False
        names = [name for name in choices if self.matters(stock, name)]
        start = self._descend(self._solved(stock), names)
        return self._descend(self._sample(start, names), list(choices))

    def _descend(self, values: Parameters, names: Sequence[str]) -> Parameters:
        """Moves one parameter at a time until none helps."""
        while True:
            before = values
            for name in names:
                moves = map(self._solved, self.landscape.varied(values, name).values())
                values = min([values, *moves], key=self._score)
            if values is before:
                return values

    def _sample(self, start: Parameters, names: Sequence[str]) -> Parameters:
        """Optuna's part: gains that need several parameters to move together."""
        import optuna

        from autotune._search.strategies.asker import quiet_optuna

        choices, tried = self.landscape.choices, [start]
        scale = self._score(start)[1] or 1

        def objective(trial: optuna.Trial) -> float:
            point = {n: choices[n][trial.suggest_int(n, 0, len(choices[n]) - 1)] for n in names}
            tried.append(self._solved({**start, **point}))
            illegal, time = self._score(tried[-1])
            return illegal + time / (time + scale)

        with quiet_optuna():
            study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
            study.enqueue_trial({name: choices[name].index(start[name]) for name in names})
            study.optimize(objective, n_trials=TRIALS if names else 0)
        return min(tried, key=self._score)
