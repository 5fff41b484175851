"""Ends our children when this process ends, even by SIGKILL.

A small process reads their ids from a pipe, which closes however we die. The kernel's own signal
on a parent's death would reach no grandchild.
"""

import os
import sys
import threading
import time
from contextlib import suppress

POLL_S = 0.5
MARK = "AUTOTUNE_CHILD"
_PROGRAM = """
import contextlib, glob, os, signal, sys
groups, mark = set(), None
for line in sys.stdin.buffer:
    sign, value = line[:1], line[1:-1]
    if sign == b"-":
        groups.discard(int(value))
    elif sign == b"+":
        groups.add(int(value))
        mark = None
    else:
        mark = value
for path in glob.glob("/proc/[0-9]*/environ") if mark else ():
    with contextlib.suppress(OSError), open(path, "rb") as file:
        if mark in file.read():
            groups.add(os.getpgid(int(path.split("/")[2])))
for group in groups:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
"""

_lock = threading.Lock()
_pipe: int | None = None


def start() -> None:
    """Once for the process, in a session of its own, so that no terminal's signal reaches it."""
    global _pipe
    with _lock:
        if _pipe is not None:
            return
        theirs, _pipe = os.pipe()
        files = [
            (os.POSIX_SPAWN_DUP2, theirs, 0),
            (os.POSIX_SPAWN_CLOSE, 1),
            (os.POSIX_SPAWN_CLOSE, 2),
        ]
        arguments = [sys.executable, "-ISc", _PROGRAM]
        try:
            os.posix_spawn(sys.executable, arguments, os.environ, file_actions=files, setsid=True)
        finally:
            os.close(theirs)


def expect() -> dict[str, str]:
    """Gives a mark for the next child's environment, to find it by if we die before `guard`."""
    mark = os.urandom(16).hex()
    _tell(f"?{MARK}={mark}\n".encode())
    return {MARK: mark}


def guard(group: int) -> None:
    _tell(b"+%d\n" % group)


def release(group: int) -> None:
    _tell(b"-%d\n" % group)


def _tell(line: bytes) -> None:
    if _pipe is not None:
        with suppress(BrokenPipeError):
            os.write(_pipe, line)


def end_with(parent: int) -> None:
    """For a pool's worker process, which is in no group of its own for a warden to end."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _forget() -> None:
    """A forked copy of this process would keep the pipe open, and gets a warden of its own."""
    global _lock, _pipe
    if _pipe is not None:
        os.close(_pipe)
    _lock, _pipe = threading.Lock(), None


os.register_at_fork(after_in_child=_forget)
