"""Turns the loops of an MLIR file into problems."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError, at
from search_spaces.fields import LARGEST_SIZE, whole_number
from search_spaces.files.text import MIB, read_text
from search_spaces.ir.mlir_tokens import flattened
from search_spaces.rvv.columns import NONE
from search_spaces.rvv.dialect import pins
from search_spaces.rvv.dialect.graph import is_undefined, type_of
from search_spaces.rvv.dialect.kernels import Kernel, read_kernels
from search_spaces.rvv.dialect.operations import Operation
from search_spaces.rvv.dialect.pressure import live_groups
from search_spaces.rvv.loops import listed, loop_of
from search_spaces.rvv.vtype import LARGEST_GROUP, LMULS, group_at, lmul_name
from search_spaces.workloads import Found

LARGEST_FILE_BYTES = MIB
ASSUMED_N = 1024
TRIP_COUNTS = "autotune.n"


@dataclass(frozen=True)
class ReadLoop:
    kernel: Kernel
    columns: Mapping[str, Any]
    """All of the problem but `n`."""
    trip_counts: Sequence[int]
    notes: Sequence[str]


def read_loops(path: Path, dims: Mapping[str, int]) -> tuple[str, list[ReadLoop]]:
    """The text of the file, and its loops."""
    with at(path):
        text = read_text(path, LARGEST_FILE_BYTES)
        if not (kernels := read_kernels(text, path.stem)):
            raise InputError("it has no op of the rvv dialect, such as rvv.load.")
        return text, [_read(kernel, dims) for kernel in kernels]


def read_loops_at(
    path: Path, every_dims: Sequence[Mapping[str, int]]
) -> tuple[str, list[ReadLoop]]:
    """Like `read_loops`, each loop having its trip counts at all of these sizes."""
    text, loops = read_loops(path, every_dims[0])
    for dims in every_dims[1:]:
        for position, other in enumerate(read_loops(path, dims)[1]):
            loop = loops[position]
            if other.columns != loop.columns:
                raise InputError(f"{path}: a loop is written once, so only n may have many sizes.")
            loops[position] = replace(loop, trip_counts=[*loop.trip_counts, *other.trip_counts])
    return text, loops


def read_workload(path: Path, dims: Mapping[str, int]) -> Found:
    _, loops = read_loops(path, dims)
    known = {
        name
        for loop in loops
        for what in ("n", "stride", "reorder", "any_lmul")
        for name in _dim_names(loop.kernel, what)
    }
    return Found(
        [
            {"name": loop.kernel.name, **loop.columns, "n": n}
            for loop in loops
            for n in loop.trip_counts
        ],
        [f"{loop.kernel.name}: {note}" for loop in loops for note in loop.notes],
        {
            name: f"dim {name} is not used. These are: n, stride, reorder, any_lmul."
            for name in dims
            if name not in known
        },
    )


def _dim_names(kernel: Kernel, what: str) -> list[str]:
    total = pins.total(kernel) if what == "n" else None
    return [f"{kernel.name}.{what}", what, *([total.name[1:]] if total else [])]


def _dim(kernel: Kernel, what: str, dims: Mapping[str, int]) -> int | None:
    return next((dims[name] for name in _dim_names(kernel, what) if name in dims), None)


def _trip_counts(kernel: Kernel, dims: Mapping[str, int]) -> Sequence[Any]:
    if (given := _dim(kernel, "n", dims)) is not None:
        return [given]
    if kernel.header and TRIP_COUNTS in kernel.header.attributes:
        return [word.text for word in kernel.header.attributes[TRIP_COUNTS].words]
    total = pins.total(kernel)
    if total and total.maker and total.maker.statement.name.endswith(".constant"):
        return [t.text for t in flattened(total.maker.statement.head) if t.text.isdecimal()][:1]
    return []


def _may_reorder(kernel: Kernel) -> bool:
    reductions = [op.node.statement for op in kernel.ops if op.instruction.ordered]
    flags = [each.attributes.get("fastmath") for each in reductions]
    return bool(flags) and all(
        flag and {"fast", "reassoc"} & {word.text for word in flag.words} for flag in flags
    )


def _can_split(op: Operation) -> bool:
    """Whether a segment's fields are separate values, which strided accesses could each move."""
    form, has_merge = op.instruction, op.merge is not None and not is_undefined(op.merge)
    fields = len(op.sources if form.is_store else op.node.results)
    return (
        form.addressing == "unit"
        and fields == form.fields
        and not (has_merge and (op.keeps_tail or op.keeps_masked))
    )


