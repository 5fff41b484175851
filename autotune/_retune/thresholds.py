"""The exact optimum of several thresholds at once.

A threshold matters to a problem only in whether the problem passes it. So `costs[p, s]` tells all:
the cost of problem `p` when it passes just the thresholds whose bits are set in `s`.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from autotune._tables.round_numbers import by_digits, roundest
from search_spaces.configs import Floats, Ints
from search_spaces.heuristic import NEVER

MOST_COMBINATIONS = 5000
"""Of thresholds on further quantities, which are enumerated."""


def states(quantities: Ints, values: Sequence[int]) -> Ints:
    """Each problem's column of the costs. `quantities` has a column a threshold."""
    passed = quantities > np.array(values, dtype=np.int64)
    return passed @ (1 << np.arange(len(values)))


def cuts(quantities: Ints) -> list[int]:
    """One value for each way that a threshold can split the problems, as round as can be."""
    levels = np.unique(quantities).tolist()
    between = [int(roundest(low, high, by_digits)) for low, high in itertools.pairwise(levels)]
    return [0, *between, NEVER]


def optimum(costs: Floats, quantities: Ints, fixed: Mapping[int, int]) -> tuple[list[int], bool]:
    """The thresholds of least total cost, and whether that is certain. Costs must be finite."""
    values = [fixed.get(j, NEVER) for j in range(quantities.shape[1])]
    by_order = defaultdict(list)
    for j in sorted(set(range(len(values))) - fixed.keys()):
        by_order[np.unique(quantities[:, j], return_inverse=True)[1].tobytes()].append(j)
    if not by_order:
        return values, True
    options = [cuts(column) for column in quantities.T]
    groups = sorted(by_order.values(), key=lambda g: len(options[g[0]]) ** len(g), reverse=True)

    def solve(group: Sequence[int], others: list[int]) -> tuple[float, list[int]]:
        total, positions = _sweep(_by_level(costs, quantities, others, group))
        found = {j: options[j][position] for j, position in zip(group, positions, strict=True)}
        return total, [found.get(j, value) for j, value in enumerate(others)]

    rest = [j for group in groups[1:] for j in group]
    if math.prod(len(options[j]) for j in rest) <= MOST_COMBINATIONS:
        given = (
            dict(zip(rest, c, strict=True)) for c in itertools.product(*(options[j] for j in rest))
        )
        starts = ([each.get(j, value) for j, value in enumerate(values)] for each in given)
        return min(solve(groups[0], start) for start in starts)[1], True
    total = last = math.inf
    while total < last or last == math.inf:
        last = total
        for group in groups:
            total, values = solve(group, values)
    return values, False


def _by_level(
    costs: Floats, quantities: Ints, values: Sequence[int], group: Sequence[int]
) -> Floats:
    """The cost at each value of the group's quantity, for each subset of the group passed."""
    others = states(quantities, [NEVER if j in group else v for j, v in enumerate(values)])
    subsets = np.arange(1 << len(group))
    bits = sum((subsets >> position & 1) << j for position, j in enumerate(group))
    levels, level_of = np.unique(quantities[:, group[0]], return_inverse=True)
    summed = np.zeros((len(levels), len(subsets)))
    np.add.at(summed, level_of, np.take_along_axis(costs, others[:, None] | bits, axis=1))
    return summed


def _sweep(costs: Floats) -> tuple[float, list[int]]:
    """The least total, and the first level that passes each threshold.

    As the quantity grows the set of thresholds passed can only grow, so this is a shortest path
    through the subsets. `best[s, i]` covers the first `i` levels, passing nothing outside `s`.
    """
    levels, subsets = costs.shape
    running = np.vstack([np.zeros(subsets), costs.cumsum(axis=0)]).T
    members = [[j for j in range(s.bit_length()) if s >> j & 1] for s in range(subsets)]
    best, entering = running.copy(), np.zeros_like(running)
    for s in range(1, subsets):
        entering[s] = best[[s ^ 1 << j for j in members[s]]].min(axis=0) - running[s]
        best[s] = running[s] + np.minimum.accumulate(entering[s])
    firsts, s, level = [0] * len(members[-1]), subsets - 1, levels
    while s:
        # The last of equal entries, so that a threshold which changes nothing is never passed.
        level -= int(entering[s, level::-1].argmin())
        _, last = min((best[s ^ 1 << j, level], j) for j in members[s])
        firsts[last], s = level, s ^ 1 << last
    return float(best[-1, -1]), firsts
