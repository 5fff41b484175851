"""A target's figures, as the MMA space and its models read them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

from search_spaces.errors import InputError
from search_spaces.mma.intrinsics import Intrinsic, intrinsic
from search_spaces.mma.problems import Gemm
from search_spaces.target import Target

WIDE_DMA_BITS = 128
BANK_BYTES = 4
WIDEST_LDS_READ_BYTES = 16
PADDED_READ_BANKS = 32
"""Padded rows are read as pairs of 8 bytes, an instruction that CDNA serves from 32 banks only."""
LAST_LEVEL_SPEEDUP = 3.2
"""The last-level cache's bandwidth over memory's: 17 over 5.3 TB/s on AMD's MI300X data sheet."""
RDNA_LANES = 32


@dataclass(frozen=True)
class Gpu:
    """One die of the target, which is all that a kernel can use."""

    arch: str
    cus: int
    clock_ghz: float
    bandwidth_tbps: float
    peak_tflops: Mapping[str, float]
    intrinsics: tuple[Intrinsic, ...]
    subgroup_size: int
    max_threads: int
    simds: int
    max_waves_per_simd: int
    simd_registers: int
    wave_registers: int
    lds_bytes: int
    lds_per_cu_bytes: int
    lds_banks: int
    dma_bits: tuple[int, ...]
    l1_bytes_per_cycle: int
    line_bytes: int
    l2_slices: int
    l2_slice_bytes: int
    last_level_cache_bytes: int
    lds_transposes: bool
    l2_latency_ns: float
    last_level_latency_ns: float
    memory_latency_ns: float
    stream_efficiency: float
    sustained_share: float

    @property
    def is_rdna(self) -> bool:
        return self.subgroup_size == RDNA_LANES

    @property
    def has_dma(self) -> bool:
        """IREE drops direct loads on hardware whose DMA is 32 bits wide at most."""
        return WIDE_DMA_BITS in self.dma_bits

    @property
    def lds_bytes_per_cycle(self) -> int:
        return self.lds_banks * BANK_BYTES

    @property
    def padded_lds_bytes_per_cycle(self) -> int:
        banks = self.lds_banks if self.is_rdna else min(self.lds_banks, PADDED_READ_BANKS)
        return banks * BANK_BYTES

    @property
    def throttling(self) -> float:
        """The time that a falling clock adds, for each unit of time at the matrix units' peak."""
        return 1 / self.sustained_share - 1

    @property
    def memory_bytes_per_cycle(self) -> float:
        return self.bandwidth_tbps * 1e3 / self.clock_ghz

    @property
    def beyond_l2_bytes_per_cycle(self) -> float:
        speedup = LAST_LEVEL_SPEEDUP if self.last_level_cache_bytes else 1
        return self.memory_bytes_per_cycle * speedup

    def miss_latency_ns(self, gemm: Gemm) -> float:
        """Of a load that L2 cannot serve."""
        is_cached = gemm.input_bytes <= self.last_level_cache_bytes
        return self.last_level_latency_ns if is_cached else self.memory_latency_ns

    def gathers(self, k_innermost: bool, bits: int) -> bool:
        """Whether a lane reads an operand's elements from LDS one by one, and packs them."""
        return not k_innermost and not self.lds_transposes and bits < BANK_BYTES * 8

    def issue_cycles(self, each: Intrinsic, dtype: str) -> float:
        """How long an intrinsic holds a SIMD's matrix unit.

        The peak belongs to the deepest intrinsic of a shape; shallower ones take just as long.
        """
        alike = (i for i in self.intrinsics if (i.m, i.dtypes) == (each.m, each.dtypes))
        depth = max([each.k, *(i.k for i in alike if not i.virtual)])
        flops_per_cycle = self.peak_tflops[dtype] * 1e3 / (self.clock_ghz * self.cus * self.simds)
        return 2 * each.m * each.n * depth / flops_per_cycle

    def intrinsics_for(self, gemm: Gemm) -> list[Intrinsic]:
        return [i for i in self.intrinsics if gemm.dtype in i.dtypes and i.scaled == gemm.scaled]


@lru_cache(maxsize=64)
def gpu_of(target: Target) -> Gpu:
    given, dies = target.fields, target.fields["dies"]
    derived: dict[str, Any] = {
        "cus": max(1, given["cus"] // dies),
        "bandwidth_tbps": given["bandwidth_tbps"] / dies,
        "peak_tflops": {dtype: peak / dies for dtype, peak in given["peak_tflops"].items()},
        "intrinsics": tuple(intrinsic(name) for name in given["intrinsics"]),
        "dma_bits": tuple(given["dma_bits"]),
        "lds_per_cu_bytes": max(given["lds_per_cu_bytes"], given["lds_bytes"]),
    }
    gpu = Gpu(**{field.name: given[field.name] for field in fields(Gpu)} | derived)
    if gpu.sustained_share > 1:
        raise InputError(
            f"sustained_share is {gpu.sustained_share}, but a share of the peak is 1 at most."
        )
    for each in gpu.intrinsics:
        for dtype in each.dtypes:
            if not gpu.peak_tflops.get(dtype):
                raise InputError(f"{each.name} needs a figure for peak_tflops.{dtype}.")
    return gpu
