"""Polygeist's IR as a workload: one problem for each place where a kernel is launched."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError, at, unknown
from search_spaces.vortex.accesses import format_accesses, parse_accesses
from search_spaces.vortex.polygeist import extents, facts
from search_spaces.vortex.polygeist.body import Body, BodyReader
from search_spaces.vortex.polygeist.hosts import calls
from search_spaces.vortex.polygeist.module import Module, read_module
from search_spaces.vortex.polygeist.sites import Site, find_sites
from search_spaces.vortex.polygeist.sizes import Sizes
from search_spaces.vortex.problems import ACCESS_COLUMNS, MOST_VARIANTS, Block, format_variants
from search_spaces.workloads import Found

GENERAL_DIMS = ("trips", "stride_x", "stride_y")
THREADS_OF_AN_OPEN_BLOCK = 1024
"""What Polygeist's descs count over, where the block is set at run time."""


@dataclass(frozen=True)
class Kernel:
    site: Site
    blocks: Sequence[Block | None]
    """One for each of the site's variants."""
    columns: Mapping[str, Any]


@dataclass(frozen=True)
class Reading:
    module: Module
    kernels: Sequence[Kernel]
    notes: Sequence[str]
    unused_dims: Mapping[str, str | InputError]


def read_ir(path: Path, dims: Mapping[str, int]) -> Reading:
    with at(path):
        module, kernels, notes, asked = read_module(path), list[Kernel](), list[str](), set[str]()
        for site in find_sites(module):
            sizes = Sizes(site.name, dims)
            kernels += filter(None, [_SiteReader(module, site, sizes).kernel()])
            notes += sizes.notes
            asked |= sizes.asked
    unused: dict[str, str | InputError] = {}
    for name in sorted(dims.keys() - asked):
        if name in GENERAL_DIMS:
            unused[name] = f"the dim {name} changes nothing, since no kernel leaves it open."
        else:
            plain = sorted({*GENERAL_DIMS, *(each for each in asked if "." not in each)})
            unused[name] = unknown("dim", name, plain, also=sorted(asked))
    return Reading(module, kernels, notes, unused)


def read_workload(path: Path, dims: Mapping[str, int]) -> Found:
    reading = read_ir(path, dims)
    rows = [{"name": kernel.site.name, **kernel.columns} for kernel in reading.kernels]
    return Found(rows, reading.notes, reading.unused_dims)


