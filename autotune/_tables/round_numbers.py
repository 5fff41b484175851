"""Picks the number that a person would write, from a range of equally good ones."""

import math
from collections.abc import Callable, Iterator

from search_spaces.arithmetic import ceil_div

MOST_DIGITS = 15
BITS_PER_DIGIT = 3

Roundness = Callable[[float, float], Iterator[float]]
"""Gives numbers near the geometric middle of a range, the roundest first. Some lie outside it."""


def roundest(low: float, high: float, roundness: Roundness) -> float:
    """A number in [low, high): the roundest, and of those the nearest to the middle."""
    if low <= 0 < high:
        return 0
    return next((number for number in roundness(low, high) if low <= number < high), low)


def by_digits(low: float, high: float) -> Iterator[int]:
    """Whole numbers above zero, by their significant decimal digits."""
    least, most = int(low), int(high) - 1
    middle = math.sqrt(least * most)
    for zeros in range(len(str(most)), -1, -1):
        step: int = 10**zeros
        first: int = ceil_div(least, step)
        yield min(max(round(middle / step), first), most // step) * step


def by_roughness(*, whole: bool) -> Roundness:
    """For a rule's test, where 1,024 is rounder than 1,100. With `whole`, no fractions."""

    def numbers(low: float, high: float) -> Iterator[float]:
        sign = math.copysign(1, low)
        middle = math.sqrt(abs(low)) * math.sqrt(abs(high)) or abs(low)
        for bits in range(1, BITS_PER_DIGIT * MOST_DIGITS):
            near = _neighbours(middle, bits, whole)
            for number in sorted(near, key=lambda n: (roughness(n), abs(math.log(n / middle)))):
                yield sign * number

    return numbers


def roughness(threshold: float) -> int:
    """Significant bits, where a decimal digit counts as three."""
    mantissa = f"{abs(threshold):.{MOST_DIGITS - 1}e}".partition("e")[0]
    decimal = BITS_PER_DIGIT * len(mantissa.replace(".", "").rstrip("0"))
    if threshold != int(threshold):
        return decimal
    return min(decimal, len(f"{abs(int(threshold)):b}".rstrip("0")))


def _neighbours(middle: float, bits: int, whole: bool) -> Iterator[float]:
    """The nearest numbers on both sides that are no rougher than `bits`."""
    if whole:
        step = 2 ** max(math.floor(math.log2(middle)) - bits + 1, 0)
        yield from (count * step for count in (middle // step, middle // step + 1) if count)
    if bits % BITS_PER_DIGIT == 0:
        scale = math.floor(math.log10(middle)) - bits // BITS_PER_DIGIT + 1
        scale = max(scale, 0 if whole else -300)
        below = math.floor(middle / 10.0**scale)
        yield from (float(f"{count}e{scale}") for count in (below, below + 1) if count)
