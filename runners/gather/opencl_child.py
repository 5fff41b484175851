"""The OpenCL calls. They run in a child, so that a driver's crash or hang loses one batch only."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl

from search_spaces.configs import Array
from search_spaces.fields import JsonObject
from search_spaces.gather.indices import indices
from search_spaces.gather.problems import Gather

cl: Any = pyopencl
MOST_INDEX_BYTES = 2**26
PERIOD = 1_000_003
"""The data repeats after this many elements. It is prime, so that rows differ."""
_TYPES = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}


def _device(wanted: str) -> Any:
    if not wanted and os.environ.get("PYOPENCL_CTX"):
        return cl.create_some_context(interactive=False).devices[0]
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    matching = [each for each in devices if wanted.lower() in f"{each.name} {_name(each)}".lower()]
    if not matching:
        listed = ", ".join(map(_name, devices)) or "none"
        raise LookupError(f'no device\'s name holds "{wanted}"; there are: {listed}')
    return max(matching, key=lambda each: bool(each.type & cl.device_type.GPU))


def _name(device: Any) -> str:
    is_amd = "cl_amd_device_attribute_query" in device.extensions
    return str((is_amd and device.board_name_amd) or device.name).strip()


def describe(device: Any) -> dict[str, Any]:
    arch = device.name.partition(":")[0] if device.name.startswith("gfx") else "unknown"
    if "cl_nv_device_attribute_query" in device.extensions:
        arch = f"sm_{device.compute_capability_major_nv}{device.compute_capability_minor_nv}"
    return {
        "name": _name(device),
        "driver": device.driver_version,
        "arch": arch,
        "cus": device.max_compute_units,
        "clock_mhz": device.max_clock_frequency,
        "max_threads": device.max_work_group_size,
    }


class _Bench:
    def __init__(self, device: Any, g: Gather, launches: int) -> None:
        stored = g.outer * g.rows * g.inner * g.step
        largest = max(
            stored * g.element_bytes, g.elements * g.element_bytes, g.picks * g.index_bytes
        )
        if largest > device.max_mem_alloc_size:
            raise MemoryError(f"a buffer of {largest:,} bytes is more than the device allows")
        context, dtype = cl.Context([device]), np.dtype(f"u{g.element_bytes}")
        self._queue = cl.CommandQueue(
            context, properties=cl.command_queue_properties.PROFILING_ENABLE
        )
        sizes = {
            "ROWS": g.rows,
            "INNER": g.inner,
            "PICKS": g.picks,
            "STEP": g.step,
            "ELEMENTS": g.elements,
        }
        position = "uint" if max(stored, g.elements) < 2**31 else "ulong"
        options = [f"-DElement={_TYPES[g.element_bytes]}", f"-DPosition={position}"]
        options += [f"-D{name}={size}" for name, size in sizes.items()]
        source = Path(__file__).with_name("kernels.cl").read_text()
        program = cl.Program(context, source).build(options)
        self._kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        # Zero marks an output that was never written.
        data = np.resize(
            np.random.default_rng(0).integers(1, np.iinfo(dtype).max, PERIOD, dtype), stored
        )
        # Each launch gets its own indices, or else one would warm the cache for the next.
        self._sets = int(np.clip(MOST_INDEX_BYTES // (g.picks * g.index_bytes), 1, launches))
        picks = indices(g, np.arange(g.picks), np.arange(self._sets)[:, None])
        picks = np.broadcast_to(picks, (self._sets, g.picks)) - g.rows * (
            np.arange(g.picks) % 3 == 1
        )
        view = data[:: g.step].reshape(g.outer, g.rows, g.inner)
        self._expected: Array = np.take(view, picks[0], axis=1).ravel()
        given = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        self._data, self._picks = (cl.Buffer(context, given, hostbuf=x) for x in (data, picks))
        self._output = cl.Buffer(context, cl.mem_flags.READ_WRITE, self._expected.nbytes)
        self._picks_a_set, self._launched = g.picks, 0

    def _launch(self, launch: JsonObject, index_set: int) -> float:
        first = np.uint64(index_set * self._picks_a_set)
        sizes = (launch["threads"],), (launch["block_size"],)
        kernel = self._kernels[launch["kernel"]]
        event = kernel(self._queue, *sizes, self._data, self._picks, first, self._output)
        event.wait()
        return float(max(event.profile.end - event.profile.start, 1) / 1e3)

    def time_us(self, launch: JsonObject) -> float:
        self._launched += 1
        return self._launch(launch, self._launched % self._sets)

    def check(self, launch: JsonObject) -> dict[str, Any]:
        found = np.zeros_like(self._expected)
        try:
            cl.enqueue_copy(self._queue, self._output, found)
            self._launch(launch, 0)
            cl.enqueue_copy(self._queue, found, self._output)
        except cl.Error as error:
            return {"status": "failed", "log": str(error)}
        if wrong := np.count_nonzero(found != self._expected):
            return {"status": "wrong_result", "log": f"{wrong:,} elements differ from numpy.take."}
        return {"status": "ok", "samples": []}


def measure(
    device: Any, gather: Gather, launches: Sequence[Mapping[str, Any]], warmup: int, repeats: int
) -> list[dict[str, Any]]:
    """Every round runs each launch once, in a new order, so that drift falls on all alike."""
    bench = _Bench(device, gather, len(launches) * (warmup + repeats))
    answers, rng = list(map(bench.check, launches)), np.random.default_rng(0)
    sound = [i for i, answer in enumerate(answers) if answer["status"] == "ok"]
    for number in range(warmup + repeats):
        for i in rng.permutation(sound).tolist():
            us = bench.time_us(launches[i])
            answers[i]["samples"] += [us] * (number >= warmup)
    return answers


def on_device(wanted: str, task: Callable[[Any], Any]) -> tuple[Any, str]:
    """The task's answer on the device of that name, or None and why there is none."""
    try:
        return task(_device(wanted)), ""
    except (cl.Error, LookupError, MemoryError, RuntimeError) as error:
        return None, str(error) or type(error).__name__
