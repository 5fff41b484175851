"""The `iree` runners: each compiles candidates, and they differ in where a cost comes from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from joblib import Parallel, delayed
from pydantic import Field, field_validator

from runners.mma.iree import compiler, timing
from runners.mma.iree.baseline import WITHOUT_DMA
from runners.mma.iree.building import build_schedule, objection, write_module
from runners.mma.iree.products import Product, canonical, obstacle
from runners.mma.simulator import MmaSimulator
from runners.runner import Outcome, Runner, Status, Trust
from runners.settings import Count, Seconds, Text, ToolSettings
from search_spaces.errors import InputError
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.files.sections import validated
from search_spaces.target import Target

VERSION = 2
"""Raise it when the attribute that a schedule becomes, or the verdict on it, changes."""


class Verifier(Runner):
    """Gives facts and a verdict, and no cost."""

    name = "iree"
    trust = Trust.BUILT_IN_SIMULATOR
    spread: Literal["threads", "none"] = "threads"

    def __init__(self, timeout: float = compiler.TIMEOUT_S) -> None:
        self._timeout, self._compiler = timeout, compiler.version()

    def identity(self, target: Target) -> JsonObject:
        flags = compiler.target_flags(target)
        return {"version": VERSION, "compiler": self._compiler, "flags": flags}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        return (self._compile(problem, target, config) for config in configs)

    def _compile(self, problem: Problem, target: Target, config: Config, *flags: str) -> Outcome:
        product = canonical(problem, target.fields["arch"])
        if reason := obstacle(product, target.fields["arch"]):
            return Outcome(Status.FAILED, log=reason)
        built = build_schedule(product, config, target, *flags, timeout=self._timeout)
        facts = {**built.facts, "compiler": self._compiler}
        # A compile that does not end would hang the user's build too, so a timeout vetoes as well.
        if built.error:
            return Outcome(Status.COMPILE_ERROR, facts=facts, log=built.error)
        if not built.applied:
            return Outcome(Status.FAILED, log="IREE rewrites the op, so that no rule matches it")
        reason = objection(problem, target, config, built.facts)
        return Outcome(Status.REJECTED if reason else Status.OK, facts=facts, log=reason)


class SimulatingRunner(Verifier):
    """With no GPU, what compiles well is costed by the built-in simulator."""

    accuracy = MmaSimulator.accuracy

    def identity(self, target: Target) -> JsonObject:
        return {**super().identity(target), "simulator": MmaSimulator().identity(target)}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for config, outcome in zip(configs, super().run(problem, target, configs), strict=True):
            if outcome.status == Status.OK:
                (simulated,) = MmaSimulator().run(problem, target, [config])
                outcome = replace(outcome, cost=simulated.cost)
            yield outcome


class TimingRunner(Verifier):
    """Compiles a batch in parallel, and then has the device to itself for each candidate."""

    trust = Trust.HARDWARE
    spread = "none"

    def __init__(self, device: timing.Device, repeats: int) -> None:
        super().__init__(device.timeout)
        self._device, self._repeats, self.noisy = device, repeats, repeats > 1

    def identity(self, target: Target) -> JsonObject:
        return {**super().identity(target), "dispatches": timing.DISPATCHES}

    def _compile_default(self, source: Path, target: Target, *flags: str) -> None:
        # Without DMA, the default crashes less and shares less with the candidates that it checks.
        done = compiler.compile_file(source, *compiler.target_flags(target), WITHOUT_DMA, *flags)
        if not done.ok:
            raise timing.DeviceError(done)

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        if not configs:
            return
        product = canonical(problem, target.fields["arch"])
        with compiler.scratch() as folder:
            inputs = timing.write_inputs(product, folder)
            expected = self._default_result(product, target, inputs, folder)
            modules = [folder / f"candidate{number}.vmfb" for number in range(len(configs))]
            outcomes = Parallel(-1, prefer="threads")(
                delayed(self._compile)(problem, target, config, timing.REPEAT_FLAG, "-o", str(out))
                for config, out in zip(configs, modules, strict=True)
            )
            for outcome, module in zip(outcomes, modules, strict=True):
                is_built = outcome.status == Status.OK
                yield self._measure(outcome, module, inputs, expected) if is_built else outcome

    def _default_result(
        self, product: Product, target: Target, inputs: Sequence[str], folder: Path
    ) -> Any:
        module = folder / "default.vmfb"
        try:
            self._compile_default(write_module(product, folder), target, "-o", str(module))
            return self._device.result(module, inputs)
        except timing.DeviceError as error:
            raise InputError(
                f"IREE's default for {target.name} does not run on {self._device.uri}. If that is "
                f'another GPU, say device = "none" in [runner]. It ended with {error}'
            ) from None

    def _measure(
        self, built: Outcome, module: Path, inputs: Sequence[str], expected: Any
    ) -> Outcome:
        try:
            if wrong := np.count_nonzero(self._device.result(module, inputs) != expected):
                log = f"{wrong} of {expected.size} results differ from the default schedule's"
                return replace(built, status=Status.WRONG_RESULT, log=log)
            samples = self._device.times(module, inputs, self._repeats)
        except timing.DeviceError as error:
            status = Status.TIMEOUT if error.timed_out else Status.FAILED
            return replace(built, status=status, log=str(error))
        return replace(built, cost=float(np.median(samples)), samples=samples)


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


def make_runner(settings: Given, _folder: Path) -> Runner:
    given = validated(IreeSettings, dict(settings))
    found = () if given.device == "none" else timing.hip_devices()
    if found:
        uri = found[0] if given.device == "auto" else given.device
        return TimingRunner(timing.Device(uri, given.timeout), given.repeats)
    if given.device.startswith("hip"):
        raise InputError(
            "IREE finds no GPU here (see `iree-run-module --list_devices=hip`). "
            'Say device = "none" to compile without timing.'
        )
    return SimulatingRunner(given.timeout)
