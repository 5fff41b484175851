"""What rules may test: the features of a problem, and those derived from its sizes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from search_spaces.configs import Floats
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, evaluate

MOST_LABELS = 32
MOST_COMBINED = 4
"""Sizes that are multiplied and divided with each other; those with the most values come first."""
MOST_ALIGNMENT_BITS = 8
LARGEST_RATIO_BITS = 30

Values = NDArray[Any]


@dataclass(frozen=True)
class Axis:
    """An ordering of the problems. A test keeps those up to a threshold, or those above it."""

    feature: Expression
    values: Floats
    price: float
    """How hard a test on it is to read, and how easily it fits noise."""

    def test(self, threshold: float, above: bool) -> Expression:
        raise NotImplementedError

    @property
    def sides(self) -> tuple[bool, ...]:
        return (False, True)


@dataclass(frozen=True)
class Scale(Axis):
    whole: bool

    def test(self, threshold: float, above: bool) -> Expression:
        bound = Constant(int(threshold) if self.whole else float(threshold))
        return Operation(">" if above else "<=", (self.feature, bound))


@dataclass(frozen=True)
class Ratio(Axis):
    """Its values are the logarithm of `feature / other`, rounded away from zero."""

    other: Expression

    def test(self, threshold: float, above: bool) -> Expression:
        left, right, bits = self.feature, self.other, int(threshold)
        # The product stays on the right, where C's saturation cannot change the answer.
        if bits < 0:
            left, right, bits, above = right, left, -bits - 1, not above
        if bits:
            right = Operation("*", (Constant(2**bits), right))
        return Operation(">" if above else "<=", (left, right))


@dataclass(frozen=True)
class Alignment(Axis):
    """Its values count the factors of two in the feature."""

    def test(self, threshold: float, above: bool) -> Expression:
        remainder = Operation("%", (self.feature, Constant(2 ** int(threshold + 1))))
        return Operation("==" if above else "!=", (remainder, Constant(0)))


@dataclass(frozen=True)
class Label(Axis):
    """Its values are 1 where the feature equals the label."""

    label: Any
    negated: bool
    """Whether `!=` is offered too."""

    def test(self, threshold: float, above: bool) -> Expression:
        return Operation("==" if above else "!=", (self.feature, Constant(self.label)))

    @property
    def sides(self) -> tuple[bool, ...]:
        return (False, True) if self.negated else (True,)


def _is_whole(values: Values) -> bool:
    return values.dtype.kind in "iu" or (values.dtype == object and type(values[0]) is int)


def is_size(values: Values) -> bool:
    """Whether a column is a length or a count, rather than a flag or a label."""
    return _is_whole(values) and values.min() >= 0 and values.max() > 1


def _own_axes(feature: Expression, values: Values, derive: bool) -> Iterator[Axis]:
    counts, whole = Counter(values.tolist()), _is_whole(values)
    if len(counts) < 2:
        return
    if isinstance(feature, Operation) and feature.symbol == "%":
        yield Label(feature, (values == 0).astype(float), 1.5, 0, derive)
    elif (not whole and values.dtype.kind != "f") or (whole and counts.keys() == {0, 1}):
        for label in sorted(counts, key=lambda v: (-counts[v], str(v)))[:MOST_LABELS]:
            negated = derive and len(counts) > 2
            yield Label(feature, (values == label).astype(float), 1, label, negated)
    elif np.isfinite(numbers := values.astype(float)).all():
        yield Scale(feature, numbers, 1 if isinstance(feature, Name) else 1.25, whole)
        if derive and is_size(values) and isinstance(feature, Name):
            twos = sum(values % 2**bit == 0 for bit in range(1, MOST_ALIGNMENT_BITS + 1))
            yield Alignment(feature, np.asarray(twos, dtype=float), 2)


def _combined_axes(sizes: Mapping[Expression, Values]) -> Iterator[Axis]:
    numbers = {size: values.astype(float) for size, values in sizes.items()}
    pairs = list(combinations(sizes, 2))
    for group in (*pairs, *combinations(sizes, 3)):
        product = reduce(lambda left, right: Operation("*", (left, right)), group)
        yield Scale(product, np.prod([numbers[size] for size in group], axis=0), 1.25, True)
    for one, other in pairs:
        if numbers[one].all() and numbers[other].all():
            bits = np.log2(numbers[one] / numbers[other])
            rounded = np.sign(bits) * np.minimum(np.ceil(np.abs(bits)), LARGEST_RATIO_BITS)
            yield Ratio(one, rounded, 2, other)


def axes_of(
    features: Sequence[Expression], columns: Mapping[str, Values], count: int, *, derive: bool
) -> list[Axis]:
    """Without `derive`, only bounds on the features, equality, and remainders that are zero."""
    values = {feature: np.broadcast_to(evaluate(feature, columns), count) for feature in features}
    found = [axis for feature in values for axis in _own_axes(feature, values[feature], derive)]
    if not derive:
        return found
    variety = {
        feature: len(set(column.tolist()))
        for feature, column in values.items()
        if isinstance(feature, Name) and is_size(column)
    }
    kept = sorted(variety, key=lambda size: -variety[size])[:MOST_COMBINED]
    sizes: dict[Expression, Values] = {
        s: values[s] for s in variety if s in kept and variety[s] > 1
    }
    combined = _combined_axes(sizes)
    return found + [a for a in combined if isinstance(a, Ratio) or a.feature not in values]
