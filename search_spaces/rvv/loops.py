"""A problem of the space: one strip-mined loop, run over `n` elements."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from search_spaces.errors import InputError
from search_spaces.fields import Given, Problem
from search_spaces.rvv import dataflow
from search_spaces.rvv.columns import ALL, AUTO, DEFAULTS, FIELDS, NONE
from search_spaces.rvv.dataflow import Op
from search_spaces.rvv.instructions import Instruction, Kind, instruction
from search_spaces.rvv.vtype import LMULS

_EXACT_FOLD = re.compile(r"v(w?(add|macc|nmsac)(u|su|us)?|f?m(in|ax)u?|and|x?or)\.")
_FLOAT_SUM = re.compile(r"vfw?(add|macc|nmsac)\.")


@dataclass(frozen=True, eq=False)
class Loop:
    """All of a problem but its trip count."""

    ops: tuple[Op, ...]
    after: tuple[Op, ...]
    """Run once, on whole registers, when the loop has ended."""
    sew: int
    live_groups: int
    tail_is_live: bool
    masked_lanes_are_live: bool
    reorder: bool
    only: Collection[str]
    stride: int
    """Bytes between the elements of a strided or indexed access; 0 if it is short or unknown."""

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [op.instruction for op in (*self.ops, *self.after)]

    @cached_property
    def accumulators(self) -> list[Op]:
        return [op for op in self.ops if op.carried]

    @cached_property
    def is_masked(self) -> bool:
        return any(op.masked for op in self.ops)

    @cached_property
    def uses_single_registers(self) -> bool:
        """For a mask, or a reduction's running result."""
        values = (value for op in self.ops for value in (*op.reads, *op.writes))
        return any(value.kind != Kind.VECTOR for value in values)

    @cached_property
    def has_segments(self) -> bool:
        return any(each.fields > 1 for each in self.instructions)

    @cached_property
    def updates_by_index(self) -> bool:
        """Whether it both loads and stores by index, as a histogram does."""
        ways = {each.is_store for each in self.instructions if each.addressing == "indexed"}
        return len(ways) == 2

    @cached_property
    def orders(self) -> set[bool]:
        """Which of the ordered and unordered forms are written."""
        return {each.ordered for each in self.instructions if each.ordered is not None}

    @cached_property
    def may_split_accumulators(self) -> bool:
        """Whether each unrolled copy may have its own: so for a sum whose order is free."""
        orders = {each.ordered for each in self.instructions if each.is_reduction} - {None}
        open_order = self.reorder or orders == {False}
        return all(
            _EXACT_FOLD.match(op.instruction.mnemonic)
            or (open_order and _FLOAT_SUM.match(op.instruction.mnemonic))
            for op in self.accumulators
        )


def loop_of(problem: Given) -> Loop:
    return _loop(
        **{name: value for name, value in (DEFAULTS | dict(problem)).items() if name != "n"}
    )


def _instructions(text: str) -> list[Instruction]:
    return [] if text == NONE else [instruction(word) for word in text.split()]


def _positions(name: str, text: str, count: int) -> set[int]:
    found = set() if text == NONE else {int(word) - 1 for word in text.split()}
    if max(found, default=0) >= count:
        raise InputError(f"{name} names op {max(found) + 1}, but ops lists only {count}.")
    return found


def listed(positions: Collection[int]) -> str:
    return " ".join(str(at + 1) for at in sorted(positions)) or NONE


