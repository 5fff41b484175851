"""The workload's cost under any values of a heuristic's parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from autotune._evidence.weighing import TIE_MARGIN
from autotune._retune.costs import Costs
from autotune._retune.memo import Memo
from autotune._retune.thresholds import states
from search_spaces.configs import Floats, Ints
from search_spaces.fields import Config
from search_spaces.heuristic import NEVER, Choices, Heuristic, Parameters, Threshold

DEFAULT_FACTORS = (0.25, 0.5, 2, 4)


@dataclass(frozen=True)
class Times:
    """Weighted costs, a row a problem. A config with no cost has an infinite one."""

    costs: Floats
    margins: Floats

    def finite(self) -> Floats:
        """The costs, with each infinite one outweighing all the others together."""
        known = np.isfinite(self.costs)
        return np.where(known, self.costs, 2 * self.costs[known].sum() + 1)

    def score(self) -> tuple[int, float]:
        """Lower is better: legality first, then time."""
        known = np.isfinite(self.costs)
        return int((~known).sum()), float(self.costs[known].sum())

    def beats(self, other: "Times") -> bool:
        """Whether it is better beyond a tie.

        Only problems that differ by more than their margin count, so that a real gain on a few
        is not drowned by the margins of the many that stay as they were.
        """
        if self.score()[0] != other.score()[0]:
            return self.score() < other.score()
        both = np.isfinite(self.costs) & np.isfinite(other.costs)
        gains = other.costs[both] - self.costs[both]
        margins = np.maximum(self.margins, other.margins)[both]
        real = np.abs(gains) > margins
        return bool(gains[real].sum() > margins[real].sum() and gains.sum() > 0)

    def is_worth_changing(self, stock: "Times") -> bool:
        """Whether it beats the stock values, and by more than a tie over the whole workload."""
        (illegal, time), (stock_illegal, stock_time) = self.score(), stock.score()
        margin = min(stock.margins.sum(), TIE_MARGIN * stock_time)
        return self.beats(stock) and bool(illegal < stock_illegal or stock_time - time > margin)


class Landscape:
    def __init__(self, costs: Costs, heuristic: Heuristic, names: Sequence[str]) -> None:
        self.costs, target = costs, costs.context.target
        self._rules = [Memo(partial(heuristic.rule, r.entry.problem, target)) for r in costs.rows]
        self.stock = heuristic.parameters(target)
        kinds = {name: heuristic.tunable.get(name) for name in names}
        self.thresholds = {name: k for name, k in kinds.items() if isinstance(k, Threshold)}
        self.choices = {
            name: sorted({self.stock[name], *(k.values(target) if k else _near(self.stock[name]))})
            for name, k in kinds.items()
            if k is None or isinstance(k, Choices)
        }
        quantities = [
            min(math.ceil(threshold.quantity(row.entry.problem, target)), NEVER)
            for row in costs.rows
            for threshold in self.thresholds.values()
        ]
        shape = (len(costs.rows), len(self.thresholds))
        self.quantities: Ints = np.array(quantities, dtype=np.int64).reshape(shape)
        self._weights = np.array([[row.entry.count] for row in costs.rows], dtype=float)
        self._tables: dict[tuple[float, ...], Times] = {}

    def configs(self, values: Parameters) -> list[Config | None]:
        values = {**self.stock, **values}
        return [rule(values) for rule in self._rules]

    def reachable(self, values: Parameters) -> list[tuple[Config | None, ...]]:
        """Each problem's config for each set of thresholds that it might pass."""
        probes = (
            {name: 0 if state >> j & 1 else NEVER for j, name in enumerate(self.thresholds)}
            for state in range(1 << len(self.thresholds))
        )
        return list(zip(*(self.configs({**values, **probe}) for probe in probes), strict=True))

    def table(self, values: Parameters) -> Times:
        """The times of `reachable`."""
        point = tuple(values[name] for name in self.choices)
        if point not in self._tables:
            reachable = self.reachable(values)
            self.costs.fill(reachable)
            pairs = zip(self.costs.rows, reachable, strict=True)
            cells = np.array([list(map(row.cost, configs)) for row, configs in pairs])
            self._tables[point] = Times(
                cells[..., 0] * self._weights, cells[..., 1] * self._weights
            )
        return self._tables[point]

    def times(self, values: Parameters, rows: Ints) -> Times:
        table = self.table(values)
        columns = states(self.quantities[rows], [int(values[name]) for name in self.thresholds])
        return Times(table.costs[rows, columns], table.margins[rows, columns])

    def varied(self, values: Parameters, name: str) -> Mapping[float, Parameters]:
        return {value: {**values, name: value} for value in self.choices[name]}


def _near(stock: float) -> list[float]:
    if isinstance(stock, int):
        return [max(1, round(max(stock, 1) * factor)) for factor in DEFAULT_FACTORS]
    return [stock * factor for factor in DEFAULT_FACTORS]
