"""Cuts from a range rule the sizes at which it is expected to lose to the default.

A rule is learned from a few sizes, and nothing in those stops a small tile from spreading to
large problems.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from runners.mma.iree.products import ROLE_NAMES
from runners.mma.iree.texts import Range
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Bools, Ints
from search_spaces.fields import Problem

SAMPLES = 128
ROUND_SIZE = 64
"""Half of the samples are multiples of this, as most real sizes are."""
TOLERANCE = 0.05
"""A predicted slowdown this small is within the model's error, and is no reason to cut."""
LOSS_AVERSION = 10
LARGEST_GAIN = 0.3
"""A few great gains, as on sizes where the default pads badly, must not pay for many losses."""


def _draw(allowed: Range, rng: np.random.Generator) -> Ints:
    sizes = np.exp(rng.uniform(math.log(allowed.low), math.log(allowed.high), SAMPLES))
    rounded = (np.arange(SAMPLES) % 2 == 0) & (sizes > ROUND_SIZE)
    steps = np.where(rounded, math.lcm(allowed.multiple, ROUND_SIZE), allowed.multiple)
    least, most = ceil_div(allowed.low, allowed.multiple), allowed.high // allowed.multiple
    drawn: Ints = (np.round(sizes / steps) * steps).astype(np.int64)
    return drawn.clip(least * allowed.multiple, most * allowed.multiple)


def _cuts(points: Ints, kept: Bools) -> Iterator[tuple[int, int, int, Bools]]:
    """Each axis, side (0 is low) and bound that the kept points offer, and what it would keep."""
    for axis, sizes in enumerate(points.T):
        for bound in np.unique(sizes[kept]).tolist():
            yield axis, 0, bound, kept & (sizes >= bound)
            yield axis, 1, bound, kept & (sizes <= bound)


def trimmed(
    ranges: Mapping[str, Range], tuned: Sequence[Problem], speedup: Callable[[Problem], float]
) -> Mapping[str, Range]:
    """The ranges keep one of the `tuned` problems at least. They are empty if no such ones pay."""
    names, rng = [ROLE_NAMES[role] for role in ranges], np.random.default_rng(0)
    known = ([problem[name] for name in names] for problem in tuned)
    anchors = [sizes for sizes in known if all(map(Range.__contains__, ranges.values(), sizes))]
    if not anchors:
        return {}
    points = np.vstack([anchors, np.column_stack([_draw(r, rng) for r in ranges.values()])])
    problems = (tuned[0] | dict(zip(names, sizes, strict=True)) for sizes in points.tolist())
    gains = np.log(list(map(speedup, problems)))
    worth = gains.clip(0, LARGEST_GAIN) + LOSS_AVERSION * np.minimum(gains + TOLERANCE, 0)
    bounds, kept = [[r.low, r.high] for r in ranges.values()], np.ones(len(points), np.bool_)
    while True:
        cuts = (cut for cut in _cuts(points, kept) if cut[-1][: len(anchors)].any())
        axis, side, bound, left = max(cuts, key=lambda cut: worth[cut[-1]].sum())
        if worth[left].sum() <= worth[kept].sum():
            break
        bounds[axis][side], kept = bound, left
    if worth[kept].sum() < 0:
        return {}
    pairs = zip(ranges.items(), bounds, strict=True)
    return {role: Range(low, high, old.multiple) for (role, old), (low, high) in pairs}
