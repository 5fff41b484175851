"""The OpenCL program for one problem's launches."""

from collections.abc import Sequence
from pathlib import Path

from search_spaces.fields import JsonObject
from search_spaces.gather.kernels import vector_bytes_of
from search_spaces.gather.problems import Gather

KERNELS_FILE = Path(__file__).with_name("kernels.cl")
_TYPES = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}


def _way(launch: JsonObject) -> str:
    """The macro in kernels.cl."""
    return f"{launch['kernel']}{vector_bytes_of(launch) or ''}"


def entry_name(launch: JsonObject, usual_block: int) -> str:
    """Blocks up to the device's usual limit share one entry point."""
    block_size = launch["block_size"]
    return f"{_way(launch)}_{block_size if block_size > usual_block else 'any'}"


def program_text(launches: Sequence[JsonObject], usual_block: int) -> str:
    """AMD runs a block over its usual limit only if the kernel was compiled for that very size."""
    entries = {}
    for launch in launches:
        name, size = entry_name(launch, usual_block), launch["block_size"]
        fixed = (
            f"__attribute__((reqd_work_group_size({size}, 1, 1))) " if size > usual_block else ""
        )
        entries[name] = f"__kernel {fixed}void {_way(launch)}({name})"
    return "\n".join([KERNELS_FILE.read_text("utf-8"), *entries.values(), ""])


def build_options(g: Gather) -> list[str]:
    defined = {
        "Element": _TYPES[g.element_bytes],
        "Position": "uint" if max(g.stored_elements, g.elements) < 2**31 else "ulong",
        "ROWS": g.rows,
        "INNER": g.inner,
        "PICKS": g.picks,
        "STEP": g.step,
        "ELEMENTS": g.elements,
    }
    return [f"-D{name}={value}" for name, value in defined.items()]
