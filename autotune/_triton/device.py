"""All that touches a GPU: its name, waiting for it, and timing a launch on it."""

import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import torch
import triton

from autotune._core.warning import warn_once

INTERPRETER = "interpreter"
WARM_UP_S = 0.025
IDLE_S = 0.05
"""After a pause this long, as for a build, the clocks may have dropped."""
MOST_SAMPLES = 5
ENOUGH_US = 2000
"""A timing ends once its samples add up to this."""
SPIN_CYCLES = 400_000
"""About 0.2 ms, in which the host has to queue the launch."""
LATE_TRIES = 4
SPIN_GROWTH = 4

_STICKY = re.compile(
    "illegal (memory access|instruction|address)|misaligned address|unspecified launch failure"
    "|device-side assert|memory access fault|launch timed out",
    re.IGNORECASE,
)
_LATE = (
    "a launch waits for the GPU, so its timings include the host's time. Unset "
    "CUDA_LAUNCH_BLOCKING, and read no tensor's value in a grid, a heuristic or a config's hook."
)

Prepared = Callable[[], AbstractContextManager[None]]
"""Resets the inputs on entry. It is not timed."""


@dataclass(frozen=True)
class Device:
    name: str
    is_gpu: bool = False
    """Whether it is one that `torch.cuda` drives, as AMD's are too."""
    shared_bytes: int | None = None

    @property
    def is_interpreter(self) -> bool:
        return self.name == INTERPRETER

    def wait(self) -> None:
        if self.is_gpu:
            torch.cuda.synchronize()

    def is_spoiled_by(self, error: Exception) -> bool:
        """Some errors make every later call in the process fail."""
        try:
            self.wait()
        except RuntimeError:
            return True
        return isinstance(error, RuntimeError) and bool(_STICKY.search(str(error)))


def device_finder(jitted: Any) -> Callable[[], int]:
    """What gives the number of the device that a launch goes to."""
    if isinstance(jitted, triton.JITFunction):
        finder: Callable[[], int] = triton.runtime.driver.active.get_current_device
        return finder
    return lambda: 0


def current_device(jitted: Any) -> Device:
    if not isinstance(jitted, triton.JITFunction):
        return Device(INTERPRETER)
    driver = triton.runtime.driver.active
    if not torch.cuda.is_available():
        target = driver.get_current_target()
        return Device(f"{target.backend} {target.arch}")
    number = driver.get_current_device()
    shared_bytes = driver.utils.get_device_properties(number)["max_shared_mem"]
    return Device(torch.cuda.get_device_name(number), is_gpu=True, shared_bytes=shared_bytes)


def is_capturing() -> bool:
    try:
        return bool(torch.cuda.is_current_stream_capturing())
    except RuntimeError:  # There is no GPU.
        return False


def host_us(prepared: Prepared, launch: Callable[[], None]) -> float:
    """For the interpreter, whose launch returns once it is done."""
    with prepared():
        start = time.perf_counter()
        launch()
        return (time.perf_counter() - start) * 1e6


class EventTimer:
    """Times single launches between two events, with nothing of theirs in L2."""

    def __init__(self) -> None:
        self._driver = triton.runtime.driver.active
        self._filler = self._driver.get_empty_cache_for_benchmark()
        self._spin_cycles = SPIN_CYCLES
        self._busy_at = -IDLE_S

    def samples_us(
        self, prepared: Prepared, launch: Callable[[], None], enough: float
    ) -> list[float]:
        """It stops after a first sample that is above `enough`."""
        if time.monotonic() - self._busy_at > IDLE_S:
            self._warm_up(prepared, launch)
        samples = [self._sample_us(prepared, launch)]
        while len(samples) < MOST_SAMPLES and sum(samples) < ENOUGH_US and min(samples) < enough:
            samples.append(self._sample_us(prepared, launch))
        self._busy_at = time.monotonic()
        return samples

    def _warm_up(self, prepared: Prepared, launch: Callable[[], None]) -> None:
        end = time.monotonic() + WARM_UP_S
        while time.monotonic() < end:
            with prepared():
                self._driver.clear_cache(self._filler)
                launch()
            torch.cuda.synchronize()

    def _sample_us(self, prepared: Prepared, launch: Callable[[], None]) -> float:
        """If the GPU reaches the first event before the second is queued, they time the host."""
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        spin_cycles = self._spin_cycles
        for _ in range(LATE_TRIES):
            with prepared():
                self._driver.clear_cache(self._filler)
                torch.cuda._sleep(spin_cycles)
                start.record()
                launch()
                end.record()
                is_late = start.query()
            torch.cuda.synchronize()
            if not is_late:
                # One slow moment of the host's should not lengthen every later spin.
                self._spin_cycles = max(spin_cycles // 2, SPIN_CYCLES)
                break
            spin_cycles *= SPIN_GROWTH
        else:
            warn_once("", _LATE)
        return float(start.elapsed_time(end)) * 1000
