"""Finds and calls the installed `iree-compile`."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from runners.processes.programs import Finished, run_process
from search_spaces.errors import InputError, missing_extra

TESTED = (3, 14)
"""Earlier releases spell the flags and attributes otherwise."""
TIMEOUT_S = 120.0
WHOLE_MODEL_TIMEOUT_S = 1800.0
ERROR_CHARACTERS = 300
log = logging.getLogger("autotune")


@cache
def executable() -> str:
    """The binary itself, not its Python wrapper. IREE_TOOL_PATH names another build's folder."""
    try:
        from iree.compiler.tools.binaries import find_tool

        return str(find_tool("iree-compile"))
    except (ImportError, ValueError):
        raise missing_extra("iree", "Working with IREE") from None


def is_installed() -> bool:
    try:
        return bool(executable())
    except InputError:
        return False


@cache
def version() -> str:
    """Refuses a release that is known not to work, and warns of one that is untested."""
    printed = run_process([executable(), "--version"], timeout=TIMEOUT_S).stdout
    found = re.search(r"compiler version ((\d+)\.(\d+)\S*)", printed)
    tested = "{}.{}".format(*TESTED)
    if not found:
        log.warning("%s states no version. autotune is tested with IREE %s.", executable(), tested)
        return f"unknown, built at {Path(executable()).stat().st_mtime:.0f}"
    release = int(found[2]), int(found[3])
    if not TESTED <= release < (TESTED[0] + 1, 0):
        raise InputError(
            f"IREE {found[1]} is unsupported: autotune needs {tested} or a later {TESTED[0]}.x. "
            f'Run: pip install "iree-base-compiler=={tested}.*"'
        )
    if release != TESTED:
        log.warning("IREE %s is newer than %s, which autotune is tested with.", found[1], tested)
    return found[1]


def compile_file(source: Path, *flags: str, timeout: float = TIMEOUT_S) -> Finished:
    """On one thread, because the callers run a compile a core."""
    version()
    arguments = [executable(), str(source.absolute()), "--mlir-disable-threading", *flags]
    # Symbolizing a crash's stack takes seconds, and nobody reads it here.
    return run_process(arguments, timeout=timeout, env={"LLVM_DISABLE_SYMBOLIZATION": "1"})


def failure(done: Finished) -> str:
    """One line on why a compile failed."""
    if done.returncode > 0 and (error := re.search(r"error: (.*)", done.stderr)):
        return error[1][:ERROR_CHARACTERS]
    ending = done.log.partition("\n")[0]
    if done.returncode < 0 and not done.timed_out:
        return f"the compiler crashed: {ending}"
    lines = [] if done.timed_out else done.stderr.strip().splitlines()
    # A bad flag is named first, and anything else last.
    named = (line.partition("iree-compile: ")[2].partition("  Try:")[0] for line in lines)
    last = " ".join(filter(None, named)) or "".join(lines[-1:])
    return f"the compiler failed: {ending}. {last[:ERROR_CHARACTERS]}".rstrip(". ")


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="autotune-iree-") as folder:
        yield Path(folder)