class _SiteReader:
    def __init__(self, module: Module, site: Site, sizes: Sizes) -> None:
        if len(site.variants) > MOST_VARIANTS:
            raise InputError(f"line {site.root.line}: a kernel may have {MOST_VARIANTS} variants.")
        self.site, self.sizes, self.calls = site, sizes, calls(module, site, sizes)
        self.bodies: dict[int, Body] = {}
        for index, (variant, call) in enumerate(zip(site.variants, self.calls, strict=True)):
            if variant.kernel:
                shape = {"block_dim": call.sides, "grid_dim": call.grid}
                reader = BodyReader(module, sizes, shape)
                self.bodies[index] = reader.read(variant.kernel, call.arguments)
        self.sized = {i: call.block for i, call in enumerate(self.calls) if call.block}

    def kernel(self) -> Kernel | None:
        launched = [i for i, variant in enumerate(self.site.variants) if variant.launch]
        base = next(iter([*self.bodies, *self.sized, *launched]), None)
        if base is None:
            self.sizes.note(f"the alternatives of line {self.site.root.line} launch no kernel.")
            return None
        self._remark(base)
        items = extents.items(self.calls[base], self.bodies.get(base), self.sizes)
        row = {"items_x": items[0], "items_y": items[1]} | self._work(base, base, items)
        others: dict[str, dict[Block, Any]] = {}
        for index in reversed(self.sized):
            work = self._work(index, base, items) | {
                "items_x": self._share(index, base, items[1] > 1)
            }
            for name, value in work.items():
                others.setdefault(name, {})[self.sized[index]] = value
        formulas = {name: _formula(name, row[name], values) for name, values in others.items()}
        if element_bytes := facts.open_local_bytes(
            self.calls[base], self.bodies.get(base), self.sizes
        ):
            formulas["local_bytes"] = f"{element_bytes} * block_x * block_y"
        if self.sized and (row["barriers"] or row["local_bytes"]):
            self.sizes.note(
                "its threads work together, so another block needs a change to the source, and is "
                "assumed to leave the counts as they are."
            )
        regions = [self._region(index) for index in self.sized]
        is_plain = regions == list(map(str, range(len(self.calls))))
        row |= {
            "site": self.site.key,
            "variants": format_variants(self.sized.values()),
            "regions": "" if is_plain else " ".join(regions),
            "by_block": ", ".join(f"{name}={text}" for name, text in formulas.items() if text),
        }
        return Kernel(self.site, [call.block for call in self.calls], row)

    def _region(self, index: int) -> str:
        path = self.site.variants[index].path
        chosen = [str(region) for op, region in path if op.name != "scf.if"]
        return ".".join(chosen) or str(index)

    def _remark(self, base: int) -> None:
        note, count = self.sizes.note, len(self.site.variants)
        if not self.bodies:
            note(
                "the file does not define its kernel, so it is assumed to have no work beyond its "
                "descs. The dims barriers, local_bytes and trips can say otherwise."
            )
        elif missing := sum(i not in self.bodies for i in self.sized):
            note(
                f"{missing} of its {count} variants are not defined, "
                "and assumed to be like the first that is."
            )
        if any(body.accesses and not body.axes for body in self.bodies.values()):
            note("it reads no thread index that is known here, so every stride is taken for 0.")
        if not self.sized:
            note("its block is set at run time, so every legal size is searched.")
        elif open_ones := [
            i
            for i, v in enumerate(self.site.variants)
            if i not in self.sized and (v.launch or v.desc)
        ]:
            note(
                f"variants with no fixed block are never chosen: "
                f"{', '.join(map(self._region, open_ones))}."
            )
        if len(set(self.sized.values())) < len(self.sized):
            note("of the variants that share a block, only the first is considered.")
        if any((call.sides[2].constant or 1) > 1 for call in self.calls):
            note("the z side of a block is folded into its y side.")

    def _work(self, index: int, base: int, items: tuple[int, int]) -> dict[str, Any]:
        call, variant = self.calls[index], self.site.variants[index]
        body = self.bodies.get(index, self.bodies.get(base))
        threads = math.prod(call.block) if call.block else THREADS_OF_AN_OPEN_BLOCK
        work = facts.thread_work(variant.desc, threads, body, self.sizes, items)
        if call.block and call.block[1] > 1 == items[1]:
            work |= {name: _unturned(work[name], call.block[1]) for name in ACCESS_COLUMNS}
        return work | {"local_bytes": facts.local_bytes(call, body, self.sizes)}

    def _share(self, index: int, base: int, is_2d: bool) -> Fraction:
        own, usual = (extents.coarsening(self.site.variants[i].desc) for i in (index, base))
        launched = extents.launched_share(self.calls[index], self.calls[base], is_2d)
        return launched or Fraction(usual, own)


def _unturned(text: str, block_y: int) -> str:
    """The space itself takes a tall block on 1-D items to run along y, so that need not be said."""
    return format_accesses(
        replace(a, x=a.y, y=0) if isinstance(a.y, int) and a.y and a.x == a.y * block_y else a
        for a in parse_accesses(text)
    )


def _formula(name: str, usual: Any, by_block: Mapping[Block, Any]) -> str:
    """Empty where every variant is like the row."""
    text = last = name if name == "items_x" else repr(usual)
    for (x, y), value in by_block.items():
        if value != (1 if isinstance(value, Fraction) else usual):
            is_share = isinstance(value, Fraction)
            own = f"items_x * {value.numerator} // {value.denominator}" if is_share else repr(value)
            text = f"{own} if block_x == {x} and block_y == {y} else {text}"
    return "" if text == last else text
