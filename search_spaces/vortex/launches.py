"""A kernel launched with many blocks at once: what each thread does, and how blocks are placed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Bools, Configs, Floats, Ints
from search_spaces.errors import InputError, at
from search_spaces.expressions.tree import Expression, evaluate, to_python
from search_spaces.fields import LARGEST_SIZE, Problem
from search_spaces.vortex.accesses import LOCAL_SPACE, MOST_COUNT, Stride, parse_accesses
from search_spaces.vortex.machine import Machine
from search_spaces.vortex.problems import ACCESS_COLUMNS, formula, formulas

DISPATCHER_VERSION = 2
"""Of the hardware scheduler's limits. A new one retires only the results that rest on them."""
THREAD_STATE_BYTES = 28
"""A thread's block index, thread index and group, which the software scheduler keeps in memory."""
BLOCK_INDEX_WORDS = 3
ADDRESS_OPS_PER_ACCESS = 2


@dataclass(frozen=True)
class Stream:
    """One entry of `loads` or `stores`, with a value for each launch."""

    is_store: bool
    is_local: bool
    bytes: int
    x: Ints
    y: Ints
    count: Floats


@dataclass(frozen=True)
class Launches:
    problem: Problem
    machine: Machine
    block_x: Ints
    block_y: Ints

    @classmethod
    def of(cls, problem: Problem, machine: Machine, configs: Configs) -> "Launches":
        none = np.zeros(0, dtype=np.int64)
        return cls(
            problem, machine, *(configs.columns.get(n, none) for n in ("block_x", "block_y"))
        )

    def __len__(self) -> int:
        return len(self.block_x)

    def _evaluate(self, expression: Expression) -> Any:
        sizes = {name: self.problem[name] for name in ("items_x", "items_y")}
        values = sizes | {"block_x": self.block_x, "block_y": self.block_y}
        return np.broadcast_to(evaluate(expression, values), len(self))

    def _numbers(self, expression: Expression, low: float = 0) -> Floats:
        try:
            values = self._evaluate(expression).astype(float)
        except (ValueError, OverflowError):
            values = np.full(len(self), np.nan)
        for index in np.flatnonzero(~((values >= low) & (values <= MOST_COUNT))):
            raise InputError(
                f'"{to_python(expression)[:80]}" is not a number from {low:g} to {MOST_COUNT:g} '
                f"for block {self.block_x[index]}x{self.block_y[index]}."
            )
        return np.asarray(values)

    def count(self, name: str) -> Floats:
        """A numeric column, or what `by_block` puts in its place."""
        if expression := formulas(self.problem.get("by_block", "")).get(name):
            with at(name):
                return self._numbers(expression)
        return np.full(len(self), float(self.problem[name]))

    @cached_property
    def items(self) -> tuple[Ints, Ints]:
        x, y = (np.ceil(self.count(name)).clip(1, LARGEST_SIZE) for name in ("items_x", "items_y"))
        return x.astype(np.int64), y.astype(np.int64)

    @cached_property
    def local_bytes(self) -> Ints:
        return np.ceil(self.count("local_bytes")).astype(np.int64)

    @cached_property
    def barriers(self) -> Floats:
        return self.count("barriers")

    @cached_property
    def streams(self) -> list[Stream]:
        return [stream for name in ACCESS_COLUMNS for stream in self._streams(name)]

    def _streams(self, name: str) -> Iterator[Stream]:
        expression = formulas(self.problem.get("by_block", "")).get(name)
        texts = self._evaluate(expression) if expression else np.full(1, self.problem[name])
        items_x, items_y = self.items
        with at(name):
            for text in dict.fromkeys(texts.tolist()):
                for access in parse_accesses(str(text)):
                    x = self._strides(access.x, 1)
                    y = self._strides(access.y, np.where(items_y > 1, x * items_x, 0))
                    # Polygeist grows a block past its source's size by putting whole source
                    # blocks side by side along x, so that y is the contiguous direction.
                    turned = (items_y == 1) & (self.block_y > 1) & (y == 0)
                    x, y = np.where(turned, x * self.block_y, x), np.where(turned, x, y)
                    given = access.count
                    count = self._numbers(formula(given)) if isinstance(given, str) else given
                    counts = np.broadcast_to(count * (texts == text), len(self))
                    x, y = x.clip(max=LARGEST_SIZE), y.clip(max=LARGEST_SIZE)
                    is_local = access.space == LOCAL_SPACE
                    yield Stream(name == "stores", is_local, access.bytes, x, y, counts)

    def _strides(self, stride: Stride, assumed: Ints | int) -> Ints:
        values = (
            self._numbers(formula(stride), -MOST_COUNT)
            if isinstance(stride, str)
            else np.broadcast_to(assumed if stride is None else stride, len(self))
        )
        return np.abs(values).clip(max=LARGEST_SIZE).astype(np.int64)

    @cached_property
    def int_ops(self) -> Floats:
        """Less those that compute addresses, which a compiler folds into the accesses."""
        accesses = sum(stream.count for stream in self.streams)
        return np.maximum(self.count("int_ops") - ADDRESS_OPS_PER_ACCESS * accesses, 0)

    @cached_property
    def float_ops(self) -> Floats:
        return self.count("float_ops")

    @cached_property
    def uses_local(self) -> Bools:
        touched = [stream.count > 0 for stream in self.streams if stream.is_local]
        return np.asarray(np.any([self.local_bytes > 0, *touched], axis=0))

    @cached_property
    def threads(self) -> Ints:
        return self.block_x * self.block_y

    @cached_property
    def packed(self) -> Bools:
        """The software scheduler runs blocks of one thread side by side, a block to a lane."""
        return np.asarray((self.threads == 1) & self.machine.software)

    @cached_property
    def folded(self) -> Bools:
        """A block that overhangs a 2-D problem is laid over the items as one flat range."""
        x, y = self.items
        return (self.block_x >= 2 * x) | (self.block_y >= 2 * y)

    @cached_property
    def blocks(self) -> Ints:
        x, y = self.items
        tiled = ceil_div(x, self.block_x) * ceil_div(y, self.block_y)
        return np.asarray(np.where(self.folded, ceil_div(x * y, self.threads), tiled))

    @cached_property
    def warps_per_block(self) -> Ints:
        return np.asarray(ceil_div(self.threads, self.machine.threads))

    @cached_property
    def resident(self) -> Ints:
        """Blocks on a core at once; warps of them, where they are packed."""
        by_warps = self.machine.warps // self.warps_per_block
        if self.machine.software:
            return by_warps
        # The dispatcher gives each block whole lines of local memory.
        line = self.machine.line_bytes
        taken = np.minimum(ceil_div(self.local_bytes, line) * line, self.machine.local_bytes)
        by_memory = self.machine.local_bytes // np.maximum(taken, 1)
        by_slots = np.where(self.needs_slot, self.machine.slots, by_warps)
        return np.asarray(np.minimum(np.minimum(by_warps, by_memory), by_slots))

    @cached_property
    def needs_slot(self) -> Bools:
        return (self.barriers > 0) & (self.warps_per_block > 1)

    @cached_property
    def groups(self) -> Ints:
        """What the scheduler hands out: blocks, or warps of packed blocks."""
        return np.where(self.packed, ceil_div(self.blocks, self.machine.threads), self.blocks)

    @cached_property
    def active_cores(self) -> Ints:
        warps = self.groups.clip(max=LARGEST_SIZE) * self.warps_per_block.clip(max=LARGEST_SIZE)
        return np.asarray(np.minimum(ceil_div(warps, self.machine.warps), self.machine.cores))

    @cached_property
    def groups_per_core(self) -> Ints:
        """On the core that has most."""
        return np.asarray(ceil_div(self.groups, self.active_cores))


def fields_read(machine: Machine) -> dict[str, Any]:
    """What a cost depends on. The clock and the faults change none."""
    unread = ("clock_mhz", "local_wrap_fault", "uneven_grid_fault")
    read = {name: value for name, value in vars(machine).items() if name not in unread}
    return read if machine.software else read | {"dispatcher_version": DISPATCHER_VERSION}
