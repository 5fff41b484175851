"""A target's figures, as the gather space and its models read them."""

from dataclasses import dataclass, fields
from functools import lru_cache

from search_spaces.target import Target

FAMILY = "gpu"
SECTION = "gather_model"


@dataclass(frozen=True)
class Gpu:
    """One die of the target, which is all that a kernel can use."""

    arch: str
    cus: int
    clock_ghz: float
    bandwidth_tbps: float
    subgroup_size: int
    max_threads: int
    simds: int
    simd_lanes: int
    max_waves_per_simd: int
    max_blocks_per_cu: int
    dispatchers: int
    l1_bytes: int
    l1_bytes_per_cycle: int
    line_bytes: int
    l2_slices: int
    l2_slice_bytes: int
    last_level_cache_bytes: int
    l1_latency_ns: float
    l2_latency_ns: float
    last_level_latency_ns: float
    memory_latency_ns: float

    @property
    def is_rdna(self) -> bool:
        return self.arch.startswith("gfx1")

    @property
    def merges_accesses(self) -> bool:
        """Whether a thread's neighbouring accesses become one. Clang does that; nvcc does not."""
        return self.arch.startswith("gfx")

    @property
    def wave_slots(self) -> int:
        return self.simds * self.max_waves_per_simd

    @property
    def launch_cap(self) -> int:
        """MIGraphX launches no more threads than the chip holds at once."""
        return self.cus * self.wave_slots * self.subgroup_size


@dataclass(frozen=True)
class Rates:
    """What a data sheet does not say. The defaults are the priors."""

    launch_us: float = 2.0
    memory_efficiency: float = 0.85
    l2_bytes_per_cycle: float = 24.0
    last_level_bytes_per_cycle: float = 16.0
    """Both are the chip's, divided by its CUs."""
    port_bytes_per_cycle: float = 64.0
    """The most that one CU can draw from L2."""
    store_bytes_per_cycle: float = 64.0
    """The most that one CU can send to it."""
    dispatch_cycles: float = 1.2
    """From the start of one block to the next, over the chip."""
    turnaround_ns: float = 200.0
    """From the end of a block until another runs in its place."""
    store_wait_ns: float = 100.0
    """A block cannot end until its stores are acknowledged."""
    vector_share: float = 0.7
    """Of the instructions; scalar ones issue beside them."""
    lone_wave_cycles: float = 4.0
    """Between one wave's instructions."""
    address_lanes_per_cycle: float = 16.0
    l1_tags_per_cycle: float = 1.0
    """Segments that L1 looks up at once for a scattered load."""
    straggler_ns: float = 10.0
    """How much later the slowest block ends, each time that their number doubles."""
    late_miss_share: float = 0.05
    """The same for reads from memory, as a share of its latency."""
    page_open_bytes: float = 16.0
    """The bandwidth that memory loses on each separate stretch that it reads."""
    queueing: float = 1.0
    """How much longer than their rates imply a CU's queues take. Only the simulator uses it."""
    head_start_ns: float = 400.0
    """How long before the end of the launch blocks are dealt. Only the simulator uses it."""
    overlap_exponent: float = 4.0
    """How sharply the slowest unit takes over. Only the model uses it."""


@lru_cache(maxsize=64)
def gpu_of(target: Target) -> Gpu:
    given, dies = target.fields, target.fields["dies"]
    per_die = {
        "cus": max(1, given["cus"] // dies),
        "bandwidth_tbps": given["bandwidth_tbps"] / dies,
    }
    return Gpu(**{field.name: given[field.name] for field in fields(Gpu)} | per_die)


def rates_of(target: Target) -> Rates:
    return Rates(**target.fields[SECTION])
