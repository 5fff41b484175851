"""Finds the GPU to time on, and checks that it is the target's."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from shutil import which

from runners.generic.command import DEVICE_VARIABLE
from runners.processes.programs import run_process
from search_spaces.errors import InputError

LISTING_TIMEOUT_S = 30.0
_ENTRY = re.compile(r"^# --device=(hip://\S*)\n#\s*(.*)$", re.MULTILINE)


class NoDeviceError(InputError):
    """This machine has no GPU that IREE can use."""


@dataclass(frozen=True)
class Gpu:
    uri: str
    name: str
    arch: str

    def is_chip(self, arch: str, chip: str) -> bool:
        """A driver that does not name the product is judged by its architecture alone."""
        product = re.search(r"MI\d+[A-Z]*", self.name, re.IGNORECASE)
        names_another = product and chip.startswith("mi") and product[0].lower() != chip
        return self.arch == arch and not names_another


def tool(name: str) -> str | None:
    """The binary in IREE_TOOL_PATH, in the `iree-base-runtime` package, or else on the PATH."""
    package = find_spec("iree._runtime_libs") if find_spec("iree") else None
    packaged = package.submodule_search_locations if package else None
    folders = [os.environ.get("IREE_TOOL_PATH"), *(packaged or ()), os.environ.get("PATH")]
    return which(name, path=os.pathsep.join(filter(None, folders)))


def hip_devices() -> list[Gpu]:
    """One at least."""
    lister = tool("iree-run-module")
    if not lister:
        raise NoDeviceError("iree-run-module is not installed. Install iree-base-runtime.")
    done = run_process([lister, "--dump_devices=hip"], timeout=LISTING_TIMEOUT_S)
    _, *parts = _ENTRY.split(done.stdout)
    found = [
        Gpu(uri, name.strip(), "".join(re.findall(r"gpu-arch-name: (\w+)", details)))
        for uri, name, details in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
    if found:
        return found
    if "libamdhip64" in done.stderr:
        raise NoDeviceError(
            "IREE cannot load libamdhip64.so. Install ROCm, or set IREE_HIP_DYLIB_PATH to the "
            "folder that holds it."
        )
    status = re.search(r"\b[A-Z_]{5,}; (.*)", done.stderr)
    ending = "it lists none" if done.ok else done.log.partition("\n")[0]
    cause = status[1].rstrip(".") if status else ending
    raise NoDeviceError(f"`iree-run-module --dump_devices=hip` finds no GPU: {cause}.")


def find_gpu(wanted: str, arch: str, chip: str) -> Gpu:
    """`wanted` is a URI, or `auto` for the first that is the chip. AUTOTUNE_DEVICE overrides it."""
    try:
        devices, own = hip_devices(), os.environ.get(DEVICE_VARIABLE)
    except NoDeviceError as error:
        raise InputError(f'{error} To compile without timing, say device = "none".') from None
    if own:
        wanted = own if "://" in own else f"hip://{own}"
    allowed = devices if wanted in ("auto", "hip", "hip://") else [_named(wanted, devices)]
    for gpu in allowed:
        if gpu.is_chip(arch, chip):
            return gpu
    seen = ", ".join(dict.fromkeys(f"{gpu.name} ({gpu.arch})" for gpu in allowed))
    raise InputError(
        f"the target is compiled as {chip}, but the GPU is {seen}. Name that GPU's target, or say "
        'device = "none" in [runner] to compile without timing.'
    )


def _named(uri: str, devices: Sequence[Gpu]) -> Gpu:
    for position, gpu in enumerate(devices):
        if uri in (gpu.uri, f"hip://{position}"):
            return gpu
    raise InputError(f"there is no device {uri}. IREE finds {', '.join(d.uri for d in devices)}.")
