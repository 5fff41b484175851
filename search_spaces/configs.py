"""Many configs at once, as numpy columns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from search_spaces.fields import Config, Value
from search_spaces.values import ABSENT

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Array = NDArray[Any]
"""A column of any type, text included."""

_NO_CODE = -(2**63)
_ODD_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)


@dataclass(frozen=True)
class Configs:
    """One integer column a parameter. A parameter in `labels` holds positions in its labels.

    The label ABSENT marks the configs that lack the parameter.
    """

    columns: Mapping[str, Ints]
    labels: Mapping[str, Sequence[Value]] = field(default_factory=dict)
    sparse: Collection[str] = ()
    """The integer columns that a row leaves out where they are 0, as a sparse `Field` is."""

    @classmethod
    def from_rows(cls, rows: Sequence[Config], missing: str = "") -> "Configs":
        """`missing` is the label for a parameter that a row lacks."""
        columns, labels = {}, {}
        for name in dict.fromkeys(chain.from_iterable(rows)):
            values = [row.get(name, missing) for row in rows]
            if any(type(value) is not int for value in values):
                # The type is part of the key because True == 1 == 1.0.
                positions: dict[tuple[type, Value], int] = {}
                values = [positions.setdefault((type(v), v), len(positions)) for v in values]
                labels[name] = tuple(value for _, value in positions)
            columns[name] = np.array(values, dtype=np.int64)
        return cls(columns, labels)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def take(self, rows: Ints | Bools | slice) -> "Configs":
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})

    def lookup(self, name: str, function: Callable[[Any], Any]) -> NDArray[Any]:
        """`function` of each row's label, called once a label."""
        return np.array([function(label) for label in self.labels[name]])[self.columns[name]]

    def code(self, name: str, value: Any) -> int | None:
        """What stands for a value in its column; None if the column cannot hold it."""
        code = int(self._codes(name, [value])[0])
        return None if code == _NO_CODE else code

    def equal(self, row: Config) -> Bools:
        """Which of these configs are that one."""
        same = np.ones(len(self), dtype=np.bool_)
        for name, column in self.columns.items():
            same &= column == self._codes(name, [self._value(name, row)])[0]
        return same

    def positions(self, rows: Sequence[Config]) -> Ints:
        """Where each of the rows lies among these configs; -1 for one that is absent."""
        if not (rows and len(self)):
            return np.full(len(rows), -1)
        wanted = {
            name: self._codes(name, [self._value(name, r) for r in rows]) for name in self.columns
        }
        own, others = self._fingerprints(), Configs(wanted)._fingerprints()
        order = np.argsort(own, kind="stable")
        found = order[np.minimum(np.searchsorted(own[order], others), len(own) - 1)]
        return np.where(own[found] == others, found, -1)

    def plus(self, rows: Sequence[Config]) -> "Configs":
        """These configs, then each of the rows that is not among them."""
        places = self.positions(rows).tolist()
        new = {repr(row): row for row, place in zip(rows, places, strict=True) if place < 0}
        columns, labels = {}, dict(self.labels)
        for name in labels:
            values = (*labels[name], *(self._value(name, row) for row in new.values()))
            labels[name] = tuple(value for _, value in dict.fromkeys((type(v), v) for v in values))
        relabelled = replace(self, labels=labels)
        for name, column in self.columns.items():
            added = relabelled._codes(name, [self._value(name, row) for row in new.values()])
            columns[name] = np.concatenate([column, added])
        return replace(relabelled, columns=columns)

    def _value(self, name: str, row: Config) -> Any:
        if name in row:
            return row[name]
        return ABSENT if ABSENT in self.labels.get(name, ()) else ""

    def _codes(self, name: str, values: Sequence[Any]) -> Ints:
        if name in self.sparse:
            values = [value or 0 for value in values]
        if name not in self.labels:
            return np.array([v if type(v) is int else _NO_CODE for v in values], dtype=np.int64)
        codes = {(type(label), label): code for code, label in enumerate(self.labels[name])}
        return np.array([codes.get((type(v), v), _NO_CODE) for v in values], dtype=np.int64)

    def _fingerprints(self) -> NDArray[np.uint64]:
        """Equal for equal rows, and for others by a chance of one in 2^64."""
        mixed = np.zeros(len(self), dtype=np.uint64)
        for column in self.columns.values():
            mixed = (mixed + column.astype(np.uint64)) * _ODD_MULTIPLIER
            mixed ^= mixed >> np.uint64(29)
        return mixed

    def row(self, index: int) -> Config:
        values = (
            (name, self.labels[name][column[index]] if name in self.labels else int(column[index]))
            for name, column in self.columns.items()
            if name not in self.sparse or column[index]
        )
        return {name: value for name, value in values if value != ABSENT}

    def rows(self) -> list[Config]:
        if self.sparse:
            return [self.row(index) for index in range(len(self))]
        values = [
            [self.labels[name][i] for i in column] if name in self.labels else column.tolist()
            for name, column in self.columns.items()
        ]
        rows = [dict(zip(self.columns, row, strict=True)) for row in zip(*values, strict=True)]
        if any(ABSENT in labels for labels in self.labels.values()):
            return [{name: v for name, v in row.items() if v != ABSENT} for row in rows]
        return rows
