"""How IREE shares a budget of subgroups and tiles between M and N."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from search_spaces.arithmetic import ceil_div
from search_spaces.mma.seeds import Seeds

Take = Callable[[int, int], int]


@dataclass
class Share:
    subgroups: int = 1
    tiles: int = 1


@dataclass
class _Side:
    """M or N: its loops, counted in intrinsics, and what it has been given so far."""

    loops: Sequence[int]
    left: int
    share: Share
    loose: bool = False
    """Whether it takes counts that do not divide it."""

    def draw(self, budget: Share, what: str, take: Take) -> None:
        count = take(self.left, getattr(budget, what))
        self.left = ceil_div(self.left, count)
        setattr(budget, what, getattr(budget, what) // count)
        setattr(self.share, what, getattr(self.share, what) * count)

    def draw_both(self, budget: Share, take: Take) -> None:
        self.draw(budget, "subgroups", take)
        self.draw(budget, "tiles", take)

    def by_loop(self) -> list[Share]:
        """Hands the side's share to its loops, innermost first."""
        loops = [_Side([size], size, Share()) for size in self.loops]
        for loop in reversed(loops):
            loop.draw_both(self.share, _loosely if self.loose else math.gcd)
        return [loop.share for loop in loops]


def _loosely(left: int, budget: int) -> int:
    return 1 if budget < left < 2 * budget else min(left, budget)


def _only_if_ample(left: int, budget: int) -> int:
    return budget if left >= 2 * budget else 1


def share_out(
    m_loops: Sequence[int], n_loop: int, seeds: Seeds, parameters: Mapping[str, float]
) -> tuple[list[Share], Share]:
    """The share of each M loop, and of N. Loop lengths count intrinsics."""
    m, n = _Side(m_loops, math.prod(m_loops), Share()), _Side([n_loop], n_loop, Share())
    budget = Share(seeds.subgroups, seeds.mn_tiles)
    # Square roots as powers of two: rounded up for subgroups, down for tiles.
    root = Share(
        1 << seeds.subgroups.bit_length() // 2, 1 << (seeds.mn_tiles.bit_length() - 1) // 2
    )
    span = root.subgroups * root.tiles
    even = next((side for side in (m, n) if side.left > span and side.left % span == 0), None)
    if even:
        even.share, even.left = root, even.left // span
        budget = Share(budget.subgroups // root.subgroups, budget.tiles // root.tiles)
    for side in (n, m):
        if side is not even:
            side.draw_both(budget, math.gcd)

    if len(m_loops) > 1 and m.share == n.share == Share():
        m.loose = True
        m.draw_both(budget, min)
        n.draw_both(budget, _only_if_ample)

    short, long = sorted((m, n), key=lambda side: side.loops[-1])
    if (
        short.loops[-1] >= parameters["lopsided_min_tiles"]
        and long.loops[-1] >= parameters["lopsided_ratio"] * short.loops[-1]
    ):
        long.loose = True
        long.share.tiles = max(long.share.tiles, min(budget.tiles, long.left))
    return m.by_loop(), n.by_loop()[0]
