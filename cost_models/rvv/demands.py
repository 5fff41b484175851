"""What a strip asks of each part of a core."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from search_spaces.configs import Floats
from search_spaces.rvv.core import Core
from search_spaces.rvv.instructions import Kind
from search_spaces.rvv.strips import Program, Step, Trips

LOOP_INSTRUCTIONS = 3
"""A trip's `vsetvli`, count and branch."""


class Demands(NamedTuple):
    """Counts, and cycles at full throughput. Each has the axes (phase, candidate)."""

    times: Floats
    """How often the phase runs."""
    scalar: Floats
    vector_instructions: Floats
    load: Floats
    store: Floats
    segment: Floats
    slow_segment: Floats
    strided: Floats
    indexed: Floats
    update: Floats
    """These seven are by `Core.access_kind`."""
    addresses: Floats
    """Of strided and indexed accesses."""
    arithmetic: Floats
    waits: Floats
    """Results that the scalar core needs from the vector unit."""
    recurrences: Floats
    """Results that must pass from one strip to the next, one after another."""
    merges: Floats
    """Cycles lost to undisturbed policies."""


ONCE = 3
"""The phase of set-up and wind-down, after the unrolled loop, the plain loop and its last strip."""


def _tally(steps: Sequence[Step], core: Core, vlmax: int, vl: int) -> dict[str, float]:
    totals = dict.fromkeys(Demands._fields[1:], 0.0)
    for step in steps:
        form, length = step.instruction, vlmax if step.is_spill else vl
        cycles = core.busy_cycles(form, step.width, vlmax, length, masked=step.masked)
        totals[core.access_kind(form, updates=step.updates) or "arithmetic"] += cycles
        totals["addresses"] += length if form.is_scattered else 0
        totals["vector_instructions"] += 1
        totals["scalar"] += step.sets_vtype / core.issue_width
        totals["waits"] += form.gives(Kind.SCALAR) or form.mnemonic.endswith("ff.v")
        totals["merges"] += step.merges * cycles * (core.undisturbed_slowdown - 1)
    return totals


@lru_cache(maxsize=16384)
def _strips(built: Program, core: Core, copies: int, vl: int) -> list[float]:
    steps = [step for copy in built.copies[:copies] for step in copy]
    totals = _tally(steps, core, core.vlmax(built.ratio), vl)
    totals["scalar"] += (LOOP_INSTRUCTIONS + built.pointers * copies) / core.issue_width
    if any(step.instruction.is_reduction for step in steps):
        totals["recurrences"] = copies
    elif built.loop.accumulators:
        totals["recurrences"] = 1 if built.splits_accumulators else copies
    return list(totals.values())


@lru_cache(maxsize=4096)
def _once(built: Program, core: Core) -> list[float]:
    vlmax, unrolled = core.vlmax(built.ratio), built.attributes.unroll > 1
    totals = _tally([*built.before, *built.after], core, vlmax, vlmax)
    # An unrolled loop has a second loop behind it, and a test to choose between them.
    totals["scalar"] += unrolled * LOOP_INSTRUCTIONS / core.issue_width
    return list(totals.values())


@lru_cache(maxsize=4096)
def demands(programs: tuple[Program, ...], core: Core, n: int) -> Demands:
    rows = []
    for built in programs:
        vlmax, unroll = core.vlmax(built.ratio), built.attributes.unroll
        trips = Trips.of(n, vlmax, unroll)
        rows.append(
            [
                [trips.rounds, *_strips(built, core, unroll, vlmax)],
                [trips.whole_strips, *_strips(built, core, 1, vlmax)],
                [trips.last_vl > 0, *_strips(built, core, 1, trips.last_vl)],
                [1, *_once(built, core)],
            ]
        )
    return Demands(*np.array(rows, dtype=float).reshape(-1, ONCE + 1, len(Demands._fields)).T)
