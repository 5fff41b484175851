"""What a vector instruction reads and writes, and its class of cost, from its mnemonic."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from search_spaces.errors import unknown
from search_spaces.rvv.mnemonics import arithmetic_classes


class Kind(StrEnum):
    VECTOR = "vector"
    MASK = "mask"
    ELEMENT = "element"
    """Element 0 of a single register, as reductions take and give."""
    SCALAR = "scalar"


@dataclass(frozen=True)
class Operand:
    kind: Kind
    scale: float = 1
    """Its width as a multiple of the instruction's SEW."""


VECTOR, MASK, SCALAR = Operand(Kind.VECTOR), Operand(Kind.MASK), Operand(Kind.SCALAR)
WIDE = Operand(Kind.VECTOR, 2)

_LETTERS = {"v": VECTOR, "w": WIDE, "m": MASK, "x": SCALAR, "i": SCALAR, "f": SCALAR}
_MULTIPLY_ADD = re.compile(r"vf?w?n?m(acc|add|sac|sub)")
_ACROSS_LANES = re.compile(r"v(rgather|f?slide|compress|iota|id\.|ms[bio]f)")
_MEMORY = re.compile(
    r"v(?P<way>[ls])(?P<how>s|ux|ox)??(?:seg(?P<fields>[2-8]))?e(?P<index>i?)"
    r"(?P<bits>8|16|32|64)(?P<first_fault>ff)?\.v"
)
_ADDRESSING = {None: "unit", "s": "strided", "ux": "indexed", "ox": "indexed"}
_TWINS = {"redosum": "redusum", "lox": "lux", "sox": "sux"}
ALIASES = {
    "vpopc.m": "vcpop.m",
    "vfredsum.vs": "vfredusum.vs",
    "vfwredsum.vs": "vfwredusum.vs",
    "vmandnot.mm": "vmandn.mm",
    "vmornot.mm": "vmorn.mm",
}
"""Spellings from before version 1.0."""


@dataclass(frozen=True, eq=False)
class Instruction:
    mnemonic: str
    cost_class: str
    sources: tuple[Operand, ...]
    """For an access to memory, the data that it stores."""
    result: Operand | None
    addressing: str = ""
    """`unit`, `strided` or `indexed`; empty for an instruction that does not touch memory."""
    fields: int = 1
    data_bits: int = 0
    index_bits: int = 0
    """The widths that the mnemonic itself fixes."""

    @property
    def is_store(self) -> bool:
        return self.result is None

    @property
    def is_scattered(self) -> bool:
        """Whether each element, or each segment, has an address of its own."""
        return self.addressing in ("strided", "indexed")

    @property
    def register_index_bits(self) -> int:
        """The width of a gather's indices where the mnemonic fixes it, or else 0."""
        return 16 if self.mnemonic == "vrgatherei16.vv" else 0

    @property
    def is_float(self) -> bool:
        return self.mnemonic.startswith(("vf", "vmf")) and self.mnemonic != "vfirst.m"

    @property
    def is_multiply_add(self) -> bool:
        return bool(_MULTIPLY_ADD.match(self.mnemonic))

    @property
    def reads_destination(self) -> bool:
        return self.is_multiply_add or self.mnemonic.startswith("vslideup")

    @property
    def is_reduction(self) -> bool:
        return self.mnemonic.endswith(".vs")

    @property
    def crosses_lanes(self) -> bool:
        return bool(_ACROSS_LANES.match(self.mnemonic))

    @property
    def selects_by_v0(self) -> bool:
        """Merges and carries read v0 as data."""
        return bool(re.search(r"\.v[vxif]m$", self.mnemonic))

    @property
    def is_maskable(self) -> bool:
        never = ("vmv.", "vfmv.", "vcompress", "vmadc", "vmsbc", "vmnot", "vlm.", "vsm.")
        return not (
            self.selects_by_v0 or self.mnemonic.endswith(".mm") or self.mnemonic.startswith(never)
        )

    @property
    def ordered(self) -> bool | None:
        """None for an instruction that has no ordered and unordered forms."""
        if any(part in self.mnemonic for part in _TWINS):
            return True
        return False if any(part in self.mnemonic for part in _TWINS.values()) else None

    def gives(self, kind: Kind) -> bool:
        return self.result is not None and self.result.kind == kind

    def with_order(self, ordered: bool) -> "Instruction":
        name = self.mnemonic
        for strict, loose in _TWINS.items():
            name = name.replace(loose, strict) if ordered else name.replace(strict, loose)
        return instruction(name)

    @property
    def one_field(self) -> "Instruction | None":
        """The strided access that moves one field of a segment, if there is one."""
        if self.fields == 1 or not self.data_bits or self.mnemonic.endswith("ff.v"):
            return None
        return instruction(f"{self.mnemonic[:2]}se{self.data_bits}.v")


def is_instruction(mnemonic: str) -> bool:
    name = ALIASES.get(mnemonic, mnemonic)
    return name in arithmetic_classes() or _memory(name) is not None


@cache
def instruction(mnemonic: str) -> Instruction:
    if mnemonic in ALIASES:
        return instruction(ALIASES[mnemonic])
    if cost_class := arithmetic_classes().get(mnemonic):
        result = _result(mnemonic, cost_class)
        return Instruction(mnemonic, cost_class, _sources(mnemonic, result), result)
    if access := _memory(mnemonic):
        return access
    plain = [f"v{way}e{bits}.v" for way in ("l", "s", "ls", "ss") for bits in (8, 16, 32, 64)]
    raise unknown("vector instruction", mnemonic[:80], [*arithmetic_classes(), *plain])


def _result(mnemonic: str, cost_class: str) -> Operand:
    scale = 2 if mnemonic.startswith(("vw", "vfw")) else 1
    if cost_class == "to_scalar":
        return SCALAR
    if mnemonic.endswith((".vs", ".s.x", ".s.f")):
        return Operand(Kind.ELEMENT, scale)
    return MASK if cost_class in ("compare", "mask") else Operand(Kind.VECTOR, scale)


def _sources(mnemonic: str, result: Operand) -> tuple[Operand, ...]:
    suffix = mnemonic.rpartition(".")[2]
    if mnemonic == "vid.v":
        return ()
    if suffix[-1].isdigit():
        return (Operand(Kind.VECTOR, 1 / int(suffix[-1])),)
    if suffix == "s":
        return (Operand(Kind.ELEMENT),)
    return (VECTOR, result) if suffix == "vs" else tuple(_LETTERS[letter] for letter in suffix)


def _memory(mnemonic: str) -> Instruction | None:
    if mnemonic == "vlm.v":
        return Instruction(mnemonic, "mask", (), MASK, "unit")
    if mnemonic == "vsm.v":
        return Instruction(mnemonic, "mask", (MASK,), None, "unit")
    parts = _MEMORY.fullmatch(mnemonic)
    if not parts:
        return None
    addressing, fields, loads = (
        _ADDRESSING[parts["how"]],
        int(parts["fields"] or 1),
        parts["way"] == "l",
    )
    if (addressing == "indexed") != bool(parts["index"]):
        return None
    if parts["first_fault"] and not (loads and addressing == "unit"):
        return None
    form = "strided_" if addressing != "unit" else "segment_" if fields > 1 else ""
    return Instruction(
        mnemonic,
        form + ("load" if loads else "store"),
        () if loads else (VECTOR,) * fields,
        VECTOR if loads else None,
        addressing,
        fields,
        data_bits=0 if parts["index"] else int(parts["bits"]),
        index_bits=int(parts["bits"]) if parts["index"] else 0,
    )
