"""Why a loop's LMUL may not be free to change.

Changing LMUL is like moving to a core with another VLEN, which a strip-mined loop allows for.
These are the signs that a loop does not.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from search_spaces.ir.mlir_tokens import fault
from search_spaces.rvv.dialect.graph import LOOPS, RETURNS, YIELDS, Ssa, is_undefined, type_of
from search_spaces.rvv.dialect.kernels import Kernel
from search_spaces.rvv.dialect.operations import Operation, Setvl
from search_spaces.rvv.instructions import Kind

_STRUCTURE = (*LOOPS, *YIELDS, "scf.if")


@dataclass(frozen=True)
class Pin:
    line: int
    cause: str
    may_grow: bool = False


def strip_setvl(kernel: Kernel) -> Setvl | None:
    found = (kernel.operations.setvl_of(op.vl) for op in kernel.body)
    return next(filter(None, found), None)


def written_ratio(kernel: Kernel) -> float:
    """SEW / LMUL as the text has it."""
    ratios = (
        known.ratio
        for op in kernel.body
        for value in (*op.made, *op.sources)
        if (known := type_of(value)) and known.ratio and not kernel.is_single(value)
    )
    if ratio := next(ratios, None):
        return ratio
    if setvl := strip_setvl(kernel):
        return setvl.ratio
    raise fault(kernel.body[0].node.statement.line, "the loop has neither types nor an rvv.setvl.")


def check_masks(kernel: Kernel) -> None:
    for op in kernel.ops:
        data = (type_of(v) for v in (*op.sources[:1], *op.made) if not kernel.is_single(v))
        ratio, mask = next((t.ratio for t in data if t), 0), type_of(op.mask) if op.mask else None
        if mask and ratio and mask.ratio not in (0, ratio):
            raise fault(
                op.node.statement.line,
                f"the mask is n{mask.ratio:g}, but this op's SEW / LMUL needs n{ratio:g}.",
            )


def origin(value: Ssa) -> Ssa:
    """What a count is on the first trip, before any cast."""
    while True:
        maker = value.maker
        if value.start:
            value = value.start
        elif (
            maker
            and maker.statement.name.startswith(("arith.index_cast", "arith.ext"))
            and maker.inputs
        ):
            value = maker.inputs[0]
        else:
            return value


def total(kernel: Kernel) -> Ssa | None:
    """The value that holds the number of elements."""
    if kernel.loop and kernel.loop.statement.name == "scf.for" and len(kernel.loop.inputs) > 1:
        return origin(kernel.loop.inputs[1])
    setvl = strip_setvl(kernel)
    if not setvl or not setvl.node.inputs:
        return None
    left = origin(setvl.node.inputs[0])
    if (
        left.maker
        and left.maker.statement.name == "arith.subi"
        and left.maker.loop
        and left.maker.inputs
    ):
        return origin(left.maker.inputs[0])
    return left


def _is_table(kernel: Kernel, value: Ssa) -> bool:
    """Made before the loop, and only looked up in."""
    users = [kernel.operations.ops.get(user) for user in value.users]
    return (not value.maker or not (value.maker.loop or value.is_argument)) and all(
        user and user.instruction.mnemonic.startswith("vrgather") and user.sources[0] is value
        for user in users
    )


def _is_set_each_trip(kernel: Kernel, op: Operation) -> bool:
    setvls = (kernel.operations.setvls.get(twin) for twin in op.vl.twins)
    return any(each and each.node.inputs and each.node.loop is op.node.loop for each in setvls)


def _of_op(kernel: Kernel, op: Operation) -> Iterator[Pin]:
    form, line, name = op.instruction, op.node.statement.line, op.instruction.mnemonic
    setvl, maker = kernel.operations.setvl_of(op.vl), op.vl.maker
    counter = kernel.operations.ops.get(maker) if maker else None
    if op.made and all(value.users and _is_table(kernel, value) for value in op.made):
        yield Pin(line, f"{name} makes a table, which must fit a group", not op.is_at_vlmax)
    elif name.startswith("vrgather") and op.sources and _is_table(kernel, op.sources[0]):
        yield Pin(line, f"{name} looks up in a table, which must fit a group", may_grow=True)
    elif (form.crosses_lanes and "compress" not in name) or name.endswith(".s"):
        yield Pin(line, f"{name} depends on a lane's place in its strip")
    elif not setvl and not (counter and counter.instruction.gives(Kind.SCALAR)):
        yield Pin(line, f"the vl of {name} is not from rvv.setvl")
    elif op.node.loop in kernel.strip_loops:
        if form.addressing and setvl and not _is_set_each_trip(kernel, op):
            yield Pin(line, f"{name} has the same vl on every trip, so no last strip can be short")
        elif op in kernel.carried and op not in kernel.body:
            yield Pin(line, f"{name} accumulates in a second loop")
    elif kernel.loop:
        asked = [origin(value) for value in setvl.node.inputs] if setvl else []
        if form.addressing or asked[:1] not in ([], [total(kernel)]):
            yield Pin(line, f"{name} works on a single strip, outside the loop")


def _advances_by_vl(kernel: Kernel, op: Operation) -> bool:
    setvl = kernel.operations.setvl_of(op.vl)
    lengths = [value for value, each in kernel.operations.setvls.items() if each is setvl]
    users = (user for value in lengths for twin in value.twins for user in twin.users)
    return not setvl or any(user not in kernel.operations.ops for user in users)


def pins(kernel: Kernel) -> Iterator[Pin]:
    for op in kernel.ops:
        if not kernel.on_singles(op):
            yield from _of_op(kernel, op)
    for loop in kernel.strip_loops:
        if not any(_advances_by_vl(kernel, op) for op in kernel.ops if op.node.loop is loop):
            yield Pin(loop.statement.line, "the loop does not advance by vl")
    for value in kernel.values:
        for user in () if kernel.is_single(value) or is_undefined(value) else value.users:
            name, line = user.statement.name, user.statement.line
            if user not in kernel.operations.ops and name not in _STRUCTURE:
                verb = "is returned" if name in RETURNS else f"goes to {name}"
                yield Pin(line, f"the whole of {value.name} {verb}")


def type_pins(kernel: Kernel) -> Iterator[Pin]:
    """Those that no permission lifts, since the rewritten types would not agree."""
    ratio = written_ratio(kernel)
    for op, value in kernel.shared_with_reductions:
        if not kernel.is_constant(value):
            yield Pin(
                op.node.statement.line, f"{value.name} is both data and a reduction's m1 value"
            )
    for op in kernel.ops:
        for value in () if kernel.on_singles(op) else (*op.sources, *op.made):
            known = type_of(value)
            if known and known.ratio not in (0, ratio) and not kernel.is_single(value):
                yield Pin(
                    op.node.statement.line, f"{value.name} has another SEW / LMUL than the loop"
                )