def _columns(kernel: Kernel, reorder: bool) -> dict[str, Any]:
    body, after, needs = kernel.body, kernel.after, kernel.needs
    widths = [t.width for op in body for v in (*op.sources, *op.made) if (t := type_of(v))]
    setvl = pins.strip_setvl(kernel)
    sew = min(
        filter(None, [*widths, *(op.width for op in body)]), default=setvl.sew if setvl else 8
    )
    return {
        "ops": " ".join(op.instruction.mnemonic for op in body),
        "sew": sew,
        "live_groups": live_groups(kernel, sew),
        "tail_lanes": "live" if any(needs[op].tail for op in body) else "dead",
        "masked": listed([at for at, op in enumerate(body) if op.mask]),
        "masked_lanes": "live" if any(needs[op].masked for op in body) else "dead",
        "reorder": reorder,
        "carried": listed([at for at, op in enumerate(body) if op in kernel.carried]),
        "widths": " ".join(str(op.width or sew) for op in (*body, *after)),
        "after": " ".join(op.instruction.mnemonic for op in after) or NONE,
    }


def _pins(
    kernel: Kernel, columns: Mapping[str, Any], any_lmul: bool
) -> Iterator[tuple[pins.Pin, str]]:
    """Each with the dim that lifts it."""
    yield from ((pin, "") for pin in pins.type_pins(kernel))
    if any_lmul:
        return
    yield from ((pin, "any_lmul") for pin in pins.pins(kernel))
    if not loop_of(columns).may_split_accumulators:
        line = next(iter(kernel.carried)).node.statement.line
        is_order = loop_of({**columns, "reorder": True}).may_split_accumulators
        cause = (
            "LMUL sets the order of this float sum"
            if is_order
            else "each lane has its own recurrence"
        )
        yield pins.Pin(line, cause), "reorder" if is_order else "any_lmul"


def _only(kernel: Kernel, columns: Mapping[str, Any], any_lmul: bool) -> tuple[str, list[str]]:
    written, notes = group_at(columns["sew"], pins.written_ratio(kernel)), []
    low, high = min(LMULS.values()), max(LMULS.values())
    found = sorted(_pins(kernel, columns, any_lmul), key=lambda pair: pair[0].may_grow)
    for pin, dim in found[:1]:
        low, high = written, high if pin.may_grow else written
        way_out = f" If that is no matter, pass --dim {dim}=1." * bool(dim)
        limit = f"stays {lmul_name(written)}" + " or more" * pin.may_grow
        notes.append(f"line {pin.line}: {pin.cause}, so LMUL {limit}.{way_out}")
    # The ops around the loop are no part of the problem, but their types must stay legal too.
    for op in set(kernel.ops) - {*kernel.body, *kernel.after}:
        types = (type_of(v) for v in (*op.sources, *op.made) if not kernel.is_single(v))
        bits = max((known.width for known in types if known), default=0) * op.instruction.fields
        high = min(high, LARGEST_GROUP * columns["sew"] / max(bits, columns["sew"]))
    words = [name for name, size in LMULS.items() if low <= size <= high]
    segments = [op for op in kernel.ops if op.instruction.fields > 1]
    words = words * (len(words) < len(LMULS)) + ["segment"] * (not all(map(_can_split, segments)))
    return " ".join(words) or "all", notes


def _read(kernel: Kernel, dims: Mapping[str, int]) -> ReadLoop:
    pins.check_masks(kernel)
    line = (kernel.loop or kernel.body[0].node).statement.line
    columns = _columns(kernel, bool(_dim(kernel, "reorder", dims)) or _may_reorder(kernel))
    with at(f"line {line}"):
        counts = [whole_number("n", 1, LARGEST_SIZE, n) for n in _trip_counts(kernel, dims)]
        loop_of(columns)
    only, notes = _only(kernel, columns, bool(_dim(kernel, "any_lmul", dims)))
    stride = _dim(kernel, "stride", dims)
    if stride and any(op.instruction.is_scattered for op in kernel.body):
        columns["stride"] = stride
    elif any(op.instruction.addressing == "strided" for op in kernel.body):
        notes.append("its stride is taken to be short. If it is not, pass --dim stride=BYTES.")
    if not counts:
        notes.append(f"its trip count is not known, so n = {ASSUMED_N} is assumed. Pass --dim n=N.")
    if not kernel.loop:
        notes.append("it has no scf loop, so its ops are taken as the body of one.")
    for op in kernel.carried:
        if not (op.keeps_tail or op.is_at_vlmax):
            notes.append(
                f"line {op.node.statement.line}: the accumulator is tail-agnostic, so a short last "
                "strip can spoil it. The rewritten loop leaves its tail undisturbed."
            )
    return ReadLoop(kernel, columns | {"only": only}, counts or [ASSUMED_N], notes)
