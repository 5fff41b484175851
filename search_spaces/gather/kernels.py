"""MIGraphX's five kernels and our `wide`, and what a compiler makes of each."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Configs, Ints
from search_spaces.fields import Config, Given, Problem, choice, integer
from search_spaces.gather.gpu import SECTION, Gpu, gpu_of
from search_spaces.gather.problems import Gather
from search_spaces.target import Target

FACTS_VERSION = 2
STOCK_BLOCK_SIZE = 1024
BLOCK_SIZES = (1024, 512, 256, 128, 64)
WIDE = "wide"
VECTOR_BYTES = (16, 8, 4)
CDNA_PACKING_INSTRUCTIONS, RDNA_PACKING_INSTRUCTIONS = 13, 17
"""For each further element that `wide` loads by itself into its vector."""


@dataclass(frozen=True)
class Kernel:
    function: str
    per_thread: int
    """Neighbouring outputs that a thread writes in one pass."""
    loops: bool
    """Whether it goes round again when the launch is capped."""
    cdna_instructions: tuple[int, int]
    rdna_instructions: tuple[int, int]
    """As clang 22 compiles it for gfx942 and gfx1100: with narrow stores, and with merged ones."""
    needs_constant: bool = False
    needs_innermost: bool = False


KERNELS = {
    "basic": Kernel("gather", 1, True, (30, 31), (42, 41)),
    "optimized": Kernel("gather_opt", 4, False, (98, 58), (153, 82)),
    "vectorized": Kernel("gather_vectorized", 4, True, (93, 59), (134, 84), needs_innermost=True),
    "const_data": Kernel("gather_const_data", 1, True, (30, 33), (44, 42), needs_constant=True),
    "const_data_opt": Kernel(
        "gather_const_data_opt", 2, False, (53, 44), (80, 60), needs_constant=True
    ),
}
"""Those that MIGraphX's branch has."""
WIDE_FUNCTION = "gather_wide"
_FUNCTIONS = {kernel.function: name for name, kernel in KERNELS.items()} | {WIDE_FUNCTION: WIDE}
FIELDS = (
    choice("kernel", [*KERNELS, WIDE], aliases=_FUNCTIONS),
    integer("block_size", STOCK_BLOCK_SIZE),
    integer("vector_bytes", 0, low=0, sparse=True),
)


class ThreadCode(NamedTuple):
    """One pass of one thread, as compiled."""

    per_thread: int
    """Neighbouring outputs that it writes."""
    instructions: int
    index_loads: int
    data_loads: int
    stores: int
    trips: int
    """Times that it waits for an index and then for the data, one after another."""


@dataclass(frozen=True, eq=False)
class Launches:
    """Configs of one problem, as the hardware sees them."""

    gather: Gather
    gpu: Gpu
    block_size: Ints
    threads: Ints
    resident: Ints
    """Blocks that a CU holds at once."""
    per_thread: Ints
    instructions: Ints
    index_loads: Ints
    data_loads: Ints
    stores: Ints
    trips: Ints
    """These six are a `ThreadCode` for each config."""


def vector_bytes_of(config: Given) -> int:
    return int(config.get("vector_bytes") or 0)


def most_threads(gpu: Gpu, block_size: Any) -> Any:
    """The cap, in whole blocks."""
    return np.maximum(gpu.launch_cap // block_size, 1) * block_size


def resident_blocks(gpu: Gpu, block_size: Ints) -> Ints:
    fit: Ints = gpu.wave_slots // ceil_div(block_size, gpu.subgroup_size)
    return fit.clip(1, gpu.max_blocks_per_cu)


def _migraphx_code(kernel: Kernel, gather: Gather, gpu: Gpu) -> ThreadCode:
    length = kernel.per_thread
    narrow, merged = kernel.rdna_instructions if gpu.is_rdna else kernel.cdna_instructions
    # A compiler can merge a thread's accesses only when it can prove that they share a row.
    shares_row = gather.inner % length == 0 and gather.inner > 1 and gather.step == 1
    if shares_row and gpu.merges_accesses:
        return ThreadCode(length, merged, index_loads=1, data_loads=length, stores=1, trips=1)
    # Where the last run is short, each element has a branch, and no load moves across one.
    trips = length if gather.elements % length else 1
    return ThreadCode(length, narrow, length, length, length, trips)


def _wide_code(vector_bytes: int, gather: Gather, gpu: Gpu) -> ThreadCode:
    length = max(vector_bytes // gather.element_bytes, 1)
    loads = 1 if gather.inner % length == 0 else length
    packing = RDNA_PACKING_INSTRUCTIONS if gpu.is_rdna else CDNA_PACKING_INSTRUCTIONS
    instructions = _migraphx_code(KERNELS["basic"], gather, gpu).instructions
    return ThreadCode(length, instructions + (loads - 1) * packing, loads, loads, stores=1, trips=1)


def _code(config: Config, gather: Gather, gpu: Gpu) -> ThreadCode:
    if config["kernel"] == WIDE:
        return _wide_code(vector_bytes_of(config), gather, gpu)
    return _migraphx_code(KERNELS[config["kernel"]], gather, gpu)


def launches(problem: Problem, target: Target, configs: Configs) -> Launches:
    gather, gpu, block_size = Gather.of(problem), gpu_of(target), configs.columns["block_size"]
    codes = np.array([_code(config, gather, gpu) for config in configs.rows()])
    columns = dict(zip(ThreadCode._fields, codes.T, strict=True))
    wanted = ceil_div(gather.elements, columns["per_thread"])
    return Launches(
        gather=gather,
        gpu=gpu,
        block_size=block_size,
        threads=np.minimum(wanted, most_threads(gpu, block_size)),
        resident=resident_blocks(gpu, block_size),
        **columns,
    )


def identity(target: Target) -> dict[str, Any]:
    """All that the model and the simulator take from a target."""
    gpu = asdict(gpu_of(target))
    return {"facts_version": FACTS_VERSION, "gpu": gpu, "rates": target.fields[SECTION]}
