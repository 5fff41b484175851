"""Configs and problems as numbers, in which near ones tend to cost alike.

The scale is in doublings, and not in each column's range. So a fit still holds after more problems
have come, and a parameter with two values counts for less than one with five.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from search_spaces.configs import Bools, Floats, Ints

CONFIG_DOUBLINGS_A_UNIT = 3
PROBLEM_DOUBLINGS_A_UNIT = 4
MOST_PRODUCTS = 6
MOST_LABELS = 8


def _is_size(value: Any) -> bool:
    return type(value) in (int, float) and value >= 0


@dataclass(frozen=True)
class Sizes:
    names: list[str]
    rows: Floats
    """A column that holds only sizes has their logarithms, and any other a code for each value."""
    is_number: Bools

    @classmethod
    def of(cls, given: Sequence[Mapping[str, Any]]) -> "Sizes":
        names = sorted({name for row in given for name in row})
        rows, is_number = np.zeros((len(given), len(names))), np.zeros(len(names), dtype=np.bool_)
        for column, name in enumerate(names):
            values = [row.get(name) for row in given]
            is_number[column] = all(map(_is_size, values))
            if is_number[column]:
                rows[:, column] = np.log2(np.array(values, dtype=float).clip(0.5))
            else:
                rows[:, column] = np.unique(list(map(str, values)), return_inverse=True)[1]
        return cls(names, rows, is_number)

    def steps(self) -> Ints:
        """Each value's position among those of its column."""
        return np.column_stack([np.unique(each, return_inverse=True)[1] for each in self.rows.T])

    def as_problems(self) -> Floats:
        """Of a label, it matters only whether it is that of the first problem."""
        differs = self.rows != self.rows[0]
        return np.where(self.is_number, self.rows / PROBLEM_DOUBLINGS_A_UNIT, differs)

    def as_configs(self) -> Floats:
        columns, numbers = [], {}
        for name, column, is_number in zip(self.names, self.rows.T, self.is_number, strict=True):
            labels = np.unique(column)[1:]
            if is_number and len(labels):
                columns.append(column)
                numbers[name] = column
            else:
                columns += [column == label for label in labels[:MOST_LABELS]]
        # Sizes along two axes (`block_m`, `block_n`) share a stem, and act through their product.
        pairs = [(a, b) for a, b in combinations(numbers, 2) if a[:-1] == b[:-1]]
        columns += [(numbers[a] + numbers[b]) / 2 for a, b in pairs[:MOST_PRODUCTS]]
        return np.asarray(np.column_stack(columns) / CONFIG_DOUBLINGS_A_UNIT)
