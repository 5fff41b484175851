"""The sizes with which a host function launches its kernels."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from search_spaces.errors import InputError
from search_spaces.ir.mlir_ops import Op
from search_spaces.ir.mlir_tokens import VALUE
from search_spaces.vortex.polygeist import affine, descs, values
from search_spaces.vortex.polygeist.module import Module, parameters
from search_spaces.vortex.polygeist.sites import LAUNCH, Site, Variant, known_block
from search_spaces.vortex.polygeist.sizes import Sizes
from search_spaces.vortex.polygeist.values import Value
from search_spaces.vortex.problems import LARGEST_BLOCK_SIDE, Block

_OPEN = (Value(),) * 3


@dataclass(frozen=True)
class Call:
    """One variant's launch."""

    grid: Sequence[Value] = _OPEN
    sides: Sequence[Value] = _OPEN
    arguments: Sequence[Value] = ()
    dynamic_local: Value | None = None

    @property
    def block(self) -> Block | None:
        """None where it is set at run time. A third side is folded into the second."""
        x, y, z = (side.constant or 0 for side in self.sides)
        is_sound = min(x, y, z) > 0 and max(x, y * z) <= LARGEST_BLOCK_SIDE
        return (x, y * z) if is_sound else None

    @property
    def blocks(self) -> int | None:
        return math.prod(max(side.constant or 0, 0) for side in self.grid) or None

    @property
    def items(self) -> tuple[int, int] | None:
        """A grid's side that is a size divided by the block's, rounded up, gives back the size."""
        if not (self.block and self.blocks):
            return None
        covered, counts = [], {axis: side.constant or 1 for axis, side in enumerate(self.grid)}
        for own, side in enumerate(self.block):
            divides = (a for a in counts if (self.grid[a].quotient or (0, 0))[1] == side > 1)
            axis = next(divides, own)
            numerator, divisor = self.grid[axis].quotient or (0, 0)
            count = counts.pop(axis, None)
            covered.append(
                numerator - side + 1 if count and divisor == side else side * (count or 1)
            )
        return covered[0], covered[1] * math.prod(counts.values())


def _call(launch: Op, known: Mapping[str, Value]) -> Call:
    def group(pattern: str) -> list[Value]:
        found = re.search(pattern, launch.text, re.DOTALL)
        return [known.get(name, Value()) for name in re.findall(VALUE, found[1] if found else "")]

    grid, sides = group(r"blocks\s+in\s*\((.*?)\)"), group(r"threads\s+in\s*\((.*?)\)")
    arguments, local = group(r"\bargs\s*\((.*)"), group(rf"dynamic_shared_memory_size\s+({VALUE})")
    if launch.is_generic:
        given = values.operands(launch, known)
        # Only a dynamic size of local memory can come between the threads and the arguments.
        first = (
            7
            if re.search(rf"array<i32: 0(, 1){{6}}(, 0)*, 1, {len(given) - 7}\b", launch.text)
            else 6
        )
        grid, sides, local, arguments = given[:3], given[3:6], given[6:first], given[first:]
    if len(grid) != 3 or len(sides) != 3:
        raise InputError(f"line {launch.line}: this {LAUNCH} lacks three blocks and three threads.")
    return Call(grid, sides, arguments, local[0] if local else None)


def calls(module: Module, site: Site, sizes: Sizes) -> list[Call]:
    """One for each variant."""
    found: Mapping[Op, Call] = {}
    if site.host:
        given = tuple(sizes.given(name[1:]) for name in parameters(site.host))
        found = _host_calls(module, site.host, given)
    return [_sized(found[v.launch] if v.launch else Call(), v) for v in site.variants]


@lru_cache(maxsize=1)
def _host_calls(module: Module, host: Op, arguments: Sequence[int | None]) -> dict[Op, Call]:
    found, known = {}, dict[str, Value]()
    for name, given in zip(parameters(host), arguments, strict=True):
        known[name] = Value(given, needs=frozenset([name[1:]] * (given is None)))
    for op in host.walk():
        if op.name == LAUNCH:
            found[op] = _call(op, known)
        elif op.name == "affine.apply":
            known.update(dict.fromkeys(op.results, affine.applied(op, known, module.aliases)))
        elif op.results:
            known.update(dict.fromkeys(op.results, values.result(op, known)))
    return found


def _sized(call: Call, variant: Variant) -> Call:
    """Where the launch's own operands do not give the block, its kernel or its desc may."""
    stated = (variant.kernel and known_block(variant.kernel)) or descs.block(variant.desc)
    if call.block or not stated:
        return call
    return Call(call.grid, list(map(Value, stated)), call.arguments, call.dynamic_local)