@lru_cache(maxsize=1024)
def _loop(
    *, ops: str, sew: int, live_groups: int, reorder: bool, stride: int, **given: str
) -> Loop:
    body, after = _instructions(ops), _instructions(given["after"])
    widths = dataflow.likely_widths([*body, *after], sew)
    if given["widths"] != AUTO:
        widths = _given_widths(given["widths"], [*body, *after])
    if given["masked"] == ALL:
        masked = dataflow.likely_masked(body)
    else:
        masked = _positions("masked", given["masked"], len(body))
    if given["carried"] == AUTO:
        carried = dataflow.likely_carried(body, widths[: len(body)])
    else:
        carried = _positions("carried", given["carried"], len(body))
    _check(body, masked, carried, given["tail_lanes"])
    linked = dataflow.link([*body, *after], widths, masked, carried)
    return Loop(
        ops=linked[: len(body)],
        after=linked[len(body) :],
        sew=sew,
        live_groups=live_groups,
        tail_is_live=bool(carried) or given["tail_lanes"] == "live",
        masked_lanes_are_live=bool(masked & carried)
        or (given["masked_lanes"] == "live" and any(_has_lanes(body[at]) for at in masked)),
        reorder=reorder,
        only=() if given["only"] == ALL else given["only"].split(),
        stride=_checked_stride(stride, body),
    )


def _checked_stride(stride: int, body: Sequence[Instruction]) -> int:
    """A stride that only restates a contiguous access adds nothing."""
    if any(each.is_scattered for each in body):
        return stride
    if stride not in {0, *(each.data_bits // 8 * each.fields for each in body)}:
        raise InputError(
            f"stride is {stride:,} bytes, but no op is strided or indexed. Write the access that "
            "has this stride as one, such as vlse32.v, or leave the stride out."
        )
    return 0


def _has_lanes(each: Instruction) -> bool:
    return each.gives(Kind.VECTOR) or each.gives(Kind.MASK)


def _given_widths(text: str, instructions: Sequence[Instruction]) -> list[int]:
    widths = [int(word) for word in text.split()]
    if len(widths) != len(instructions):
        raise InputError(
            f"widths lists {len(widths)} for {len(instructions)} instructions. Give one each."
        )
    for each, width in zip(instructions, widths, strict=True):
        if each.data_bits not in (0, width):
            raise InputError(f"widths gives {width} bits to {each.mnemonic}.")
    return widths


def _check(body: Sequence[Instruction], masked: set[int], carried: set[int], tail: str) -> None:
    for at in sorted(masked):
        if not body[at].is_maskable:
            raise InputError(f"masked names op {at + 1}, but {body[at].mnemonic} takes no mask.")
    for at in sorted(carried):
        if not body[at].gives(Kind.VECTOR):
            raise InputError(f"carried names op {at + 1}, but {body[at].mnemonic} gives no vector.")
        if tail == "dead":
            raise InputError(
                f"tail_lanes is dead, but op {at + 1}, {body[at].mnemonic}, is an accumulator, "
                "whose tail a short last strip must keep. If it is not one, say carried=none."
            )


def canonical(problem: Problem) -> Problem:
    """One spelling a loop: `tail_lanes` is worked out, and columns that add nothing are dropped."""
    loop = loop_of(problem)
    body = [op.instruction for op in loop.ops]
    widths = [op.width for op in (*loop.ops, *loop.after)]
    masked = {at for at, op in enumerate(loop.ops) if op.masked}
    carried = {at for at, op in enumerate(loop.ops) if op.carried}
    usual_widths = widths == dataflow.likely_widths(loop.instructions, loop.sew)
    usual_carried = carried == dataflow.likely_carried(body, widths[: len(body)])
    filled = (
        DEFAULTS
        | problem
        | {
            "tail_lanes": "live" if loop.tail_is_live else "dead",
            "masked": ALL if masked and masked == dataflow.likely_masked(body) else listed(masked),
            "masked_lanes": "dead" if masked and not loop.masked_lanes_are_live else "live",
            "carried": AUTO if usual_carried else listed(carried),
            "widths": AUTO if usual_widths else problem["widths"],
            "only": " ".join(word for word in (*LMULS, "segment") if word in loop.only) or ALL,
            "stride": loop.stride,
        }
    )
    return {
        f.name: filled[f.name] for f in FIELDS if not (f.sparse and filled[f.name] == f.default)
    }
