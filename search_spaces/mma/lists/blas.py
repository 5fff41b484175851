"""GEMMs as PyTorch's TunableOp, hipBLASLt and rocBLAS record them: all in BLAS's convention."""

import re
from collections.abc import Mapping

from search_spaces.errors import InputError
from search_spaces.fields import LARGEST_SIZE, whole_number
from search_spaces.mma.lists.listing import Listing, from_blas, transposition

CONVENTION = "BLAS is column-major, so m and n are swapped, and its TN is listed as nt."
_LONG_NAMES = {
    **{"sizem": "m", "sizen": "n", "sizek": "k", "r": "precision", "f": "function"},
    **{"transposea": "transa", "transposeb": "transb", "rocblas_function": "function"},
}
_PRECISIONS = {"h": "f16", "s": "f32", "d": "f64", "c": "complex64", "z": "complex128"}
_BLOCK_SCALES = re.compile(r"[3-9]|\d\d+|block.*")
"""hipBLASLt's scale modes 0 to 2 are none, one scalar and one vector."""
_GEMM = re.compile(
    r"(?:rocblas_)?([hsdcz]?)(gemm(?:_strided)?(_batched)?(?:_ex3?)?|matmul)(?:_64)?"
)
_TUNABLE_OP = re.compile(r"(Gemm|GemmAndBias|GemmStridedBatched|ScaledGemm)TunableOp_(.+)_[NT]{2}")
_TUNABLE_SIZES = re.compile(
    r"([nt]{2})_(\d+)_(\d+)_(\d+)(?:_B_(\d+))?(?:_ld(?:_\d+){3})?(?:_(?:rw|bias)_\w+)?",
    re.IGNORECASE,
)


def add_tunable_op(listing: Listing, line: int, op: str, parameters: str) -> None:
    """From `GemmTunableOp_Half_TN` and `tn_768_96_3072_ld_3072_3072_768`."""
    named, sizes = _TUNABLE_OP.fullmatch(op), _TUNABLE_SIZES.fullmatch(parameters)
    if not named:
        listing.skip(f"lines of {op.partition('_')[0]}")
        return
    if not sizes or (named[1] == "GemmStridedBatched") != bool(sizes[5]):
        raise InputError(f'"{parameters}" is not the sizes of a {named[1]}. Is the line cut short?')
    if "Float4" in op:
        listing.skip("products of Float4, whose packed sizes and scales the line does not give")
        return
    layout, m, n, k, batch = sizes.groups("1")
    # A scaled product names the types of A, B and the result. Only a type begins with a capital.
    types = re.split(r"_(?=[A-Z]|float|tf32)", named[2])[:2]
    listing.remark(CONVENTION)
    row = {"m": m, "n": n, "k": k, "batch": batch, "layout": layout.lower()}
    listing.add(line, from_blas(row), types)


def add_call(listing: Listing, line: int, tool: str, given: Mapping[str, str], count: int) -> None:
    """From the flags of a bench command, or the same values in a profile's line."""
    values = {_LONG_NAMES.get(name.lower(), name.lower()): value for name, value in given.items()}
    function = _GEMM.fullmatch(values.get("function", "matmul"))
    if not function:
        listing.skip(f"calls of {values['function']}")
        return
    if not values.keys() & set("mnk"):
        listing.skip(f"{tool} commands that give no sizes")
        return
    for name in "mnk":
        if name not in values:
            raise InputError(f"it gives no {name}. Is the line cut short?")
    if not (function[3] or function[2] == "matmul") and values.pop("batch_count", "1") != "1":
        listing.remark(f"{function[2]} is not batched, so its batch_count is not read.")
    precision = function[1] or values.get("precision", "")
    precision = _PRECISIONS.get(precision, precision)
    if not (precision or "a_type" in values):
        precision = "f16" if tool.startswith("hipblaslt") else "f32"
        listing.remark(f"where a line names no type, {tool} runs {precision}.")
    calls = whole_number("call_count", 1, 2**62, values.get("call_count", 1))
    types = {"a_type": precision, "b_type": precision}
    add_values(listing, line, types | values, count * calls)


def add_values(listing: Listing, line: int, values: Mapping[str, str], count: int) -> None:
    """From values under hipblaslt-bench's names for them, in lower case."""
    if values.get("grouped_gemm", "0").lower() not in ("0", "false"):
        listing.skip("grouped GEMMs")
        return
    row = {
        **{name: whole_number(name, 0, LARGEST_SIZE, values[name]) for name in "mnk"},
        "batch": whole_number("batch_count", 0, LARGEST_SIZE, values.get("batch_count", 1)),
        "layout": "".join(transposition(f"trans{x}", values.get(f"trans{x}", "N")) for x in "ab"),
        "kind": "scaled" if has_block_scales(values.get("scalea", "")) else "",
        "count": count,
    }
    # Old releases print only the result's type, which was then that of the operands too.
    first = values.get("a_type") or values.get("d_type", "")
    if "xf32" in values.get("compute_type", ""):
        listing.remark("TF32 is listed as f32.")
    listing.remark(CONVENTION)
    listing.add(line, from_blas(row), [first, values.get("b_type", "")])


def has_block_scales(mode: str) -> bool:
    return bool(_BLOCK_SCALES.fullmatch(mode.strip().lower()))
