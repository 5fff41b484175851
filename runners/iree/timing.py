"""Runs a compiled op on a device: once for its result, and under IREE's benchmark tool."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from runners.iree.devices import tool
from runners.iree.kinds import Bytes, Operand
from runners.iree.texts import FUNCTION, shape_text
from runners.processes.programs import Finished, run_process

DISPATCHES = 16
"""Run in one call, so that the host's cost of a call is a small part of each time."""
REPEAT_FLAG = f"--iree-hal-benchmark-dispatch-repeat-count={DISPATCHES}"
SAMPLE_S = 0.05
_MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}


class DeviceError(Exception):
    def __init__(self, done: Finished) -> None:
        super().__init__(done.log)
        self.timed_out = done.timed_out


def write_inputs(operands: Sequence[Operand], folder: Path) -> list[str]:
    """The flags that pass them."""
    flags = []
    for position, operand in enumerate(operands):
        operand.values.tofile(path := folder / f"input{position}.bin")
        flags.append(f"--input={shape_text(operand.values.shape)}x{operand.element}=@{path}")
    return flags


def parse_times(report: str) -> list[float]:
    """Microseconds a dispatch for each repetition in the tool's JSON, without its aggregates."""
    runs = (run for run in json.loads(report)["benchmarks"] if run["run_type"] == "iteration")
    return [run["real_time"] * _MICROSECONDS[run["time_unit"]] for run in runs]


@dataclass(frozen=True)
class Device:
    uri: str
    timeout: float

    def _call(self, name: str, module: Path, *flags: str) -> Finished:
        common = (f"--device={self.uri}", f"--module={module}", f"--function={FUNCTION}")
        done = run_process([tool(name) or name, *common, *flags], timeout=self.timeout)
        if not done.ok:
            raise DeviceError(done)
        return done

    def result(self, module: Path, inputs: Sequence[str]) -> Bytes:
        out = module.with_suffix(".bin")
        self._call("iree-run-module", module, *inputs, f"--output=@{out}")
        return np.fromfile(out, np.uint8)

    def times(self, module: Path, inputs: Sequence[str], repeats: int) -> list[float]:
        """The module must have been compiled with REPEAT_FLAG."""
        done = self._call(
            "iree-benchmark-module",
            module,
            *inputs,
            f"--batch_size={DISPATCHES}",
            f"--benchmark_repetitions={repeats}",
            f"--benchmark_min_time={SAMPLE_S}s",
            f"--benchmark_min_warmup_time={SAMPLE_S}",
            "--benchmark_format=json",
        )
        try:
            times = parse_times(done.stdout)
        except (ValueError, KeyError):
            raise DeviceError(done) from None
        if not times or min(times) <= 0:
            raise DeviceError(done)
        return times
