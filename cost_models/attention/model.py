"""The attention cost model. It ranks schedules by reasoning alone, as none was ever timed."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cost_models.model import Breakdown, Term
from search_spaces.arithmetic import ceil_div
from search_spaces.attention.schedules import Schedule
from search_spaces.attention.space import schedules_of
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.mma.gpu import gpu_of
from search_spaces.target import Target

VERSION = 1
SECTION = "attention_model"
PRIORS = {
    "launch_us": 2.7,
    "matrix_efficiency": 0.85,
    "score_cycles": 40.0,
    "row_cycles": 120.0,
    "barrier_cycles": 100.0,
    "spill_cycles": 20.0,
}
BASE_REGISTERS = 42
REGISTERS_PER_SCORE = 2.3
REGISTERS_PER_QUERY_WORD = 1.7
"""These three are rounded from a fit to compiled kernels, whose median error is about a fifth."""


@dataclass(frozen=True)
class StepCycles:
    """What one step over the keys asks of each unit, for one workgroup."""

    matrix: float
    softmax: float
    """These two are of a SIMD, for one of its waves."""
    lds: float
    loads: float
    waiting: float
    """For the keys to arrive and at barriers. IREE fetches nothing ahead in attention."""


def registers(s: Schedule) -> float:
    rows_per_lane = s.rows / s.subgroups / s.gpu.subgroup_size
    words = s.op.bits / 32
    return (
        BASE_REGISTERS
        + rows_per_lane * (s.tile_n + REGISTERS_PER_SCORE * s.keys)
        + rows_per_lane * REGISTERS_PER_QUERY_WORD * s.op.head_dim * words
        + s.keys * (s.op.head_dim + s.tile_n) * words / s.threads
    )


def register_limit(s: Schedule) -> int:
    waves = max(s.waves_per_eu, ceil_div(s.subgroups, s.gpu.simds))
    return min(s.gpu.simd_registers // waves, s.gpu.wave_registers)


def resident_workgroups(s: Schedule) -> int:
    gpu = s.gpu
    held = min(registers(s), register_limit(s))
    waves = min(int(gpu.simd_registers // held), gpu.max_waves_per_simd) * gpu.simds
    return max(1, min(waves // s.subgroups, gpu.lds_per_cu_bytes // s.lds_bytes))


def step_cycles(s: Schedule, c: Mapping[str, float]) -> StepCycles:
    op, gpu = s.op, s.gpu
    rows = s.rows / s.subgroups
    qk_count = rows / s.qk.m * s.keys / s.qk.n * op.head_dim / s.qk.k
    pv_count = rows / s.pv.m * s.tile_n / s.pv.n * s.keys / s.pv.k
    issue = qk_count * gpu.issue_cycles(s.qk, op.dtype) + pv_count * gpu.issue_cycles(
        s.pv, op.dtype
    )
    scores_per_lane = rows * s.keys / gpu.subgroup_size
    spills = max(0.0, registers(s) - register_limit(s))
    fetched_bytes = s.keys * (op.head_dim + s.tile_n) * op.bits / 8
    staged_bytes = s.rows * s.keys * op.bits / 8 if s.stages_scores else 0
    mask_bytes = s.rows * s.keys if op.causal else 0
    barriers = 4 if s.stages_scores else 2
    return StepCycles(
        matrix=issue / c["matrix_efficiency"],
        softmax=scores_per_lane * c["score_cycles"]
        + rows / s.pv.m * c["row_cycles"]
        + spills * c["spill_cycles"],
        lds=(fetched_bytes * (1 + s.subgroups) + 2 * staged_bytes) / gpu.lds_bytes_per_cycle,
        loads=(fetched_bytes + mask_bytes) / gpu.l1_bytes_per_cycle,
        waiting=gpu.l2_latency_ns * gpu.clock_ghz + barriers * c["barrier_cycles"],
    )


def limits(s: Schedule, step: StepCycles, together: int) -> dict[str, float]:
    """The cycles of a step by each limit, with so many workgroups on a CU."""
    waves_per_simd = ceil_div(together * s.subgroups, s.gpu.simds)
    return {
        "latency": step.matrix + step.softmax + step.lds + step.loads + step.waiting,
        "the SIMDs": waves_per_simd * (step.matrix + step.softmax),
        "LDS bandwidth": together * step.lds,
        "L1 bandwidth": together * step.loads,
    }


def time_us(s: Schedule, c: Mapping[str, float]) -> float:
    step, per_cu = step_cycles(s, c), ceil_div(s.workgroups, s.gpu.cus)
    resident = min(resident_workgroups(s), per_cu)
    full, left = divmod(per_cu, resident)
    rounds = [(full, resident), (min(left, 1), left)]
    step_total = sum(count * max(limits(s, step, together).values()) for count, together in rounds)
    # Loading Q and storing the result take about as long as one more step.
    return c["launch_us"] + (s.steps + 1) * step_total / (s.gpu.clock_ghz * 1e3)


class AttentionModel:
    section = SECTION
    priors: Mapping[str, float] = PRIORS
    separate: Collection[str] = ()
    accuracy = "The attention model has never been checked against a timing."

    def identity(self, target: Target) -> JsonObject:
        gpu: dict[str, Any] = asdict(gpu_of(target))
        return {"version": VERSION, "coefficients": target.fields[SECTION], "gpu": gpu}

    def predict(self, problem: Problem, target: Target, configs: Configs) -> Floats:
        coefficients = target.fields[SECTION]
        return np.array([time_us(s, coefficients) for s in schedules_of(problem, target, configs)])

    def explain(self, problem: Problem, target: Target, config: Config) -> Breakdown:
        (s,) = schedules_of(problem, target, Configs.from_rows([config]))
        together = min(resident_workgroups(s), ceil_div(s.workgroups, s.gpu.cus))
        cycles = limits(s, step_cycles(s, target.fields[SECTION]), together)
        terms = [
            Term(f"workgroups, for {s.gpu.cus} CUs", s.workgroups, ""),
            Term("workgroups on a CU at once", together, ""),
            Term("steps over the keys", s.steps, ""),
            Term("registers", round(registers(s)), ""),
            *(Term(f"a step, by {limit}", each, "cycles") for limit, each in cycles.items()),
        ]
        return Breakdown(max(cycles, key=cycles.__getitem__), terms)
