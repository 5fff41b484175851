"""Spreads a tile over several loops, such as a convolution's images, rows and columns."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from search_spaces.arithmetic import ceil_div
from search_spaces.shapes import DYNAMIC

Counts = tuple[int, ...]


def _factorizations(number: int, parts: int) -> Iterator[Counts]:
    """Those that load the last part most come first."""
    if parts == 1:
        yield (number,)
        return
    for last in range(number, 0, -1):
        if number % last == 0:
            yield from ((*rest, last) for rest in _factorizations(number // last, parts - 1))


def _covered(sizes: Counts, lengths: Counts) -> int:
    """The size of the static loops, once each is padded to whole tiles."""
    pairs = zip(sizes, lengths, strict=True)
    return math.prod(ceil_div(size, length) * length for size, length in pairs if size != DYNAMIC)


@lru_cache(maxsize=2**14)
def spread(subgroups: int, tiles: int, sizes: Counts, unit: int) -> tuple[Counts, Counts]:
    """Along each loop: the tile's length, and the intrinsics that a subgroup has.

    The intrinsic, of length `unit`, lies along the last loop. The split that pads least is taken.
    A dynamic last loop gets the whole tile.
    """
    outer = (1,) * (len(sizes) - 1)
    if sizes[-1] == DYNAMIC:
        return (*outer, subgroups * tiles * unit), (*outer, tiles)
    splits = product(_factorizations(subgroups, len(sizes)), _factorizations(tiles, len(sizes)))
    options = (
        (tuple(map(math.prod, zip(by_subgroup, by_tile, (*outer, unit), strict=True))), by_tile)
        for by_subgroup, by_tile in splits
    )
    return min(options, key=lambda option: _covered(sizes, option[0]))


def workgroups_along(sizes: Counts, lengths: Counts) -> int:
    return math.prod(map(ceil_div, sizes, lengths))
