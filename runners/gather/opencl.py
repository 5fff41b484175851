"""Times the gather kernels on a real device."""

import logging
import re
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import Field

from runners.processes.child import Child, ChildError
from runners.runner import Outcome, Runner, Status, Trust
from runners.settings import MOST_REPEATS, Count, Seconds, Text, ToolSettings, watched
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Configs
from search_spaces.errors import InputError, missing_extra
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.files.sections import validated
from search_spaces.gather.gpu import FAMILY, gpu_of
from search_spaces.gather.kernels import STOCK_BLOCK_SIZE, launches
from search_spaces.target import Target, load_target

VERSION = 2
# The built-in target that fills in what OpenCL does not tell, by the start of an architecture.
_NEAREST = {
    "gfx95": "mi355x",
    "gfx94": "mi300x",
    "gfx12": "gfx1201",
    "gfx1": "gfx1100",
    "sm_9": "h100",
    "sm_1": "h100",
    "sm_": "a100",
    "": "mi210",
}
# Where an SM holds fewer than 16 warps a scheduler, by NVIDIA's table of compute capabilities.
_WARPS = {"sm_75": 8} | dict.fromkeys(("sm_86", "sm_87", "sm_89", "sm_120", "sm_121"), 12)
# PoCL would otherwise compile every kernel again for every block size.
_CHILD_ENV = {"POCL_WORK_GROUP_SPECIALIZATION": "0"}
log = logging.getLogger("autotune")


class OpenClSettings(ToolSettings):
    device: Text = ""
    warmup: Count = Field(default=3, ge=0, le=MOST_REPEATS)
    repeats: Count = Field(default=15, ge=1, le=MOST_REPEATS)
    timeout: Seconds = 600


def device_target(device: JsonObject) -> Target:
    base = next(name for start, name in _NEAREST.items() if device["arch"].startswith(start))
    fields = load_target(FAMILY, base).fields
    told = {
        "description": f"{device['name']}, by OpenCL; its memory is described as {base}'s",
        "arch": device["arch"],
        "cus": device["cus"],
        "clock_ghz": device["clock_mhz"] / 1e3 or fields["clock_ghz"],
        "max_threads": min(device["max_threads"], STOCK_BLOCK_SIZE),
        "max_waves_per_simd": _WARPS.get(device["arch"], fields["max_waves_per_simd"]),
    }
    name = re.sub(r"[^a-z0-9]+", "-", device["name"].lower()).strip("-")
    return Target(name or "opencl", {**fields, **told})


@dataclass
class OpenClRunner(Runner):
    device: str
    warmup: int
    repeats: int
    timeout: float
    _warned: set[str] = field(default_factory=set)
    _child: Child = field(default_factory=lambda: Child(_CHILD_ENV))
    """One serves every problem, since starting a driver takes longer than most problems do."""

    name = "opencl"
    trust = Trust.HARDWARE
    spread = "none"

    def __post_init__(self) -> None:
        self.noisy = self.repeats > 1

    def _ask(self, task: Callable[[Any], Any]) -> tuple[Any, Outcome]:
        """What the task gives for the device in a child, or None and the failure."""
        wanted = self.device

        def in_child() -> tuple[Any, str]:
            from runners.gather.opencl_child import on_device

            return on_device(wanted, task)

        try:
            answer, complaint = self._child.call(in_child, timeout=self.timeout)
        except ChildError as error:
            return None, error.outcome
        return answer, Outcome(Status.FAILED, log=complaint)

    @cached_property
    def _described(self) -> Mapping[str, Any]:
        def task(device: Any) -> dict[str, Any]:
            from runners.gather.opencl_child import describe

            return describe(device)

        answer, failure = self._ask(task)
        if answer is None:
            raise InputError(
                f"OpenCL has no device to measure on: {failure.log}. Install the GPU's OpenCL "
                "driver, or Debian's pocl-opencl-icd to try it on the CPU."
            )
        return dict(answer)

    def local_target(self) -> Target:
        return device_target(self._described)

    def identity(self, target: Target) -> JsonObject:
        device, gpu = self._described, gpu_of(target)
        if gpu.cus != device["cus"] and target.name not in self._warned:
            self._warned.add(target.name)
            log.warning(
                "%s has %d CUs, but is being measured on %s, which has %d. Name no target to "
                "keep these timings under the device's own name.",
                *(target.name, gpu.cus, device["name"], device["cus"]),
            )
        return {
            "version": VERSION,
            "device": device["name"],
            "driver": device["driver"],
            "launch_cap": gpu.launch_cap,
            **watched(Path(__file__).parent, ["kernels.cl"]),
        }

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        if not configs:
            return
        each = launches(problem, target, Configs.from_rows(configs))
        threads = (ceil_div(each.threads, each.block_size) * each.block_size).tolist()
        sized = [{**config, "threads": n} for config, n in zip(configs, threads, strict=True)]
        gather, warmup, repeats = each.gather, self.warmup, self.repeats

        def task(device: Any) -> list[dict[str, Any]]:
            from runners.gather.opencl_child import measure

            return measure(device, gather, sized, warmup, repeats)

        answers, failure = self._ask(task)
        outcomes = list(map(_outcome, answers)) if answers else [failure] * len(configs)
        if any(outcome.status != Status.OK for outcome in outcomes):
            # A fault can spoil the driver's state, and the next problem must not pay for it.
            self._child.close()
        yield from outcomes


def _outcome(answer: JsonObject) -> Outcome:
    if samples := answer.get("samples"):
        return Outcome(cost=statistics.median(samples), samples=samples)
    return Outcome(Status(answer["status"]), log=answer["log"])


def create(settings: Given, folder: Path) -> OpenClRunner:
    if not find_spec("pyopencl"):
        raise missing_extra("opencl", "the opencl runner")
    given = validated(OpenClSettings, dict(settings))
    runner = OpenClRunner(given.device, given.warmup, given.repeats, given.timeout)
    runner.local_target()
    return runner
