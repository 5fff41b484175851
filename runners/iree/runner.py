"""The `iree` runners: each compiles candidates, and they differ in where a cost comes from."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from joblib import Parallel, delayed
from pydantic import Field, field_validator

from runners.iree import compiler, flags, timing
from runners.iree.building import WITHOUT_DMA, build_schedule, write_module
from runners.iree.devices import Gpu, NoDeviceError, find_gpu, hip_devices
from runners.iree.kinds import Bytes, OpKind
from runners.policy import SIMULATING, Policy
from runners.processes.turns import TURNS
from runners.runner import OnWorker, Outcome, Runner, Status, Trust
from runners.settings import Count, Seconds, Text, ToolSettings
from search_spaces.errors import InputError
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.files.sections import validated
from search_spaces.target import Target

VERSION = 2
"""Raise it when the attribute that a schedule becomes, or the verdict on it, changes."""
NO_WORKER = "no worker has a resource with the target's name."


class Verifier(Runner):
    """Gives facts and a verdict, and no cost."""

    name = "iree"
    trust = Trust.BUILT_IN_SIMULATOR
    spread: Literal["threads", "none"] = "threads"

    def __init__(self, kind: OpKind[Any], timeout: float = compiler.TIMEOUT_S) -> None:
        self._kind, self._timeout, self._compiler = kind, timeout, compiler.version()

    def identity(self, target: Target) -> JsonObject:
        return {"version": VERSION, **flags.identity(target), "compiler": self._compiler}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        return (self._compile(problem, target, config) for config in configs)

    def _compile(self, problem: Problem, target: Target, config: Config, *more: str) -> Outcome:
        kind, arch = self._kind, target.fields["arch"]
        if reason := kind.obstacle(kind.canonical(problem, arch), arch):
            return Outcome(Status.FAILED, log=reason)
        kernel = build_schedule(kind, problem, config, target, *more, timeout=self._timeout)
        facts = {**kernel.facts, "compiler": self._compiler}
        if given := flags.user_flags(target):
            facts["flags"] = " ".join(given)
        # A compile that does not end would hang the user's build too, so a timeout vetoes as well.
        if kernel.error:
            return Outcome(Status.COMPILE_ERROR, facts=facts, log=kernel.error)
        if not kernel.applied:
            cause = "IREE gives the op a ukernel or rewrites it, so that no rule matches it"
            return Outcome(Status.FAILED, log=cause)
        reason = kind.objection(problem, target, config, kernel.facts)
        return Outcome(Status.REJECTED if reason else Status.OK, facts=facts, log=reason)


class EstimatingRunner(Verifier):
    """With no GPU, what compiles well is costed by the space's simulator or model."""

    def __init__(
        self,
        kind: OpKind[Any],
        estimator: Runner,
        timeout: float = compiler.TIMEOUT_S,
        if_timed: Runner | None = None,
    ) -> None:
        super().__init__(kind, timeout)
        self._estimator, self.trust, self.accuracy = estimator, estimator.trust, estimator.accuracy
        self._if_timed = if_timed

    def placed(self, targets: Sequence[Target], on_worker: OnWorker) -> Runner:
        """A cluster may have the GPU that this machine lacks."""
        return self._if_timed.placed(targets, on_worker) if self._if_timed else self

    @property
    def policy(self) -> Policy:
        return SIMULATING

    def identity(self, target: Target) -> JsonObject:
        return {**super().identity(target), "simulator": self._estimator.identity(target)}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for config, outcome in zip(configs, super().run(problem, target, configs), strict=True):
            if outcome.status == Status.OK:
                (estimated,) = self._estimator.run(problem, target, [config])
                outcome = replace(outcome, cost=estimated.cost)
            yield outcome


class IreeSettings(ToolSettings):
    device: Text = "auto"
    timeout: Seconds = compiler.TIMEOUT_S
    repeats: Count = Field(default=5, ge=1, le=1000)

    @field_validator("device")
    @classmethod
    def _is_a_device(cls, given: str) -> str:
        if not re.fullmatch(r"auto|none|hip(://\S*)?", given):
            raise InputError(
                f'device must be "auto", "none" or a GPU such as "hip://0", not {given!r}.'
            )
        return given


