"""Spreads evaluations over an existing Dask cluster.

It does not go through joblib, whose Dask backend runs tasks in the driver when the cluster has one
thread, and waits for ever once a task's workers are gone.
"""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import Any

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


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    if future.cancelled():
        raise InputError("the scheduler is gone. Results so far are stored.")
    try:
        return future.result()
    except KilledWorker:
        raise InputError("workers keep dying. Results so far are stored.") from None


class Cluster(Workers):
    def __init__(self, client: Any, jobs: int | None) -> None:
        threads = sum(worker["nthreads"] for worker in _workers(client, {}))
        super().__init__(jobs or min(max(threads, 1), MOST_JOBS))
        self._client = client

    def shares_out(self, runner: Runner) -> bool:
        # A timing runner that wants whole batches must still run where its device is.
        return runner.spread != "none" or runner.needs_device or runner.local_target() is not None

    def place(self, runner: Runner, targets: Sequence[Target]) -> Runner:
        return runner.placed(targets, self._on_worker)

    def _on_worker(self, target: Target, function: Callable[[], Any]) -> Any:
        resources = {target.name: 1}
        if not _workers(self._client, resources):
            return None
        future = self._client.submit(function, pure=False, resources=resources)
        finished: SimpleQueue[Any] = SimpleQueue()
        future.add_done_callback(finished.put)
        return _result(self._next(finished, resources))

    def start(self, tasks: Sequence[Task], runner: Runner, target: Target) -> Arrivals:
        resources = {target.name: 1} if runner.trust == Trust.HARDWARE else {}
        if not _workers(self._client, resources):
            raise _lacking(resources)
        if isinstance(runner, FunctionRunner):
            runner = Isolated(runner, LONGEST_WAIT_S)
        calls = [partial(evaluate, task, runner, target) for task in tasks]
        futures = [self._client.submit(call, pure=False, resources=resources) for call in calls]
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        return self._arrivals(futures, finished, resources)

    def _arrivals(
        self, futures: Sequence[Any], finished: SimpleQueue[Any], resources: Mapping[str, int]
    ) -> Arrivals:
        try:
            for _ in futures:
                yield _result(self._next(finished, resources))
        except BaseException:
            if self._client.status == "running":
                self._client.cancel(futures)
            raise

    def _next(self, finished: SimpleQueue[Any], resources: Mapping[str, int]) -> Any:
        """Waits for as long as a suitable worker is there, which Dask would not check."""
        last_seen = time.monotonic()
        while time.monotonic() - last_seen <= PATIENCE_S:
            with suppress(Empty):
                return finished.get(timeout=1)
            with suppress(OSError):
                if self._client.status == "running" and _workers(self._client, resources):
                    last_seen = time.monotonic()
        raise _lacking(resources)


@contextmanager
def cluster(address: str, jobs: int | None) -> Iterator[Workers]:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise missing_extra("dask", "--scheduler") from None
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler {address} cannot be reached: {error}") from None
    with client:
        yield Cluster(client, jobs)
