"""Lists the combinations that meet a space's constraints, one parameter at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from search_spaces.declared.constraints import Constraint

MOST_LISTED = 2**18
"""A space with more legal configs is sampled."""
MOST_CELLS = 2**25
"""Values held at once in partial configs, and combinations tested for one parameter."""
TESTED_AT_ONCE = 2**19

Column = NDArray[Any]


@dataclass(frozen=True)
class Listing:
    codes: dict[str, Column]
    """For each parameter, positions in its values."""
    sampled: bool
    emptied_by: str = ""
    """The constraint that removed the last config."""


def _order(sizes: Mapping[str, int], constraints: Sequence[Constraint]) -> list[str]:
    """Each time, the parameters of the constraint that the fewest combinations complete."""
    order = [name for name, size in sizes.items() if size == 1]
    while lacking := [rest for c in constraints if (rest := c.parameters.difference(order))]:
        cheapest = min(lacking, key=lambda names: sum(sizes[name].bit_length() for name in names))
        order += [name for name in sizes if name in cheapest]
    return list(dict.fromkeys([*order, *sizes]))


class _Growth:
    """Partial configs, thinned at random whenever they outgrow their room."""

    def __init__(self, values: Mapping[str, Column], fixed: Mapping[str, Any]) -> None:
        self._values, self._fixed = values, fixed
        self._rng = np.random.default_rng(0)
        self.codes: dict[str, Column] = {}
        self.count, self.sampled, self.emptied_by = 1, False, ""

    def _some(self, count: int, most: int) -> Column:
        self.sampled = True
        return np.sort(self._rng.choice(count, most, replace=False, shuffle=False))

    def _keep(self, rows: Column) -> None:
        self.codes = {name: column.take(rows) for name, column in self.codes.items()}
        self.count = len(rows)

    def extend(self, name: str, constraints: Sequence[Constraint], room: int) -> None:
        size = len(self._values[name])
        kind = np.min_scalar_type(size - 1)
        if not constraints and self.count * size <= room:
            # Whole copies end to end are far quicker to make than repeats of each row.
            self.codes = {other: np.tile(column, size) for other, column in self.codes.items()}
            self.codes[name] = np.repeat(np.arange(size, dtype=kind), self.count)
            self.count *= size
            return
        if constraints:
            if self.count * size > MOST_CELLS:
                self._keep(self._some(self.count, MOST_CELLS // size))
            pairs = self._passing(name, constraints)
            pairs = pairs[self._some(len(pairs), room)] if len(pairs) > room else pairs
        else:
            pairs = self._some(self.count * size, room)
        rows = pairs // size
        self._keep(rows)
        self.codes[name] = (pairs - rows * size).astype(kind)

    def _passing(self, name: str, constraints: Sequence[Constraint]) -> Column:
        """The positions, in the table of partial configs against values, of those that pass."""
        size, parts, furthest = len(self._values[name]), [], 0
        needed = frozenset().union(*(c.parameters for c in constraints)) - {name}
        step = max(TESTED_AT_ONCE // size, 1)
        for start in range(0, self.count, step):
            values = {**self._fixed, name: self._values[name][None, :]} | {
                other: self._values[other].take(self.codes[other][start : start + step])[:, None]
                for other in needed
            }
            passing = np.ones((min(step, self.count - start), size), dtype=bool)
            for position, constraint in enumerate(constraints):
                if passing.any():
                    passing &= constraint.holds(values, passing.shape)
                    furthest = max(furthest, position)
            parts.append((np.flatnonzero(passing) + start * size).astype(np.int32))
        pairs = np.concatenate(parts)
        self.emptied_by = "" if len(pairs) else constraints[furthest].text
        return pairs


def list_legal(
    values: Mapping[str, Column], constraints: Sequence[Constraint], fixed: Mapping[str, Any]
) -> Listing:
    """`fixed` holds the problem's and the target's fields. A sample is the same every time."""
    order = _order({name: len(column) for name, column in values.items()}, constraints)
    growth, waiting = _Growth(values, fixed), list(constraints)
    for name in order:
        ready = [c for c in waiting if c.parameters <= {*growth.codes, name}]
        waiting = [c for c in waiting if not c.parameters <= {*growth.codes, name}]
        room = min(4 * MOST_LISTED, MOST_CELLS // len(order))
        growth.extend(name, ready, room if waiting else min(room, MOST_LISTED))
        if not growth.count:
            return Listing({}, growth.sampled, growth.emptied_by)
    return Listing({name: growth.codes[name] for name in values}, growth.sampled)
