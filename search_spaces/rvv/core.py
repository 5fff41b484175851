"""A core's vector unit, and how long an instruction keeps it busy."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from search_spaces.errors import InputError
from search_spaces.rvv.instructions import Instruction
from search_spaces.target import Target

FAMILY = "rvv"
LINE_BYTES = 64
VLENS = tuple(2**power for power in range(7, 17))
_FIGURES = (
    "vlen",
    "issue_width",
    "skips_tail",
    "fast_fields",
    "moves_whole_segments",
    "scattered_tail",
    "paired_loads",
    "l1_bytes",
    "l1_ways",
    "conflict_cycles",
    "undisturbed_slowdown",
    "ordered_index_slowdown",
    "classes",
)


@dataclass(frozen=True)
class Rate:
    """The cycles of a class of instruction: a sum of terms, times the slowdowns that apply."""

    fixed: float
    register: float
    element: float
    pair: float
    """For each pair of a source and a destination register, as in a crossbar."""
    level: float
    """For each level of a tree over the elements."""
    e64: float
    masked: float

    def cycles(self, terms: Sequence[float]) -> float:
        figures = (self.fixed, self.register, self.element, self.pair, self.level)
        return sum(figure * term for figure, term in zip(figures, terms, strict=True))


def rate_terms(form: Instruction, width: int, elements: float, vlen: int) -> tuple[float, ...]:
    """What the first five figures of a Rate multiply."""
    registers = elements * width / vlen
    # Each register of indices is a pass over the table. For bytes, 16-bit ones double the passes.
    passes = elements * max(width, form.register_index_bits) / vlen
    return 1.0, registers, elements, registers * passes, math.log2(max(elements, 1))


@dataclass(frozen=True, eq=False)
class Core:
    vlen: int
    issue_width: int
    skips_tail: bool
    fast_fields: int
    moves_whole_segments: bool
    scattered_tail: float
    paired_loads: int
    l1_bytes: int
    l1_ways: int
    conflict_cycles: float
    undisturbed_slowdown: float
    ordered_index_slowdown: float
    classes: Mapping[str, Rate]

    def vlmax(self, ratio: float) -> int:
        return int(self.vlen / ratio)

    def cost_class(self, instruction: Instruction) -> str:
        """Segments with many fields move as strided accesses do."""
        slow = instruction.fields > self.fast_fields
        return instruction.cost_class.replace("segment", "strided" if slow else "segment")

    def access_kind(self, instruction: Instruction, *, updates: bool) -> str:
        """The way through memory that an instruction takes; empty if it is only arithmetic.

        In a loop that `updates` a table, an indexed store goes back to what was just loaded.
        """
        cost_class = self.cost_class(instruction)
        if instruction.addressing == "indexed":
            return "update" if instruction.is_store and updates else "indexed"
        if instruction.addressing == "strided":
            return "strided"
        if cost_class.startswith("strided"):
            return "slow_segment"
        if cost_class.startswith("segment"):
            return "segment"
        return cost_class if cost_class in ("load", "store") else ""

    def paid_lanes(self, form: Instruction, vlmax: int, vl: int) -> float:
        tail = self.scattered_tail if self.cost_class(form).startswith("strided") else 1
        lanes = vl if self.skips_tail else vl + tail * (vlmax - vl)
        if form.addressing == "strided" and not form.is_store and form.fields <= self.fast_fields:
            return lanes - min(lanes, self.paired_loads) / 2
        return lanes

    def _plain_cycles(self, form: Instruction, width: int, lanes: float) -> float:
        cost_class = self.cost_class(form)
        rate = self.classes[cost_class]
        every_field = rate_terms(form, width, lanes * form.fields, self.vlen)
        if form.fields == 1 or not cost_class.startswith("strided"):
            return rate.cycles(every_field)
        way = "store" if form.is_store else "load"
        each_segment = rate.cycles(rate_terms(form, width, lanes, self.vlen))
        if self.moves_whole_segments:
            return max(each_segment, self.classes[way].cycles(every_field))
        if form.fields > self.fast_fields:
            return rate.cycles(every_field)
        registers = lanes * form.fields * width / self.vlen
        return each_segment + self.classes[f"segment_{way}"].register * registers

    def reachable_lines(self, stride: int) -> int:
        """The lines of L1 that addresses so many bytes apart can use."""
        way_bytes = max(self.l1_bytes // self.l1_ways, LINE_BYTES)
        spacing = max(math.gcd(stride, way_bytes), LINE_BYTES)
        return way_bytes // spacing * self.l1_ways

    def stride_cycles(self, stride: int, n: int) -> float:
        """What each of `n` elements loses where their stride crowds them into a few sets of L1.

        As everywhere, the cache's size is no limit, so only lines that it could hold are counted.
        """
        wanted = min(n, self.reachable_lines(LINE_BYTES))
        crowded_out = max(wanted - self.reachable_lines(stride), 0) if stride else 0
        return self.conflict_cycles * crowded_out / wanted

    def busy_cycles(
        self, instruction: Instruction, width: int, vlmax: int, vl: int, *, masked: bool = False
    ) -> float:
        rate = self.classes[self.cost_class(instruction)]
        cycles = self._plain_cycles(instruction, width, self.paid_lanes(instruction, vlmax, vl))
        cycles *= (rate.e64 if width == 64 else 1) * (rate.masked if masked else 1)
        if instruction.index_bits and instruction.ordered:
            cycles *= self.ordered_index_slowdown
        return max(cycles, 1.0)


def figures(target: Target) -> dict[str, Any]:
    """All that a Core takes from its target."""
    return {name: target.fields[name] for name in _FIGURES}


@lru_cache(maxsize=64)
def core_of(target: Target) -> Core:
    return _core(json.dumps(figures(target)))


@lru_cache(maxsize=64)
def _core(text: str) -> Core:
    """Targets that differ only in their coefficients share a Core, and so what is cached on it."""
    given = json.loads(text)
    if given["vlen"] not in VLENS:
        raise InputError(f"vlen is {given['vlen']}, but must be a power of two from 128 to 65,536.")
    classes = {name: Rate(**rate) for name, rate in given.pop("classes").items()}
    for name, rate in classes.items():
        if not (rate.fixed or rate.register or rate.element or rate.pair or rate.level):
            raise InputError(f'classes.{name} has no figures. Give some, or say base = "x60".')
    return Core(**given, classes=classes)
