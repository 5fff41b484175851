"""Runs another runner in a child process, one candidate each, so that it may crash or hang."""

import pickle
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from runners.processes.programs import run_process
from runners.runner import Outcome, Runner, Status
from search_spaces.errors import InputError
from search_spaces.fields import Config, Problem
from search_spaces.target import Target

_CHILD = (
    "import sys; sys.path[:] = sys.argv[2:]; from runners.processes.isolated import serve; serve()"
)


class Isolated(Runner):
    spread = "threads"

    def __init__(self, inner: Runner, timeout: float) -> None:
        self._inner, self._timeout = inner, timeout
        self.name, self.trust = inner.name, inner.trust
        self.accuracy, self.noisy = inner.accuracy, inner.noisy

    def identity(self, target: Target) -> Mapping[str, Any]:
        return self._inner.identity(target)

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for config in configs:
            try:
                task = cloudpickle.dumps((self._inner, problem, target, config))
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(f"the function cannot be sent to a child: {error}.") from None
            with tempfile.TemporaryDirectory(prefix="autotune-") as folder:
                answer = Path(folder, "outcome")
                Path(folder, "task").write_bytes(task)
                arguments = [sys.executable, "-c", _CHILD, folder, *sys.path]
                ended = run_process(arguments, timeout=self._timeout)
                failure = Outcome(
                    Status.TIMEOUT if ended.timed_out else Status.FAILED, log=ended.log
                )
                outcome = (
                    pickle.loads(answer.read_bytes()) if ended.ok and answer.exists() else failure
                )
            yield outcome


def serve() -> None:
    """The child's side."""
    folder = Path(sys.argv[1])
    runner, problem, target, config = pickle.loads((folder / "task").read_bytes())
    (folder / "outcome").write_bytes(pickle.dumps(next(runner.run(problem, target, [config]))))
