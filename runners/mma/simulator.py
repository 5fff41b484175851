"""Plays out an MMA kernel: workgroups over the chip's CUs, and waves within a CU."""

from collections.abc import Iterator, Sequence

from runners.mma.chip import kernel_cycles
from runners.mma.program import Timings, programs
from runners.runner import Outcome, Runner, Trust
from search_spaces.configs import Configs
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.mma.kernels import identity, kernels
from search_spaces.target import Target

VERSION = 1
SECTION = "mma_sim"
PRIORS = {
    "launch_us": 2.5,
    "matrix_efficiency": 0.9,
    "lds_latency_cycles": 64.0,
    "lds_instruction_cycles": 8.0,
    "conflict_cycles": 0.7,
    "load_issue_cycles": 8.0,
    "line_cycles": 1.5,
    "l2_bytes_per_cycle": 48.0,
    "drift_share": 0.3,
    "convoy_share": 0.5,
    "queueing": 1.0,
    "register_port_share": 0.5,
    "scratch_cycles": 16.0,
    "squeeze_cycles": 8.0,
    "store_cycles": 100.0,
}
"""The timings as physical reasoning gives them, where the shipped ones' fit began."""


class MmaSimulator(Runner):
    name = "sim"
    trust = Trust.BUILT_IN_SIMULATOR
    section = SECTION
    priors = PRIORS
    accuracy = "On timed GEMMs that it was not fitted on, the simulator's median error is 16%."

    def identity(self, target: Target) -> JsonObject:
        return {"version": VERSION, "timings": target.fields[SECTION], **identity(target)}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        if not configs:
            return
        timings = Timings(**target.fields[SECTION])
        built = kernels(problem, target, Configs.from_rows(configs))
        gemm, gpu = built.schedules.gemm, built.schedules.gpu
        for program in programs(built, timings):
            cycles = kernel_cycles(program, gemm, gpu, timings)
            yield Outcome(cost=timings.launch_us + cycles / (gpu.clock_ghz * 1e3))
