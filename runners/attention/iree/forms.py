"""Attention in the form that IREE's code generator, and so a tuning spec, meets it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from runners.iree.kinds import Form, UnsupportedError, indices, maps_and_shapes
from search_spaces.attention.problems import BOTH, Attention
from search_spaces.fields import Problem
from search_spaces.mma.problems import STATIC
from search_spaces.shapes import DYNAMIC

OPS = ("iree_linalg_ext.attention", "iree_linalg_ext.online_attention")
ROLE_NAMES = {"b": "batch", "m": "m", "v": "kv"}
_ROLES = {"qkvo": "b", "qo": "m", "vo": "n", "qk": "k", "kv": "v"}
"""By the operands that a loop indexes."""


@dataclass(frozen=True)
class AttentionForm(Form):
    """Its roles are b(atch), m for queries, v for keys, k for their width and n for the values'.

    Its operands are Q, K, V, the scale, any mask, the result, and then each row's maximum and sum.
    """

    has_mask: bool
    changes_scores: bool = False
    """Whether its body does more with a score than pass it on."""

    @property
    def result(self) -> int:
        """The operand's position."""
        return 4 + self.has_mask

    def problem(self, loops: Sequence[int] = (), slices: int = 1) -> Problem:
        def total(role: str) -> int:
            return math.prod(self.sizes(role, loops))

        rows = self.sizes("m")
        dynamic = {"m": DYNAMIC in rows, "kv": DYNAMIC in self.sizes("v")}
        named = [name for name, is_dynamic in dynamic.items() if is_dynamic]
        return {
            "batch": total("b") * slices,
            "m": total("m"),
            "kv": total("v"),
            "head_dim": total("k"),
            "dtype": self.elements[0],
            "causal": self.has_mask,
            "value_dim": total("n") if total("n") != total("k") else 0,
            "dynamic": BOTH if len(named) > 1 else next(iter(named), STATIC),
            "m_multiple": rows[-1] if len(rows) > 1 else 1,
        }


def describe(op: Any) -> AttentionForm | None:
    """It runs in the parser's child."""
    from runners.iree.child.trees import descendants, form_fields

    if op.name not in OPS:
        return None
    fields = form_fields(op)
    has_mask = len(op.operands) - len(op.results) == 5
    q, k, v, result = (indices(fields["maps"][i]) for i in (0, 1, 2, 4 + has_mask))
    roles = []
    for loop in range(len(fields["loops"])):
        operands = zip("qkvo", (q, k, v, result), strict=True)
        roles.append(_ROLES.get("".join(name for name, own in operands if f"d{loop}" in own), "?"))
    if "?" in roles:
        raise UnsupportedError("its indexing is not that of attention")
    if any(fields["loops"][i] == DYNAMIC for i, role in enumerate(roles) if role in "kn"):
        raise UnsupportedError("its head size is dynamic")
    return AttentionForm(
        **fields,
        roles=_with_groups_as_batch(roles, fields["loops"]),
        has_mask=has_mask,
        changes_scores=len(descendants(op)) > 2,
    )


def _with_groups_as_batch(roles: Sequence[str], loops: Sequence[int]) -> str:
    """Heads that share their keys are outer loops of the queries. A schedule treats them as batch.

    A dynamic loop just outside a static last one counts that one's blocks.
    """
    rows = [loop for loop, role in enumerate(roles) if role == "m"]
    is_blocked = len(rows) > 1 and loops[rows[-2]] == DYNAMIC != loops[rows[-1]]
    groups = rows[: -2 if is_blocked else -1]
    return "".join("b" if loop in groups else role for loop, role in enumerate(roles))


def _loop_sizes(op: Attention) -> tuple[dict[str, int], str]:
    """By letter, with `o` for the blocks of the queries; and the letters that are dynamic."""
    is_blocked = op.m_multiple > 1
    rows = {"o": op.m // op.m_multiple, "m": op.m_multiple} if is_blocked else {"m": op.m}
    sizes = {"b": op.batch, **rows, "n": op.n, "k": op.head_dim, "v": op.kv}
    by_size = {"m": "o" if is_blocked else "m", "kv": "v"}
    dynamic = "".join(letter for size, letter in by_size.items() if op.is_dynamic(size))
    return {x: size for x, size in sizes.items() if size > 1 or x in dynamic}, dynamic


def loops_of(problem: Problem) -> tuple[int, ...]:
    return tuple(_loop_sizes(Attention(**problem))[0].values())


def canonical(problem: Problem) -> AttentionForm:
    """Heads first, with a mask of bytes that differs from head to head, as PyTorch's arrives."""
    op = Attention(**problem)
    actual, dynamic = _loop_sizes(op)
    sizes = {letter: DYNAMIC if letter in dynamic else size for letter, size in actual.items()}
    masks, mask_elements = (["bomv"], ["i8"]) if op.causal else ([], [])
    maps, shapes = maps_and_shapes(sizes, ["bomk", "bvk", "bvn", "", *masks, "bomn", "bom", "bom"])
    elements = (op.dtype, op.dtype, op.dtype, "f32", *mask_elements, "f32", "f32", "f32")
    roles = "".join(sizes).replace("o", "m")
    return AttentionForm(maps, shapes, elements, tuple(sizes.values()), roles, op.causal)
