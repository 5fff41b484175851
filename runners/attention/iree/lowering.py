"""A schedule as IREE's `compilation_info` and `decomposition_config` attributes, and back."""

import math
import re

from runners.attention.iree.forms import AttentionForm
from search_spaces.errors import InputError
from search_spaces.fields import Config
from search_spaces.mma.intrinsics import intrinsic
from search_spaces.mma.spreading import spread

DENORMALS = 'iree_codegen.denormal_fp_math_f32 = #iree_codegen.denormal_fp_math<"preserve-sign">'
"""As IREE's default has it, so that a rule does not change how results are rounded."""


def _along_loops(form: AttentionForm, config: Config) -> tuple[list[int], list[int], list[int]]:
    """For each loop: the workgroup's tile, the step, and the subgroups."""
    unit, subgroups = intrinsic(config["pv_intrinsic"]).m, config["subgroups"]
    workgroup = [int(role in "bmn") for role in form.roles]
    step = [int(role == "v") for role in form.roles]
    counts = [1] * len(form.roles)
    workgroup[form.roles.rindex("n")] = config["tile_n"]
    step[form.roles.rindex("v")] = config["tile_kv"]
    rows = [loop for loop, role in enumerate(form.roles) if role == "m"]
    if len(rows) == 1:
        workgroup[rows[0]], counts[rows[0]] = config["tile_m"], subgroups
        return workgroup, step, counts
    tiles = max(1, config["tile_m"] // (subgroups * unit))
    lengths, by_tile = spread(subgroups, tiles, tuple(form.sizes("m")), unit)
    for loop, length, own_tiles, own_unit in zip(rows, lengths, by_tile, (1, unit), strict=True):
        workgroup[loop], counts[loop] = length, length // (own_tiles * own_unit)
    return workgroup, step, counts


def _product(name: str, counts: list[int], loops: list[int], promoted: list[int]) -> str:
    layout = "virtual_mma_layout" if intrinsic(name).virtual else "mma_layout"
    return (
        "{lowering_config = #iree_gpu.lowering_config<{\n"
        f"    mma_kind = #iree_gpu.{layout}<{name}, col_major = true>,\n"
        f"    subgroup_basis = {[counts, loops]}, promote_operands = {promoted}}}>}}"
    )


def attributes(form: AttentionForm, config: Config, lanes: int) -> dict[str, str]:
    workgroup, step, counts = _along_loops(form, config)
    queries = [0] if config["promote_q"] else []
    settings = DENORMALS
    if waves := config["waves_per_eu"]:
        settings += f', llvm_func_attrs = {{"amdgpu-waves-per-eu" = "{waves}"}}'
    info = (
        "#iree_codegen.compilation_info<\n"
        "  lowering_config = #iree_gpu.lowering_config<{\n"
        f"    workgroup = {workgroup}, reduction = {step}, "
        f"promote_operands = {[*queries, 1, 2]}}}>,\n"
        "  translation_info = #iree_codegen.translation_info<\n"
        "    pipeline = #iree_gpu.pipeline<VectorDistribute> "
        f"workgroup_size = [{config['subgroups'] * lanes}, 1, 1] subgroup_size = {lanes},\n"
        f"    {{{settings}}}>>"
    )
    qk_loops, pv_loops = ([i for i, r in enumerate(form.roles) if r != absent] for absent in "nk")
    qk = _product(config["qk_intrinsic"], counts, qk_loops, [*queries, 1])
    pv = _product(config["pv_intrinsic"], counts, pv_loops, [1])
    parts = f"{{\n  qk_attrs = {qk},\n  pv_attrs = {pv}}}"
    return {"compilation_info": info, "decomposition_config": parts}


def read_config(form: AttentionForm, text: str) -> Config | None:
    """The schedule in printed attributes or a dispatch; None where it is not one of this space."""
    qk, pv = (
        re.search(rf"{name}_attrs = [^>]*mma_kind = #iree_gpu\.\w+<(\w+)(.*?)\}}>", text, re.DOTALL)
        for name in ("qk", "pv")
    )
    workgroup, step = (_numbers(rf"\b{name} = \[", text) for name in ("workgroup", "reduction"))
    if not (qk and pv and len(workgroup) == len(step) == len(form.roles)):
        return None
    waves = re.search(r'"amdgpu-waves-per-eu" = "(\d+)', text)
    try:
        names = [intrinsic(found[1]).name for found in (qk, pv)]
    except InputError:
        return None
    return {
        "qk_intrinsic": names[0],
        "pv_intrinsic": names[1],
        "subgroups": math.prod(_numbers(r"subgroup_basis = \[\[", pv[2])),
        "tile_m": math.prod(form.sizes("bm", workgroup)),
        "tile_n": math.prod(form.sizes("n", workgroup)),
        "tile_kv": math.prod(form.sizes("v", step)),
        "promote_q": 0 in _numbers(r"promote_operands = \[", qk[2]),
        "waves_per_eu": int(waves[1]) if waves else 0,
    }


def _numbers(opening: str, text: str) -> list[int]:
    found = re.search(opening + r"(.*?)\]", text)
    return [int(number) for number in re.findall(r"\d+", found[1])] if found else []
