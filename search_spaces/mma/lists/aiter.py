"""aiter's lists of linear layers, whose type is often only in the file's name."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

_OWN_COLUMNS = {"qdtypew", "bpreshuffle", "scaleab", "cunum", "kernelid", "solidx", "libtype"}
_FILE_NAME = re.compile(r"(?=.*gemm)(?=.*tuned)")
_BITS = re.compile(r"(?<![a-z])a(\d+)w(\d+)")
_MICROSCALED = re.compile("mxfp|mxscale|group32")


@dataclass(frozen=True)
class Named:
    """What a file's name says of its rows."""

    types: tuple[str, ...] = ()
    """Of the activations and the weights."""
    kind: str = ""
    has_wide_scales: bool = False


def is_aiters(path: Path, columns: Collection[str]) -> bool:
    """`columns` are squeezed."""
    name = path.name.lower()
    by_name = _BITS.search(name) or (_FILE_NAME.match(name) and "bf16" in name)
    return bool(by_name or _OWN_COLUMNS & set(columns) or {"bias", "outdtype"} <= set(columns))


def from_name(path: Path) -> Named:
    name = path.name.lower()
    bits = _BITS.search(name)
    if not bits:
        return Named(("bf16", "bf16") if "bf16" in name else ())
    is_microscaled = bool(_MICROSCALED.search(name))
    # Only the plain a8w8 kernels were written for integers.
    is_fp8 = is_microscaled or bool(re.search("blockscale|preshuffle|fp8", name))
    words = {"16": "bf16", "8": "f8" if is_fp8 else "i8", "6": "f6", "4": "f4"}
    return Named(
        types=tuple(words.get(each, f"i{each}") for each in bits.groups()),
        kind="scaled" if is_microscaled else "",
        has_wide_scales="blockscale" in name and bits[1] == "8" and not is_microscaled,
    )
