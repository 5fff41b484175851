"""Which instruction an op's name and attributes select, in the design's spelling or the code's."""

from dataclasses import dataclass

from search_spaces.errors import unknown
from search_spaces.ir.mlir_ops import Op
from search_spaces.rvv.instructions import Instruction, instruction, is_instruction

_OTHER_NAMES = {
    "gather": "rgather",
    "fma": "fmacc",
    "popcount": "cpop",
    "splat": "mv.v",
    "broadcast": "mv.v",
}
_KINDS = ("add", "min", "max", "and", "or", "xor")
_WITH_SCALAR = ("vx", "vf", "wx", "vxm", "vfm", "x", "f")
_WITHOUT = ("vv", "wv", "vvm", "mm", "vs", "vm", "m", "v", "w")


@dataclass(frozen=True)
class Clues:
    """What the operands show of an op whose name leaves something open."""

    is_float: bool
    has_scalar: bool
    on_masks: bool
    data_bits: int
    source_bits: int
    """Of its index, or of what it extends."""
    fields: int


def _access(statement: Op, words: list[str], clues: Clues) -> str:
    way = words[0][0]
    if clues.on_masks:
        return f"v{way}m.v"
    fields = statement.word("nf") or str(clues.fields if "segment" in words else 1)
    segment = f"seg{fields}" * (fields != "1")
    if {"index", "indexed"} & set(words):
        order = "o" if statement.word("ordered") == "true" else "u"
        return f"v{way}{order}x{segment}ei{clues.source_bits}.v"
    strided = {"stride", "strided"} & set(words) or statement.word("stride") not in (None, "1")
    first_fault = "ff" in words or statement.word("fault_only_first") == "true"
    return f"v{way}{'s' * bool(strided)}{segment}e{clues.data_bits}{'ff' * first_fault}.v"


def _reduction(statement: Op, clues: Clues) -> str:
    kind = statement.word("kind") or "add"
    kind = {str(at): name for at, name in enumerate(_KINDS)}.get(kind, kind)
    wide = "w" * (clues.data_bits > clues.source_bits)
    is_float = clues.is_float or kind in ("fadd", "fmin", "fmax")
    kind = kind.removeprefix("f")
    if kind in ("add", "sum"):
        kind = ("u" if statement.word("ordered") == "false" else "o") * is_float + "sum"
    return f"v{'f' * is_float}{wide}red{kind}.vs"


def _spellings(name: str, clues: Clues) -> list[str]:
    base = _OTHER_NAMES.get(name, name)
    prefixes = [*["vf"] * clues.is_float, *["vm"] * clues.on_masks, "v", "", "vf"]
    if clues.is_float:
        base = base.replace(".vx", ".vf") if is_instruction(f"vf{base[:-1]}f") else base
    extension = f"vf{max(clues.data_bits // clues.source_bits, 2)}"
    suffixes = (*_WITH_SCALAR * clues.has_scalar, *_WITHOUT, extension, *_WITH_SCALAR)
    endings = ["", *(f".{suffix}" for suffix in suffixes)]
    return [name, *(prefix + base + ending for prefix in prefixes for ending in endings)]


def select(statement: Op, clues: Clues) -> Instruction:
    name = statement.name.removeprefix("rvv.")
    words = name.split(".")
    if words[0] in ("load", "store"):
        return instruction(_access(statement, words, clues))
    if name == "reduce":
        return instruction(_reduction(statement, clues))
    for mnemonic in _spellings(name, clues):
        if is_instruction(mnemonic):
            return instruction(mnemonic)
    if name.startswith("v") and "." in name:
        return instruction(name)
    usual = ["setvl", "setvl_max", "load", "store", "reduce", "add", "sub", "mul", "fadd", "fmacc"]
    raise unknown("op", statement.name[:80], [], also=[f"rvv.{each}" for each in usual])
