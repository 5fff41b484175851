"""The problems: GEMMs, block-scaled GEMMs, and convolutions seen as implicit GEMMs."""

import math
from dataclasses import dataclass, replace

from search_spaces.errors import InputError
from search_spaces.fields import Problem, choice, integer

ELEMENT_BITS = {"f16": 16, "bf16": 16, "f32": 32, "i8": 8, "f8": 8, "f4": 4}
ACCUMULATOR_BYTES = 4
SCALE_BLOCK = 32
"""Elements along K that share one 8-bit scale."""
MOST_MULTIPLIES = 2**60
THIN = 4
"""IREE treats a problem with an M or N up to this as a matrix-vector product."""
STATIC = "static"
_DYNAMIC_SIZES = (STATIC, "m", "n", "k", "mn", "mk", "nk", "mnk")
DYNAMIC_K = "its K is dynamic, and IREE pads such a K to its upper bound"

_SPELLINGS = {
    "f16": ["fp16", "float16", "half"],
    "bf16": ["bfloat16"],
    "f32": ["fp32", "float32", "float"],
    "i8": ["int8", "si8"],
    "f8": ["fp8", "float8", "f8e4m3fn", "f8e4m3fnuz", "float8_e4m3fn", "float8_e4m3fnuz"],
    "f4": ["fp4", "mxfp4", "f4e2m1fn"],
}
DTYPE_ALIASES = {
    prefix + spelling: dtype
    for dtype, spellings in _SPELLINGS.items()
    for spelling in spellings
    for prefix in ("", "torch.")
}

FIELDS = (
    integer("m"),
    integer("n"),
    integer("k"),
    choice("dtype", list(ELEMENT_BITS), aliases=DTYPE_ALIASES),
    replace(
        integer("batch", 1), lookalikes=r"b|bs|l|\w*batch\w*|(n|num)?groups(count)?|groupcount"
    ),
    replace(
        choice("layout", ["nn", "nt", "tn", "tt"], "nn"),
        lookalikes=r"(t|op|ld)[ab]|[ab](t|op)|\w*(transpos|layout|(row|col\w*)major)\w*|\w*trans[ab]?",
        assumption="it gives no layout, so nn is assumed. A linear layer is layout=nt.",
    ),
    replace(choice("kind", ["gemm", "conv", "scaled"], "gemm"), lookalikes="(is)?(scaled|conv)"),
    integer("out_h", 0, low=0, sparse=True),
    integer("out_w", 0, low=0, sparse=True),
    integer("taps", 1, sparse=True),
    replace(choice("dynamic", _DYNAMIC_SIZES, STATIC), sparse=True),
    integer("m_multiple", 1, sparse=True),
)


@dataclass(frozen=True)
class Gemm:
    m: int
    n: int
    k: int
    dtype: str
    batch: int
    layout: str
    kind: str
    out_h: int = 0
    out_w: int = 0
    taps: int = 1
    dynamic: str = STATIC
    """The sizes that the kernel is compiled without. It is costed at those above."""
    m_multiple: int = 1
    """IREE cuts a dynamic M that is a known multiple into blocks of that many rows."""

    def is_dynamic(self, size: str) -> bool:
        return self.dynamic != STATIC and size in self.dynamic

    @property
    def open_sizes(self) -> str:
        """The dynamic sizes of no known divisor, for which IREE uses no matrix instruction."""
        unblocked = "nk" if self.m_multiple > 1 else "mnk"
        return "".join(filter(self.is_dynamic, unblocked))

    @property
    def has_open_rows(self) -> bool:
        """Whether an operand's contiguous dimension has no known length, which rules out DMA."""
        a, b = self.k_innermost
        return not {"k" if a else "m", "k" if b else "n"}.isdisjoint(self.open_sizes)

    @property
    def bits(self) -> int:
        return ELEMENT_BITS[self.dtype]

    @property
    def scaled(self) -> bool:
        return self.kind == "scaled"

    @property
    def k_innermost(self) -> tuple[bool, bool]:
        """For A and for B, whether K is the contiguous dimension."""
        return self.layout[0] == "n", self.layout[1] == "t"

    @property
    def input_bytes(self) -> int:
        """A convolution's implicit A repeats each input element once a tap."""
        return self.batch * (self.m // self.taps + self.n) * self.k * self.bits // 8

    @property
    def result_bytes(self) -> int:
        """Of one element. Unless it is f32, a model's kernel narrows it to 16 bits."""
        return ACCUMULATOR_BYTES if self.dtype == "f32" else ACCUMULATOR_BYTES // 2

    @property
    def output_bytes(self) -> int:
        return self.batch * self.m * self.n * self.result_bytes

    @property
    def m_loops(self) -> tuple[int, ...]:
        """The loops that make up M, outermost first: a convolution's images, rows and columns."""
        if self.m_multiple > 1:
            return (self.m // self.m_multiple, self.m_multiple)
        if not self.out_w:
            return (self.m,)
        loops = (self.m // (self.out_h * self.out_w), self.out_h, self.out_w)
        return tuple(size for size in loops if size > 1) or (1,)


def check(problem: Problem) -> None:
    """Refuses columns that contradict each other."""
    gemm = Gemm(**problem)
    if gemm.batch * gemm.m * gemm.n * gemm.k > MOST_MULTIPLIES:
        raise InputError("batch * m * n * k may be 2^60 at most.")
    if gemm.dtype == "f4" and not gemm.scaled:
        raise InputError('dtype "f4" exists only with block scales. Add kind=scaled.')
    if gemm.scaled and gemm.dtype not in ("f4", "f8"):
        raise InputError(f'kind "scaled" takes dtype f4 or f8, not {gemm.dtype}.')
    if gemm.scaled and gemm.k % SCALE_BLOCK:
        raise InputError(f"k of a scaled GEMM must be a multiple of {SCALE_BLOCK}, its block.")
    if gemm.kind != "conv" and (gemm.out_h or gemm.out_w or gemm.taps > 1):
        raise InputError("out_h, out_w and taps describe a convolution. Add kind=conv.")
    if (gemm.out_h or gemm.out_w) and (
        not gemm.out_h * gemm.out_w or gemm.m % (gemm.out_h * gemm.out_w)
    ):
        raise InputError("a convolution's m must be images * out_h * out_w.")
    if gemm.k % gemm.taps:
        raise InputError("a convolution's k must be taps * input channels.")
    _check_dynamic(gemm)


def _check_dynamic(gemm: Gemm) -> None:
    if gemm.m_multiple > 1 and not gemm.is_dynamic("m"):
        raise InputError("m_multiple describes a dynamic m. Add dynamic=m.")
    if gemm.m % gemm.m_multiple:
        raise InputError(f"m is {gemm.m}, which is no multiple of m_multiple={gemm.m_multiple}.")
    if gemm.kind == "conv" and gemm.dynamic != STATIC:
        raise InputError("IREE has no matrix instruction for a convolution with a dynamic size.")


def is_thin(gemm: Gemm, subgroup_size: int) -> bool:
    """A dynamic size is never thin, since one schedule must serve all its values."""
    m = math.inf if gemm.is_dynamic("m") else gemm.m
    n = math.inf if gemm.is_dynamic("n") else gemm.n
    return min(m, n) <= THIN and max(m, n) > subgroup_size
