"""The problems: softmax(Q K^T) V, for many heads at once."""

from dataclasses import dataclass, replace

from search_spaces.errors import InputError
from search_spaces.fields import Problem, boolean, choice, integer
from search_spaces.mma.problems import DTYPE_ALIASES, ELEMENT_BITS, MOST_MULTIPLIES, STATIC

DTYPES = ("f16", "bf16", "f32")
BOTH = "m_kv"
THIN = 8
"""So few queries would fill half of a matrix instruction at most."""

FIELDS = (
    integer("batch", 1),
    integer("m"),
    integer("kv"),
    integer("head_dim"),
    choice("dtype", DTYPES, aliases={k: v for k, v in DTYPE_ALIASES.items() if v in DTYPES}),
    boolean("causal", False),
    integer("value_dim", 0, low=0, sparse=True),
    replace(choice("dynamic", (STATIC, "m", "kv", BOTH), STATIC), sparse=True),
    integer("m_multiple", 1, sparse=True),
)


@dataclass(frozen=True)
class Attention:
    batch: int
    """Times the heads."""
    m: int
    kv: int
    head_dim: int
    dtype: str
    causal: bool
    """Whether it has a mask. IREE turns a causal flag into a whole mask, and skips no tile."""
    value_dim: int = 0
    dynamic: str = STATIC
    m_multiple: int = 1

    @property
    def n(self) -> int:
        """The width of V and of the result."""
        return self.value_dim or self.head_dim

    @property
    def bits(self) -> int:
        return ELEMENT_BITS[self.dtype]

    def is_dynamic(self, size: str) -> bool:
        return self.dynamic in (size, BOTH)

    @property
    def is_thin(self) -> bool:
        return self.m <= THIN and not self.is_dynamic("m")


def check(problem: Problem) -> None:
    """Refuses columns that contradict each other."""
    op = Attention(**problem)
    if op.batch * op.m * op.kv * (op.head_dim + op.n) > MOST_MULTIPLIES:
        raise InputError("batch * m * kv * head_dim may be 2^59 at most.")
    if op.m_multiple > 1 and not op.is_dynamic("m"):
        raise InputError(f"m_multiple describes a dynamic m. Add dynamic=m or dynamic={BOTH}.")
    if op.m % op.m_multiple:
        raise InputError(f"m is {op.m}, which is no multiple of m_multiple={op.m_multiple}.")
