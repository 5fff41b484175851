"""A study's two answers for each kernel: among its variants, and among all blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.emit.outputs import Tuned
from search_spaces.errors import InputError
from search_spaces.fields import Config
from search_spaces.vortex.polygeist.reader import Kernel, Reading, read_ir
from search_spaces.vortex.problems import Block
from search_spaces.vortex.space import ANY_BLOCK, VARIANTS_ONLY

WINNING_MARGIN = 1e-3
"""Enough to survive Polygeist's averaging in single precision."""


def block_of(config: Config) -> Block:
    return config["block_x"], config["block_y"]


def among_variants(tuned: Tuned) -> list[Case]:
    if tuned.context.options["blocks"] == "all":
        return list(tuned.alternatives.get(VARIANTS_ONLY, ()))
    return [case for case in tuned.cases if case.entry.problem["variants"]]


def among_all(tuned: Tuned) -> list[Case]:
    if tuned.context.options["blocks"] == "all":
        return list(tuned.cases)
    free = [case for case in tuned.cases if not case.entry.problem["variants"]]
    return [*tuned.alternatives.get(ANY_BLOCK, ()), *free]


def costs(case: Case) -> dict[Block, float]:
    """With the winner strictly the least, though a tie may have kept a slightly slower default."""
    found = {block_of(tally.config): tally.cost for tally in case.evidence.usable.values()}
    winner = block_of(case.evidence.winner.config)
    rivals = (cost * (1 - WINNING_MARGIN) for block, cost in found.items() if block != winner)
    return found | {winner: min([found[winner], *rivals])}


@dataclass(frozen=True)
class Choice:
    kernel: Kernel
    cycles: Mapping[int, float]
    """By the index of each variant that can launch, summed over the study's sizes."""

    @property
    def variant(self) -> int:
        return min(self.cycles, key=self.cycles.__getitem__)


@dataclass(frozen=True)
class DecidedFile:
    path: Path
    output_name: str
    reading: Reading
    choices: Sequence[Choice]
    """Of the kernels that have a variant which can launch at every size."""


def has_ir(tuned: Tuned) -> bool:
    return bool(tuned.output_names(".mlir"))


def decided(tuned: Tuned, format_name: str) -> list[DecidedFile]:
    """The study's IR files, with the choice for each of their kernels."""
    if not has_ir(tuned):
        raise InputError(f'format "{format_name}" needs Polygeist\'s .mlir file as the workload.')
    files = []
    for path, name in tuned.output_names(".mlir").items():
        readings = [read_ir(path, dims) for dims in tuned.every_dims]
        files.append(DecidedFile(path, name, readings[0], _choices(tuned, readings)))
    return files


def _choices(tuned: Tuned, readings: Sequence[Reading]) -> list[Choice]:
    cases = {key(case.entry.problem): case for case in among_variants(tuned)}
    choices = []
    for at_each_size in zip(*(reading.kernels for reading in readings), strict=True):
        cycles = []
        for kernel in at_each_size:
            case = cases.get(key(tuned.context.space.problem(kernel.columns)))
            by_block = costs(case) if case else {}
            cycles.append({kernel.blocks.index(block): cost for block, cost in by_block.items()})
        shared = [index for index in cycles[0] if all(index in each for each in cycles)]
        if shared:
            totals = {index: sum(each[index] for each in cycles) for index in shared}
            choices.append(Choice(at_each_size[0], totals))
    return choices
