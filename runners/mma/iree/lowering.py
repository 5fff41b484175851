"""A schedule as IREE's `compilation_info` attribute, and back."""

import math
import re

from runners.mma.iree.products import Product
from search_spaces.errors import InputError
from search_spaces.fields import Config
from search_spaces.mma.dma import SWIZZLE_ELEMENTS
from search_spaces.mma.intrinsics import intrinsic
from search_spaces.mma.problems import SCALE_BLOCK
from search_spaces.mma.spreading import spread
from search_spaces.shapes import DYNAMIC

DMA = "#iree_gpu.use_global_load_dma"
SWIZZLED_DMA = (
    f"#iree_gpu.swizzle_operand<copy_config = {DMA}, "
    f"swizzle = #iree_codegen.xor_shuffle<64, {SWIZZLE_ELEMENTS}>>"
)
COPY = "#iree_gpu.derived_thread_config"
SWIZZLED_COPY = (
    f"#iree_gpu.swizzle_operand<copy_config = {COPY}, swizzle = #iree_codegen.xor_shuffle<256, 32>>"
)
"""As IREE's default copies 4-bit elements."""


def _tilings(product: Product, config: Config) -> dict[str, list[int]]:
    shape = intrinsic(config["intrinsic"])
    depth = shape.k // SCALE_BLOCK if shape.scaled else shape.k
    wanted = {
        "m": (config["subgroups_m"], config["tiles_m"], shape.m),
        "n": (config["subgroups_n"], config["tiles_n"], shape.n),
        "k": (1, config["tiles_k"], depth),
    }
    shares = {
        role: zip(*spread(subgroups, tiles, tuple(product.sizes(role)), unit), strict=True)
        for role, (subgroups, tiles, unit) in wanted.items()
    }
    columns = []
    for role in product.roles:
        length, tiles = next(shares[role]) if role in shares else (1, int(role == "e"))
        columns.append((0, 0, tiles, length) if role in "ke" else (length, tiles, 0, length))
    names = ("workgroup", "subgroup", "reduction", "padding")
    return dict(zip(names, map(list, zip(*columns, strict=True)), strict=True))


def _mma_kind(product: Product, name: str) -> str:
    if intrinsic(name).scaled:
        types = "lhs_elem_type = {}, rhs_elem_type = {}".format(*product.elements)
        return f"#iree_gpu.scaled_mma_layout<intrinsic = {name}, {types}, acc_elem_type = f32>"
    return f"#iree_gpu.{'virtual_' * intrinsic(name).virtual}mma_layout<{name}>"


def _pads(size: int, length: int) -> bool:
    return length > 1 if size == DYNAMIC else size % length != 0


def _lowering_fields(product: Product, config: Config, any_size: bool) -> list[str]:
    tilings, inputs = _tilings(product, config), len(product.elements) - 1
    padding = tilings["padding"]
    padded = {
        r for r, s, n in zip(product.roles, product.loops, padding, strict=True) if _pads(s, n)
    }
    if not (padded or any_size):
        del tilings["padding"]
    if product.kind == "conv" and product.layout[0] == "n" and padded - {"k"}:
        # Padding the image once is cheaper than padding every patch of it.
        loops = product.maps[0].partition("->")[0].count("d")
        tilings["padding_conv"] = (tilings["workgroup"] + [0] * loops)[:loops]
    fields = [
        f"mma_kind = {_mma_kind(product, config['intrinsic'])}",
        ", ".join(f"{name} = {sizes}" for name, sizes in tilings.items()),
        # Without it, a product that adds to an existing result stages that in LDS, or hangs IREE.
        f"convert_acc_gemm, promote_operands = {list(range(inputs))}",
    ]
    if product.dtype == "f4":
        fields.append(f"promotion_types = [{SWIZZLED_COPY}, {SWIZZLED_COPY}, {COPY}, {COPY}]")
    elif config["load"] != "copy":
        k_innermost = (product.layout[0] == "n", product.layout[1] == "t")
        loads = [SWIZZLED_DMA if config["load"] == "dma_xor" and k else DMA for k in k_innermost]
        if product.kind == "conv" and product.roles.rindex("n") < product.roles.rindex("m"):
            loads.reverse()  # With channels first, the weights are the left operand.
        fields.append(f"promotion_types = [{', '.join(loads + [COPY] * (inputs - 2))}]")
    return fields


def compilation_info(
    product: Product, config: Config, lanes: int, *, any_size: bool = False
) -> str:
    """With `any_size` it asks for padding, which changes nothing where the tile divides."""
    is_plain_copy = config["load"] == "copy" and product.dtype != "f4"
    options = [
        f"prefetch_num_stages = {config['stages']}",
        f"no_reduce_shared_memory_bank_conflicts = {str(not is_plain_copy).lower()}",
        *(["use_igemm_convolution = true"] if product.kind == "conv" else []),
    ]
    settings = f"gpu_pipeline_options = #iree_gpu.pipeline_options<{', '.join(options)}>"
    if waves := config["waves_per_eu"]:
        settings += f', llvm_func_attrs = {{"amdgpu-waves-per-eu" = "{waves}"}}'
    threads = config["subgroups_m"] * config["subgroups_n"] * lanes
    fields = ",\n    ".join(_lowering_fields(product, config, any_size))
    return (
        "#iree_codegen.compilation_info<\n"
        f"  lowering_config = #iree_gpu.lowering_config<{{\n    {fields}}}>,\n"
        "  translation_info = #iree_codegen.translation_info<\n"
        f"    pipeline = #iree_gpu.pipeline<TileAndFuse> workgroup_size = [{threads}, 1, 1] "
        f"subgroup_size = {lanes},\n    {{{settings}}}>>"
    )


def read_config(product: Product, text: str) -> Config | None:
    """The schedule in a printed attribute or dispatch; None where it is not one of this space."""
    found = re.search(r"mma_kind = #iree_gpu\.\w+<(?:intrinsic = )?(\w+).*?\}>", text, re.DOTALL)
    if not found or "<TileAndFuse>" not in text:
        return None

    def along(name: str, role: str) -> int:
        (listed,) = re.findall(rf"\b{name} = \[(.*?)\]", found[0])
        pairs = zip(map(int, listed.split(",")), product.roles, strict=True)
        return math.prod(size for size, each in pairs if each == role and size)

    def setting(pattern: str) -> int:
        return int(number[1]) if (number := re.search(pattern, text)) else 0

    try:
        shape, tiles_m, tiles_n = intrinsic(found[1]), *(along("subgroup", r) for r in "mn")
        swizzled = "dma, swizzle" in found[0]
        return {
            "intrinsic": shape.name,
            "subgroups_m": along("workgroup", "m") // (tiles_m * shape.m),
            "subgroups_n": along("workgroup", "n") // (tiles_n * shape.n),
            "tiles_m": tiles_m,
            "tiles_n": tiles_n,
            "tiles_k": along("reduction", "k"),
            "load": "dma_xor" if swizzled else "dma" if DMA in found[0] else "copy",
            "stages": setting(r"prefetch_num_stages = (\d+)"),
            "waves_per_eu": setting(r'"amdgpu-waves-per-eu" = "(\d+)'),
        }
    except (InputError, ValueError):
        # An intrinsic that the space lacks, or loops that the compiler has regrouped.
        return None
