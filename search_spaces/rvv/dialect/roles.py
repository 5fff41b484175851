"""Tells an op's operands apart, where its two spellings order them differently."""

from collections.abc import Sequence
from dataclasses import dataclass

from search_spaces.errors import InputError
from search_spaces.ir.mlir_ops import Op
from search_spaces.rvv.dialect.graph import Node, Ssa, is_mask, is_scalar, is_undefined, type_of
from search_spaces.rvv.dialect.naming import Clues
from search_spaces.rvv.instructions import Instruction, Kind


@dataclass(frozen=True, eq=False)
class Roles:
    sources: Sequence[Ssa]
    """Vectors and masks that it computes on, then an index, or a destination that it reads."""
    merge: Ssa | None
    """What undisturbed lanes are taken from."""
    mask: Ssa | None
    """None if it is not masked, though the design's spelling still has the operand."""
    pointer: Ssa | None


def clues(node: Node, operands: Sequence[Ssa], sew: int) -> Clues:
    defined = [value for value in operands if not is_undefined(value)]
    given = [known for known in map(type_of, defined) if known]
    made = [known for known in map(type_of, node.results) if known]
    widths = [known.width for known in given if known.width]
    data, is_store = (made or given)[:1], not node.results
    data_bits = next((known.width for known in (given if is_store else made) if known.width), sew)
    if "index" in node.statement.name and widths:
        source_bits = widths[-1 if is_store else 0]
    else:
        source_bits = min(widths, default=data_bits)
    is_load = node.statement.name.startswith("rvv.load")
    if not data_bits and node.statement.name.startswith(("rvv.load", "rvv.store")) and not data:
        raise InputError(f"{node.statement.name} has no types, and its vl is not from rvv.setvl.")
    return Clues(
        is_float=any("f" in known.element for known in (*made, *given)),
        has_scalar=any(map(is_scalar, operands)),
        on_masks=bool(made if is_load else data) and not (data[0].width or (widths and made)),
        data_bits=data_bits,
        source_bits=source_bits or 1,
        fields=len(widths) if is_store else len(node.results),
    )


def _take_mask(statement: Op, form: Instruction, operands: list[Ssa]) -> Ssa | None:
    needed = len(form.sources) + form.reads_destination + bool(form.addressing)
    needed += bool(form.index_bits) + (
        form.addressing == "strided" and not statement.word("stride")
    )
    can_merge = not (form.is_store or form.reads_destination or form.gives(Kind.SCALAR))
    flag, spare = statement.word("masked"), len(operands) - needed
    if not operands or is_scalar(operands[-1]):
        is_there = False
    elif type_of(operands[-1]):
        as_data = sum(source.kind == Kind.MASK for source in form.sources)
        is_there = is_mask(operands[-1]) and sum(map(is_mask, operands)) > as_data
    else:
        is_there = spare > (can_merge and flag != "true")
    if flag == "true" and not is_there:
        raise InputError(f"{statement.name} is masked, but has no mask operand.")
    mask = operands.pop() if is_there else None
    is_ignored = flag == "false" or (
        not flag and statement.word("policy") in ("none", "tu") and _is_placeholder(mask)
    )
    return mask if form.is_maskable and not is_ignored else None


def _is_placeholder(mask: Ssa | None) -> bool:
    """A mask that the function does not compute, such as the design's `%all_ones`."""
    return mask is not None and mask.maker is None


def _of_access(form: Instruction, operands: Sequence[Ssa], mask: Ssa | None) -> Roles:
    untyped = [v for v in operands if v.name[0] == "%" and not (type_of(v) or is_undefined(v))]
    # A store's data comes first, and may be as untyped as its pointer.
    likely = [*filter(is_scalar, untyped), *(v for v in operands[1:] if v in untyped)]
    if not untyped:
        raise InputError(f"{form.mnemonic} has no pointer.")
    pointer = [*likely, *untyped][0] if form.is_store else untyped[0]
    rest = [value for value in operands if value is not pointer and not is_scalar(value)]
    if form.addressing == "strided":
        rest = [value for value in rest if type_of(value) or is_undefined(value)]
    if form.is_store:
        return Roles(rest, None, mask, pointer)
    index = [value for value in rest if not is_undefined(value)][: bool(form.index_bits)]
    return Roles(index, next((value for value in rest if value not in index), None), mask, pointer)


def roles(statement: Op, form: Instruction, operands: Sequence[Ssa], *, merges_last: bool) -> Roles:
    """`operands` lacks `vl`."""
    rest = list(operands)
    mask = _take_mask(statement, form, rest)
    if form.addressing:
        return _of_access(form, rest, mask)
    if len(rest) < len(form.sources):
        raise InputError(
            f"{statement.name} is {form.mnemonic}, which takes {len(form.sources)} operands and vl."
        )
    spare = [rest.pop(-merges_last) for _ in range(min(len(rest) - len(form.sources), 2))]
    wanted = sum(source.kind != Kind.SCALAR for source in form.sources)
    surest = sorted(range(len(rest)), key=lambda at: (is_scalar(rest[at]), not type_of(rest[at])))
    sources = [rest[at] for at in sorted(surest[:wanted])]
    merge = spare[-1] if spare else None
    return Roles([*sources, *spare[-1:] * form.reads_destination], merge, mask, None)
