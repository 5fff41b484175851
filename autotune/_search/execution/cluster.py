"""Spreads evaluations over an existing Dask cluster, through joblib.

joblib's own Dask backend runs tasks in the driver when the cluster has one thread, and waits for
ever once a task's workers are gone. This one does neither.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import ParallelBackendBase

from autotune._search.execution.workers import MOST_JOBS, Arrivals, Task, Workers, evaluate
from runners.generic.function import FunctionRunner
from runners.processes.isolated import Isolated
from runners.runner import Runner, Trust
from runners.settings import LONGEST_WAIT_S
from search_spaces.errors import InputError, missing_extra
from search_spaces.target import Target

CONNECT_TIMEOUT_S = 10
PATIENCE_S = 20
"""How long a study waits for a worker to come back when it has none."""


def _workers(client: Any, resources: Mapping[str, int]) -> list[Mapping[str, Any]]:
    every = client.scheduler_info(n_workers=-1)["workers"].values()
    return [worker for worker in every if resources.keys() <= worker["resources"].keys()]


def _lacking(resources: Mapping[str, int]) -> InputError:
    flags = "".join(f' --resources "{name}=1"' for name in resources)
    return InputError(
        f"the cluster has no worker{''.join(f' with {name}' for name in resources)}. Results so "
        f"far are stored. Start one with: dask worker ADDRESS{flags}"
    )


class _Backend(ParallelBackendBase):  # type: ignore[misc]
    supports_retrieve_callback = True

    def __init__(self, client: Any, resources: Mapping[str, int]) -> None:
        super().__init__(nesting_level=0)
        self._client, self._resources = client, resources
        self._futures: list[Any] = []
        self._over, self._stranded = threading.Event(), False

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(n_jobs, 2)

    def start_call(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    def stop_call(self) -> None:
        self._over.set()

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        future = self._client.submit(func, pure=False, resources=self._resources or None)
        self._futures.append(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        from distributed import KilledWorker

        if out.cancelled():
            lost = InputError("the scheduler is gone. Results so far are stored.")
            raise _lacking(self._resources) if self._stranded else lost
        try:
            return out.result()
        except KilledWorker:
            raise InputError("workers keep dying. Results so far are stored.") from None

    def abort_everything(self, ensure_ready: bool = True) -> None:
        self._over.set()
        if self._client.status == "running":
            self._client.cancel(self._futures)

    def _watch(self) -> None:
        seen = time.monotonic()
        while not self._over.wait(1) and self._client.status == "running":
            try:
                seen = time.monotonic() if _workers(self._client, self._resources) else seen
            except OSError:
                continue
            if time.monotonic() - seen > PATIENCE_S:
                self._stranded = True
                self.abort_everything()


class Cluster(Workers):
    def __init__(self, client: Any, jobs: int | None) -> None:
        threads = sum(worker["nthreads"] for worker in _workers(client, {}))
        super().__init__(jobs or min(max(threads, 1), MOST_JOBS))
        self._client = client

    def shares_out(self, runner: Runner) -> bool:
        # A timing runner that wants whole batches must still run where its device is.
        return runner.spread != "none" or runner.local_target() is not None

    def start(self, tasks: Sequence[Task], runner: Runner, target: Target) -> Arrivals:
        resources = {target.name: 1} if runner.trust == Trust.HARDWARE else {}
        if not _workers(self._client, resources):
            raise _lacking(resources)
        if isinstance(runner, FunctionRunner):
            runner = Isolated(runner, LONGEST_WAIT_S)
        parallel = Parallel(
            self.jobs,
            backend=_Backend(self._client, resources),
            return_as="generator_unordered",
            pre_dispatch="all",
            batch_size=1,
        )
        arrivals: Arrivals = parallel(delayed(evaluate)(task, runner, target) for task in tasks)
        return arrivals


@contextmanager
def cluster(address: str, jobs: int | None) -> Iterator[Workers]:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise missing_extra("dask", "--scheduler") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler {address} cannot be reached: {error}") from None
    with client:
        yield Cluster(client, jobs)
