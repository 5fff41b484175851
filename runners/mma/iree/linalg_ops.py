"""Recognises matrix products, and describes each. It runs in the parser's child."""

from collections.abc import Sequence
from typing import Any

from iree.compiler.dialects import iree_codegen, linalg

from runners.iree.child.trees import Op, descendants, form_fields, indexing_maps, loops_behind
from runners.iree.kinds import UnsupportedError
from runners.mma.iree.products import Product
from search_spaces.shapes import DYNAMIC

_ROLES = {
    (True, True, True): "b",
    (True, False, True): "m",
    (False, True, True): "n",
    (True, True, False): "k",
}


def _as_gemm(a: Any, b: Any, result: Any) -> dict[str, str]:
    indices = [loops_behind(each) for each in (a, b, result)]
    uses = ([loop in each for each in indices] for loop in range(a.n_dims))
    roles = "".join(_ROLES.get((in_a, in_b, kept), "?") for in_a, in_b, kept in uses)
    if "?" in roles or any(None in each for each in indices):
        raise UnsupportedError("its indexing is not that of a matrix product")
    a_last, b_last = (roles[each[-1] or 0] if each else "k" for each in indices[:2])
    layout = "nt"[a_last != "k"] + "nt"[b_last == "k" and "n" in roles]
    return {"roles": roles, "layout": layout}


def _convolution(op: Op, loops: Sequence[int]) -> dict[str, Any]:
    dims, gemm = linalg.infer_convolution_dimensions(op), None
    if dims.output_channel and DYNAMIC in loops:
        raise UnsupportedError(
            "IREE has no matrix instruction for a convolution with a dynamic size. "
            "Export the model with a fixed batch and image size"
        )
    if dims.output_channel:
        gemm = iree_codegen.get_igemm_generic_conv_details(op)
    if gemm is None:
        what = "depthwise convolution" if dims.depth else "convolution of this form"
        raise UnsupportedError(f"IREE does not turn a {what} into a matrix product")
    first, second, result = (each.value for each in gemm.igemm_contraction_maps)
    image, weights = (second, first) if gemm.is_output_channel_first else (first, second)
    groups = ("batch", "output_image", "output_channel", "filter_loop", "input_channel", "depth")
    window = tuple(tuple(loops[loop] for loop in getattr(dims, group)) for group in groups)
    bounds = tuple(gemm.igemm_loop_bounds)
    return _as_gemm(image, weights, result) | {"kind": "conv", "loops": bounds, "window": window}


def _structure(op: Op, maps: Sequence[Any], loops: Sequence[int]) -> dict[str, Any]:
    if linalg.isa_contraction_op(op):
        return _as_gemm(*maps) | {"kind": "gemm"}
    if len(maps) == 5 and iree_codegen.isa_scaled_contraction_op(op):
        gemm, scaled = _as_gemm(maps[0], maps[1], maps[4]), loops_behind(maps[2])
        roles = ("e" if r == "k" and i not in scaled else r for i, r in enumerate(gemm["roles"]))
        return gemm | {"kind": "scaled", "roles": "".join(roles)}
    if len(maps) == 3 and linalg.isa_convolution_op(op):
        return _convolution(op, loops)
    raise UnsupportedError("it is no plain contraction or convolution")


def describe(op: Op) -> Product | None:
    """None for an op that multiplies no matrices."""
    if not op.name.startswith("linalg.") or len(op.operands) < 3 or not op.regions:
        return None
    maps, body = indexing_maps(op), {inner.name for inner in descendants(op)}
    if not maps or not body & {"arith.mulf", "arith.muli", "complex.mul"}:
        return None
    kept = loops_behind(maps[-1])
    summed = [f"d{loop}" for loop in range(maps[0].n_dims) if loop not in kept]
    readers = {op.operands[i] for i, m in enumerate(maps) if set(summed) & {*map(str, m.results)}}
    # A norm reduces one tensor against itself. A Gram matrix does too, but by two maps.
    if not summed or (len(readers) < 2 and maps[0] == maps[1]):
        return None
    fields = form_fields(op)
    fields |= _structure(op, maps, fields["loops"])
    if not all(fields["shapes"][:2]) or "arith.extui" in body:
        raise UnsupportedError("the matrix instructions take neither scalars nor unsigned inputs")
    return Product(**fields)
