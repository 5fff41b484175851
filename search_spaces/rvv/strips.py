"""The instructions that a loop becomes under given attributes, with its spills."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from search_spaces.fields import Config, Problem
from search_spaces.rvv.attributes import Attributes
from search_spaces.rvv.dataflow import Op, Value
from search_spaces.rvv.instructions import Instruction, Kind, instruction
from search_spaces.rvv.loops import Loop, loop_of
from search_spaces.rvv.vtype import LMULS, REGISTERS, group_at, lmul_name, registers_at

_COPY_NUMBERS = 2**16
"""More than a loop has values, so that each unrolled copy can number its own."""


@dataclass(frozen=True, eq=False)
class Step(Op):
    tail_undisturbed: bool = False
    mask_undisturbed: bool = False
    """The policy that this instruction needs or was told to keep."""
    sets_vtype: bool = False
    """Whether a `vsetvli` must come first, to change the width."""
    is_spill: bool = False
    updates: bool = False
    """Whether its loop both loads and stores by index."""

    @property
    def merges(self) -> bool:
        return self.tail_undisturbed or self.mask_undisturbed


@dataclass(frozen=True, eq=False)
class Program:
    loop: Loop
    attributes: Attributes
    ratio: float
    before: tuple[Step, ...]
    copies: Sequence[tuple[Step, ...]]
    """One strip for each unrolled copy. What the unrolled loop leaves over runs the first."""
    after: tuple[Step, ...]
    registers: int
    spills: int
    """Register groups that are stored and loaded again in every strip."""
    splits_accumulators: bool

    @property
    def pointers(self) -> int:
        """Addresses that each strip advances."""
        return sum(op.instruction.addressing in ("unit", "strided") for op in self.loop.ops)

    def vtype(self, width: int | None = None) -> str:
        """The operands of `vsetvli`."""
        width = width or self.loop.sew
        lmul = lmul_name(group_at(width, self.ratio))
        return f"e{width}, {lmul}, {self.attributes.tail}, {self.attributes.mask}"


@dataclass(frozen=True)
class Span:
    """A range of trip counts that begins where the one before it ends."""

    max_n: int | None
    program: Program


@dataclass(frozen=True)
class Trips:
    """How `n` elements divide into strips."""

    rounds: int
    """Of the unrolled loop."""
    whole_strips: int
    """Of the plain loop, before the last."""
    last_vl: int
    """Zero if the unrolled loop left nothing."""

    @classmethod
    def of(cls, n: int, vlmax: int, unroll: int) -> "Trips":
        rounds, left = divmod(n, vlmax * unroll) if unroll > 1 else (0, n)
        whole_strips = max(left - 1, 0) // vlmax
        return cls(rounds, whole_strips, left - whole_strips * vlmax)


def chosen_form(written: Instruction, loop: Loop, attributes: Attributes) -> Instruction:
    """Where ordered and unordered forms are mixed, `ordered` keeps each as it is written."""
    keeps = written.ordered is None or (attributes.ordered and True in loop.orders)
    return written if keeps else written.with_order(attributes.ordered)


def _steps(ops: Iterable[Op], loop: Loop, attributes: Attributes) -> Iterator[Step]:
    keeps_every_tail = attributes.tail == "tu" and not loop.accumulators
    for op in ops:
        form = chosen_form(op.instruction, loop, attributes)
        has_tail = form.gives(Kind.VECTOR) or form.gives(Kind.ELEMENT)
        has_masked_lanes = op.masked and (form.gives(Kind.VECTOR) or form.gives(Kind.MASK))
        step = Step(
            **vars(replace(op, instruction=form)),
            tail_undisturbed=has_tail and (op.carried or keeps_every_tail),
            mask_undisturbed=has_masked_lanes and attributes.mask == "mu",
            updates=loop.updates_by_index,
        )
        if attributes.access == "strided" and form.one_field:
            yield from field_by_field(step, form.one_field)
        else:
            yield step


def field_by_field(step: Step, strided: Instruction) -> Iterator[Step]:
    mask = step.reads[-1:] if step.masked else ()
    for at in range(step.instruction.fields):
        stored = step.reads[at : at + 1] if strided.is_store else ()
        writes = step.writes[at : at + 1]
        yield replace(step, instruction=strided, reads=(*stored, *mask), writes=writes)


def _with_switches(steps: Iterable[Step], width: int) -> tuple[Step, ...]:
    """Plain loads and stores carry their own width, and mask ops have none."""
    marked = []
    for step in steps:
        values = (*step.reads, *step.writes)
        cares = not step.instruction.data_bits and any(v.kind == Kind.VECTOR for v in values)
        marked.append(replace(step, sets_vtype=cares and step.width != width))
        width = step.width if cares else width
    return tuple(marked)


def first_width(loop: Loop) -> int:
    """The width that the strip's own `vsetvli` asks for, so as to save a second one."""
    arithmetic = (op for op in loop.ops if not op.instruction.addressing)
    return next((op.width for op in arithmetic), loop.sew)


