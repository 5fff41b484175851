"""A file of Polygeist's IR, with its symbols."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from search_spaces.errors import InputError, at
from search_spaces.files.text import decode, read_bytes
from search_spaces.ir.mlir import scan
from search_spaces.ir.mlir_ops import Op, Region

LARGEST_FILE_BYTES = 2**25
DEEPEST_NESTING = 100
FUNCTIONS = ("gpu.func", "func.func", "llvm.func", "func")


@dataclass(frozen=True, eq=False)
class Module:
    source: str
    encoding: str
    """The one to write it back in."""
    top: Region

    @cached_property
    def ops(self) -> list[Op]:
        return list(self.top.walk())

    @cached_property
    def functions(self) -> list[Op]:
        """Those that have a body."""
        return [op for op in self.ops if op.name in FUNCTIONS and op.regions and op.regions[-1].ops]

    @cached_property
    def aliases(self) -> dict[str, Op]:
        return {op.name: op for op in self.top.ops if op.name.startswith("#")}

    @cached_property
    def _scopes(self) -> dict[tuple[str, str], Op]:
        homes = {
            inner: op.symbol
            for op in self.ops
            if op.name == "gpu.module"
            for region in op.regions
            for inner in region.ops
        }
        by_home = {(homes.get(op, ""), op.symbol): op for op in self.functions}
        return {("", name): op for (_, name), op in by_home.items()} | by_home

    def function(self, name: str, gpu_module: str = "") -> Op | None:
        return self._scopes.get((gpu_module, name))


def parameters(function: Op) -> list[str]:
    return function.regions[-1].arguments or function.operands


def read_module(path: Path) -> Module:
    """The text is kept as it is, line ends too, so that it can be written back."""
    if path.is_file() and path.stat().st_size > LARGEST_FILE_BYTES:
        raise InputError(
            f"IR may have {LARGEST_FILE_BYTES // 2**20} MiB at most. Split the module."
        )
    data = read_bytes(path)
    if data.startswith(b"ML\xefR"):
        raise InputError("line 1: this is MLIR bytecode. Print it as text with polygeist-opt.")
    with at("line 1"):
        decoded = decode(data)
    # Polygeist cannot read UTF-16 or UTF-32 back.
    encoding = "utf_8" if decoded.encoding in ("utf_16", "utf_32") else decoded.encoding
    return Module(decoded.text, encoding, scan(decoded.text, deepest=DEEPEST_NESTING))
