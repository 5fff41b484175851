"""Builds, checks and times a kernel's configs on the arguments of one launch."""

import contextvars
import math
import os
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
import triton

from autotune._search.online.limits import LIMIT, MEMORY
from autotune._search.online.session import SpoiledError
from autotune._triton.calls import Call, pointers_in
from autotune._triton.checking import Checker
from autotune._triton.device import Device, EventTimer, host_us
from autotune._triton.settings import Settings
from autotune._triton.snapshot import Snapshot
from runners.runner import Outcome, Status

QUANTILES = (0.5, 0.2, 0.8)
LEAST_US = 1e-6
MOST_BUILDERS = 16


def _compile(kernel: Any, call: Call, config: Any) -> Any:
    """A descriptor's block shape is part of a build, and a config's hook is what sets it."""
    options = config.all_kwargs()
    if config.pre_hook:
        config.pre_hook(call.named | options)
    return kernel.fn.run(*call.args, **{**call.kwargs, "warmup": True}, **options)


def compile_all(kernel: Any, call: Call, configs: Sequence[Any]) -> list[Any]:
    """Side by side. Each gives its compiled kernel or its error, and None under the interpreter."""

    def caught(action: Callable[[], Any]) -> Any:
        try:
            return action()
        except Exception as error:
            return error

    def together() -> list[Any]:
        with (
            ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_BUILDERS)) as pool,
            triton.AsyncCompileMode(pool, ignore_errors=True),
        ):
            begun = [caught(partial(_compile, kernel, call, config)) for config in configs]
            return [caught(each.result) if hasattr(each, "result") else each for each in begun]

    # Triton allows one such mode in a context, and the caller may be inside their own.
    return contextvars.Context().run(together)


def build_outcome(built: Any, device: Device) -> Outcome:
    if isinstance(built, Exception):
        return _failure(built, Status.COMPILE_ERROR)
    shared = getattr(getattr(built, "metadata", None), "shared", None)
    if shared is None:
        return Outcome()
    if shared > (device.shared_bytes or math.inf):
        error = triton.OutOfResources(shared, device.shared_bytes, "shared memory")
        return _failure(error, Status.COMPILE_ERROR)
    limit = {LIMIT: device.shared_bytes} if device.shared_bytes else {}
    return Outcome(facts={MEMORY: shared, **limit})


def _failure(error: Exception, status: Status) -> Outcome:
    # A compiler's error opens with the source, and ends with what is wrong.
    cause = getattr(error.__cause__ or error, "error_message", None) or error.__cause__ or error
    log = f"{type(error).__name__}: {cause}"
    if not isinstance(error, triton.OutOfResources):
        return Outcome(status, log=log)
    facts = {MEMORY: error.required, LIMIT: error.limit} if error.name == "shared memory" else {}
    return Outcome(Status.COMPILE_ERROR, facts=facts, log=log)


