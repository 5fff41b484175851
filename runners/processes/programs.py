"""Runs an outside program so that nothing it does can take the search down with it."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from weakref import WeakSet

from search_spaces.errors import InputError

MOST_OUTPUT_BYTES = 2**24
LOG_CHARACTERS = 2000

_starting = threading.Lock()
"""Held while a child starts, so that none slips past `stop_children`."""
_running: set[int] = set()
_pooled: WeakSet[threading.Thread] = WeakSet()
_stopped: WeakSet[threading.Thread] = WeakSet()


@dataclass(frozen=True)
class Finished:
    returncode: int
    timed_out: bool
    stdout: str
    stderr: str
    seconds: float

    @property
    def ok(self) -> bool:
        return not self.returncode and not self.timed_out

    @property
    def log(self) -> str:
        """How it ended, and the last of what it printed."""
        if self.timed_out:
            ending = f"timed out after {self.seconds:.3g} s"
        elif self.returncode < 0:
            ending = f"killed by signal {-self.returncode} ({signal.strsignal(-self.returncode)})"
        else:
            ending = f"exit status {self.returncode}"
        printed = (text.strip()[-LOG_CHARACTERS:] for text in (self.stdout, self.stderr))
        return "\n".join([ending, *filter(None, printed)])


def run_process(
    arguments: Sequence[str],
    *,
    timeout: float,
    stdin: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Finished:
    """No shell is used, and `env` adds to ours. Whatever the program started ends with it."""
    with ExitStack() as stack:
        # Files, not pipes: a pipe stays open for as long as any grandchild holds it.
        given, out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(stdin.encode())
        given.seek(0)
        with _starting:
            if threading.current_thread() in _stopped:
                return Finished(-signal.SIGKILL, False, "", "", 0)
            start = time.perf_counter()
            child = _start(
                arguments,
                stdin=given,
                stdout=out,
                stderr=err,
                cwd=cwd,
                env=os.environ | dict(env or {}),
            )
            _running.add(child.pid)
        timed_out = _wait(child, timeout)
        seconds = time.perf_counter() - start
        return Finished(child.returncode, timed_out, _tail(out), _tail(err), seconds)


def _start(arguments: Sequence[str], **keys: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(arguments, start_new_session=True, **keys)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f'"{arguments[0]}" cannot be started: {cause}.') from None


def _wait(child: subprocess.Popen[bytes], timeout: float) -> bool:
    """Whether it ran out of time. A timer is used because waiting with a timeout polls."""
    late = threading.Event()

    def expire() -> None:
        late.set()
        _end_group(child.pid)

    timer = threading.Timer(timeout, expire)
    timer.daemon = True
    try:
        timer.start()
        child.wait()
    finally:
        timer.cancel()
        _end_group(child.pid)
        _running.discard(child.pid)
        child.wait()
    return late.is_set()


def join_pool() -> None:
    """Marks this thread as one that only works for a search, and ends with it."""
    _pooled.add(threading.current_thread())


def stop_children() -> None:
    """Ends the programs that other threads are waiting on, which Ctrl-C does not reach.

    A pool's threads start no more after it.
    """
    with _starting:
        _stopped.update(_pooled)
        for leader in list(_running):
            _end_group(leader)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MOST_OUTPUT_BYTES))
    return file.read(MOST_OUTPUT_BYTES).decode(errors="replace").replace("\0", "\ufffd")
