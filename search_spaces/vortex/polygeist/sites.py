"""Finds each place where a kernel is launched, and the variants that it offers there."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from search_spaces.errors import InputError
from search_spaces.files.templates import distinct
from search_spaces.ir.mlir_ops import Op, Region
from search_spaces.ir.mlir_tokens import STRING, SYMBOL, unquote
from search_spaces.vortex.polygeist import descs
from search_spaces.vortex.polygeist.descs import Desc
from search_spaces.vortex.polygeist.module import Module

ALTERNATIVES = ("polygeist.alternatives", "polygeist.gpu_alternatives")
LAUNCH = "gpu.launch_func"
Step = tuple[Op, int]
"""An op that chooses, and one of its regions."""


@dataclass(frozen=True)
class Variant:
    path: tuple[Step, ...]
    desc: Desc
    launch: Op | None
    kernel: Op | None
    """None where the file launches a kernel that it does not define."""


@dataclass(frozen=True)
class Site:
    name: str
    """For people."""
    key: str
    """The same from one compilation to the next, which kernels' names and whole ids are not."""
    host: Op | None
    root: Op
    variants: Sequence[Variant]


def profile_id(op: Op) -> str:
    found = op.match_attribute("polygeist.altop.id", STRING)
    return unquote(found[1]) if found else ""


def stable_key(profile: str) -> str:
    """An id is a folder, a source location, and then `FUNCTION.func.N`."""
    return re.sub(r"[^\w.+-]", "_", profile.rpartition(")")[2], flags=re.ASCII)


def plain_name(symbol: str) -> str:
    """A C++ function's own name, without its signature or the address that Polygeist adds."""
    name, rest = symbol, re.sub(r"^_Z[NL]?", "", symbol)
    while symbol.startswith("_Z") and (length := re.match(r"\d{1,4}", rest)):
        end = length.end() + int(length[0])
        name, rest = rest[length.end() : end], rest[end:]
    name = re.sub(r"(?<=_kernel)\d+$", "", name)
    return re.sub(r"\W", "_", name, flags=re.ASCII) or "kernel"


def known_block(kernel: Op) -> list[int] | None:
    sides = r"(?:array<i32:|dense<\[|\[)\s*(\d{1,9}),\s*(\d{1,9}),\s*(\d{1,9})"
    found = kernel.match_attribute("known_block_size", sides)
    return (
        list(map(int, found.groups()[1:]))
        if found and math.prod(map(int, found.groups()[1:]))
        else None
    )


def _launched(module: Module, launch: Op) -> Op | None:
    home = re.search(rf"({SYMBOL})::", launch.text)
    return module.function(launch.symbol, unquote(home[1][1:]) if home else "")


def _launches(op: Op) -> list[Op]:
    return [inner for inner in op.walk() if inner.name == LAUNCH]


def _is_chain(op: Op) -> bool:
    """Lowering leaves the variants as the branches of `scf.if`s: one kernel, at several sizes."""
    if op.name != "scf.if" or len(op.regions) != 2:
        return False
    taken, rest = ([o for o in r.walk() if o.name in (LAUNCH, *ALTERNATIVES)] for r in op.regions)
    found = taken + rest
    if len(taken) != 1 or not rest or any(each.name != LAUNCH for each in found):
        return False
    stems = {re.sub(r"\d+", "", launch.symbol) for launch in found}
    return len(stems) == 1 and len({tuple(launch.operands[3:6]) for launch in found}) > 1


def _is_link(op: Op) -> bool:
    """A chain's last test has no launch in its else, but unlike a check of the grid it is `eq`."""
    if op.name != "scf.if" or not op.operands or not _launches(op):
        return False
    defined = op.source.rfind(f"{op.operands[0]} = ", 0, op.start)
    return bool(re.match(r'\S+ = \w+\.(cmpi|icmp) "?eq', op.source[defined : defined + 200]))


def _roots(region: Region) -> Iterator[Op]:
    for op in region.ops:
        if op.name in (LAUNCH, *ALTERNATIVES) or _is_chain(op):
            yield op
        else:
            for inner in op.regions:
                yield from _roots(inner)


def _variants(module: Module, op: Op, outer: Variant) -> Iterator[Variant]:
    if op.name == LAUNCH:
        yield replace(outer, launch=op, kernel=_launched(module, op))
        return
    for index, (region, desc) in enumerate(zip(op.regions, descs.read_descs(op), strict=True)):
        inner = replace(outer, path=(*outer.path, (op, index)), desc={**outer.desc, **desc})
        # Like Polygeist's own statistics, this takes a region's first launch to stand for it.
        first = next(_roots(region), None)
        if op.name == "scf.if" and index == 1:
            first = next(filter(_is_link, region.ops), first)
        if first:
            yield from _variants(module, first, inner)
        elif op.name != "scf.if":
            yield inner


def find_sites(module: Module) -> list[Site]:
    unnamed, nothing = [], Variant((), {}, None, None)
    for host in (op for op in module.functions if op.name != "gpu.func"):
        for number, root in enumerate(_roots(host.regions[-1])):
            key = stable_key(profile_id(root) or f"{host.symbol}.launch.{number}")
            variants = list(_variants(module, root, nothing))
            unnamed.append(Site(plain_name(host.symbol), key, host, root, variants))
    if not unnamed:
        # The device's half of a module: kernels that differ only in their address are variants.
        groups: dict[str, list[Op]] = {}
        for kernel in (op for op in module.functions if _is_kernel(op)):
            groups.setdefault(re.sub(r"(?<=_kernel)\d+$", "", kernel.symbol), []).append(kernel)
        for stem, kernels in groups.items():
            variants = [replace(nothing, kernel=kernel) for kernel in kernels]
            unnamed.append(Site(plain_name(stem), stable_key(stem), None, kernels[0], variants))
    if not unnamed:
        raise _no_kernels(module)
    names = distinct(site.name or "kernel" for site in unnamed)
    keys = distinct(site.key or "kernel" for site in unnamed)
    return [replace(s, name=n, key=k) for s, n, k in zip(unnamed, names, keys, strict=True)]


def _is_kernel(op: Op) -> bool:
    return op.name == "gpu.func" and bool(re.search(r"\bkernel\b", op.text))


def _no_kernels(module: Module) -> InputError:
    early = [op for op in module.ops if op.name in ("gpu.launch", "polygeist.gpu_wrapper")]
    if early:
        return InputError(
            f"line {early[0].line}: the kernel of this {early[0].name} is not outlined yet. "
            "Take the IR from later in the pipeline, as cgeist -S --emit-cuda prints it."
        )
    inner = [op for op in module.ops if not op.name.endswith("module") and not op.is_alias]
    line, what = (
        (inner[0].line, f"begins with {inner[0].name[:60]}, and") if inner else (1, "is empty, and")
    )
    return InputError(
        f"line {line}: this IR {what} has no gpu.func or {LAUNCH}, "
        "so it is not Polygeist's GPU output."
    )
