"""A gather takes a launch, one trip through memory, and then as long as its slowest unit."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cost_models.gather.traffic import touched_bytes, traffic
from cost_models.model import Breakdown, Term
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Configs, Floats, Ints
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.gather.gpu import SECTION, Gpu, Rates, rates_of
from search_spaces.gather.kernels import Launches, identity, launches
from search_spaces.target import Target

VERSION = 2
NS_PER_US = 1e3


@dataclass(frozen=True)
class Estimate:
    first_trip_us: Floats
    """Nothing hides the first index load and the data load that waits for it."""
    busy_us: Mapping[str, Floats]
    """How long each unit would take by itself. They overlap."""
    total_us: Floats


@dataclass(frozen=True)
class Spread:
    """How a launch falls on the busiest CU. An item is what one thread does in one pass."""

    blocks: Ints
    first_blocks: Ints
    """Those that start at once, over the chip."""
    rounds: Ints
    """Of blocks that replace one another."""
    passes: Floats
    lanes: Floats
    """Active in a wave."""
    wave_passes: Floats
    share: Floats
    """Of all the items."""


def _spread(each: Launches) -> Spread:
    gpu, items = each.gpu, ceil_div(each.gather.elements, each.per_thread)
    blocks, block = ceil_div(each.threads, each.block_size), np.minimum(each.block_size, items)
    lanes = block / ceil_div(block, gpu.subgroup_size)
    cu_blocks = ceil_div(blocks, gpu.cus)
    whole_passes, rest = np.divmod(items, each.threads)
    block_passes = whole_passes * cu_blocks + ceil_div(rest, block * gpu.cus)
    cu_items = np.minimum(block_passes * block, items)
    return Spread(
        blocks=blocks,
        first_blocks=np.minimum(blocks, each.resident * gpu.cus),
        rounds=ceil_div(cu_blocks, each.resident),
        passes=items / each.threads,
        lanes=lanes,
        wave_passes=cu_items / lanes,
        share=cu_items / items,
    )


def _l1_cycles(each: Launches, lanes: Floats, rates: Rates) -> Floats:
    """For one pass of a wave. An instruction takes a cycle for each segment that it spans."""
    g, segment = each.gather, each.gpu.l1_bytes_per_cycle
    run, least = lanes * each.per_thread, np.maximum(lanes / rates.address_lanes_per_cycle, 1)
    index = np.minimum(run / g.inner, g.picks) * g.index_bytes / segment
    looked_up = touched_bytes(g, run, segment, lanes) / segment / rates.l1_tags_per_cycle
    load = np.maximum(looked_up, run * g.pitch_bytes / np.maximum(each.data_loads, 1) / segment)
    store = run * g.element_bytes / segment
    total: Floats = (
        each.index_loads * np.maximum(index, least)
        + each.data_loads * np.maximum(load, least)
        + each.stores * np.maximum(store, least)
    )
    return total


def _wait_ns(levels: Sequence[Floats], draws: Any, gpu: Gpu) -> Any:
    """For the slowest of so many independent reads, given the bytes that reach each level."""
    last_level_ns = gpu.last_level_latency_ns if gpu.last_level_cache_bytes else gpu.l2_latency_ns
    steps = np.diff([0, gpu.l1_latency_ns, gpu.l2_latency_ns, last_level_ns, gpu.memory_latency_ns])
    shares = np.minimum(np.array(levels) / np.maximum(levels[0], 1), 1)
    return steps @ (1 - (1 - shares) ** draws)


def _pass_ns(each: Launches, outputs: Any, rates: Rates) -> Any:
    """One pass with nothing in its way, for the slowest thread among so many outputs."""
    g, gpu, flow = each.gather, each.gpu, traffic(each)
    rows = np.maximum(outputs / g.inner, 1)
    index_lines = np.maximum(rows * g.index_bytes / gpu.line_bytes, 1)
    index_ns, data_ns = _wait_ns(flow.indices, index_lines, gpu), _wait_ns(flow.data, rows, gpu)
    # A thread's later trips find their index in L1, and so their data if it is in the same row.
    again_ns = gpu.l1_latency_ns + (gpu.l1_latency_ns if g.inner > 1 else data_ns)
    own_ns = each.instructions * rates.lone_wave_cycles / gpu.clock_ghz
    return index_ns + data_ns + (each.trips - 1) * again_ns + own_ns


def _runs_from_memory(each: Launches) -> Floats:
    """How many separate stretches of the data are fetched from memory."""
    g = each.gather
    rows_in_order = g.picks if g.pattern == "sequential" else 1
    runs: Floats = traffic(each).data[3] / max(
        each.gpu.line_bytes, rows_in_order * g.inner * g.pitch_bytes
    )
    return runs


def _first_trip_ns(each: Launches, spread: Spread, rates: Rates) -> Any:
    """The slowest of many is later than any one: of the blocks, and of the reads from memory."""
    misses = _runs_from_memory(each) / (spread.passes * spread.rounds)
    return (
        _pass_ns(each, each.threads * each.per_thread, rates)
        + rates.straggler_ns * np.log2(spread.first_blocks)
        + rates.late_miss_share * each.gpu.memory_latency_ns * np.log2(1 + misses)
    )


def _bandwidth_ns(each: Launches, spread: Spread, rates: Rates) -> dict[str, Floats]:
    gpu, flow = each.gpu, traffic(each)
    _, l2_bytes, last_level_bytes, memory_bytes = np.sum([flow.indices, flow.data, flow.output], 0)
    read_bytes = flow.indices[1] + flow.data[1]
    # L1 writes through, so narrow stores with gaps between them each send every line again.
    stored_bytes = flow.output[1] * each.stores
    last_level_rate = rates.last_level_bytes_per_cycle if gpu.last_level_cache_bytes else np.inf
    cycles = {
        "a CU's read bandwidth": spread.share * read_bytes / rates.port_bytes_per_cycle,
        "a CU's store bandwidth": spread.share * stored_bytes / rates.store_bytes_per_cycle,
        "L2 bandwidth": l2_bytes / gpu.cus / rates.l2_bytes_per_cycle,
        "last-level cache bandwidth": last_level_bytes / gpu.cus / last_level_rate,
    }
    memory_bytes = memory_bytes + _runs_from_memory(each) * rates.page_open_bytes
    memory_ns = memory_bytes / (gpu.bandwidth_tbps * 1e3 * rates.memory_efficiency)
    return {name: n / gpu.clock_ghz for name, n in cycles.items()} | {"memory bandwidth": memory_ns}


def _overlapped(units: Sequence[Floats], rates: Rates) -> Floats:
    """A little more than the slowest."""
    slowest, power = np.max(units, axis=0), max(rates.overlap_exponent, 1)
    blend: Floats = slowest * ((np.array(units) / slowest) ** power).sum(axis=0) ** (1 / power)
    return blend


def estimate(each: Launches, rates: Rates) -> Estimate:
    gpu, spread = each.gpu, _spread(each)
    pass_ns = _pass_ns(each, spread.lanes * each.per_thread, rates)
    issue_cycles = each.instructions * rates.vector_share * gpu.subgroup_size / gpu.simd_lanes
    between_blocks_ns = rates.turnaround_ns + rates.store_wait_ns * each.gather.stores
    cu_ns = {
        "instruction issue": spread.wave_passes * issue_cycles / gpu.simds / gpu.clock_ghz,
        "L1 coalescing": spread.wave_passes * _l1_cycles(each, spread.lanes, rates) / gpu.clock_ghz,
        "unhidden latency": (spread.rounds * np.ceil(spread.passes) - 1) * pass_ns
        + (spread.rounds - 1) * between_blocks_ns,
    }
    bandwidth_ns = _bandwidth_ns(each, spread, rates)
    # The levels of memory are one pipeline, which runs at the pace of its narrowest part.
    narrowest_ns = np.max(list(bandwidth_ns.values()), axis=0)
    first_ns = _first_trip_ns(each, spread, rates)
    working_ns = first_ns + _overlapped([narrowest_ns, *cu_ns.values()], rates)
    # The last block to start still has all its passes to make.
    dealing_ns = spread.blocks * rates.dispatch_cycles / gpu.dispatchers / gpu.clock_ghz
    dispatch_ns = dealing_ns + (spread.passes - 1) * pass_ns
    busy_ns = cu_ns | bandwidth_ns | {"block dispatch": dealing_ns}
    return Estimate(
        first_trip_us=first_ns / NS_PER_US,
        busy_us={name: ns / NS_PER_US for name, ns in busy_ns.items()},
        total_us=rates.launch_us + np.maximum(working_ns, dispatch_ns) / NS_PER_US,
    )


class GatherModel:
    accuracy = (
        "On H100 gathers that it was not fitted on, the model's pick takes 1.02x the best, with a "
        "median error of 5%. Other GPUs were timed only on streaming kernels (12%)."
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
