"""Tells from earlier builds which others would not fit in the device's memory.

No parameter's name is interpreted. A build is too large if it is at least as large as one that did
not fit, in every parameter that was not seen to leave its memory alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from search_spaces.configs import Bools, Floats

MEMORY, LIMIT = "shared_bytes", "shared_limit_bytes"
"""The facts of a result that say what its build needed, and what the device has."""
RIDGE = 0.1
NO_EFFECT = 0.15
"""Of doubling a parameter, in doublings of the memory."""
BUILDS_A_PARAMETER = 2
"""With fewer, no parameter is taken to have no effect."""
DOUBT = 0.35
"""Of a build's predicted memory, in doublings."""


@dataclass(frozen=True)
class Build:
    sizes: Floats
    """The logarithm of each number that shaped it, and a code for each other value."""
    memory_bytes: float | None
    fits: bool
    limit_bytes: float | None = None


def too_large(builds: Sequence[Build], sizes: Floats, is_number: Bools) -> Bools:
    """For each row of `sizes`."""
    found = np.zeros(len(sizes), dtype=np.bool_)
    failed = [build.sizes for build in builds if not build.fits]
    if not failed:
        return found
    slopes = _slopes(builds)
    is_free = np.abs(slopes) < NO_EFFECT
    may_grow = is_number & ~(slopes < 0)
    fitting = np.array([build.sizes for build in builds if build.fits]).reshape(-1, len(slopes))

    def at_least(rows: Floats, least: Floats) -> Bools:
        return np.asarray((is_free | (rows == least) | (may_grow & (rows > least))).all(axis=1))

    for least in failed:
        is_refuted = at_least(fitting, least).any()
        found |= (sizes == least).all(axis=1) if is_refuted else at_least(sizes, least)
    return found


def _slopes(builds: Sequence[Build]) -> Floats:
    """Of the memory's logarithm in each column. NaN where the builds do not show it."""
    slopes = np.full(len(builds[0].sizes), np.nan)
    known = {tuple(build.sizes): build.memory_bytes for build in builds if build.memory_bytes}
    if not known:
        return slopes
    sizes = np.array(list(known))
    varies = np.ptp(sizes, axis=0) > 0
    if len(known) < BUILDS_A_PARAMETER * varies.sum():
        return slopes
    centred = (sizes - sizes.mean(axis=0))[:, varies]
    products = centred.T @ centred + RIDGE * np.eye(varies.sum())
    slopes[varies] = np.linalg.solve(products, centred.T @ np.log2(list(known.values())))
    return slopes


def chances_of_fitting(builds: Sequence[Build], sizes: Floats) -> Floats:
    """For each row of `sizes`, by a power law through the builds so far."""
    known = [build for build in builds if build.memory_bytes]
    slopes = _slopes(known) if known else np.zeros(0)
    limit_bytes = max((build.limit_bytes or 0 for build in known), default=0)
    if not limit_bytes or np.isnan(slopes).all():
        return np.ones(len(sizes))
    centre = np.mean([build.sizes for build in known], axis=0)
    level = np.mean(np.log2([build.memory_bytes or 1 for build in known]))
    predicted = level + (sizes - centre) @ np.nan_to_num(slopes)
    return np.asarray(scipy.special.ndtr((np.log2(limit_bytes) - predicted) / DOUBT))
