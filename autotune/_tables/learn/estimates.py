"""Losses for what nobody measured: pairs that are missing, and problems between the real ones.

Measured problems leave most of their range empty, and a rule fitted on them alone claims that
emptiness for nothing. Stand-in problems are spread over it, and take their losses from a forest.
They only steer the search: no reported figure rests on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from autotune._tables.learn.axes import MOST_ALIGNMENT_BITS, Axis, Scale, axes_of, is_size
from autotune._tables.learn.losses import UNKNOWN_PENALTY, Losses
from autotune._tables.rows import Columns
from search_spaces.configs import Floats, Ints
from search_spaces.expressions.tree import Expression, names

MANY_PROBLEMS = 200
"""With fewer, neighbours are too far away to speak for a real problem, and the stand-ins only
decide between rules that fit the real ones alike."""
TIE_BREAKING_WEIGHT = 0.01
FEWEST_PROBLEMS = 6
MANY_LEVELS = 8
"""A size with fewer values takes only those."""
FEWEST_STAND_INS, MOST_STAND_INS = 300, 2500
STAND_INS_WEIGHT = 0.12
"""Of all of them together, as a share of the real problems'."""
GUIDING_CONFIGS = 12
LEAF, LARGEST_LEAF = 2, 12
"""Problems in a leaf, at least: more as the results get sparser."""
DOUBT = 0.05
"""Added to the loss of any pair that was not measured, however good its neighbours are."""
TRUSTED_SHARES = (0.05, 0.25)
"""Neighbours count for nothing if fewer of them than the first share measured the config, and in
full from the second."""


@dataclass(frozen=True)
class Estimates:
    """The real problems come first, then the stand-ins."""

    columns: Columns
    axes: Sequence[Axis]
    weights: Floats
    losses: Floats
    unruled: Floats


def estimate(
    real: Losses, features: Sequence[Expression], *, derive: bool, fill: bool, trees: int, seed: int
) -> Estimates:
    """With `fill`, a missing pair may take after its neighbours. Else it is as bad as unknown."""
    count, is_dense = len(real), len(real) >= MANY_PROBLEMS
    fill = fill and is_dense
    columns, parents = _with_stand_ins(real, features, RandomState(seed))
    axes, added = axes_of(features, columns, len(parents), derive=derive), len(parents) - count
    own = np.vstack([real.known, real.unruled])
    guessed = unknown = np.tile(real.unknown[parents], (len(own), 1))
    if axes and (added or fill):
        guessed = _from_neighbours(own, unknown, axes, trees, seed)
    missing = (guessed if fill else unknown)[:, :count] + DOUBT
    losses = np.hstack([np.where(np.isnan(own), missing, own), guessed[:, count:]])
    together = STAND_INS_WEIGHT * real.weights.sum() if is_dense else TIE_BREAKING_WEIGHT * count
    weights = np.append(real.weights, np.full(added, together / max(added, 1)))
    return Estimates(columns, axes, weights, losses[:-1], losses[-1])


def _from_neighbours(
    own: Floats, unknown: Floats, axes: Sequence[Axis], trees: int, seed: int
) -> Floats:
    from autotune._tables.learn.forest import neighbour_means

    measured = ~np.isnan(own)
    known = np.where(measured, np.minimum(own, 2 * UNKNOWN_PENALTY), 0)
    # The last row is the compiler's choice, which must stay dear where its cost is unknown.
    known[-1] = own[-1]
    guiding = np.argsort(-(own[:-1] == 0).sum(axis=1), kind="stable")[:GUIDING_CONFIGS]
    usual = known.sum(axis=1) / np.maximum(measured.sum(axis=1), 1)
    targets = np.minimum(np.where(measured, known, usual[:, None] + DOUBT)[guiding], 1)
    targets -= targets.mean(axis=0)
    leaf = min(round(LEAF / measured[guiding].mean(axis=1).max(initial=0.1) ** 2), LARGEST_LEAF)
    leaf = leaf if own.shape[1] >= MANY_PROBLEMS else 1
    places = [np.arcsinh(a.values) if isinstance(a, Scale) else a.values for a in axes]
    values = np.hstack([known.T, measured.T])
    means = neighbour_means(np.stack(places, axis=1), targets.T, values, leaf, trees, seed)
    sums, shares = np.split(means.T, 2)
    trust = np.interp(shares, TRUSTED_SHARES, (0, 1))
    return np.asarray(trust * sums / np.maximum(shares, 1e-9) + (1 - trust) * unknown)


def _with_stand_ins(
    real: Losses, features: Sequence[Expression], random: RandomState
) -> tuple[Columns, Ints]:
    """Longer columns, and the real problem from which each row takes all but its sizes."""
    tested, rows = set().union(*map(names, features)), np.arange(len(real))
    sizes = [
        name
        for name, column in real.columns.items()
        if name in tested and is_size(column) and len(np.unique(column)) > 1
    ]
    if len(sizes) < 2 or len(real) < FEWEST_PROBLEMS:
        return real.columns, rows
    parents = random.choice(rows, min(max(len(real), FEWEST_STAND_INS), MOST_STAND_INS))
    columns = {name: column[np.append(rows, parents)] for name, column in real.columns.items()}
    for name in sizes:
        if len(levels := np.unique(real.columns[name])) < MANY_LEVELS:
            columns[name][len(real) :] = random.choice(levels, len(parents))
            continue
        bits = np.log2(np.maximum(real.columns[name].astype(float), 1))
        wanted = 2 ** random.uniform(bits.min(), bits.max(), (2, len(parents))).mean(axis=0)
        # An odd multiple of the parent's power of two keeps the parent's alignment.
        step = np.gcd(real.columns[name][parents], 2**MOST_ALIGNMENT_BITS)
        step = np.minimum(step, 2 ** np.floor(np.log2(wanted)))
        columns[name][len(real) :] = (wanted // (2 * step) * 2 + 1) * step
    return columns, np.append(rows, parents)
