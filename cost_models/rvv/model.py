"""The RVV cost model: a call, then strips in which the scalar core, memory and lanes overlap."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from cost_models.model import Breakdown, Term
from cost_models.rvv.demands import ONCE, Demands, demands
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.rvv.core import core_of, figures
from search_spaces.rvv.strips import Program, programs
from search_spaces.target import Target

VERSION = 2
SECTION = "rvv_model"


@dataclass(frozen=True)
class Coefficients:
    """The defaults are what physical reasoning gives, where the shipped ones' fit began."""

    call_cycles: float = 20.0
    issue_cycles: float = 1.0
    """For each vector instruction, however short."""
    load_scale: float = 1.0
    store_scale: float = 1.0
    segment_scale: float = 1.0
    strided_scale: float = 1.0
    indexed_scale: float = 1.0
    update_scale: float = 1.0
    """Against aligned accesses that hit the first cache, as the classes were timed. Indexed
    accesses were not timed alone, and are against strided ones."""
    wait_cycles: float = 8.0
    latency_cycles: float = 4.0
    overlap: float = 1.0
    """Near zero if the units take turns, and large if the busiest hides the rest."""


@dataclass(frozen=True)
class _Cycles:
    scalar: Floats
    memory: Floats
    scattered: Floats
    conflicts: Floats
    lanes: Floats
    waiting: Floats
    recurrence: Floats
    strip: Floats


def strip_cycles(asked: Demands, c: Coefficients, stride_cycles: float) -> _Cycles:
    scalar = asked.scalar + asked.vector_instructions * c.issue_cycles
    memory = (
        asked.load * c.load_scale + asked.store * c.store_scale + asked.segment * c.segment_scale
    )
    # An access that goes an element at a time holds up the whole vector unit.
    scattered = (
        asked.slow_segment
        + asked.strided * c.strided_scale
        + asked.indexed * c.indexed_scale
        + asked.update * c.update_scale
    )
    conflicts = asked.addresses * stride_cycles
    order = 1 + c.overlap
    units = np.array([scalar, memory, asked.arithmetic])
    busiest = units.max(axis=0)
    overlapped = busiest * ((units / np.maximum(busiest, 1e-9)) ** order).sum(axis=0) ** (1 / order)
    waiting = asked.waits * c.wait_cycles
    recurrence = asked.recurrences * c.latency_cycles
    strip = np.maximum(overlapped + scattered + conflicts + waiting, recurrence) + asked.merges
    return _Cycles(
        scalar, memory, scattered, conflicts, asked.arithmetic, waiting, recurrence, strip
    )


def cycles(built: Sequence[Program], target: Target, n: int) -> Floats:
    """Of programs for one loop."""
    c, core = Coefficients(**target.fields[SECTION]), core_of(target)
    asked = demands(tuple(built), core, n)
    parts = strip_cycles(asked, c, core.stride_cycles(built[0].loop.stride if built else 0, n))
    total: Floats = c.call_cycles + (asked.times * parts.strip).sum(axis=0)
    return total


class RvvModel:
    accuracy = "On timed loops that it was not fitted on, the model's LMUL costs 1.02x the best."
    section = SECTION
    priors: Mapping[str, float] = asdict(Coefficients())
    separate: Collection[str] = tuple(priors)

    def identity(self, target: Target) -> JsonObject:
        return {"version": VERSION, "coefficients": target.fields[SECTION], **figures(target)}

    def predict(self, problem: Problem, target: Target, configs: Configs) -> Floats:
        return cycles(programs(problem, configs.rows()), target, problem["n"])

    def explain(self, problem: Problem, target: Target, config: Config) -> Breakdown:
        c, (built,) = Coefficients(**target.fields[SECTION]), programs(problem, [config])
        core, n = core_of(target), problem["n"]
        asked = demands((built,), core, n)
        parts = strip_cycles(asked, c, core.stride_cycles(built.loop.stride, n))

        def in_loop(each: Floats) -> float:
            return float((asked.times * each)[:ONCE].sum())

        limits = {
            "scalar issue": in_loop(parts.scalar),
            "loads, stores and spills" if built.spills else "loads and stores": in_loop(
                parts.memory
            ),
            "accesses an element at a time": in_loop(parts.scattered),
            "cache conflicts from the stride": in_loop(parts.conflicts),
            "vector arithmetic": in_loop(parts.lanes),
            "waiting for scalar results": in_loop(parts.waiting),
            "accumulator latency": in_loop(parts.recurrence),
        }
        around = c.call_cycles + float(parts.strip[ONCE, 0])
        terms = [
            Term("call, set-up and wind-down", around, "cycles"),
            Term("loop, with its parts overlapped", in_loop(parts.strip), "cycles"),
            *(Term(name, value, "cycles") for name, value in limits.items() if value),
            Term("trips", float(asked.times[:ONCE].sum()), ""),
        ]
        bounds = limits | {"the call itself": around}
        return Breakdown(max(bounds, key=bounds.__getitem__), terms)
