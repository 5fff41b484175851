"""Which attributes a loop can take, and still compute the same thing."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from search_spaces.fields import Options
from search_spaces.rvv.attributes import TUNED, Attributes
from search_spaces.rvv.core import Core
from search_spaces.rvv.dataflow import Op
from search_spaces.rvv.instructions import Kind
from search_spaces.rvv.loops import Loop
from search_spaces.rvv.strips import program
from search_spaces.rvv.vtype import (
    ELEN,
    LARGEST_GROUP,
    LMULS,
    WIDTHS,
    group_at,
    lmul_name,
    registers_at,
)

UNROLLS = (1, 2, 4)
BYTE_BITS = 8
_WHOLE_FIRST = ("m1", "m2", "m4", "m8", "mf2", "mf4", "mf8")


def _widths(op: Op) -> list[int]:
    """Of the operands that fill a register group."""
    values = (*op.reads, *op.writes)
    index = [op.instruction.register_index_bits] if op.instruction.register_index_bits else []
    return [op.width, *index, *(value.width for value in values if value.kind == Kind.VECTOR)]


def _element_faults(op: Op) -> Iterator[str]:
    name, widths = op.instruction.mnemonic, [*_widths(op), *(v.width for v in op.writes if v.width)]
    for width in widths:
        if width not in WIDTHS:
            yield f"{name} would need {width}-bit elements, and a core has 8 to {ELEN}"
    converts_bytes = name.startswith(("vfwcvt.f.x", "vfncvt.x", "vfncvt.rtz"))
    if op.instruction.is_float and op.width == WIDTHS[0] and not converts_bytes:
        yield f"{name} would need 8-bit floats"


def _group_faults(op: Op, loop: Loop, core: Core, attributes: Attributes) -> Iterator[str]:
    form, ratio = op.instruction, attributes.ratio(loop)
    for width in _widths(op):
        if (group := group_at(width, ratio)) > LARGEST_GROUP:
            yield (
                f"{form.mnemonic} widens to {width} bits, which at {attributes.lmul} needs a group "
                f"of {lmul_name(group)}; the largest is m{LARGEST_GROUP}"
            )
    registers = form.fields * registers_at(op.width, ratio)
    if registers > LARGEST_GROUP and not (attributes.access == "strided" and form.one_field):
        yield (
            f"the {form.fields} fields of {form.mnemonic} need {registers} registers at "
            f"{attributes.lmul}; a segment may have {LARGEST_GROUP}"
        )
    if form.addressing and form.cost_class == "mask" and core.vlmax(ratio) % BYTE_BITS:
        yield (
            f"{form.mnemonic} moves the mask register in whole bytes, but a strip at "
            f"{attributes.lmul} has {core.vlmax(ratio)} elements"
        )


def _result_faults(loop: Loop, attributes: Attributes) -> Iterator[str]:
    if attributes.tail == "ta" and loop.accumulators:
        name = loop.accumulators[0].instruction.mnemonic
        yield f"{name} carries an accumulator, so its tail must stay undisturbed"
    if attributes.tail == "ta" and loop.tail_is_live:
        yield "the tail is read later, so it must stay undisturbed"
    if attributes.mask == "ma" and loop.masked_lanes_are_live:
        yield "the masked lanes are read later, so they must stay undisturbed"
    if not attributes.ordered and not loop.reorder:
        for form in loop.instructions:
            if form.ordered:
                yield f"reordering {form.mnemonic} can change the result; reorder=true allows it"
    lmuls = [word for word in loop.only if word in LMULS]
    if lmuls and attributes.lmul not in lmuls:
        yield f"the loop's result depends on LMUL, so it takes only {' '.join(lmuls)}"
    if attributes.access == "strided" and not _can_stride(loop):
        yield "the loop's segments cannot be split into strided accesses"
    if attributes.unroll > 1 and any(f.mnemonic.endswith("ff.v") for f in loop.instructions):
        yield "a fault-only-first load sets vl, so its loop cannot be unrolled"


def _can_stride(loop: Loop) -> bool:
    return "segment" not in loop.only and any(form.one_field for form in loop.instructions)


def _faults(loop: Loop, core: Core, attributes: Attributes) -> Iterator[str]:
    if attributes.ratio(loop) > ELEN:
        yield (
            f"e{loop.sew} at {attributes.lmul} has SEW / LMUL of {attributes.ratio(loop):g}, "
            f"over the limit of {ELEN}"
        )
    for op in (*loop.ops, *loop.after):
        yield from _element_faults(op)
        yield from _group_faults(op, loop, core, attributes)
    yield from _result_faults(loop, attributes)


@lru_cache(maxsize=4096)
def fault(loop: Loop, core: Core, attributes: Attributes) -> str:
    """Empty for legal attributes."""
    return next(_faults(loop, core, attributes), "")


def reason(loop: Loop, core: Core, attributes: Attributes, options: Options) -> str:
    if found := fault(loop, core, attributes):
        return found
    if not any(options.values()):
        return ""
    usual = nearest_legal(loop, core, 1) or attributes
    for name, value in attributes.config.items():
        if options.get(name):
            if value not in options[name]:
                return f"option {name} allows only {', '.join(map(str, options[name]))}"
        elif name not in (options["tune"] or TUNED) and value != getattr(usual, name):
            return f"option tune leaves out {name}, so it stays {str(getattr(usual, name)).lower()}"
    return ""


@lru_cache(maxsize=1024)
def as_written(loop: Loop, core: Core) -> list[Attributes]:
    """Each legal LMUL, smallest first, with nothing else tuned."""
    each = (Attributes.of(loop, {"lmul": lmul}) for lmul in LMULS)
    return [attributes for attributes in each if not fault(loop, core, attributes)]


def nearest_legal(loop: Loop, core: Core, lmul: float) -> Attributes | None:
    """The largest legal LMUL up to the one wanted, else the smallest above it."""
    legal = as_written(loop, core)
    within = [attributes for attributes in legal if LMULS[attributes.lmul] <= lmul]
    return within[-1] if within else next(iter(legal), None)


def _worth_trying(loop: Loop, options: Options) -> Iterator[Attributes]:
    """Legal or not. Of choices that tie, the plainer comes first."""
    usual = Attributes.of(loop, {"lmul": "m1"})
    for unroll, tail, mask, access, ordered, lmul in product(
        sorted(options["unroll"] or UNROLLS),
        ("ta", "tu"),
        ("ma", "mu") if loop.is_masked else ("ma",),
        ("segment", "strided") if loop.has_segments else ("plain",),
        (usual.ordered, not usual.ordered) if loop.orders else (True,),
        _WHOLE_FIRST,
    ):
        attributes = Attributes(lmul, unroll, tail, mask, access, ordered)
        # Unrolling saves a few scalar instructions, which never pays for a spill.
        if unroll == 1 or options["unroll"] or not program(loop, attributes).spills:
            yield attributes


def legal(loop: Loop, core: Core, options: Options) -> list[Attributes]:
    return [each for each in _worth_trying(loop, options) if not reason(loop, core, each, options)]
