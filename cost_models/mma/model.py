"""The MMA cost model: a launch, then full rounds of workgroups and one partial round."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cost_models.mma.coefficients import PRIORS, Coefficients
from cost_models.mma.demands import Demands, demands
from cost_models.mma.rounds import Round, Rounds
from cost_models.model import Breakdown, Term
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Configs, Floats, Ints
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.mma.kernels import Kernels, identity, kernels
from search_spaces.target import Target

VERSION = 2
SECTION = "mma_model"
STREAM_ORDER = 4
"""How sharply the time bends towards the floor of moving every byte once."""
CHUNK = 8192
"""Candidates costed at a time, so that the arrays stay in the CPU's cache."""
LOOP_PARTS = 3
"""A pipelined K loop's prologue, body and epilogue. A loop of fewer steps has as many parts."""

_LIMITS = {
    "matrix": "the matrix units",
    "lds": "LDS bandwidth",
    "l1": "L1 bandwidth",
    "l2": "L2 bandwidth",
    "memory": "bandwidth beyond L2",
}


@dataclass(frozen=True)
class _Estimate:
    demands: Demands
    resident: Ints
    rounds: Ints
    first_round: Round
    launch_us: Floats
    busy_us: Floats
    throttled_us: Floats
    stream_us: float
    total_us: Floats


def estimate(built: Kernels, c: Coefficients) -> _Estimate:
    s, gpu = built.schedules, built.schedules.gpu
    d, per_cu = demands(built, c), ceil_div(s.workgroups, gpu.cus)
    resident = np.minimum(built.resident_workgroups, per_cu)
    full, left = np.divmod(per_cu, resident)
    count = full + (left > 0)
    rounds = Rounds(built, d, count, c)
    slots = resident * float(gpu.cus)
    first = rounds.one(resident.astype(np.float64), np.minimum(s.workgroups, slots))
    last = rounds.one(np.maximum(left, 1.0), np.maximum(s.workgroups - full * slots, 1))
    busy_us = (full * first.cycles + (left > 0) * last.cycles) / (gpu.clock_ghz * 1e3)
    peak_us = s.flops / (gpu.peak_tflops[s.gemm.dtype] * 1e6)
    throttled_us = c.throttle_share * gpu.throttling * peak_us
    stream_bytes_per_us = gpu.stream_efficiency * gpu.bandwidth_tbps * 1e6
    stream_us = (s.gemm.input_bytes + s.gemm.output_bytes) / stream_bytes_per_us
    absent_parts = np.maximum(1 - s.steps / LOOP_PARTS, 0)
    launch_us = c.launch_us * (1 - min(c.cold_code_share, 1) * absent_parts)
    kernel_us = ((busy_us + throttled_us) ** STREAM_ORDER + stream_us**STREAM_ORDER) ** (
        1 / STREAM_ORDER
    )
    return _Estimate(
        demands=d,
        resident=resident,
        rounds=count,
        first_round=first,
        launch_us=launch_us,
        busy_us=busy_us,
        throttled_us=throttled_us,
        stream_us=stream_us,
        total_us=launch_us + kernel_us,
    )


class MmaModel:
    section = SECTION
    priors: Mapping[str, float] = PRIORS
    separate: Collection[str] = ("l2_bytes_per_cycle",)
    accuracy = "On GEMMs left out of its fit, the model's median error is 12% (RDNA 4: 23%)."

    def identity(self, target: Target) -> JsonObject:
        return {"version": VERSION, "coefficients": target.fields[SECTION], **identity(target)}

    def predict(self, problem: Problem, target: Target, configs: Configs) -> Floats:
        c = Coefficients(**target.fields[SECTION])
        chunks = (configs.take(slice(i, i + CHUNK)) for i in range(0, len(configs), CHUNK))
        costs = [estimate(kernels(problem, target, chunk), c).total_us for chunk in chunks]
        return np.concatenate([np.zeros(0), *costs])

    def explain(self, problem: Problem, target: Target, config: Config) -> Breakdown:
        built = kernels(problem, target, Configs.from_rows([config]))
        c, s = Coefficients(**target.fields[SECTION]), built.schedules
        found = estimate(built, c)
        first = found.first_round
        limits = {words: getattr(first, name) for name, words in _LIMITS.items()}
        terms: list[tuple[str, Any, str]] = [
            (f"workgroups, for {s.gpu.cus} CUs", s.workgroups, ""),
            ("workgroups on a CU at once", found.resident, ""),
            ("rounds of workgroups", found.rounds, ""),
            ("K steps a workgroup", s.steps, ""),
            ("a step of one workgroup alone", first.chain, "cycles"),
            *((f"a step's use of {words}", cycles, "cycles") for words, cycles in limits.items()),
            ("a step, all overlapped", first.step, "cycles"),
            ("filling the pipeline and storing", first.ends, "cycles"),
            ("all rounds", found.busy_us, "us"),
            ("lost to a lower clock under load", found.throttled_us, "us"),
            ("moving every byte once", found.stream_us, "us"),
            ("launch", found.launch_us, "us"),
        ]
        values = [Term(name, np.asarray(value).item(), unit) for name, value, unit in terms]
        return Breakdown(_bound(built, found), values)


def _bound(built: Kernels, found: _Estimate) -> str:
    s, first, d = built.schedules, found.first_round, found.demands
    if found.launch_us[0] > found.total_us[0] / 2:
        return "the launch"
    if found.stream_us > found.busy_us[0] + found.throttled_us[0]:
        return "memory bandwidth"
    if first.ends[0] > s.steps[0] * first.step[0]:
        return "filling the pipeline and storing the result"
    limits = {words: getattr(first, name)[0] for name, words in _LIMITS.items()}
    limits["register spills"] = d.wave_spill[0] * max(s.subgroups[0] * found.resident[0], 1)
    limits["a copy that divides unevenly among the threads"] = d.ragged[0]
    busiest = max(limits, key=limits.__getitem__)
    waiting = first.chain[0] - limits[busiest] > limits[busiest]
    return "latency, with too few workgroups on a CU to hide it" if waiting else busiest
