"""Tests whether one config's gain over another is more than noise."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from statistics import NormalDist

from autotune._evidence.timings import Estimates, Timing

FALSE_GAINS = 0.025
"""The chance of claiming a gain where there is none, for all the rivals together."""
FEWEST_TURNS = 3
OVERLAP = 0.75
"""So many rivals count as this power of their number, since they all meet the same baseline."""


def t_quantile(share: float, degrees: float) -> float:
    """Student's, by Peizer and Pratt's approximation. A query should not have to load SciPy."""
    degrees = max(degrees, 2.5)
    normal = NormalDist().inv_cdf(share)
    return math.sqrt(
        degrees * math.expm1(normal**2 * (degrees - 5 / 6) / (degrees - 2 / 3 + 0.1 / degrees) ** 2)
    )


def is_faster(
    timings: Sequence[Timing], config: Hashable, than: Hashable, *, drifts: bool = True
) -> bool:
    """A one-sided t-test on timings taken in turns, which may include other configs'.

    Without `drifts`, the order of the timings is not used.
    """
    return clearness(timings, config, than, drifts=drifts) > 1


def clearness(
    timings: Sequence[Timing], config: Hashable, than: Hashable, *, drifts: bool = True
) -> float:
    """The gain, as a multiple of the least that would pass the test.

    The config was picked as the best of those timed, so more rivals make the test stricter.
    """
    counts = Counter(timing.config for timing in timings)
    rivals = max(sum(count >= FEWEST_TURNS for count in counts.values()) - 1, 1)
    estimates = Estimates(_since_both(timings, config, than) if drifts else timings, drifts=drifts)
    gain = estimates.levels[estimates.row(than)] - estimates.levels[estimates.row(config)]
    # These two may be noisier than the rest.
    error = estimates.errors(config, estimates.noise_of(config, than))[estimates.row(than)]
    chance = FALSE_GAINS / rivals**OVERLAP
    return float(gain / error / t_quantile(1 - chance, estimates.degrees_of_freedom))


def _since_both(timings: Sequence[Timing], one: Hashable, other: Hashable) -> Sequence[Timing]:
    """From when the two began to take turns, unless that leaves too few.

    What only one of them met, such as a sudden change of speed, would pass for a gain.
    """
    order = [timing.config for timing in timings]
    joined = max(order.index(one), order.index(other))
    start = max(position for position in range(joined) if order[position] in (one, other))
    has_enough = min(order[start:].count(one), order[start:].count(other)) >= FEWEST_TURNS
    return timings[start:] if has_enough else timings
