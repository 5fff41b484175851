"""Tests whether one config's gain over another is more than noise."""

import math
from collections.abc import Hashable, Sequence
from statistics import NormalDist

from autotune._evidence.timings import Estimates, Timing

FALSE_GAINS = 0.03
"""The chance of claiming a gain where there is none, for all the rivals together."""
FEWEST_TURNS = 3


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
    estimates = Estimates(timings, drifts=drifts)
    gain = estimates.levels[estimates.row(than)] - estimates.levels[estimates.row(config)]
    rivals = max(int((estimates.counts >= FEWEST_TURNS).sum()) - 1, 1)
    # These two may be noisier than the rest.
    error = estimates.errors(config, estimates.noise_of(config, than))[estimates.row(than)]
    return float(gain / error / t_quantile(1 - FALSE_GAINS / rivals, estimates.degrees_of_freedom))
