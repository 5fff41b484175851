"""The statistics that Polygeist attaches to each alternative, in `alternatives.descs`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from search_spaces.errors import InputError
from search_spaces.ir.mlir_ops import Op
from search_spaces.ir.mlir_tokens import STRING, unquote
from search_spaces.vortex.accesses import Access, parse_accesses

Desc = Mapping[str, str]
"""Counts are for a whole block. Free text gives no keys."""

DESCS = rf"\[(?:\s*+{STRING}\s*+,?)*+\s*+\]"


def read_descs(op: Op) -> list[Desc]:
    """One for each region."""
    listed = op.match_attribute("alternatives.descs", DESCS)
    texts = [unquote(text) for text in re.findall(STRING, listed[1] if listed else "")]
    if texts and len(texts) != len(op.regions):
        raise InputError(
            f"line {op.line}: the alternatives have {len(op.regions)} regions but "
            f"{len(texts)} descs. Generate the file again."
        )
    pairs = (
        re.findall(r"(?:^|,)\s*(\w+)=([^,]*)", text) for text in texts or [""] * len(op.regions)
    )
    return list(map(dict, pairs))


def number(desc: Desc, key: str) -> int | None:
    """A positive whole number. A `block_size` of 0 or -1 is one that is set at run time."""
    text = desc.get(key, "").strip()
    return int(text) if re.fullmatch(r"[1-9]\d{0,8}", text) else None


def block(desc: Desc) -> Sequence[int] | None:
    side = r"([1-9]\d{0,8})"
    if sides := re.fullmatch(rf"x:{side};y:{side};z:{side};?", desc.get("blockDims", "")):
        return list(map(int, sides.groups()))
    size = None if "blockDims" in desc else number(desc, "block_size")
    return [size, 1, 1] if size else None


def op_count(desc: Desc, key: str, threads: int) -> float | None:
    """A thread's `intOps` or `floatOps`, of every width."""
    if key not in desc or not re.fullmatch(r"(\d+:\d{1,15};?)*+", desc[key]):
        return None
    return sum(map(int, re.findall(r":(\d+)", desc[key]))) / threads


def accesses(desc: Desc, key: str, threads: int) -> list[Access] | None:
    """A thread's `loads` or `stores`."""
    if key not in desc or "{" in desc[key]:
        return None
    try:
        return [replace(a, count=float(a.count) / threads) for a in parse_accesses(desc[key])]
    except InputError:
        return None
