"""The problems: `numpy.take(data, indices, axis)`."""

import math
from dataclasses import dataclass, replace

from search_spaces.errors import InputError
from search_spaces.fields import Problem, boolean, choice, integer
from search_spaces.shapes import MOST_DIMENSIONS, MOST_ELEMENTS, lengths, shape_field, size

ELEMENT_BYTES = {"f32": 4, "f16": 2, "bf16": 2, "f64": 8, "f8": 1, "bool": 1} | {
    f"{sign}{8 * width}": width for sign in "iu" for width in (1, 2, 4, 8)
}
PATTERNS = ("random", "sorted", "sequential", "zipf")
STRIDED_STEP = 2
"""A problem does not say how its data is strided, so that is costed as every second element."""
INDEX_SETS = 16
"""Every launch has indices of its own, which are taken to lie in this many buffers in turn."""

_SPELLINGS = {
    **{f"{word}{bits}": f"f{bits}" for word in ("fp", "float") for bits in (8, 16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{"half": "f16", "float": "f32", "double": "f64", "bfloat16": "bf16", "long": "i64"},
}
DTYPE_ALIASES = _SPELLINGS | {f"torch.{name}": dtype for name, dtype in _SPELLINGS.items()}

FIELDS = (
    shape_field("data_shape"),
    shape_field("indices_shape"),
    replace(
        integer("axis", 0, low=-MOST_DIMENSIONS, high=MOST_DIMENSIONS),
        lookalikes=r"\w*ax[ie]s|(gather|index)?dim(ension)?",
    ),
    replace(
        choice("dtype", list(ELEMENT_BYTES), "f32", aliases=DTYPE_ALIASES),
        lookalikes=r"(data|elem|element|in|input|table|weight)?d?type|precision|elem\w*(bytes|size)",
        assumption="it gives no dtype, so f32 is assumed.",
    ),
    replace(boolean("constant", False), lookalikes=r"(is)?(data)?const(ant)?(data)?"),
    replace(boolean("contiguous", True), lookalikes=r"\w*(contiguous|strides?|strided|transposed)"),
    replace(choice("pattern", PATTERNS, "random"), lookalikes=r"\w+pattern|distribution|sorted"),
)


@dataclass(frozen=True)
class Gather:
    """Data of `outer` x `rows` x `inner` becomes an output of `outer` x `picks` x `inner`."""

    outer: int
    rows: int
    inner: int
    picks: int
    element_bytes: int
    pattern: str
    step: int = 1
    """Elements from one of the data's to the next."""
    index_bytes: int = 8
    index_sets: int = INDEX_SETS
    loads: bool = True
    stores: bool = True
    """These four let the same description cover the plain kernels that have been measured."""

    @classmethod
    def of(cls, problem: Problem) -> "Gather":
        data, axis = lengths(problem["data_shape"]), problem["axis"]
        return cls(
            outer=math.prod(data[:axis]),
            rows=data[axis],
            inner=math.prod(data[axis + 1 :]),
            picks=size(problem["indices_shape"]),
            element_bytes=ELEMENT_BYTES[problem["dtype"]],
            pattern=problem["pattern"],
            step=1 if problem["contiguous"] else STRIDED_STEP,
        )

    @property
    def elements(self) -> int:
        return self.outer * self.picks * self.inner

    @property
    def stored_elements(self) -> int:
        return self.outer * self.rows * self.inner * self.step

    @property
    def pitch_bytes(self) -> int:
        return self.element_bytes * self.step


def elements(problem: Problem) -> int:
    """Of the output: the `n` of MIGraphX's selector."""
    data = lengths(problem["data_shape"])
    return math.prod(data) // data[problem["axis"]] * size(problem["indices_shape"])


def is_innermost(problem: Problem) -> bool:
    return bool(problem["axis"] == len(lengths(problem["data_shape"])) - 1)


def canonical(problem: Problem) -> Problem:
    """With the axis counted from the front. Refuses columns that contradict each other."""
    shape, axis = problem["data_shape"], problem["axis"]
    if not (rank := len(lengths(shape))):
        raise InputError("data_shape is scalar, but a gather needs an axis to index.")
    if not -rank <= axis < rank:
        raise InputError(f"axis is {axis}, but for data {shape} it is from {-rank} to {rank - 1}.")
    if elements(problem) > MOST_ELEMENTS:
        raise InputError("the output may hold 2^48 elements at most.")
    return problem | {"axis": axis % rank}
