"""A forest of randomised trees, which estimates what each config loses where nobody measured it.

Without it, tables are much worse on sparse results and on far-off shapes (docs/tables.md).
scikit-learn's ExtraTrees does about as well and grows faster, but it is a large dependency, slow to
import, and it draws other trees, which would change the tables that users have committed.
"""

import numpy as np
from numpy.random import RandomState
from scipy.sparse import csc_array

from search_spaces.configs import Floats, Ints

TRIED_SPLITS = 16
DEEPEST = 40


def _by_group(groups: Ints, count: int) -> csc_array:
    """Multiplying by it sums the rows of each group."""
    return csc_array(
        (np.ones(len(groups)), groups, np.arange(len(groups) + 1)), (count, len(groups))
    )


def _leaves(places: Floats, targets: Floats, leaf: int, random: RandomState) -> Ints:
    """Grows one tree, a level at a time, on the first rows. The others follow its splits."""
    known, width = len(targets), places.shape[1]
    leaves, rows = np.zeros(len(places), np.int64), np.arange(len(places))
    nodes, count, first = np.zeros(len(places), np.int64), 1, 0
    for _ in range(DEEPEST):
        leaves[rows], first = first + nodes, first + count
        taught = np.searchsorted(rows, known)
        order = np.argsort(nodes[:taught], kind="stable")
        members, homes = rows[order], nodes[order]
        starts = np.searchsorted(homes, np.arange(count))
        own = places[members]
        low, high = np.minimum.reduceat(own, starts), np.maximum.reduceat(own, starts)
        tried = np.argsort(random.rand(count, width) - (high > low), axis=1)[:, :TRIED_SPLITS]
        bounds = np.take_along_axis(low + (high - low) * random.rand(count, width), tried, 1)
        above = np.take_along_axis(own, tried[homes], 1) > bounds[homes]
        sizes = np.diff(starts, append=taught)[:, None]
        centred = targets[members] - (np.add.reduceat(targets[members], starts) / sizes)[homes]
        slots = (homes[:, None] * tried.shape[1] + np.arange(tried.shape[1])).ravel()
        steps = np.arange(taught + 1) * tried.shape[1]
        sums = (
            csc_array((above.ravel().astype(float), slots, steps), (tried.size, taught)) @ centred
        )
        right = np.add.reduceat(above, starts, dtype=np.int64)
        scores = (sums**2).sum(axis=1).reshape(tried.shape) / np.maximum(right * (sizes - right), 1)
        scores *= np.minimum(right, sizes - right) >= leaf
        each, best = np.arange(count), scores.argmax(axis=1)
        splits = scores[each, best] > 1e-9
        if not splits.any():
            break
        rows, nodes = rows[splits[nodes]], nodes[splits[nodes]]
        side = places[rows, tried[each, best][nodes]] > bounds[each, best][nodes]
        nodes, count = 2 * (splits.cumsum() - 1)[nodes] + side, 2 * int(splits.sum())
    return leaves


def neighbour_means(
    places: Floats, targets: Floats, values: Floats, leaf: int, trees: int, seed: int
) -> Floats:
    """For each row of `places`, the mean `values` of the known rows that share its leaves.

    The known rows come first, and the trees group those with similar `targets`.
    """
    random, known = RandomState(seed), len(targets)
    total = np.zeros((len(places), values.shape[1]))
    for _ in range(trees):
        leaves = _leaves(places, targets, leaf, random)
        count = leaves.max() + 1
        sizes = np.maximum(np.bincount(leaves[:known], minlength=count), 1)
        total += (_by_group(leaves[:known], count) @ values / sizes[:, None])[leaves]
    return total / trees
