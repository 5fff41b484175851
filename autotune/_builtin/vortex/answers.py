"""A study's two answers for each kernel: among its variants, and among all blocks."""

from collections.abc import Sequence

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


def has_ir(tuned: Tuned) -> bool:
    return tuned.workload is not None and tuned.workload.suffix.lower() == ".mlir"


def decided(tuned: Tuned, format_name: str) -> tuple[Reading, Sequence[tuple[Kernel, Case]]]:
    """The study's IR, and those of its kernels that have a variant which can launch."""
    if not (tuned.workload and has_ir(tuned)):
        raise InputError(f'format "{format_name}" needs Polygeist\'s .mlir file as the workload.')
    reading = read_ir(tuned.workload, tuned.dims)
    cases = {key(case.entry.problem): case for case in among_variants(tuned)}
    found = (
        (kernel, cases.get(key(tuned.context.space.problem(kernel.columns))))
        for kernel in reading.kernels
    )
    return reading, [(kernel, case) for kernel, case in found if case]
