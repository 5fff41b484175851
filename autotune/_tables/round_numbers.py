"""Picks the number that a person would write, from a range of equally good ones."""

import math
from collections.abc import Iterator

MOST_DIGITS = 15
BITS_PER_DIGIT = 3


def roughness(threshold: float) -> int:
    """Significant bits, where a decimal digit counts as three."""
    mantissa = f"{abs(threshold):.{MOST_DIGITS - 1}e}".partition("e")[0]
    decimal = BITS_PER_DIGIT * len(mantissa.replace(".", "").rstrip("0"))
    if threshold != int(threshold):
        return decimal
    return min(decimal, len(f"{abs(int(threshold)):b}".rstrip("0")))


def roundest(low: float, high: float, whole: bool) -> float:
    """A number in [low, high): the roundest, and of those the nearest to the middle."""
    if low <= 0 < high:
        return 0
    sign = math.copysign(1, low)
    middle = math.sqrt(abs(low)) * math.sqrt(abs(high)) or abs(low)
    for bits in range(1, BITS_PER_DIGIT * MOST_DIGITS):
        inside = [near for near in _neighbours(middle, bits, whole) if low <= sign * near < high]
        if inside:
            return sign * min(inside, key=lambda n: (roughness(n), abs(math.log(n / middle))))
    return low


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
