"""Schedules together with what the compiler will make of them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Bools, Configs, Ints
from search_spaces.fields import Problem
from search_spaces.mma import dma, lds, registers
from search_spaces.mma.gpu import gpu_of
from search_spaces.mma.problems import Gemm
from search_spaces.mma.schedules import Schedules
from search_spaces.target import Target

FACTS_VERSION = 2
"""Raise it when an estimate changes, so that stored predictions and simulations are retired."""


@dataclass(frozen=True)
class Kernels:
    schedules: Schedules
    transfers: dma.Transfers
    lds_bytes: Ints
    lds_is_padded: Bools
    registers: registers.Registers

    @property
    def resident_workgroups(self) -> Ints:
        """How many a CU has room for, in LDS, registers and wave slots."""
        s, gpu = self.schedules, self.schedules.gpu
        held = ceil_div(self.registers.allocated, registers.GRANULE) * registers.GRANULE
        waves = np.minimum(gpu.simd_registers // held, gpu.max_waves_per_simd) * gpu.simds
        fit: Ints = np.minimum(waves // s.subgroups, gpu.lds_per_cu_bytes // self.lds_bytes)
        return fit.clip(min=1)

    @cached_property
    def is_pipelined(self) -> Bools:
        """Whether the next step's tiles are fetched during this step's arithmetic."""
        a, b = self.schedules.operands
        copies_ahead = (self.schedules.stages > 1) & ~(a.copy_is_ragged | b.copy_is_ragged)
        return (self.transfers.buffers > 1) | (~self.transfers.active & copies_ahead)


def kernels(problem: Problem, target: Target, configs: Configs) -> Kernels:
    schedules = Schedules(Gemm(**problem), gpu_of(target), configs)
    transfers = dma.transfers(schedules)
    lds_bytes, padded = lds.allocation(schedules, transfers)
    estimate = registers.estimate(schedules, transfers, lds_bytes)
    return Kernels(schedules, transfers, lds_bytes, padded, estimate)


def identity(target: Target) -> dict[str, Any]:
    """All that `kernels` and its readers take from a target, apart from their own coefficients."""
    return {"facts_version": FACTS_VERSION, "gpu": asdict(gpu_of(target))}
