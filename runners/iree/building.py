"""Compiles dispatches, and reads what came out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners.iree import compiler
from runners.iree.flags import SPEC_FLAG, target_flags
from runners.iree.kinds import OpKind
from runners.iree.texts import FUNCTION, SpecRule, plain_rule, spec_text
from runners.processes.programs import Finished
from search_spaces.fields import Config, Facts, Problem
from search_spaces.target import Target

WITHOUT_DMA = "--iree-llvmgpu-use-direct-load=false"
"""IREE 3.14 crashes on some problems with 5 to 8 rows unless it is given this."""
_COUNTS = {
    "lds_bytes": "group_segment_fixed_size",
    "vgprs": "vgpr_count",
    "spills": "vgpr_spill_count",
}
_DMA_SUFFIXES = {"32": "", "128": "x4"}


@dataclass(frozen=True)
class Kernel:
    error: str = ""
    facts: Facts = field(default_factory=dict)
    configured: str = ""
    """Its function, printed with the schedule that it was given."""

    @property
    def applied(self) -> bool:
        return "__tuning_spec_applied__" in self.configured


@dataclass(frozen=True)
class Built:
    error: str
    functions: Mapping[str, str]
    facts: Mapping[str, Facts]
    """Both by the function's `symbol`."""
    overflow: Facts = field(default_factory=dict)

    def kernel(self, function: str = "") -> Kernel:
        """With no name, the first that holds a reduction, which skips any that only pads."""
        reducing = (n for n, text in self.functions.items() if "reduction = [" in text)
        name = symbol(function) or next(reducing, next(iter(self.functions), ""))
        configured = self.functions.get(name, "")
        if self.error:
            return Kernel(self.error, self.overflow, configured)
        if name not in self.facts:
            return Kernel("the compiler wrote no assembly to check", {}, configured)
        return Kernel("", self.facts[name], configured)


def symbol(name: str) -> str:
    """A function's name as the assembly spells it."""
    return re.sub(r"\W", "_", name)


def functions_in(text: str) -> dict[str, str]:
    """The text of each function in printed dispatches."""
    parts = re.split(r'func\.func (?:\w+ )?@"?([^("]+)', text)
    return dict(zip(map(symbol, parts[1::2]), parts[2::2], strict=True))


def assembly_facts(assembly: str) -> dict[str, Facts]:
    """Of each kernel."""
    code = re.findall(r"^([\w$]+):.*?\n(.*?)^\.Lfunc_end", assembly, re.MULTILINE | re.DOTALL)
    bodies, facts = dict(code), dict[str, Facts]()
    for record in re.split(r"^  - (?=\.)", assembly, flags=re.MULTILINE)[1:]:
        values = dict(re.findall(r"^    \.(\w+):\s+'?([\w$]+)", record, re.MULTILINE))
        if values.get("name") in bodies and values.keys() >= set(_COUNTS.values()):
            counts = {name: int(values[directive]) for name, directive in _COUNTS.items()}
            facts[symbol(values["name"])] = counts | _instruction_facts(bodies[values["name"]])
    return facts


def _instruction_facts(code: str) -> dict[str, Any]:
    widths = [
        bits
        for bits, suffix in _DMA_SUFFIXES.items()
        if re.search(rf"buffer_load_dword{suffix} .* lds|global_load_lds_dword{suffix} ", code)
    ]
    return {
        "dma_bits": "+".join(widths) or "none",
        "matrix_ops": len(re.findall(r"\bv_(?:mfma|smfmac|wmma|swmmac)", code)),
    }


def spec_flag(spec: Path) -> str:
    return f"{SPEC_FLAG}={spec.absolute()}"


def configure(source: Path, target: Target, *flags: str) -> Finished:
    """Its output is the dispatches, printed with the schedules that they get."""
    stop = ("--compile-to=executable-configurations", "--mlir-print-local-scope")
    return compiler.compile_file(source, *target_flags(target), *flags, *stop)


def build(source: Path, target: Target, *flags: str, timeout: float = compiler.TIMEOUT_S) -> Built:
    """Stops at the assembly, unless the flags name an output file with `-o`."""
    with compiler.scratch() as folder:
        done = compiler.compile_file(
            source,
            *target_flags(target),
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
    if done.ok:
        return Built("", functions_in(configured), assembly_facts(assembly))
    overflow = re.search(r"uses (\d+) bytes of shared memory", done.stderr)
    facts = {"lds_bytes": int(overflow[1])} if overflow else {}
    return Built(compiler.failure(done), functions_in(configured), {}, facts)


def build_with(
    rules: Sequence[SpecRule],
    source: Path,
    target: Target,
    *flags: str,
    timeout: float = compiler.TIMEOUT_S,
) -> Built:
    with compiler.scratch() as folder:
        (spec := folder / "spec.mlir").write_text(spec_text(rules))
        return build(source, target, spec_flag(spec), *flags, timeout=timeout)


def write_module(kind: OpKind[Any], problem: Problem, target: Target, folder: Path) -> Path:
    path = folder / "problem.mlir"
    path.write_text(kind.function_text(FUNCTION, problem, target.fields["arch"]))
    return path


def build_schedule(
    kind: OpKind[Any],
    problem: Problem,
    config: Config,
    target: Target,
    *flags: str,
    timeout: float = compiler.TIMEOUT_S,
) -> Kernel:
    """Compiles the problem's plainest op, with a spec of this one schedule."""
    form = kind.canonical(problem, target.fields["arch"])
    rule = plain_rule(kind, form, config, target.fields["subgroup_size"])
    with compiler.scratch() as folder:
        source = write_module(kind, problem, target, folder)
        return build_with([rule], source, target, *flags, timeout=timeout).kernel()
