"""A matrix product in the form that IREE's code generator, and so a tuning spec, meets it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runners.iree.kinds import Form, maps_and_shapes
from search_spaces.fields import Problem
from search_spaces.mma.problems import DYNAMIC_K, SCALE_BLOCK, STATIC, Gemm
from search_spaces.shapes import DYNAMIC

LONGEST_SIDE = 32
"""Of any matrix instruction."""
SCALE_ELEMENT = "f8E8M0FNU"
ROLE_NAMES = {"b": "batch", "m": "m", "n": "n", "k": "k"}


@dataclass(frozen=True)
class Product(Form):
    """Its roles are b(atch), m, n, k, and e for the elements that share a scale.

    A convolution's loops are those of its implicit GEMM.
    """

    kind: str
    layout: str
    window: tuple[tuple[int, ...], ...] = ()
    """A convolution's batch, image, output channel, filter, input channel and group sizes."""

    @property
    def dtype(self) -> str:
        element = self.elements[0]
        return element[:2] if element.startswith(("f8E", "f4E")) else element

    def problem(self, loops: Sequence[int] = (), slices: int = 1) -> Problem:
        """Its columns, at the sizes that one call gives its loops."""
        values: Problem = {"dtype": self.dtype, "layout": self.layout, "kind": self.kind}
        values["batch"] = slices * math.prod(self.sizes("b", loops))
        values["k"] = math.prod(self.sizes("ke", loops))
        for role in "mn":
            sizes = self.sizes(role, loops)
            if self.sizes(role)[-1:] == [DYNAMIC]:
                # The tile lies along the dynamic loop alone, so those around it are as a batch.
                values["batch"] *= math.prod(sizes[:-1])
                sizes = sizes[-1:]
            values[role] = math.prod(sizes)
        dynamic = "".join(role for role in "mnk" if DYNAMIC in self.sizes(role))
        rows = self.sizes("m")
        if "m" in dynamic and rows[-1] != DYNAMIC:
            values["m_multiple"] = math.prod(size for size in rows if size != DYNAMIC)
        return values | {"dynamic": dynamic or STATIC} | self._pixels()

    def _pixels(self) -> Problem:
        """A 1x1 convolution is a GEMM, unless its rows are short enough to need padding."""
        if self.kind == "conv":
            _, image, _, taps, *_ = self.window
            pixels = {"out_h": math.prod(image[:-1]), "out_w": image[-1]} if image else {}
            return pixels | {"taps": math.prod(taps)}
        rows = self.sizes("m")
        if self.kind != "gemm" or len(rows) < 2 or self.is_dynamic or rows[-1] % LONGEST_SIDE == 0:
            return {}
        return {"kind": "conv", "out_h": rows[-2], "out_w": rows[-1]}


def element_type(dtype: str, arch: str) -> str:
    return {"f8": "f8E4M3FNUZ" if arch == "gfx942" else "f8E4M3FN", "f4": "f4E2M1FN"}.get(
        dtype, dtype
    )


def accumulator_type(dtype: str) -> str:
    return "i32" if dtype == "i8" else "f32"


def _loop_sizes(gemm: Gemm) -> dict[str, int]:
    """By letter, with `o` for the blocks of a dynamic M. IREE drops static loops of length one."""
    if _has_window(gemm):
        images = gemm.m // (gemm.out_h * gemm.out_w)
        sizes = {"i": images, "h": gemm.out_h, "w": gemm.out_w, "g": gemm.batch, "f": gemm.n}
    else:
        rows = {"o": gemm.m // gemm.m_multiple, "m": gemm.m_multiple}
        sizes = {"b": gemm.batch, **(rows if gemm.m_multiple > 1 else {"m": gemm.m}), "n": gemm.n}
    sizes |= {"k": gemm.k // SCALE_BLOCK, "e": SCALE_BLOCK} if gemm.scaled else {"k": gemm.k}
    dynamic = _dynamic_letters(gemm)
    return {letter: size for letter, size in sizes.items() if size > 1 or letter in dynamic}


def _has_window(gemm: Gemm) -> bool:
    return bool(gemm.out_w) and gemm.taps > 1


def _dynamic_letters(gemm: Gemm) -> str:
    return gemm.open_sizes + ("o" if gemm.m_multiple > 1 else "")


def loops_of(problem: Problem) -> tuple[int, ...]:
    return tuple(_loop_sizes(Gemm(**problem)).values())


def _convolution(gemm: Gemm, loops: Mapping[str, int], elements: tuple[str, ...]) -> Product:
    """Channels last, with a stride of one and a square filter where the taps allow it."""
    side = math.isqrt(gemm.taps) if math.isqrt(gemm.taps) ** 2 == gemm.taps else 1
    outer = {letter: size for letter, size in loops.items() if letter != "k"}
    summed = {"y": side, "x": gemm.taps // side, "c": gemm.k // gemm.taps}
    sizes = outer | {letter: size for letter, size in summed.items() if size > 1}
    weights = "gfyxc" if gemm.k_innermost[1] else "gyxcf"
    maps, shapes = maps_and_shapes(sizes, [["i", "hy", "wx", "g", "c"], weights, "ihwgf"])
    roles = "".join({"g": "b", "f": "n"}.get(letter, "m") for letter in outer) + "k"
    groups = ("i", "hw", "f", "yx", "c", "g")
    window = tuple(tuple(sizes[x] for x in group if x in sizes) for group in groups)
    layout = "n" + gemm.layout[1]
    return Product(maps, shapes, elements, tuple(loops.values()), roles, "conv", layout, window)


def canonical(problem: Problem, arch: str) -> Product:
    """The plainest op that poses the problem. A convolution with no window is its GEMM."""
    gemm = Gemm(**problem)
    dynamic = _dynamic_letters(gemm)
    sizes = {x: DYNAMIC if x in dynamic else size for x, size in _loop_sizes(gemm).items()}
    inputs, result = (element_type(gemm.dtype, arch),) * 2, accumulator_type(gemm.dtype)
    if _has_window(gemm):
        return _convolution(gemm, sizes, (*inputs, result))
    a = "bomk" if gemm.k_innermost[0] else "bkom"
    b = "bnk" if gemm.k_innermost[1] else "bkn"
    elements: tuple[str, ...]
    if gemm.scaled:
        operands = [a.replace("k", "ke"), b.replace("k", "ke"), a, b, "bomn"]
        kind, elements = "scaled", (*inputs, SCALE_ELEMENT, SCALE_ELEMENT, result)
    else:
        kind, operands, elements = "gemm", [a, b, "bomn"], (*inputs, result)
    maps, shapes = maps_and_shapes(sizes, operands)
    roles = "".join(sizes).replace("o", "m")
    return Product(maps, shapes, elements, tuple(sizes.values()), roles, kind, gemm.layout)


def obstacle(product: Product, arch: str) -> str:
    """Why no schedule can be given to this op; empty if one can."""
    element, result = product.elements[0], product.elements[-1]
    if DYNAMIC in product.sizes("k"):
        return DYNAMIC_K
    if result != accumulator_type(product.dtype):
        return f"it accumulates in {result}, for which IREE uses no matrix instruction"
    if arch and element != element_type(product.dtype, arch):
        return (
            f"the schedules for {arch} are for {element_type(product.dtype, arch)}, not {element}"
        )
    if missing := [role for role in "mnk" if role not in product.roles]:
        return f"its {missing[0]} is 1, so IREE does not treat it as a matrix product"
    return ""
