"""The constraints on a schedule, each with the words for a config that breaks it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from search_spaces.configs import Bools
from search_spaces.fields import Field, Options, boolean, choice, several
from search_spaces.mma import dma, lds
from search_spaces.mma.problems import DYNAMIC_K
from search_spaces.mma.schedules import FIELDS, Schedules

PINS = ("intrinsic", "load", "stages", "waves_per_eu")
OPTIONS: tuple[Field, ...] = (
    choice("dma_rule", dma.RULES, "subgroup"),
    choice("dma_alignment", ["soft", "hard", "off"], "soft"),
    choice("padding", ["auto", "never"], "auto"),
    boolean("split_k", False, sparse=True),
    choice("doubt", ["charge", "ignore"], "charge"),
    *(several(field) for field in FIELDS if field.name in PINS),
)
WORD_BITS = 32


@dataclass(frozen=True)
class Violation:
    constraint: str
    broken: Bools
    reason: Callable[[int], str]


def violations(s: Schedules, transfers: dma.Transfers, options: Options) -> Iterator[Violation]:
    """First what the compiler or the hardware refuses, then what the options rule out."""
    gemm, gpu, row = s.gemm, s.gpu, s.configs.row
    usable = [each.name for each in gpu.intrinsics_for(gemm)]
    yield Violation(
        "the target's intrinsics",
        s.configs.lookup("intrinsic", lambda name: name not in usable),
        lambda i: (
            f"{row(i)['intrinsic']} is not an intrinsic of {gpu.arch} for a {gemm.dtype} "
            f"{gemm.kind}. It has: {', '.join(usable) or 'none'}."
        ),
    )
    yield Violation(
        f"the limit of {gpu.max_threads} threads",
        s.threads > gpu.max_threads,
        lambda i: (
            f"{s.subgroups[i]} subgroups are {s.threads[i]} threads, and a workgroup holds "
            f"{gpu.max_threads} threads at most."
        ),
    )
    lds_bytes, _ = lds.allocation(s, transfers)
    yield Violation(
        f"the LDS limit of {gpu.lds_bytes} bytes",
        lds_bytes > gpu.lds_bytes,
        lambda i: (
            f"tile {_tile(s, i)} needs {lds_bytes[i]} bytes of LDS, and a workgroup has "
            f"{gpu.lds_bytes}. Use fewer tiles or stages."
        ),
    )
    yield from _compiler_faults(s, transfers)
    yield from _ruled_out(s, transfers, options)


def _compiler_faults(s: Schedules, transfers: dma.Transfers) -> Iterator[Violation]:
    gemm = s.gemm
    if gemm.is_dynamic("k"):
        yield Violation("a dynamic K", np.ones_like(s.wants_dma), lambda _: f"{DYNAMIC_K}.")
    swizzled = s.wants_swizzle & transfers.active & any(gemm.k_innermost)
    yield Violation(
        "the swizzle's access width",
        swizzled & (s.lane_elements[1] < dma.SWIZZLE_ELEMENTS),
        lambda i: (
            f"dma_xor moves runs of {dma.SWIZZLE_ELEMENTS} elements, but this intrinsic reads "
            f"{s.lane_elements[1][i]} a lane, which IREE cannot compile. Use load=dma."
        ),
    )
    if gemm.dtype == "f4":
        yield Violation(
            "the lack of DMA for 4-bit elements",
            transfers.active,
            lambda i: "IREE cannot compile DMA of 4-bit elements. Use load=copy.",
        )
        a, b = (operand.copy_elements * gemm.bits % WORD_BITS for operand in s.operands)
        yield Violation(
            "whole words of 4-bit elements",
            (a != 0) | (b != 0),
            lambda i: (
                f"{s.threads[i]} threads would copy tile {_tile(s, i)} in parts of a word, "
                "which IREE cannot compile. Use fewer subgroups or more K tiles."
            ),
        )


def _ruled_out(s: Schedules, transfers: dma.Transfers, options: Options) -> Iterator[Violation]:
    for name in PINS:
        if pinned := options[name]:
            yield _pin(s, name, pinned)
    if options["padding"] == "never":
        yield Violation(
            "padding=never",
            s.is_padded,
            lambda i: f"tile {_tile(s, i)} does not divide the problem, and padding=never.",
        )
    if options["dma_alignment"] == "hard":
        yield Violation(
            "dma_alignment=hard",
            s.wants_dma & ~dma.is_aligned(s, transfers, options["dma_rule"]),
            lambda i: (
                f"tile {_tile(s, i)} is not aligned for 128-bit DMA by the "
                f"{options['dma_rule']} rule, and dma_alignment=hard."
            ),
        )


def _pin(s: Schedules, name: str, pinned: tuple[int | str, ...]) -> Violation:
    codes = [code for value in pinned if (code := s.configs.code(name, value)) is not None]
    option = f"{name}={','.join(map(str, pinned))}"
    return Violation(
        f"the option {option}",
        ~np.isin(s.configs.columns[name], codes),
        lambda i: f"{name} is {s.configs.row(i)[name]}, but the options say {option}.",
    )


def _tile(s: Schedules, i: int) -> str:
    return f"{s.tile_m[i]}x{s.tile_n[i]}x{s.tile_k[i]}"
