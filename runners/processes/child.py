"""Calls functions in a Python child, where a crash or a hang costs one call and no more.

Calls and answers travel pickled over a socket, so the child may print what it likes. A function
travels with cloudpickle: a nested one is sent whole, and the child imports only what it names.
That is how a library that may crash stays out of this process.
"""

import os
import pickle
import sys
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from runners.processes.programs import NOT_STARTED, Finished, Program, StoppedError
from runners.runner import Outcome, Status
from search_spaces.errors import InputError

Answer = TypeVar("Answer")

POLL_S = 0.1
_GOODBYE = b""
# The child gets our import path, so it finds the user's modules too. The folder that holds our
# package goes first only while that loads, so that no namesake on the path can stand in for it.
_START = """
import sys
descriptor, module, home, *path = sys.argv[1:]
sys.path[:] = [home, *path]
from importlib import import_module
serve = import_module(module).serve
sys.path[:] = path
serve(int(descriptor))
"""


class ChildError(Exception):
    """The child crashed, raised an exception, or ran out of time."""

    def __init__(self, ended: Finished) -> None:
        super().__init__(ended)
        self.ended = ended

    @property
    def outcome(self) -> Outcome:
        status = Status.TIMEOUT if self.ended.timed_out else Status.FAILED
        return Outcome(status, log=self.ended.log)


class Child:
    """Starts at the first call, and again after a failure. It serves one thread at a time."""

    def __init__(self, env: Mapping[str, str] | None = None) -> None:
        self._env = env
        self._process: _Process | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, such as a cluster's worker gets, starts a process of its own."""
        return Child, (self._env,)

    def call(self, function: Callable[[], Answer], *, timeout: float, last: bool = False) -> Answer:
        """The function's value, or a ChildError whose log holds what this call printed.

        After a `last` call the child exits, and the value counts only if it exits cleanly.
        """
        try:
            request = cloudpickle.dumps(function)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"the function cannot be sent to a child: {error}.") from None
        process = self._ready()
        try:
            answer: Answer = pickle.loads(process.exchange(request, timeout, last))
        except BaseException:
            self.close()
            raise
        if last:
            self.close()
        return answer

    def close(self) -> None:
        """Ends the process. So does dropping the Child, or the end of this program."""
        if self._process:
            self._process.close()
            self._process = None

    def _ready(self) -> "_Process":
        if self._process and self._process.program.is_running:
            self._process.program.start_afresh()
            return self._process
        self.close()
        try:
            self._process = _Process(self._env)
        except StoppedError:
            raise ChildError(NOT_STARTED) from None
        return self._process


def call_once(
    function: Callable[[], Answer], *, timeout: float, env: Mapping[str, str] | None = None
) -> Answer:
    """One call, in a child of its own."""
    return Child(env).call(function, timeout=timeout, last=True)


class _Process:
    def __init__(self, env: Mapping[str, str] | None) -> None:
        package = sys.modules[__name__.partition(".")[0]]
        home = Path(package.__path__[0]).parent
        self._connection, theirs = Pipe()
        with theirs:
            given = [theirs.fileno(), __name__, home, *sys.path]
            arguments = [sys.executable, "-c", _START, *map(str, given)]
            self.program = Program(arguments, env=env, pass_fds=[theirs.fileno()])
        self.close = weakref.finalize(self, _release, self.program, self._connection)

    def exchange(self, request: bytes, timeout: float, last: bool) -> bytes:
        answer = b""
        with self.program.deadline(timeout):
            with suppress(EOFError, OSError):
                self._connection.send_bytes(request)
                answer = self._receive()
                if last:
                    self._connection.send_bytes(_GOODBYE)
            if last or not answer:
                self.program.wait()
        if last or not answer or self.program.timed_out:
            ended = self.program.finish()
            if not (answer and ended.ok):
                raise ChildError(ended)
        return answer

    def _receive(self) -> bytes:
        # A process that the child forked keeps the socket open, so its end may never be read.
        while not self._connection.poll(POLL_S):
            if not self.program.is_running:
                break
        return self._connection.recv_bytes() if self._connection.poll() else b""


def _release(program: Program, connection: Connection) -> None:
    program.close()
    connection.close()


def serve(descriptor: int) -> None:
    """The child's side. An exception ends it, and leaves the traceback in its log."""
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    for request in iter(connection.recv_bytes, _GOODBYE):
        function = pickle.loads(request)
        answer = pickle.dumps(function())
        with suppress(ValueError, AttributeError):  # The function may have closed or replaced it.
            sys.stdout.flush()
        connection.send_bytes(answer)
