"""The MLIR that we write: modules that hold one product a function, and tuning specs."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners.mma.iree.lowering import compilation_info, read_config
from runners.mma.iree.products import Product
from search_spaces.fields import Config, Given, describe
from search_spaces.files.templates import Templates
from search_spaces.mma.problems import ELEMENT_BITS

PLACEHOLDER = "no_rules"


@dataclass(frozen=True)
class Range:
    low: int
    high: int
    multiple: int = 1

    def __contains__(self, size: int) -> bool:
        return self.low <= size <= self.high and size % self.multiple == 0


@dataclass(frozen=True)
class SpecRule:
    name: str
    product: Product
    config: Config
    lanes: int
    ranges: Mapping[str, Range] = field(default_factory=dict)
    """By loop role. With none, the rule matches the product's own sizes alone."""
    results: Sequence[Mapping[str, Any]] = ()
    """What the compiler made of each dispatch that the rule was tried on."""
    comments: Sequence[str] = ()

    @property
    def info(self) -> str:
        return compilation_info(self.product, self.config, self.lanes, any_size=bool(self.ranges))

    @property
    def expects(self) -> dict[str, Any]:
        """Kept in the spec, for `verify` to compare with."""
        config = describe(read_config(self.product, self.info) or {})
        return {"config": config} | ({"results": self.results} if self.results else {})

    def matches(self, other: Product) -> bool:
        if not self.ranges:
            return other == self.product
        return (other.maps, other.elements) == (self.product.maps, self.product.elements) and all(
            other.sizes(role)[0] in allowed for role, allowed in self.ranges.items()
        )


def _tensor(shape: Sequence[int], element: str) -> str:
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


def _tensors(product: Product) -> list[str]:
    return list(map(_tensor, product.shapes, product.elements))


def argument_types(product: Product) -> list[tuple[tuple[int, ...], str]]:
    """Shapes and element types. A scaled product takes bytes, as f4 cannot be an argument."""
    pairs = list(zip(product.shapes[:-1], product.elements, strict=False))
    if product.kind == "scaled":
        bits = ELEMENT_BITS[product.dtype]
        pairs[:2] = [((*shape[:-1], shape[-1] * bits // 8), "i8") for shape, _ in pairs[:2]]
    return pairs


def _indices(affine_map: str) -> list[list[str]]:
    """A map's loops, and its results."""
    return [re.findall(r"d\d+", side) for side in affine_map.split("->")]


def _iterators(product: Product) -> str:
    loops, kept = _indices(product.maps[-1])
    return ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in loops)


def _dimension(product: Product, role: str) -> str:
    """Where a matcher finds a loop's size among the operands."""
    name, position = ("%rhs", 1) if role == "n" else ("%lhs", 0)
    return f"{name}[{_indices(product.maps[position])[1].index(f'd{product.roles.index(role)}')}]"


def _attribute(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{_attributes(value)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_attribute, value))}]"
    return json.dumps(value)


def _attributes(values: Given) -> str:
    return ", ".join(f"{name} = {_attribute(value)}" for name, value in values.items())


_TEMPLATES = Templates(
    Path(__file__).with_name("templates"),
    filters={
        "tensors": _tensors,
        "arguments": lambda product: [_tensor(*pair) for pair in argument_types(product)],
        "iterators": _iterators,
        "dimension": _dimension,
        "attributes": _attributes,
        "one_line": lambda text: "".join(c if c.isprintable() else " " for c in text),
    },
)


def module_text(functions: Mapping[str, Product]) -> str:
    return _TEMPLATES.render("module.mlir.j2", functions=functions)


def spec_text(rules: Sequence[SpecRule], header: Sequence[str] = (), **stamp: str) -> str:
    """The first rule that matches an op gives its schedule."""
    marks = {f"autotune.{name}": value for name, value in stamp.items()}
    return _TEMPLATES.render(
        "spec.mlir.j2", rules=rules, header=header, stamp=marks, placeholder=PLACEHOLDER
    )
