"""The MLIR that we write for a product: a function that holds it, and a rule's matcher."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runners.iree.kinds import indices
from runners.iree.texts import (
    argument_name,
    bound_arguments,
    dynamic_sizes,
    dynamic_tests,
    tensor,
    tensors,
)
from runners.mma.iree.products import Product, canonical, loops_of
from search_spaces.fields import Problem
from search_spaces.files.templates import Templates
from search_spaces.mma.problems import ELEMENT_BITS

_NAMES = ("a", "b", "a_scales", "b_scales")


@dataclass(frozen=True)
class Range:
    low: int
    high: int
    multiple: int = 1

    def __contains__(self, size: int) -> bool:
        return self.low <= size <= self.high and size % self.multiple == 0


def argument_types(
    product: Product, shapes: Sequence[tuple[int, ...]]
) -> list[tuple[tuple[int, ...], str]]:
    """Shapes and element types. A scaled product takes bytes, as f4 cannot be an argument."""
    pairs = list(zip(shapes[:-1], product.elements, strict=False))
    if product.kind == "scaled":
        bits = ELEMENT_BITS[product.dtype]
        pairs[:2] = [((*shape[:-1], shape[-1] * bits // 8), "i8") for shape, _ in pairs[:2]]
    return pairs


def _iterators(product: Product) -> str:
    loops = re.findall(r"d\d+", product.maps[-1].partition("->")[0])
    kept = indices(product.maps[-1])
    return ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in loops)


def _dimension(product: Product, role: str) -> str:
    """Where a matcher finds a loop's size among the operands."""
    operand, axis = product.place(product.roles.index(role))
    return f"{('%lhs', '%rhs')[operand]}[{axis}]"


_TEMPLATES = Templates(
    Path(__file__).with_name("templates"),
    filters={
        "tensors": tensors,
        "iterators": _iterators,
        "dimension": _dimension,
        "dynamic_sizes": dynamic_sizes,
    },
)


def function_text(name: str, problem: Problem, arch: str) -> str:
    product = canonical(problem, arch)
    given = argument_types(product, product.shapes)
    values = _NAMES[: len(given)]
    # What is given as bytes is cast once its sizes are bound.
    suffixes = ["_bytes" if pair[1] != product.elements[i] else "" for i, pair in enumerate(given)]
    names = [value + suffix for value, suffix in zip(values, suffixes, strict=True)]
    types = [tensor(shape, element) for shape, element in given]
    return _TEMPLATES.render(
        "function.mlir.j2",
        name=name,
        p=product,
        arguments=list(zip(map(argument_name, names, product.shapes), types, strict=True)),
        bounds=bound_arguments(product, loops_of(problem), names, types),
        values=values,
        suffixes=suffixes,
    )


def matcher_text(product: Product, ranges: Mapping[str, Range] | None = None) -> str:
    """With `ranges`, by loop role, it matches those static sizes in place of the product's own."""
    matcher = _TEMPLATES.render("matcher.mlir.j2", p=product, ranges=ranges or {})
    return matcher + dynamic_tests("%op", product.loops)
