"""The OpenCL calls. They run in a child, so that a driver's crash or hang loses one batch only."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import pyopencl

from runners.gather.opencl_source import build_options, entry_name, program_text
from search_spaces.configs import Array
from search_spaces.fields import JsonObject
from search_spaces.gather.indices import indices
from search_spaces.gather.problems import Gather

cl: Any = pyopencl
MOST_INDEX_BYTES = 2**26
PERIOD = 1_000_003
"""The data repeats after this many elements. It is prime, so that rows differ."""


@cache
def _device(wanted: str) -> Any:
    if not wanted and os.environ.get("PYOPENCL_CTX"):
        return cl.create_some_context(interactive=False).devices[0]
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    matching = [each for each in devices if wanted.lower() in f"{each.name} {_name(each)}".lower()]
    if not matching:
        listed = ", ".join(map(_name, devices)) or "none"
        raise LookupError(f'no device\'s name holds "{wanted}"; there are: {listed}')
    return max(matching, key=lambda each: bool(each.type & cl.device_type.GPU))


def _is_amd(device: Any) -> bool:
    return "cl_amd_device_attribute_query" in device.extensions


def _name(device: Any) -> str:
    return str((_is_amd(device) and device.board_name_amd) or device.name).strip()


def describe(device: Any) -> dict[str, Any]:
    arch = device.name.partition(":")[0] if device.name.startswith("gfx") else "unknown"
    if "cl_nv_device_attribute_query" in device.extensions:
        arch = f"sm_{device.compute_capability_major_nv}{device.compute_capability_minor_nv}"
    # AMD reports the size that it prefers, 256, as the limit of a block. That of one side is true.
    most = device.max_work_item_sizes[0] if _is_amd(device) else device.max_work_group_size
    return {
        "name": _name(device),
        "driver": device.driver_version,
        "arch": arch,
        "cus": device.max_compute_units,
        "clock_mhz": device.max_clock_frequency,
        "max_threads": most,
    }


@cache
def _queue(device: Any) -> Any:
    profiled = cl.command_queue_properties.PROFILING_ENABLE
    return cl.CommandQueue(cl.Context([device]), properties=profiled)


def _read_only(device: Any, values: Array) -> Any:
    given = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(_queue(device).context, given, hostbuf=values)


class _Table:
    """The data on the host and on the device. Problems that follow each other often share it."""

    def __init__(self, device: Any, elements: int, element_bytes: int) -> None:
        self._device, self._elements = device, elements
        self._dtype = np.dtype(f"u{element_bytes}")

    @cached_property
    def values(self) -> Array:
        # Zero marks an output that was never written.
        period = np.random.default_rng(0).integers(
            1, np.iinfo(self._dtype).max, PERIOD, self._dtype
        )
        return np.resize(period, self._elements)

    @cached_property
    def buffer(self) -> Any:
        return _read_only(self._device, self.values)


# A table is filled only when it is used, by which time the one before it has been freed.
_table = lru_cache(maxsize=1)(_Table)


class _Bench:
    def __init__(self, device: Any, g: Gather, launches: Sequence[JsonObject], rounds: int) -> None:
        largest = max(max(g.stored_elements, g.elements) * g.element_bytes, g.picks * g.index_bytes)
        if largest > device.max_mem_alloc_size:
            raise MemoryError(f"a buffer of {largest:,} bytes is more than the device allows")
        self._queue, self._usual_block = _queue(device), device.max_work_group_size
        text = program_text(launches, self._usual_block)
        program = cl.Program(self._queue.context, text).build(build_options(g))
        self._kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        table = _table(device, g.stored_elements, g.element_bytes)
        # Each launch gets its own indices, or else one would warm the cache for the next.
        fitting = MOST_INDEX_BYTES // (g.picks * g.index_bytes)
        self._sets = int(np.clip(fitting, 1, len(launches) * rounds))
        picks = indices(g, np.arange(g.picks), np.arange(self._sets)[:, None])
        picks = np.broadcast_to(picks, (self._sets, g.picks)) - g.rows * (
            np.arange(g.picks) % 3 == 1
        )
        view = table.values[:: g.step].reshape(g.outer, g.rows, g.inner)
        self._expected: Array = np.take(view, picks[0], axis=1).ravel()
        self._data, self._picks = table.buffer, _read_only(device, picks)
        self._output = cl.Buffer(
            self._queue.context, cl.mem_flags.READ_WRITE, self._expected.nbytes
        )
        self._picks_a_set, self._launched = g.picks, 0

    def _launch(self, launch: JsonObject, index_set: int) -> float:
        first = np.uint64(index_set * self._picks_a_set)
        sizes = (launch["threads"],), (launch["block_size"],)
        kernel = self._kernels[entry_name(launch, self._usual_block)]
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
    bench = _Bench(device, gather, launches, warmup + repeats)
    answers, rng = list(map(bench.check, launches)), np.random.default_rng(0)
    sound = [i for i, answer in enumerate(answers) if answer["status"] == "ok"]
    for number in range(warmup + repeats):
        for i in rng.permutation(sound).tolist():
            us = bench.time_us(launches[i])
            if number >= warmup:
                answers[i]["samples"].append(us)
    return answers


def on_device(wanted: str, task: Callable[[Any], Any]) -> tuple[Any, str]:
    """The task's answer on the device of that name, or None and why there is none."""
    try:
        return task(_device(wanted)), ""
    except (cl.Error, LookupError, MemoryError, RuntimeError) as error:
        return None, str(error) or type(error).__name__
