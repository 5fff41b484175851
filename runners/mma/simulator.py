"""Plays out an MMA kernel: workgroups over the chip's CUs, and waves within a CU."""

from collections.abc import Iterator, Sequence

from runners.mma.chip import kernel_us
from runners.mma.program import programs
from runners.mma.timings import PRIORS, Timings
from runners.runner import Outcome, Runner, Trust
from search_spaces.configs import Configs
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.mma.kernels import identity, kernels
from search_spaces.target import Target

VERSION = 2
SECTION = "mma_sim"


class MmaSimulator(Runner):
    name = "sim"
    trust = Trust.BUILT_IN_SIMULATOR
    section = SECTION
    priors = PRIORS
    accuracy = (
        "On GEMMs left out of its fit, the simulator's median error is 12 to 15% (RDNA 4: 26%)."
    )

    def identity(self, target: Target) -> JsonObject:
        return {"version": VERSION, "timings": target.fields[SECTION], **identity(target)}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        if not configs:
            return
        timings = Timings(**target.fields[SECTION])
        built = kernels(problem, target, Configs.from_rows(configs))
        gemm, gpu = built.schedules.gemm, built.schedules.gpu
        flops = built.schedules.flops.tolist()
        for program, work in zip(programs(built, timings), flops, strict=True):
            yield Outcome(cost=kernel_us(program, work, gemm, gpu, timings))