def _spills(loop: Loop, lmul: float, groups: int) -> int:
    # A mask must sit in v0, and that or any single register breaks up a group.
    room = REGISTERS // math.ceil(lmul) - loop.uses_single_registers
    # One group more must go than is in excess, to leave somewhere to reload into.
    return groups - room + 1 if groups > room else 0


def _spill_steps(loop: Loop, count: int) -> tuple[list[Step], list[Step]]:
    load, store = (instruction(f"v{way}e{loop.sew}.v") for way in "ls")
    values = [Value(_COPY_NUMBERS - 1 - at, Kind.VECTOR, loop.sew) for at in range(count)]
    return (
        [Step(load, loop.sew, False, False, (), (value,), is_spill=True) for value in values],
        [Step(store, loop.sew, False, False, (value,), (), is_spill=True) for value in values],
    )


def _renamed(strip: Sequence[Step], copy: int, split: bool) -> list[Step]:
    shared = [s for s in strip if s.instruction.is_reduction or (s.carried and not split)]
    own = {value for step in strip if step not in shared for value in step.writes}

    def rename(values: Sequence[Value]) -> tuple[Value, ...]:
        offset = copy * _COPY_NUMBERS
        return tuple(replace(v, number=v.number + offset) if v in own else v for v in values)

    return [replace(step, reads=rename(step.reads), writes=rename(step.writes)) for step in strip]


def _on_accumulator(mnemonic: str, total: Value, *reads: Value) -> Step:
    return Step(instruction(mnemonic), total.width, False, False, reads, (total,))


@lru_cache(maxsize=4096)
def program(loop: Loop, attributes: Attributes) -> Program:
    unroll, ratio = attributes.unroll, attributes.ratio(loop)
    split = unroll > 1 and loop.may_split_accumulators
    totals = [op.writes[0] for op in loop.accumulators]
    shared = 0 if split else sum(total.width // loop.sew for total in totals)
    groups = loop.live_groups + (unroll - 1) * max(loop.live_groups - shared, 0)
    spills = _spills(loop, LMULS[attributes.lmul], groups)
    loads, stores = _spill_steps(loop, math.ceil(spills / unroll))
    strip = [*loads, *_steps(loop.ops, loop, attributes), *stores]
    copies, width = [], first_width(loop)
    for copy in range(unroll):
        copies.append(_with_switches(_renamed(strip, copy, split), width))
        width = next((step.width for step in reversed(copies[-1]) if step.sets_vtype), width)
    each = [[step.writes[0] for step in copy if step.carried] for copy in copies]
    spare = [pair for copy in each[1:] if split for pair in zip(each[0], copy, strict=True)]
    return Program(
        loop=loop,
        attributes=attributes,
        ratio=ratio,
        before=tuple(_on_accumulator("vmv.v.i", v) for v in (*totals, *(p for _, p in spare))),
        copies=copies,
        after=(
            *(_on_accumulator("vadd.vv", total, total, part) for total, part in spare),
            *(replace(s, tail_undisturbed=False) for s in _steps(loop.after, loop, attributes)),
        ),
        registers=groups * registers_at(loop.sew, ratio) + loop.uses_single_registers,
        spills=spills,
        splits_accumulators=split,
    )


def programs(problem: Problem, configs: Sequence[Config]) -> list[Program]:
    loop = loop_of(problem)
    return [program(loop, Attributes.of(loop, config)) for config in configs]
