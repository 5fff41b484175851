"""Compiles one dispatch, and judges what came out."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners.mma.iree import compiler
from runners.mma.iree.products import Product
from runners.mma.iree.texts import SpecRule, module_text, spec_text
from search_spaces.configs import Configs
from search_spaces.fields import Config, Facts, Problem
from search_spaces.mma.kernels import kernels
from search_spaces.target import Target

HEAVY_SPILLS = 50
"""Timed schedules that spill more than this ran a median 17.6 times slower than the default."""
FUNCTION = "main"
_COUNTS = {
    "lds_bytes": "group_segment_fixed_size",
    "vgprs": "vgpr_count",
    "spills": "vgpr_spill_count",
}
_DMA_SUFFIXES = {"32": "", "128": "x4"}


@dataclass(frozen=True)
class Built:
    error: str = ""
    facts: Facts = field(default_factory=dict)
    configured: str = ""
    """The dispatch, printed with the schedule that it was given."""

    @property
    def applied(self) -> bool:
        return "__tuning_spec_applied__" in self.configured


def assembly_facts(assembly: str) -> dict[str, Any]:
    """Of several kernels, each count is the largest."""
    counts = {
        name: max(map(int, found))
        for name, directive in _COUNTS.items()
        if (found := re.findall(rf"\.{directive}:\s+(\d+)", assembly))
    }
    widths = [
        bits
        for bits, suffix in _DMA_SUFFIXES.items()
        if re.search(rf"buffer_load_dword{suffix} .* lds|global_load_lds_dword{suffix} ", assembly)
    ]
    return counts | {"dma_bits": "+".join(widths) or "none"}


def spec_flag(spec: Path) -> str:
    return f"--iree-codegen-tuning-spec-path={spec.absolute()}"


def build(source: Path, target: Target, *flags: str, timeout: float = compiler.TIMEOUT_S) -> Built:
    """Stops at the assembly, unless the flags name an output file with `-o`."""
    with compiler.scratch() as folder:
        done = compiler.compile_file(
            source,
            *compiler.target_flags(target),
            f"--iree-hal-dump-executable-configurations-to={folder}",
            f"--iree-hal-dump-executable-intermediates-to={folder}",
            *flags,
            *(() if "-o" in flags else ("--compile-to=hal", "-o", str(folder / "out"))),
            timeout=timeout,
        )
        configured, assembly = (
            "".join(path.read_text(errors="replace") for path in sorted(folder.glob(pattern)))
            for pattern in ("*.mlir", "*.rocmasm")
        )
    if not done.ok:
        overflow = re.search(r"uses (\d+) bytes of shared memory", done.stderr)
        facts = {"lds_bytes": int(overflow[1])} if overflow else {}
        return Built(compiler.failure(done), facts, configured)
    facts = assembly_facts(assembly)
    missing = facts.keys() < {*_COUNTS, "dma_bits"}
    return Built("the compiler wrote no assembly to check" * missing, facts, configured)


def write_module(product: Product, folder: Path) -> Path:
    (folder / "product.mlir").write_text(module_text({FUNCTION: product}))
    return folder / "product.mlir"


def build_schedule(
    product: Product,
    config: Config,
    target: Target,
    *flags: str,
    source: Path | None = None,
    timeout: float = compiler.TIMEOUT_S,
) -> Built:
    """Compiles the product, or the `source` that holds it, with a spec of this one schedule."""
    with compiler.scratch() as folder:
        rule = SpecRule("candidate", product, config, target.fields["subgroup_size"])
        (spec := folder / "spec.mlir").write_text(spec_text([rule]))
        module = source or write_module(product, folder)
        return build(module, target, spec_flag(spec), *flags, timeout=timeout)


def objection(problem: Problem, target: Target, config: Config, facts: Facts) -> str:
    """Why a schedule that compiled is not the kernel that its cost was estimated for."""
    if facts["spills"] > HEAVY_SPILLS:
        return f"it spills {facts['spills']} registers"
    if config["load"] == "copy":
        return ""
    if facts["dma_bits"] == "none":
        return "it loses its DMA"
    expected = kernels(problem, target, Configs.from_rows([config])).transfers.widths()[0]
    if facts["dma_bits"] not in (expected, "128"):
        return f"its DMA is {facts['dma_bits']}-bit, not {expected}-bit"
    return ""
