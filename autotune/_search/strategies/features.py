"""Coordinates for candidates, in which near ones tend to cost alike. No name is interpreted."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from autotune._search.strategies.pool import Pool
from search_spaces.configs import Floats, Ints

MOST_PRODUCTS = 6
MOST_CATEGORIES = 16
FEWEST_FOR_ALIGNMENT = 5


def _sizes(pool: Pool) -> dict[str, Ints]:
    """Each candidate's value of the parameters that are all whole and positive."""
    return {
        name: np.array(values)[pool.codes[name]]
        for name, values in pool.levels.items()
        if all(type(value) is int and value > 0 for value in values)
    }


def roundness(pool: Pool) -> Floats:
    """The share of a candidate's sizes that are powers of two, which hardware tends to favour."""
    marks = [size & (size - 1) == 0 for size in _sizes(pool).values()]
    share: Floats = np.mean(marks, axis=0) if marks else np.zeros(len(pool))
    return share


def coordinates(pool: Pool, hints: Sequence[Floats] = ()) -> Floats:
    """A row a candidate, each column spanning 0 to 1."""
    columns: list[Floats] = []
    sizes = _sizes(pool)
    for name, values in pool.levels.items():
        codes = pool.codes[name]
        if (size := sizes.get(name)) is not None:
            alignment = size & -size
            columns += [np.log2(size), (alignment == size).astype(float)]
            columns += [np.log2(alignment)] * (len(values) >= FEWEST_FOR_ALIGNMENT)
        elif 2 < len(values) <= MOST_CATEGORIES and any(isinstance(v, str) for v in values):
            columns += [(codes == code).astype(float) for code in range(len(values))]
        else:
            columns.append(codes.astype(float))
    # Sizes along two axes (`block_x`, `block_y`) share a stem, and act through their product.
    pairs = [(a, b) for a, b in combinations(sizes, 2) if a[:-1] == b[:-1]]
    columns += [np.log2(sizes[a]) + np.log2(sizes[b]) for a, b in pairs[:MOST_PRODUCTS]]
    scaled = ((c - c.min()) / np.ptp(c) for c in (*columns, *hints) if np.ptp(c) > 0)
    distinct = list({column.round(9).tobytes(): column for column in scaled}.values())
    return np.column_stack(distinct) if distinct else np.zeros((len(pool), 1))


def nearest_others(points: Floats, rows: Ints) -> Ints:
    """For each of the rows, the nearest point that is not itself."""
    distances = (points**2).sum(axis=1) - 2 * points[rows] @ points.T
    distances[np.arange(len(rows)), rows] = np.inf
    nearest: Ints = distances.argmin(axis=1)
    return nearest
