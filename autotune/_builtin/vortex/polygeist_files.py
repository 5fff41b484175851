"""The choice in the two forms that Polygeist's pipeline reads: profiles, and the IR itself."""

import logging

from autotune._builtin.vortex.answers import block_of, costs, decided
from autotune._tables.emit.outputs import Tuned
from search_spaces.errors import at
from search_spaces.vortex.machine import machine_of
from search_spaces.vortex.polygeist.profiles import profile_files
from search_spaces.vortex.polygeist.stripping import keep_only

log = logging.getLogger("autotune")


def profile_folder(tuned: Tuned) -> str:
    return f"{tuned.stem}_pgo"


def write_profiles(tuned: Tuned) -> dict[str, str]:
    hertz, files = machine_of(tuned.context.target).hertz, dict[str, str]()
    for kernel, case in decided(tuned, "pgo")[1]:
        seconds = {kernel.blocks.index(block): cost / hertz for block, cost in costs(case).items()}
        files |= profile_files(kernel, seconds)
    return {f"{profile_folder(tuned)}/{name}": text for name, text in files.items()}


def write_ir(tuned: Tuned) -> dict[str, bytes]:
    reading, found = decided(tuned, "mlir")
    choices = [(k, k.blocks.index(block_of(case.evidence.winner.config))) for k, case in found]
    chosen = {kernel.site.key for kernel, _ in choices}
    for kernel in reading.kernels:
        if choices and len(kernel.blocks) > 1 and kernel.site.key not in chosen:
            name, target = kernel.site.name, tuned.context.target.name
            log.warning("%s has no usable variant on %s, so the IR keeps them all.", name, target)
    with at(tuned.workload):
        return {f"{tuned.stem}.mlir": keep_only(reading.module, choices)} if choices else {}