class TimingRunner(Verifier):
    """Compiles a batch in parallel, and then has the device to itself for each candidate."""

    trust = Trust.HARDWARE
    spread = "none"
    needs_device = True

    def __init__(self, kind: OpKind[Any], estimator: Runner, settings: IreeSettings) -> None:
        super().__init__(kind, settings.timeout)
        self._estimator, self._settings, self.noisy = estimator, settings, settings.repeats > 1
        self._gpus: dict[str, Gpu] = {}
        """The one that each target's results are from, which may be on another machine."""

    def placed(self, targets: Sequence[Target], on_worker: OnWorker) -> Runner:
        for target in targets:
            if gpu := on_worker(target, self._finder(target)):
                self._gpus[target.name] = gpu
        return self if self._gpus or self._settings.device != "auto" else self.untimed(NO_WORKER)

    def untimed(self, reason: str) -> Runner:
        runner = EstimatingRunner(self._kind, self._estimator, self._timeout, if_timed=self)
        runner.accuracy = f"Nothing was timed: {reason} {runner.accuracy}"
        return runner

    def _finder(self, target: Target) -> Callable[[], Gpu]:
        return partial(find_gpu, self._settings.device, target.fields["arch"], flags.chip(target))

    def _gpu(self, target: Target) -> Gpu:
        if target.name not in self._gpus:
            self._gpus[target.name] = self._finder(target)()
        return self._gpus[target.name]

    def identity(self, target: Target) -> JsonObject:
        gpu = self._gpu(target)
        device = f"{gpu.name} ({gpu.arch})"
        return {**super().identity(target), "dispatches": timing.DISPATCHES, "device": device}

    def _device(self, target: Target) -> timing.Device:
        """This machine's own, since a worker has another than the one that was described."""
        here, described = self._finder(target)(), self._gpu(target)
        if (here.name, here.arch) != (described.name, described.arch):
            raise InputError(
                f"{target.name} is timed on {described.name}, but a worker has {here.name}. "
                "Give that worker another resource."
            )
        if compiler.version() != self._compiler:
            raise InputError(f"a worker has IREE {compiler.version()}, not {self._compiler}.")
        return timing.Device(here.uri, self._timeout)

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        if not configs:
            return
        device, operands = self._device(target), self._kind.operands(problem, target.fields["arch"])
        with compiler.scratch() as folder:
            inputs = timing.write_inputs(operands, folder)
            default = partial(self._default_result, problem, target, device, inputs, folder)
            judge = self._kind.judge(problem, operands, default)
            modules = [folder / f"candidate{number}.vmfb" for number in range(len(configs))]
            outcomes = Parallel(-1, prefer="threads")(
                delayed(self._compile)(problem, target, config, timing.REPEAT_FLAG, "-o", str(out))
                for config, out in zip(configs, modules, strict=True)
            )
            for outcome, module in zip(outcomes, modules, strict=True):
                is_built = outcome.status == Status.OK
                yield self._measure(outcome, device, module, inputs, judge) if is_built else outcome

    def _default_result(
        self,
        problem: Problem,
        target: Target,
        device: timing.Device,
        inputs: Sequence[str],
        folder: Path,
    ) -> Bytes:
        source, module = write_module(self._kind, problem, target, folder), folder / "default.vmfb"
        # Without DMA, the default crashes less and shares less with the candidates that it checks.
        given = (*flags.target_flags(target), WITHOUT_DMA, "-o", str(module))
        done = compiler.compile_file(source, *given, timeout=self._timeout)
        try:
            if not done.ok:
                raise timing.DeviceError(done)
            with TURNS.timing([device.uri]):
                return device.result(module, inputs)
        except timing.DeviceError as error:
            raise InputError(
                f"IREE's default for {target.name} does not run on {device.uri}, so no result can "
                f"be checked. It ended with {error}"
            ) from None

    def _measure(
        self,
        built: Outcome,
        device: timing.Device,
        module: Path,
        inputs: Sequence[str],
        judge: Callable[[Bytes], str],
    ) -> Outcome:
        try:
            with TURNS.timing([device.uri]):
                if mistake := judge(device.result(module, inputs)):
                    return replace(built, status=Status.WRONG_RESULT, log=mistake)
                samples = device.times(module, inputs, self._settings.repeats)
        except timing.DeviceError as error:
            status = Status.TIMEOUT if error.timed_out else Status.FAILED
            return replace(built, status=status, log=str(error))
        return replace(built, cost=float(np.median(samples)), samples=samples)


def make_runner(kind: OpKind[Any], estimator: Runner, settings: Given) -> Runner:
    given = validated(IreeSettings, dict(settings))
    if given.device == "none":
        return EstimatingRunner(kind, estimator, given.timeout)
    runner = TimingRunner(kind, estimator, given)
    if given.device == "auto":
        try:
            hip_devices()
        except NoDeviceError as error:
            return runner.untimed(str(error))
    return runner
