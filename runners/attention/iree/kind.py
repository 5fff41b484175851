"""Fused attention, as a kind of op that is tuned through IREE."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runners.attention.iree import forms, lowering, reference
from runners.attention.iree.forms import AttentionForm
from runners.iree import texts
from runners.iree.kinds import Bytes, Operand, OpKind
from search_spaces.attention.problems import DTYPES, THIN
from search_spaces.attention.space import AttentionSpace
from search_spaces.errors import InputError
from search_spaces.fields import Config, Problem
from search_spaces.files.templates import Templates
from search_spaces.shapes import DYNAMIC

_TEMPLATES = Templates(Path(__file__).with_name("templates"))


class Attentions(OpKind[AttentionForm]):
    space = AttentionSpace()
    role_names = forms.ROLE_NAMES
    trusts_estimates = False

    def describe(self, op: Any) -> AttentionForm | None:
        return forms.describe(op)

    def problem(self, form: AttentionForm, loops: Sequence[int], slices: int = 1) -> Problem:
        elements = dict.fromkeys(form.elements[:3])
        if len(elements) > 1 or form.elements[0] not in DTYPES:
            raise InputError(
                f"the space has no schedule for attention in {' and '.join(elements)}."
            )
        return self.space.problem(form.problem(loops, slices))

    def canonical(self, problem: Problem, arch: str) -> AttentionForm:
        return forms.canonical(problem)

    def loops_of(self, problem: Problem) -> tuple[int, ...]:
        return forms.loops_of(problem)

    def flops(self, form: AttentionForm, loops: Sequence[int]) -> int:
        widths = sum(math.prod(form.sizes(role, loops)) for role in "kn")
        return 2 * math.prod(form.sizes("bmv", loops)) * widths

    def obstacle(self, form: AttentionForm, arch: str) -> str:
        if form.changes_scores:
            return "it changes its scores before the softmax, which no matcher of ours allows for"
        if any(role not in form.roles for role in "mnkv"):
            return "one of its sizes is 1, so it has no use for a matrix instruction"
        return ""

    def why_thin(self, form: AttentionForm) -> str:
        queries = math.prod(form.sizes("m"))
        if DYNAMIC in form.sizes("m") or queries > THIN:
            return ""
        return f"its M is {queries}, and IREE has kernels of its own for so few queries"

    def function_text(self, name: str, problem: Problem, arch: str) -> str:
        form = forms.canonical(problem)
        names = _operand_names(form)[: form.result]
        types = texts.tensors(form)[: form.result]
        if form.has_mask:
            types[-1] = texts.tensor(form.shapes[form.result - 1], "i1")
        arguments = zip(map(texts.argument_name, names, form.shapes), types, strict=True)
        return _TEMPLATES.render(
            "function.mlir.j2",
            name=name,
            arguments=[pair for pair in arguments if pair[0] != "%scale"],
            bounds=texts.bound_arguments(form, forms.loops_of(problem), names, types),
            scale=f"{reference.scale(problem):e}",
            maps=form.maps[: form.result + 1],
            operands=[f"%{each}" for each in names],
            types=types,
            result_type=texts.tensor(form.shapes[form.result], problem["dtype"]),
            result_sizes=texts.dynamic_sizes(form, form.result),
        )

    def rule_name(self, form: AttentionForm) -> str:
        sizes = "x".join(texts.total_text(form.sizes(role)) for role in "bmvk")
        mask = "_masked" if form.has_mask else ""
        return f"attention_{sizes}_{form.elements[0]}{mask}"

    def matcher_text(self, form: AttentionForm) -> str:
        return _TEMPLATES.render(
            "matcher.mlir.j2",
            names=[f"%{name}" for name in _operand_names(form)],
            types=texts.tensors(form),
            maps=form.maps,
            dynamic_tests=texts.dynamic_tests("%fill", form.shapes[form.result]),
        )

    def also_matches(self, form: AttentionForm, other: AttentionForm) -> bool:
        """No matcher can ask whether the number of keys is dynamic."""
        loops = zip(form.loops, other.loops, form.roles, strict=False)
        opened = tuple(own if (own, role) == (DYNAMIC, "v") else size for own, size, role in loops)
        return other != form == replace(other, loops=opened, shapes=form.shapes)

    def attributes(self, form: AttentionForm, config: Config, lanes: int) -> dict[str, str]:
        return lowering.attributes(form, config, lanes)

    def read_config(self, form: AttentionForm, text: str) -> Config | None:
        return lowering.read_config(form, text)

    def operands(self, problem: Problem, arch: str) -> list[Operand]:
        return reference.operands(problem)

    def judge(
        self, problem: Problem, operands: Sequence[Operand], default: Callable[[], Bytes]
    ) -> Callable[[Bytes], str]:
        """By numpy, since IREE's default for some dynamic sizes never finishes compiling."""
        return reference.judge(problem, operands)


def _operand_names(form: AttentionForm) -> list[str]:
    masks = ["mask"] if form.has_mask else []
    return ["q", "k", "v", "scale", *masks, "out", "max", "sum"]


ATTENTIONS = Attentions()
