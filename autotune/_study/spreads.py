"""The values that one column takes in drawn problems: sizes as real models have them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol

from search_spaces.errors import InputError, unknown
from search_spaces.fields import Given

STRATA = 16
SIGNIFICANT_BITS = (1,) * 5 + (2, 2, 3, 3, 3, 4, 6) + (64,) * 4
"""Each as likely as the next: powers of two, round multiples such as 768, 5120, 14336 and 11008,
and any size at all."""
SIGNIFICANT_DIGITS = 3


class Spread(Protocol):
    """The values that one column, or one length of a shape, may take."""

    @property
    def landmarks(self) -> Sequence[Any]:
        """The values that some problem should have: a range's ends, or all that are listed."""

    def draws(self, seed: str) -> Iterator[Any]: ...


def _fractions(seed: str) -> Iterator[float]:
    """Numbers from 0 to 1, with one in each sixteenth before any sixteenth has a second."""
    # Of Python's and numpy's generators, only random() is promised to repeat in later versions.
    random = Random(seed).random
    while True:
        for stratum in sorted(range(STRATA), key=lambda _: random()):
            yield (stratum + random()) / STRATA


def _log_uniform(low: float, high: float, fraction: float) -> float:
    return float(low * (high / low) ** fraction)


def _rounded(number: float, bits: int) -> int:
    """The nearest whole number with no more than so many significant bits."""
    if bits == 1:
        return 1 << max(round(math.log2(number)), 0)
    unit = 1 << max(int(number).bit_length() - bits, 0)
    return round(number / unit) * unit


@dataclass(frozen=True)
class WholeRange:
    low: int
    high: int
    step: int

    @property
    def landmarks(self) -> Sequence[int]:
        return self.low, self.high

    def draws(self, seed: str) -> Iterator[int]:
        # Counted in steps, from 1 or more, so that there is a logarithm.
        first = max(self.low // self.step, 1)
        last = first + (self.high - self.low) // self.step
        for place, kind in zip(_fractions(seed), _fractions(f"{seed} kind"), strict=False):
            exact = _log_uniform(first - 0.5, last + 0.5, place)
            steps = _rounded(exact, SIGNIFICANT_BITS[int(kind * len(SIGNIFICANT_BITS))])
            if not first <= steps <= last:
                steps = min(max(round(exact), first), last)
            yield self.low + (steps - first) * self.step


@dataclass(frozen=True)
class FractionalRange:
    low: float
    high: float

    @property
    def landmarks(self) -> Sequence[float]:
        return self.low, self.high

    def draws(self, seed: str) -> Iterator[float]:
        for fraction in _fractions(seed):
            if self.low > 0:
                exact = _log_uniform(self.low, self.high, fraction)
            else:
                exact = self.low + fraction * (self.high - self.low)
            short = float(f"{exact:.{SIGNIFICANT_DIGITS}g}")
            yield min(max(short, self.low), self.high)


@dataclass(frozen=True)
class Listed:
    values: Sequence[Any]

    @property
    def landmarks(self) -> Sequence[Any]:
        return self.values

    def draws(self, seed: str) -> Iterator[Any]:
        return (self.values[int(each * len(self.values))] for each in _fractions(seed))


@dataclass(frozen=True)
class Mixed:
    """A list that holds ranges, such as `[1, { from = 8, to = 4096 }]`."""

    parts: Sequence[Spread]

    @property
    def landmarks(self) -> Sequence[Any]:
        return [value for part in self.parts for value in part.landmarks]

    def draws(self, seed: str) -> Iterator[Any]:
        streams = [part.draws(f"{seed} {number}") for number, part in enumerate(self.parts)]
        return map(next, Listed(streams).draws(seed))


def parse_spread(given: object) -> Spread:
    """From one value, a range, or a list of either."""
    if isinstance(given, dict):
        return _parse_range(given)
    if not isinstance(given, list | tuple):
        return Listed([given])
    if not given:
        raise InputError("the list is empty.")
    if any(isinstance(each, dict) for each in given):
        return Mixed([parse_spread(each) for each in given])
    return Listed(given)


def _parse_range(given: Given) -> WholeRange | FractionalRange:
    """From `{ from = 256, to = 8192, step = 64 }`."""
    for name, value in given.items():
        if name not in ("from", "to", "step"):
            raise unknown("key", name, ["from", "to", "step"])
        if type(value) not in (int, float) or not abs(value) < 2**63:
            raise InputError(f"{name} should be a number, not {value!r}.")
    if not {"from", "to"} <= given.keys():
        raise InputError('a range needs "from" and "to".')
    low, high, step = given["from"], given["to"], given.get("step", 1)
    if low > high:
        raise InputError(f"it runs backwards, from {low} to {high}. Swap them.")
    if step < 1 or step % 1 or ("step" in given and (low % 1 or high % 1)):
        raise InputError("step is a whole number above zero, for a range of whole numbers.")
    if low % 1 or high % 1 or (isinstance(low, float) and "step" not in given):
        return FractionalRange(low, high)
    if low % step and (high - low) % step:
        raise InputError(
            f"steps of {step} from {low} miss {high}. For multiples of {step}, start from one."
        )
    return WholeRange(int(low), int(high - (high - low) % step), int(step))
