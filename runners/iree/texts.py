"""The MLIR that we write for any kind of op: types, dynamic sizes, and tuning specs."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners.iree.kinds import Form, OpKind, indices
from search_spaces.fields import Config, Given
from search_spaces.files.templates import Templates
from search_spaces.shapes import DYNAMIC

PLACEHOLDER = "no_rules"
FUNCTION = "main"
HEADROOM = 4
"""A dynamic loop that is compiled alone may be this many times as long as the size being tuned."""


@dataclass(frozen=True, kw_only=True)
class SpecRule:
    name: str
    matcher: str
    attributes: Mapping[str, str]
    expects: Mapping[str, Any] = field(default_factory=dict)
    """Kept in the spec, for `verify` to compare with."""
    comments: Sequence[str] = ()

    @property
    def action(self) -> str:
        others = [name for name in self.attributes if name != "compilation_info"]
        return "_".join(["apply", *others])


def plain_rule(kind: OpKind[Any], form: Form, config: Config, lanes: int) -> SpecRule:
    return SpecRule(
        name=kind.rule_name(form),
        matcher=kind.matcher_text(form),
        attributes=kind.attributes(form, config, lanes),
    )


def shape_text(shape: Sequence[int]) -> str:
    return "x".join("?" if size == DYNAMIC else str(size) for size in shape)


def total_text(sizes: Sequence[int]) -> str:
    """The product of some loops, for a name: `64`, `D` if it is dynamic, or `32D` in blocks."""
    known = math.prod(size for size in sizes if size != DYNAMIC)
    if DYNAMIC not in sizes:
        return str(known)
    return f"{known}D" if known > 1 else "D"


def tensor(shape: Sequence[int], element: str) -> str:
    return f"tensor<{shape_text(shape)}x{element}>" if shape else element


def tensors(form: Form) -> list[str]:
    return list(map(tensor, form.shapes, form.elements))


def dynamic_sizes(form: Form, operand: int) -> str:
    """The values that `bound_arguments` gives for the operand's dynamic axes."""
    pairs = zip(form.shapes[operand], indices(form.maps[operand]), strict=True)
    return ", ".join(f"%{index}" for size, index in pairs if size == DYNAMIC)


def bound_arguments(
    form: Form, loops: Sequence[int], names: Sequence[str], types: Sequence[str]
) -> str:
    """Defines `%NAME` from each argument `%NAME_given`, with a bound on every dynamic size."""
    lines = []
    for loop, size in enumerate(form.loops):
        if size == DYNAMIC:
            operand, axis = form.place(loop)
            most = HEADROOM * max(loops[loop], 64)
            lines += [
                f"%axis{loop} = arith.constant {axis} : index",
                f"%dim{loop} = tensor.dim %{names[operand]}_given, %axis{loop} : {types[operand]}",
                f"%d{loop} = util.assume.int %dim{loop}<umin = 1, umax = {most}> : index",
            ]
    for operand, name in enumerate(names):
        if sizes := dynamic_sizes(form, operand):
            lines.append(
                f"%{name} = flow.tensor.tie_shape %{name}_given : {types[operand]}{{{sizes}}}"
            )
    return "".join(f"  {line}\n" for line in lines)


def argument_name(name: str, shape: Sequence[int]) -> str:
    return f"%{name}_given" if DYNAMIC in shape else f"%{name}"


def dynamic_tests(linalg_op: str, loops: Sequence[int]) -> str:
    """IREE's matchers let a `?` match a static size too, which these tests then refuse."""
    dynamic = [loop for loop, size in enumerate(loops) if size == DYNAMIC]
    return _TEMPLATES.render("dynamic.mlir.j2", op=linalg_op, loops=dynamic) if dynamic else ""


def _attribute(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{_attributes(value)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_attribute, value))}]"
    if isinstance(value, str):
        escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%02X" % found[0][0], value.encode())
        return f'"{escaped.decode()}"'
    return json.dumps(value)


def _attributes(values: Given) -> str:
    return ", ".join(f"{name} = {_attribute(value)}" for name, value in values.items())


_TEMPLATES = Templates(
    Path(__file__).with_name("templates"),
    filters={
        "attributes": _attributes,
        "one_line": lambda text: "".join(c if c.isprintable() else " " for c in text),
    },
)


def spec_text(rules: Sequence[SpecRule], header: Sequence[str] = (), **stamp: object) -> str:
    """A tuning spec. The first rule that matches an op gives its schedule."""
    nothing = SpecRule(
        name=PLACEHOLDER,
        matcher='transform.match.operation_name %op ["autotune.nothing"] : !transform.any_op',
        attributes={"compilation_info": "0"},
        comments=["IREE wants one matcher at least. No op has this name."],
    )
    marks = {f"autotune.{name}": value for name, value in stamp.items()}
    return _render(rules or [nothing], header, marks, is_tuning_spec=True)


def preprocessing_text(rules: Sequence[SpecRule], header: Sequence[str] = ()) -> str:
    """The same for the spec that IREE applies before it forms dispatches."""
    return _render(rules, header, {}, is_tuning_spec=False)


def _render(
    rules: Sequence[SpecRule], header: Sequence[str], stamp: Given, *, is_tuning_spec: bool
) -> str:
    return _TEMPLATES.render(
        "spec.mlir.j2",
        rules=rules,
        actions={rule.action: list(rule.attributes) for rule in rules},
        header=header,
        stamp=stamp,
        is_tuning_spec=is_tuning_spec,
    )
