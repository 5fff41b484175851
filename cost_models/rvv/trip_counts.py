"""The trip counts at which a loop's best attributes change, by the cost model.

Where a trip count was tuned, its winner stands, so that the ranges never give a second answer.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from cost_models.rvv.model import cycles
from search_spaces.configs import Floats
from search_spaces.fields import Config, Options, Problem
from search_spaces.rvv.attributes import Attributes
from search_spaces.rvv.core import core_of
from search_spaces.rvv.legality import legal
from search_spaces.rvv.loops import Loop, loop_of
from search_spaces.rvv.strips import Program, Span, program
from search_spaces.rvv.vtype import LMULS
from search_spaces.target import Target

EVERY_STRIP_UP_TO = 32
MOST_STRIPS = 2**13
STEPS_A_DOUBLING = 4
SWITCH_PRICE = 0.1 * math.log(2)
"""A further range must save as much as 10% does over a doubling of the trip count."""
UNTIMED_PRICE = 0.05
"""Unrolled and fractional loops were not timed on a core, so they must gain this much."""


def _trip_counts(shortest_strip: int) -> list[int]:
    """Cost rises a strip at a time, so the answer changes only after whole strips."""
    doublings = int(math.log2(MOST_STRIPS / EVERY_STRIP_UP_TO))
    sparse = np.geomspace(EVERY_STRIP_UP_TO, MOST_STRIPS, doublings * STEPS_A_DOUBLING + 1)
    strips = {*range(1, EVERY_STRIP_UP_TO), *sparse.round().astype(int).tolist()}
    return [count * shortest_strip for count in sorted(strips)]


def cheapest_path(losses: Floats, switch_price: float) -> list[int]:
    """A column for each row, with the least total loss when each change of column has a price."""
    totals, came_from = losses[0], []
    for row in losses[1:]:
        switched = totals.min() + switch_price
        came_from.append(np.where(totals <= switched, np.arange(len(row)), totals.argmin()))
        totals = np.minimum(totals, switched) + row
    path = [int(totals.argmin())]
    for earlier in reversed(came_from):
        path.append(int(earlier[path[-1]]))
    return path[::-1]


@lru_cache(maxsize=8192)
def _losses(programs: tuple[Program, ...], target: Target, n: int) -> Floats:
    chosen = [built.attributes for built in programs]
    prices = UNTIMED_PRICE * np.array([a.unroll > 1 or LMULS[a.lmul] < 1 for a in chosen])
    losses: Floats = np.log(cycles(programs, target, n)) + prices
    return losses


def _spans(
    loop: Loop, tuned: Mapping[int, Attributes], target: Target, options: Options
) -> list[Span]:
    """A few ranges of `n`, shortest first, that lose the least time over all trip counts."""
    core = core_of(target)
    chosen = list(dict.fromkeys([*legal(loop, core, options), *tuned.values()]))
    programs = tuple(program(loop, each) for each in chosen)
    counts = sorted({*_trip_counts(min(core.vlmax(built.ratio) for built in programs)), *tuned})
    widths = np.diff(np.log([counts[0] / 2, *counts]))
    losses = np.array([_losses(programs, target, n) for n in counts]) * widths[:, None]
    for n, winner in tuned.items():
        losses[counts.index(n), [each != winner for each in chosen]] = np.inf
    path = cheapest_path(losses, SWITCH_PRICE)
    ends = [at for at in range(len(path) - 1) if path[at] != path[at + 1]]
    return [*(Span(counts[at], programs[path[at]]) for at in ends), Span(None, programs[path[-1]])]


def spans(
    winners: Sequence[tuple[Problem, Config]], target: Target, options: Options
) -> list[Sequence[Span]]:
    """For each winner, the ranges of its loop. They pass through all of that loop's winners."""
    loops = [loop_of(problem) for problem, _ in winners]
    tuned: dict[Loop, dict[int, Attributes]] = defaultdict(dict)
    for loop, (problem, config) in zip(loops, winners, strict=True):
        tuned[loop][problem["n"]] = Attributes.of(loop, config)
    by_loop = {loop: _spans(loop, own, target, options) for loop, own in tuned.items()}
    return [by_loop[loop] for loop in loops]
