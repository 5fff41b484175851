"""How much faster than its rivals a schedule must seem, where nothing like it was ever timed.

The least of many estimates is mostly the most mistaken one, and estimates err most far from the
timings that they were fitted on.
"""

import numpy as np

from search_spaces.configs import Floats
from search_spaces.mma.schedules import Schedules

MOST_TIMED_SUBGROUPS = 10
TIMED_STAGES = 2
UNTIMED = 1.15
"""The charge for each way in which a schedule is unlike all that were timed."""


def doubts(s: Schedules) -> Floats:
    ways = np.log2(np.maximum(s.subgroups / MOST_TIMED_SUBGROUPS, 1)) + (s.stages != TIMED_STAGES)
    factors: Floats = UNTIMED**ways
    return factors
