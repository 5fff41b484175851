"""Removes the variants that were not chosen from the IR, and leaves every other byte."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from search_spaces.errors import InputError
from search_spaces.files.edits import Edit, edited
from search_spaces.ir.mlir_ops import Op
from search_spaces.ir.mlir_tokens import STRING, SYMBOL, unquote
from search_spaces.vortex.polygeist.descs import DESCS
from search_spaces.vortex.polygeist.module import Module
from search_spaces.vortex.polygeist.reader import Kernel


def keep_only(module: Module, choices: Sequence[tuple[Kernel, int]]) -> bytes:
    """`choices` holds kernels, each with the position of the variant to keep."""
    edits, dropped = list[Edit](), set[Op]()
    for kernel, position in choices:
        variants = kernel.site.variants
        if not variants[position].kernel:
            raise _undefined(kernel, position)
        for op, index in variants[position].path:
            edits += _keep_branch(op, index) if op.name == "scf.if" else _keep_region(op, index)
        dropped |= {
            v.kernel for v in variants if v.kernel and v.kernel is not variants[position].kernel
        }
    symbols = re.findall(SYMBOL, edited(module.source, edits))
    mentions = Counter(unquote(symbol[1:]) for symbol in symbols)
    # A kernel stays if another launch still names it.
    edits += [_whole_lines(op) for op in dropped if mentions[op.symbol] == (not op.is_generic)]
    return edited(module.source, edits).encode(module.encoding)


def _undefined(kernel: Kernel, position: int) -> InputError:
    variant, (x, y) = kernel.site.variants[position], kernel.blocks[position] or (0, 0)
    op = variant.launch or kernel.site.root
    return InputError(
        f"line {op.line}: the best variant of {kernel.site.name}, {x}x{y}, launches a kernel that "
        f"the file does not define{f' (@{op.symbol})' * bool(variant.launch)}. Generate it with "
        f'POLYGEIST_GPU_KERNEL_BLOCK_SIZE={x * y}, or drop "mlir" from the formats.'
    )


def _keep_region(op: Op, index: int) -> Iterator[Edit]:
    """The op stays, with one region, as Polygeist itself prints it for a single size."""
    first, kept, last = op.regions[0], op.regions[index], op.regions[-1]
    yield first.start, kept.start, ""
    yield kept.end, last.end, ""
    pattern = re.compile(rf'alternatives\.descs"?\s*=\s*({DESCS})')
    listed = pattern.search(op.source, last.end, op.end) or pattern.search(
        op.source, op.start, first.start
    )
    if listed and (texts := list(re.compile(STRING).finditer(op.source, *listed.span(1)))):
        yield texts[0].start(), texts[index].start(), ""
        yield texts[index].end(), texts[-1].end(), ""


def _keep_branch(op: Op, index: int) -> Iterator[Edit]:
    """The branch stays a region, since its values' names may be used again after it."""
    if op.is_generic or op.results:
        raise InputError(
            f"line {op.line}: an scf.if that is generic or has results cannot be stripped. "
            "Use the IR from before its alternatives were lowered."
        )
    kept = op.regions[index]
    yield op.start, kept.start, "scf.execute_region "
    if not kept.ops or kept.ops[-1].name != "scf.yield":
        indent = op.source[op.source.rfind("\n", 0, kept.end) + 1 : kept.end - 1]
        ending = "\r\n" if "\r\n" in op.source[op.start : op.end] else "\n"
        yield kept.end - 1, kept.end - 1, f"  scf.yield{ending}{indent * indent.isspace()}"
    yield kept.end, op.regions[-1].end, ""


def _whole_lines(op: Op) -> Edit:
    start = op.source.rfind("\n", 0, op.start) + 1
    rest = re.compile(r"[ \t]*\r?\n").match(op.source, op.end)
    if rest and not op.source[start : op.start].strip():
        return start, rest.end(), ""
    return op.start, op.end, ""
