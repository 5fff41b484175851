"""A gather takes a launch, one trip through memory, and then as long as its slowest unit."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cost_models.gather.traffic import touched_bytes, traffic
from cost_models.model import Breakdown, Term
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.gather.gpu import SECTION, Gpu, Rates, rates_of
from search_spaces.gather.kernels import Launches, identity, launches
from search_spaces.target import Target

VERSION = 1
NS_PER_US = 1e3


@dataclass(frozen=True)
class Estimate:
    first_trip_us: Floats
    """Nothing hides the first index load and the data load that waits for it."""
    busy_us: Mapping[str, Floats]
    """How long each unit would take by itself. They overlap."""
    total_us: Floats


def _l1_cycles(each: Launches, lanes: Floats, rates: Rates) -> Floats:
    """For one pass of a wave. An instruction takes a cycle for each segment that it touches."""
    g, segment = each.gather, each.gpu.l1_bytes_per_cycle
    run, narrow = lanes * each.per_thread, np.where(each.wide, 1, each.per_thread)

    def cycles(touched: Any) -> Any:
        return np.maximum(touched / segment, np.maximum(lanes / rates.address_lanes_per_cycle, 1))

    index = cycles(np.minimum(run / g.inner, g.picks) * g.index_bytes) * (g.index_bytes > 0)
    load = cycles(touched_bytes(g, run, segment, lanes)) * g.loads
    store = cycles(run * g.element_bytes) * g.stores
    total: Floats = narrow * (index + store) + each.per_thread * load
    return total


def _wait_ns(levels: Sequence[Floats], draws: Any, gpu: Gpu) -> Any:
    """For the slowest of so many independent reads, given the bytes that reach each level."""
    last_level_ns = gpu.last_level_latency_ns if gpu.last_level_cache_bytes else gpu.l2_latency_ns
    steps = np.diff([0, gpu.l1_latency_ns, gpu.l2_latency_ns, last_level_ns, gpu.memory_latency_ns])
    shares = np.minimum(np.array(levels) / np.maximum(levels[0], 1), 1)
    return steps @ (1 - (1 - shares) ** draws)


def estimate(each: Launches, rates: Rates) -> Estimate:
    g, gpu, flow = each.gather, each.gpu, traffic(each)
    items, blocks = ceil_div(g.elements, each.per_thread), ceil_div(each.threads, each.block_size)
    block = np.minimum(each.block_size, items)
    lanes = block / ceil_div(block, gpu.subgroup_size)
    cu_blocks, passes = ceil_div(blocks, gpu.cus), items / each.threads
    cu_items = np.minimum(cu_blocks * block * passes, items)
    rounds = ceil_div(cu_blocks, each.resident)

    def trip_ns(outputs: Any) -> Any:
        rows = np.maximum(outputs / g.inner, 1)
        index_lines = np.maximum(rows * g.index_bytes / gpu.line_bytes, 1)
        waits = _wait_ns(flow.indices, index_lines, gpu) + _wait_ns(flow.data, rows, gpu)
        return waits + each.instructions * rates.lone_wave_cycles / gpu.clock_ghz

    _, l2_bytes, last_level_bytes, memory_bytes = np.sum([flow.indices, flow.data, flow.output], 0)
    l2_rate = np.minimum(
        rates.l2_bytes_per_cycle * gpu.cus, rates.port_bytes_per_cycle * items / cu_items
    )
    last_level_rate = (
        rates.last_level_bytes_per_cycle * gpu.cus if gpu.last_level_cache_bytes else np.inf
    )
    issue_cycles = each.instructions * rates.vector_share * gpu.subgroup_size / gpu.simd_lanes
    between_blocks_ns = rates.turnaround_ns + rates.store_wait_ns * g.stores
    later_trips = rounds * np.ceil(passes) - 1
    busy_ns = {
        "instruction issue": cu_items / lanes * issue_cycles / gpu.simds / gpu.clock_ghz,
        "L1 coalescing": cu_items / lanes * _l1_cycles(each, lanes, rates) / gpu.clock_ghz,
        "L2 bandwidth": l2_bytes / l2_rate / gpu.clock_ghz,
        "last-level cache bandwidth": last_level_bytes / last_level_rate / gpu.clock_ghz,
        "memory bandwidth": memory_bytes / (gpu.bandwidth_tbps * 1e3 * rates.memory_efficiency),
        "block dispatch": blocks * rates.dispatch_cycles / gpu.dispatchers / gpu.clock_ghz,
        "unhidden latency": later_trips * trip_ns(lanes * each.per_thread)
        + (rounds - 1) * between_blocks_ns,
    }
    busy_us = {name: ns / NS_PER_US for name, ns in busy_ns.items()}
    first_us = trip_ns(each.threads * each.per_thread) / NS_PER_US
    # The levels of memory are one pipeline, which runs at the pace of its narrowest part.
    pipeline = [us for name, us in busy_us.items() if name.endswith("bandwidth")]
    others = [us for name, us in busy_us.items() if not name.endswith("bandwidth")]
    units = np.array([np.max(pipeline, axis=0), *others])
    slowest, power = units.max(axis=0), max(rates.overlap_exponent, 1)
    overlapped = slowest * ((units / slowest) ** power).sum(axis=0) ** (1 / power)
    return Estimate(first_us, busy_us, rates.launch_us + first_us + overlapped)


class GatherModel:
    accuracy = (
        "On GPUs that it was not fitted on, the model's median error on streaming kernels is "
        "13%. The differences between the five kernels are unvalidated."
    )
    section = SECTION
    priors: Mapping[str, float] = asdict(Rates())
    separate: Collection[str] = (
        "launch_us",
        "memory_efficiency",
        "l2_bytes_per_cycle",
        "dispatch_cycles",
        "turnaround_ns",
        "store_wait_ns",
    )

    def identity(self, target: Target) -> JsonObject:
        return {"version": VERSION, **identity(target)}

    def predict(self, problem: Problem, target: Target, configs: Configs) -> Floats:
        return estimate(launches(problem, target, configs), rates_of(target)).total_us

    def explain(self, problem: Problem, target: Target, config: Config) -> Breakdown:
        each, rates = launches(problem, target, Configs.from_rows([config])), rates_of(target)
        found, flow = estimate(each, rates), traffic(each)
        times = {"launch": rates.launch_us, "first trip to memory": float(found.first_trip_us[0])}
        times |= {name: float(us[0]) for name, us in found.busy_us.items() if us[0]}
        terms = [Term(name, us, "us") for name, us in times.items()]
        terms += [
            Term(f"data read through {level}", round(flow.data[i][0]), "bytes")
            for i, level in ((1, "L2"), (3, "memory"))
        ]
        return Breakdown(max(times, key=times.__getitem__), terms)
