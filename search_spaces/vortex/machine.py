"""Vortex configurations as targets."""

import re
from dataclasses import dataclass, fields
from functools import lru_cache

from search_spaces.errors import InputError, at, unknown
from search_spaces.target import Target, load_target, with_defaults

FAMILY = "vortex"
CORES_PER_L1 = {"software": 4, "hardware": 1}
"""By scheduler, as each generation of Vortex is built by default."""
MOST = {"cores": 1024, "warps": 32, "threads": 32}
MEASURED = (
    "vortex-c1w4t4",
    "vortex-c1w16t16",
    "vortex-c1w32t32",
    "vortex-c4w8t8",
    "vortex-c4w8t8-l2",
)
"""The configurations on which several blocks of several kernels were run in simx."""
_NAME = re.compile(r"vortex(?:-c(\d{1,9})w(\d{1,9})t(\d{1,9}))?(-l2)?(-l3)?")


@dataclass(frozen=True)
class Machine:
    cores: int
    warps: int
    threads: int
    l2: bool
    l3: bool
    scheduler: str
    local_bytes: int
    barrier_slots: int
    local_wrap_fault: bool
    uneven_grid_fault: bool
    cores_per_l1: int
    l1_bytes: int
    l1_ways: int
    l1_miss_slots: int
    line_bytes: int
    l2_bytes: int
    l3_bytes: int
    clock_mhz: float

    @property
    def name(self) -> str:
        return machine_name(self.cores, self.warps, self.threads, self.l2, self.l3)

    @property
    def core_threads(self) -> int:
        return self.warps * self.threads

    @property
    def software(self) -> bool:
        """Whether a loop on each warp hands out the blocks, as in Vortex 2.x."""
        return self.scheduler == "software"

    @property
    def hertz(self) -> float:
        return self.clock_mhz * 1e6

    @property
    def slots(self) -> int:
        """Resident blocks that can each wait at a barrier.

        The hardware dispatcher has a set of 8 barriers for each warp, so every block has its own.
        """
        return self.barrier_slots or (max(1, self.warps // 2) if self.software else self.warps)

    @property
    def outer_cache_bytes(self) -> int:
        return max(self.l2_bytes * self.l2, self.l3_bytes * self.l3)


def machine_name(cores: int, warps: int, threads: int, l2: bool, l3: bool) -> str:
    return f"vortex-c{cores}w{warps}t{threads}{'-l2' * l2}{'-l3' * l3}"


@lru_cache(maxsize=64)
def machine_of(target: Target) -> Machine:
    machine = Machine(**{field.name: target.fields[field.name] for field in fields(Machine)})
    for name, most in MOST.items():
        if not 1 <= (value := getattr(machine, name)) <= most:
            raise InputError(f"{name} is {value}, but Vortex supports 1 to {most:,}.")
    if machine.scheduler not in CORES_PER_L1:
        raise unknown("scheduler", machine.scheduler, CORES_PER_L1)
    if machine.l1_bytes < machine.l1_ways * machine.line_bytes:
        raise InputError("l1_bytes must hold at least l1_ways lines of line_bytes.")
    return machine


def find_target(name_or_path: str) -> Target:
    target = load_target(FAMILY, name_or_path, _named)
    if not target.fields["cores_per_l1"]:
        usual = CORES_PER_L1.get(target.fields["scheduler"], 1)
        target = Target(target.name, {**target.fields, "cores_per_l1": usual})
    with at(name_or_path):
        machine_of(target)
    return target


def _named(name: str) -> Target:
    match = _NAME.fullmatch(name)
    if not match:
        raise InputError(
            f'target "{name}" is unknown. Write vortex-c<cores>w<warps>t<threads>[-l2][-l3], '
            'such as "vortex-c4w8t8-l2", or "vortex" for the default c1w4t4.'
        )
    own: dict[str, int] = {"l2": bool(match[4]), "l3": bool(match[5])}
    if match[1]:
        own |= dict(zip(MOST, map(int, match.group(1, 2, 3)), strict=True))
    filled = with_defaults(FAMILY, Target(name, own)).fields
    return Target(machine_name(*(filled[key] for key in (*MOST, "l2", "l3"))), filled)
