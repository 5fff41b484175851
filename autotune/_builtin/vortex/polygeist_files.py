"""The choice in the two forms that Polygeist's pipeline reads: profiles, and the IR itself."""

import logging

from autotune._builtin.vortex.answers import DecidedFile, decided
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
    for file in decided(tuned, "pgo"):
        for choice in file.choices:
            seconds = {index: cycles / hertz for index, cycles in choice.cycles.items()}
            files |= profile_files(choice.kernel, seconds)
    return {f"{profile_folder(tuned)}/{name}": text for name, text in files.items()}


def write_ir(tuned: Tuned) -> dict[str, bytes]:
    files = decided(tuned, "mlir")
    return {file.output_name: _stripped(tuned, file) for file in files if file.choices}


def _stripped(tuned: Tuned, file: DecidedFile) -> bytes:
    chosen = {choice.kernel.site.key for choice in file.choices}
    for kernel in file.reading.kernels:
        if len(kernel.blocks) > 1 and kernel.site.key not in chosen:
            name, target = kernel.site.name, tuned.context.target.name
            log.warning("%s has no usable variant on %s, so the IR keeps them all.", name, target)
    with at(file.path):
        return keep_only(file.reading.module, [(c.kernel, c.variant) for c in file.choices])
