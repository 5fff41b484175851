"""Runs an outside program so that nothing it does can take the search down with it."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from weakref import WeakSet

from runners.processes import warden
from search_spaces.errors import InputError

MOST_OUTPUT_BYTES = 2**24
LOG_CHARACTERS = 2000

_starting = threading.Lock()
"""Held while a child starts, so that none slips past `Family.stop`."""
_running: dict[int, threading.Thread] = {}
"""The thread that started each program, by the program's id."""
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


NOT_STARTED = Finished(-signal.SIGKILL, False, "", "", 0)


class StoppedError(Exception):
    """This thread's search is over, so it may start nothing."""


class Program:
    """A program in a process group of its own. No shell is used, and `env` adds to ours."""

    def __init__(
        self,
        arguments: Sequence[str],
        *,
        stdin: str = "",
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.timed_out = False
        self._is_ended = False
        with ExitStack() as files:
            # Files, not pipes: a pipe stays open for as long as any grandchild holds it.
            given = files.enter_context(tempfile.TemporaryFile())
            self._out = files.enter_context(tempfile.TemporaryFile(buffering=0))
            self._err = files.enter_context(tempfile.TemporaryFile(buffering=0))
            given.write(stdin.encode())
            given.seek(0)
            with _starting:
                if threading.current_thread() in _stopped:
                    raise StoppedError
                warden.start()
                marked = os.environ | dict(env or {}) | warden.expect()
                self._since = time.perf_counter()
                self._process = _start(
                    arguments,
                    stdin=given,
                    stdout=self._out,
                    stderr=self._err,
                    cwd=cwd,
                    env=marked,
                    pass_fds=pass_fds,
                )
                _running[self._process.pid] = threading.current_thread()
                warden.guard(self._process.pid)
            self._files = files.pop_all()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def start_afresh(self) -> None:
        """Forgets the time so far and what it printed, for a program that takes many requests."""
        self._since = time.perf_counter()
        for file in (self._out, self._err):
            file.seek(0)
            file.truncate()

    @contextmanager
    def deadline(self, timeout: float) -> Iterator[None]:
        """Kills it if the block outlasts the timeout. Waiting with a timeout would poll."""

        def expire() -> None:
            self.timed_out = True
            _end_group(self._process.pid)

        timer = threading.Timer(timeout, expire)
        timer.daemon = True
        try:
            timer.start()
            yield
        finally:
            timer.cancel()

    def wait(self) -> None:
        self._process.wait()

    def finish(self) -> Finished:
        """Ends it and whatever it started, and tells how it went."""
        self._end()
        seconds = time.perf_counter() - self._since
        stdout, stderr = _tail(self._out), _tail(self._err)
        return Finished(self._process.returncode, self.timed_out, stdout, stderr, seconds)

    def close(self) -> None:
        self._end()
        self._files.close()

    def _end(self) -> None:
        # Once only: afterwards its id may be another process's.
        if not self._is_ended:
            _end_group(self._process.pid)
            _running.pop(self._process.pid, None)
            warden.release(self._process.pid)
            self._is_ended = True
            self._process.wait()


def run_process(
    arguments: Sequence[str],
    *,
    timeout: float,
    stdin: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Finished:
    """Runs a program to its end. Whatever it started ends with it."""
    try:
        program = Program(arguments, stdin=stdin, cwd=cwd, env=env)
    except StoppedError:
        return NOT_STARTED
    with closing(program):
        with program.deadline(timeout):
            program.wait()
        return program.finish()


def _start(arguments: Sequence[str], **keys: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(arguments, start_new_session=True, **keys)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f'"{arguments[0]}" cannot be started: {cause}.') from None


class Family:
    """This thread and the pools' threads that it starts from now on, with their programs.

    Other threads may be running studies of their own, and are left alone.
    """

    def __init__(self) -> None:
        self._head = threading.current_thread()
        self._strangers = WeakSet(threading.enumerate())

    def _has(self, thread: threading.Thread | None) -> bool:
        while thread is not None and thread not in self._strangers:
            # A thread of the pools that joblib uses knows the one that started it.
            thread = getattr(thread, "_parent", None)
            if thread is self._head:
                return True
        return False

    def stop(self) -> None:
        """Ends the programs that the pools' threads wait on. Those threads start no more."""
        with _starting:
            members = list(filter(self._has, threading.enumerate()))
            _stopped.update(members)
            for leader, thread in list(_running.items()):
                if thread in members:
                    _end_group(leader)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MOST_OUTPUT_BYTES))
    return file.read(MOST_OUTPUT_BYTES).decode(errors="replace").replace("\0", "\ufffd")
