"""The Vortex cost model: a launch, then rounds of resident blocks."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

import numpy as np

from cost_models.model import Breakdown, Term
from cost_models.vortex.demands import Demands, demands
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.target import Target
from search_spaces.vortex.launches import Launches, fields_read
from search_spaces.vortex.machine import machine_of

VERSION = 1
SECTION = "vortex_model"


@dataclass(frozen=True)
class Coefficients:
    """The defaults are where the shipped coefficients' fit began."""

    start_cycles: float = 6000.0
    thread_start_cycles: float = 80.0
    lane_start_cycles: float = 150.0
    dispatch_instructions: float = 25.0
    dispatch_latency_cycles: float = 250.0
    float_instructions: float = 0.6
    instruction_latency_cycles: float = 12.0
    miss_latency_cycles: float = 60.0
    load_cycles: float = 3.0
    dispatch_load_cycles: float = 20.0
    hit_cycles: float = 1.0
    bank_cycles: float = 1.0
    store_cycles: float = 5.0
    narrow_store_cycles: float = 1.0
    miss_cycles: float = 5.0
    evicted_share: float = 0.5
    barrier_cycles: float = 4.0
    overlap_exponent: float = 3.0
    convoy_share: float = 0.5


@dataclass(frozen=True)
class Estimate:
    launch: Floats
    rounds: Floats
    bounds: Mapping[str, Floats]
    """The cycles of one round, were each limit the only one."""
    total: Floats


def _bounds(launches: Launches, d: Demands, c: Coefficients, warps: Floats) -> dict[str, Floats]:
    machine, cores = launches.machine, launches.active_cores
    sharers, dispatch = np.minimum(cores, machine.cores_per_l1), float(machine.software)
    body = launches.int_ops + c.float_instructions * launches.float_ops + d.loads + d.stores
    store = c.store_cycles + c.narrow_store_cycles * d.pieces_per_line
    misses = d.first_misses + c.evicted_share * d.crowded_lines
    dram = store * d.store_requests + c.miss_cycles * misses
    load_unit = c.load_cycles * d.loads + c.bank_cycles * d.local_requests
    load_unit += dispatch * c.dispatch_load_cycles * (d.loads + d.stores > 0)
    chain = dispatch * c.dispatch_latency_cycles + c.instruction_latency_cycles * body
    return {
        # The cores of a socket fetch from one instruction cache.
        "instruction issue": warps * sharers * (dispatch * c.dispatch_instructions + body),
        "the memory path": warps
        * (load_unit + sharers * c.hit_cycles * d.extra_load_requests + cores * dram),
        "one warp's latency": chain + c.miss_latency_cycles * np.minimum(misses, d.global_loads),
    }


def estimate(launches: Launches, d: Demands, c: Coefficients) -> Estimate:
    machine, size = launches.machine, launches.warps_per_block

    def round_cycles(groups: Floats) -> tuple[Floats, dict[str, Floats]]:
        bounds = _bounds(launches, d, c, groups * size)
        limits = np.array(list(bounds.values()))
        longest = np.maximum(limits.max(axis=0), 1)
        order = max(c.overlap_exponent, 1)
        overlapped = longest * (((limits / longest) ** order).sum(axis=0)) ** (1 / order)
        # Barriers march a block's warps in step, so only other blocks can fill its idle units.
        in_step = c.convoy_share * (launches.barriers > 0) * (1 - 1 / size) / np.sqrt(groups)
        waits = c.barrier_cycles * launches.barriers * groups * size
        return overlapped + in_step * (limits.sum(axis=0) - overlapped) + waits, bounds

    at_once = np.minimum(launches.resident, launches.groups_per_core)
    full_rounds, left = np.divmod(launches.groups_per_core, at_once)
    full, bounds = round_cycles(at_once.astype(float))
    last, _ = round_cycles(np.maximum(left, 1.0))
    launch = np.full(len(launches), c.start_cycles)
    if machine.software:
        # Every thread sets up its storage, and each active one saves registers on a stack of its
        # own. All of it is written through to memory, which the cores share.
        launch += c.thread_start_cycles * machine.cores * machine.core_threads
        launch += c.lane_start_cycles * launches.active_cores * at_once * size * d.lanes
    rounds = launches.groups_per_core / at_once
    return Estimate(launch, rounds, bounds, launch + full_rounds * full + (left > 0) * last)


def _estimate(problem: Problem, target: Target, configs: Configs) -> Estimate:
    launches = Launches.of(problem, machine_of(target), configs)
    return estimate(launches, demands(launches), Coefficients(**target.fields[SECTION]))


class VortexModel:
    accuracy = "On simx runs of kernels that it was not fitted on, the model's median error is 8%."
    section = SECTION
    priors: Mapping[str, float] = asdict(Coefficients())
    separate: Collection[str] = ()

    def identity(self, target: Target) -> JsonObject:
        own = {"version": VERSION, "coefficients": target.fields[SECTION]}
        return own | fields_read(machine_of(target))

    def predict(self, problem: Problem, target: Target, configs: Configs) -> Floats:
        return _estimate(problem, target, configs).total

    def explain(self, problem: Problem, target: Target, config: Config) -> Breakdown:
        found = _estimate(problem, target, Configs.from_rows([config]))
        launch, total = float(found.launch[0]), float(found.total[0])
        bounds = {name: float(cycles[0]) for name, cycles in found.bounds.items()}
        terms = [
            Term("launch", launch, "cycles"),
            Term("blocks", total - launch, "cycles"),
            Term("rounds of resident blocks", float(found.rounds[0]), ""),
            *(Term(f"a round, by {name}", cycles, "cycles") for name, cycles in bounds.items()),
        ]
        return Breakdown(
            "the launch" if 2 * launch > total else max(bounds, key=bounds.__getitem__), terms
        )
