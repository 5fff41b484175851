"""What tuning gives an engineer: the loops rewritten, and a C header of intrinsics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from search_spaces.fields import Config, Problem, parse_fields
from search_spaces.files.edits import Edit, edited
from search_spaces.files.templates import distinct, identifier, render
from search_spaces.rvv import columns, intrinsics, loops
from search_spaces.rvv.dataflow import Value
from search_spaces.rvv.dialect.graph import Ssa, type_of
from search_spaces.rvv.dialect.kernels import Kernel
from search_spaces.rvv.dialect.reader import ReadLoop
from search_spaces.rvv.dialect.rewriting import Rewriter, policy
from search_spaces.rvv.instructions import Kind
from search_spaces.rvv.strips import Program, Span, Step, chosen_form, field_by_field, programs

MARK = "// autotune:"


@dataclass(frozen=True)
class Answer:
    name: str
    problem: Problem
    config: Config
    cycles: float
    evidence: str

    @property
    def program(self) -> Program:
        return programs(self.problem, [self.config])[0]


def _answers_for(loop: ReadLoop, answers: Sequence[Answer]) -> list[Answer]:
    given = ({**loop.columns, "n": n} for n in loop.trip_counts)
    problems = [loops.canonical(parse_fields(columns.FIELDS, each, "column")) for each in given]
    return [answer for answer in answers if answer.problem in problems]


def _remark(kernel: Kernel, text: str, remark: str) -> Edit:
    """A comment on the line before the loop, in place of one from an earlier tuning."""
    start = (kernel.loop or kernel.nodes[0]).statement.start
    line = text.rfind("\n", 0, start) + 1
    previous = text.rfind("\n", 0, max(line - 1, 0)) + 1
    if text[line:start].strip():
        return start, start, f"{MARK} {remark}\n"
    replaces = text[previous:line].lstrip().startswith(MARK)
    return previous if replaces else line, line, f"{text[line:start]}{MARK} {remark}\n"


def rewritten(text: str, found: Sequence[ReadLoop], target: str, answers: Sequence[Answer]) -> str:
    """A loop with several trip counts gets the attributes of the one that takes longest."""
    edits = []
    for loop in found:
        if own := _answers_for(loop, answers):
            answer = max(own, key=lambda each: each.cycles)
            remark = (
                f"{answer.program.vtype()} for n = {answer.problem['n']} on {target}, "
                f"{answer.cycles:,.0f} cycles {answer.evidence}."
            )
            edits.append(_remark(loop.kernel, text, " ".join(remark.split())))
            edits += Rewriter(loop.kernel, answer.program, text).edits()
    return edited(text, edits)


def kernel_intrinsics(kernel: Kernel, built: Program) -> list[tuple[Step, str]]:
    """For each op of the text in turn, with its own types, rounding and policy."""
    numbers: dict[int, int] = {}

    def value(ssa: Ssa) -> Value:
        known = type_of(ssa)
        kind = Kind.MASK if known and not known.width else Kind.VECTOR
        return Value(numbers.setdefault(id(ssa.twins), len(numbers)), kind, 0)

    steps = []
    for op in kernel.ops:
        need, form = policy(kernel, op, built), op.instruction
        if op in kernel.body or op in kernel.after:
            form = chosen_form(form, built.loop, built.attributes)
        reads, writes = tuple(map(value, op.sources)), tuple(map(value, op.made))
        tail = need.tail and not form.gives(Kind.MASK)
        width = op.width or built.loop.sew
        steps.append(Step(form, width, bool(op.mask), False, reads, writes, tail, need.masked))
    named = []
    for op, step, likely in zip(kernel.ops, steps, intrinsics.likely_elements(steps), strict=True):
        # MLIR's integers have no sign, so the ops around them decide it.
        element = likely if not op.element or (op.element, likely) == ("i", "u") else op.element
        ratio = step.width if kernel.on_singles(op) and op.made else built.ratio
        rounds = op.node.statement.word("frm") not in (None, "dyn", "7")
        strided = step.instruction.one_field if built.attributes.access == "strided" else None
        for each in field_by_field(step, strided) if strided else [step]:
            named.append((each, intrinsics.intrinsic(each, element, ratio, rounds=rounds)))
    return named


def _macros(built: Program, kernel: Kernel | None) -> dict[str, str]:
    named = kernel_intrinsics(kernel, built) if kernel else intrinsics.row_intrinsics(built)
    functions = {name: identifier(step.instruction.mnemonic) for step, name in named}
    types = (found for name in functions for found in re.findall(r"_(b?f|[iu])(\d+)(mf?\d)", name))
    c_types = {
        f"v{intrinsics.C_ELEMENTS[element]}{width}{lmul}_t": f"{element}{width}"
        + "_m1" * (lmul == "m1" and int(width) != built.ratio)
        for element, width, lmul in types
    }
    return {
        "vsetvli": f'"{built.vtype()}"',
        "unroll": str(built.attributes.unroll),
        "setvl": intrinsics.setvl(built.loop.sew, built.ratio),
        "setvlmax": intrinsics.setvl(built.loop.sew, built.ratio, to_maximum=True),
        "mask": f"vbool{built.ratio:g}_t",
        **{short: c_type for c_type, short in c_types.items()},
        **dict(zip(distinct(functions.values()), functions, strict=True)),
    }


def header(
    stem: str,
    answers: Sequence[Answer],
    found: Sequence[ReadLoop],
    spans: Sequence[Sequence[Span]],
) -> str:
    """`found` holds the loops that came as text. Any other answer is for a row.

    `spans` holds the ranges of each answer's loop.
    """
    groups: list[tuple[str, Kernel | None, list[Answer]]] = [
        (loop.kernel.name, loop.kernel, own)
        for loop in found
        if (own := _answers_for(loop, answers))
    ]
    from_text = [answer for _, _, own in groups for answer in own]
    rows: dict[tuple[str, loops.Loop], list[Answer]] = {}
    for answer in answers:
        if answer not in from_text:
            rows.setdefault((answer.name, loops.loop_of(answer.problem)), []).append(answer)
    groups += [(name or "loop", None, own) for (name, _), own in rows.items()]
    names = distinct(identifier(name) for name, _, _ in groups)
    return render(
        Path(__file__).with_name("intrinsics.h.j2"),
        guard=identifier(stem).upper(),
        loops=[
            {
                "name": name,
                "spans": spans[answers.index(own[0])],
                "answers": [(answer, _macros(answer.program, kernel)) for answer in own],
            }
            for name, (_, kernel, own) in zip(names, groups, strict=True)
        ],
    )
