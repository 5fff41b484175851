"""Runs a compiled product on a device: once for its result, and under IREE's benchmark tool."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import numpy as np
from numpy.typing import NDArray

from runners.mma.iree.building import FUNCTION
from runners.mma.iree.products import Product
from runners.mma.iree.texts import argument_types
from runners.processes.programs import Finished, run_process

DISPATCHES = 16
"""Run in one call, so that the host's cost of a call is a small part of each time."""
REPEAT_FLAG = f"--iree-hal-benchmark-dispatch-repeat-count={DISPATCHES}"
SAMPLE_S = 0.05
LISTING_TIMEOUT_S = 30.0
_MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}
# The bits of 0, 1 and -1. Sums of their products are exact in any order, so results must be equal.
_PATTERNS: dict[str, NDArray[np.unsignedinteger]] = {
    "f32": np.array([0, 0x3F800000, 0xBF800000], np.uint32),
    "f16": np.array([0, 0x3C00, 0xBC00], np.uint16),
    "bf16": np.array([0, 0x3F80, 0xBF80], np.uint16),
    "i8": np.array([0, 1, 0xFF], np.uint8),
    "f8E4M3FN": np.array([0, 0x38, 0xB8], np.uint8),
    "f8E4M3FNUZ": np.array([0, 0x40, 0xC0], np.uint8),
    "f4E2M1FN": np.array([low | high << 4 for low in (0, 2, 10) for high in (0, 2, 10)], np.uint8),
    "f8E8M0FNU": np.array([127, 128], np.uint8),  # Scales of 1 and 2.
}


class DeviceError(Exception):
    def __init__(self, done: Finished) -> None:
        super().__init__(done.log)
        self.timed_out = done.timed_out


def tool(name: str) -> str | None:
    """The binary in the `iree-base-runtime` package, or else on the PATH."""
    package = find_spec("iree._runtime_libs") if find_spec("iree") else None
    folders = package.submodule_search_locations if package else None
    return (which(name, path=folders[0]) if folders else None) or which(name)


@cache
def hip_devices() -> tuple[str, ...]:
    if not (lister := tool("iree-run-module")):
        return ()
    done = run_process([lister, "--list_devices=hip"], timeout=LISTING_TIMEOUT_S)
    return tuple(word for word in done.stdout.split() if done.ok and word.startswith("hip://"))


def write_inputs(product: Product, folder: Path) -> list[str]:
    """Seeded random operands, and the flags that pass them."""
    rng, flags = np.random.default_rng(0), []
    for position, (shape, element) in enumerate(argument_types(product)):
        patterns, path = _PATTERNS[product.elements[position]], folder / f"input{position}.bin"
        patterns[rng.integers(len(patterns), size=math.prod(shape), dtype=np.uint8)].tofile(path)
        flags.append(f"--input={'x'.join([*map(str, shape), element])}=@{path}")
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

    def result(self, module: Path, inputs: Sequence[str]) -> NDArray[np.generic]:
        out = module.with_suffix(".npy")
        self._call("iree-run-module", module, *inputs, f"--output=@{out}")
        values: NDArray[np.generic] = np.load(out)
        return values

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
