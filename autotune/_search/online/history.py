"""What each config has cost on a new problem and on its nearest earlier ones."""

import math
from dataclasses import dataclass

import numpy as np

from search_spaces.configs import Floats, Ints

NEW = 0
"""The position of the problem that is being tuned."""


@dataclass(kw_only=True)
class History:
    """A failure costs infinity. Problems and configs are given by their positions."""

    problem_points: Floats
    config_points: Floats
    config_steps: Ints
    """Each config's position among the values of each parameter."""
    costs: list[dict[int, float]]
    kindred: list[int]
    """The earlier problems whose builds serve the new one, as those of the same dtypes do."""

    def built(self) -> Ints:
        """The configs that were tried on the new problem or its kindred."""
        found = {config for problem in (NEW, *self.kindred) for config in self.costs[problem]}
        return np.array(sorted(found), dtype=np.int64)

    def best(self, problem: int) -> float:
        return min(self.costs[problem].values(), default=math.inf)

    def leader(self, problem: int) -> int:
        own = self.costs[problem]
        return min(own, key=own.__getitem__)