class KernelBench:
    """Configs are given by their keys in `live`. `restore` gives the caller's tensors back."""

    def __init__(
        self,
        kernel: Any,
        call: Call,
        live: Mapping[str, Any],
        device: Device,
        settings: Settings,
        *,
        has_dot: bool,
    ) -> None:
        self._kernel, self._call, self._live, self._device = kernel, call, live, device
        self._reference = settings.reference
        self._do_bench = vars(kernel).get("do_bench", kernel._do_bench)
        if not (self._do_bench or device.is_gpu or device.is_interpreter):
            self._do_bench = kernel.do_bench
        # An error of the caller's earlier kernels must not be taken for a config's.
        device.wait()
        self._timer = EventTimer() if device.is_gpu and not self._do_bench else None
        self._snapshot = Snapshot(pointers_in(call.named))
        self.checker = Checker(self._snapshot, settings.tolerance, has_dot=has_dot)
        self.first_is_reference = settings.reference is None
        self.glances = self._timer is not None
        self.errors: dict[str, Exception] = {}
        self.quantiles: dict[str, Any] = {}
        """What the user's `do_bench` returned."""
        self.skipped_zeroing: list[str] = []
        self._written: dict[str, list[str]] = {}

    def begin(self) -> None:
        kernel, snapshot = self._kernel, self._snapshot
        zeroed = () if kernel.user_defined_pre_hook else kernel.reset_to_zero
        for name in pointers_in({name: self._call.named.get(name) for name in zeroed}):
            snapshot.start_from(name, torch.zeros_like(snapshot.now(name)))
            if snapshot.starts_otherwise(name):
                self.skipped_zeroing.append(name)
        if self._reference:
            self.checker.ask(self._reference, self._call.named)

    def restore(self) -> None:
        self._snapshot.restore()

    def build(self, configs: Sequence[str]) -> list[Outcome]:
        if not configs:
            return []
        built = compile_all(self._kernel, self._call, [self._live[name] for name in configs])
        # A config's hook may have written to a tensor.
        self._snapshot.reset(self._snapshot.changed())
        for name, each in zip(configs, built, strict=True):
            if isinstance(each, Exception):
                self.errors[name] = each
        outcomes = [build_outcome(each, self._device) for each in built]
        for name, outcome in zip(configs, outcomes, strict=True):
            if outcome.status != Status.OK:
                self._announce(name)
                _say(f"Autotuning failed with {outcome.log}")
        return outcomes

    def _announce(self, config: str) -> None:
        _say(f"Autotuning kernel {self._kernel.base_fn.__name__} with config {self._live[config]}")

    def check(self, config: str) -> Outcome:
        self._announce(config)
        return self._guarded(config, partial(self._check, config))

    def time(self, config: str, enough: float) -> Outcome:
        return self._guarded(config, partial(self._time, config, enough))

    def _guarded(self, config: str, action: Callable[[], Outcome]) -> Outcome:
        try:
            outcome = action()
            self._device.wait()
        except torch.cuda.OutOfMemoryError:
            raise
        except Exception as error:
            if self._device.is_spoiled_by(error):
                raise SpoiledError(str(error).strip().partition("\n")[0]) from error
            self.errors[config] = error
            outcome = _failure(error, Status.FAILED)
        self._snapshot.reset(self._snapshot.changed())
        if outcome.status != Status.OK:
            _say(f"Autotuning failed with {outcome.log}")
        return outcome

    def _check(self, config: str) -> Outcome:
        snapshot = self._snapshot

        def run(look: Callable[[], None]) -> None:
            with self._prepared(config, snapshot.changed()):
                self._launch(config)
                self._device.wait()
                self._written[config] = snapshot.changed()
                look()

        if not self.checker.has_reference:
            self.checker.adopt(run)
            return Outcome()
        objection = self.checker.judge(run)
        return Outcome(Status.WRONG_RESULT, log=objection) if objection else Outcome()

    def _time(self, config: str, enough: float) -> Outcome:
        prepared = partial(self._prepared, config, self._written[config])
        launch = partial(self._launch, config)
        if self._timer:
            samples = self._timer.samples_us(prepared, launch, enough)
        elif self._do_bench:
            samples = [self._users_us(config)]
        else:
            samples = [host_us(prepared, launch)]
        if not all(map(math.isfinite, samples)):
            return Outcome(Status.FAILED, log=f"do_bench gave {samples[0]}")
        samples = [max(sample, LEAST_US) for sample in samples]
        return Outcome(cost=statistics.median(samples), samples=samples)

    def _users_us(self, config: str) -> float:
        """It times all that it is given, so a tensor is reset only if a second launch shows."""
        snapshot = self._snapshot
        accumulating: list[str] = []

        def call() -> None:
            with self._prepared(config, accumulating):
                self._launch(config)

        if self._written[config]:
            call()
            after_one = snapshot.copies(self._written[config])
            call()
            if snapshot.differs_from(after_one):
                accumulating += self._written[config]
            del after_one
        timing = self.quantiles[config] = self._do_bench(call, quantiles=QUANTILES)
        return float(timing[0] if isinstance(timing, Sequence) else timing) * 1000

    @contextmanager
    def _prepared(self, config: str, changed: Sequence[str]) -> Iterator[None]:
        """Triton's own hooks only zero and restore tensors, which the snapshot does for them."""
        kernel = self._kernel
        named = self._call.named | self._live[config].all_kwargs()
        self._snapshot.reset(changed)
        if kernel.user_defined_pre_hook:
            kernel.pre_hook(named)
        failure = None
        try:
            yield
        except Exception as error:
            failure = error
            raise
        finally:
            if kernel.user_defined_post_hook:
                kernel.post_hook(named, exception=failure)

    def _launch(self, config: str) -> None:
        """A config's hook is timed, since it comes with every launch."""
        live, call = self._live[config], self._call
        options = live.all_kwargs()
        if live.pre_hook:
            live.pre_hook(call.named | options)
        self._kernel.fn.run(*call.args, **call.kwargs, **options)


def _say(line: str) -> None:
    if triton.knobs.autotuning.print:
        print(line)
