"""Lists the schedules that are worth searching, applying each constraint as early as it can."""

from collections.abc import Sequence

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Bools, Configs, Ints
from search_spaces.fields import Options
from search_spaces.mma import dma
from search_spaces.mma.gpu import Gpu
from search_spaces.mma.intrinsics import Intrinsic
from search_spaces.mma.legality import violations
from search_spaces.mma.problems import DYNAMIC_K, THIN, Gemm, is_thin
from search_spaces.mma.schedules import FIELDS, LOADS, Schedules
from search_spaces.space import Candidates

MOST_TILES = 32
"""Along one dimension. Beyond it the unrolled loop takes LLVM minutes to compile."""
PADDING_STEPS = {"mn": (32, 64, 128, 256), "k": (32, 64, 128)}
"""A tile may divide a size rounded up to one of these, if that less than doubles it."""


class _NoneLeftError(Exception):
    """Names the constraint that removed the last candidate."""


def _extents(size: int, unit: int, most: int, steps: Sequence[int]) -> Ints:
    """The tile lengths, in intrinsics, that divide a size or one of its padded forms."""
    padded = {ceil_div(size, step) * step for step in steps if step < 2 * size}
    lengths = np.arange(1, most + 1)
    sizes = np.array([size, *padded, *([ceil_div(size, unit) * unit] if steps else [])])
    extents: Ints = lengths[(sizes[:, None] % (lengths * unit) == 0).any(axis=0)]
    return extents


def _splits(extents: Ints, most_subgroups: int) -> tuple[Ints, Ints]:
    """Every way to write an extent as subgroups times tiles."""
    subgroups = np.arange(1, most_subgroups + 1)
    which, extent = np.nonzero(
        (extents % subgroups[:, None] == 0) & (extents <= MOST_TILES * subgroups[:, None])
    )
    return subgroups[which], extents[extent] // subgroups[which]


def _loads(gemm: Gemm, gpu: Gpu, each: Intrinsic, options: Options) -> list[tuple[str, int]]:
    """The loads and stages to try. Unless pinned, those that the compiler ignores are left out."""
    swizzles = gemm.bits == 16 and any(gemm.k_innermost)
    direct = gpu.has_dma and gemm.kind != "conv" and gemm.dtype != "f4" and not each.virtual
    direct = direct and not gemm.has_open_rows
    loads = options["load"] or LOADS[: 1 + direct * (1 + swizzles)]
    return [
        (load, stages)
        for load in loads
        for stages in options["stages"] or ((2,) if load == "copy" else dma.BUFFERED_STAGES)
    ]


def _for_intrinsic(gemm: Gemm, gpu: Gpu, each: Intrinsic, options: Options) -> dict[str, Ints]:
    most = max(1, gpu.max_threads // gpu.subgroup_size)
    steps = PADDING_STEPS if options["padding"] == "auto" else dict.fromkeys(PADDING_STEPS, ())
    subgroups_m, tiles_m = _splits(_extents(gemm.m, each.m, most * MOST_TILES, steps["mn"]), most)
    subgroups_n, tiles_n = _splits(_extents(gemm.n, each.n, most * MOST_TILES, steps["mn"]), most)
    tiles_k = _extents(gemm.k, each.k, MOST_TILES, steps["k"])
    if not (len(tiles_m) and len(tiles_n) and len(tiles_k)):
        raise _NoneLeftError("padding=never")

    subgroups = subgroups_m[:, None] * subgroups_n
    registers = np.minimum(gpu.simd_registers // ceil_div(subgroups, gpu.simds), gpu.wave_registers)
    accumulators = tiles_m[:, None] * tiles_n * each.m * each.n // gpu.subgroup_size
    m, n = np.nonzero((subgroups <= most) & (accumulators < registers))
    if not len(m):
        raise _NoneLeftError("the register limit")

    lines = subgroups_m[m] * tiles_m[m] * each.m + subgroups_n[n] * tiles_n[n] * each.n
    loads = _loads(gemm, gpu, each, options)
    load, stages = np.array([(LOADS.index(load), stages) for load, stages in loads]).T
    # A lower bound on the LDS, to keep the exact check's arrays short.
    buffers = np.where((load > 0) & dma.is_buffered(stages) & (not options["load"]), stages, 1)
    least_bytes = lines[:, None, None] * (tiles_k[:, None] * buffers * (each.k * gemm.bits // 8))
    hints = np.array(options["waves_per_eu"] or [0])
    fits = np.repeat((least_bytes <= gpu.lds_bytes)[..., None], len(hints), axis=-1)
    pair, k, how, hint = np.nonzero(fits)
    if not len(pair):
        raise _NoneLeftError(f"the LDS limit of {gpu.lds_bytes} bytes")
    m, n = m[pair], n[pair]
    values = (
        subgroups_m[m],
        subgroups_n[n],
        tiles_m[m],
        tiles_n[n],
        tiles_k[k],
        load[how],
        stages[how],
        hints[hint],
    )
    return dict(zip((field.name for field in FIELDS[1:]), values, strict=True))


def _intrinsics(gemm: Gemm, gpu: Gpu, options: Options) -> list[Intrinsic]:
    usable = gpu.intrinsics_for(gemm)
    if not usable:
        raise _NoneLeftError(
            f"{gpu.arch}'s lack of a matrix instruction for a {gemm.dtype} {gemm.kind}"
        )
    if pinned := options["intrinsic"]:
        if not any(each.name in pinned for each in usable):
            raise _NoneLeftError(f"the option intrinsic={','.join(pinned)}")
        return [each for each in usable if each.name in pinned]
    return [i for i in usable if not i.virtual or (i.sparse and gemm.m <= i.m)] or usable


def _rough(gemm: Gemm, gpu: Gpu, options: Options) -> Configs:
    intrinsics, parts, errors = _intrinsics(gemm, gpu, options), [], []
    for code, each in enumerate(intrinsics):
        try:
            part = _for_intrinsic(gemm, gpu, each, options)
            parts.append({"intrinsic": np.full(len(part["load"]), code), **part})
        except _NoneLeftError as error:
            errors.append(error)
    if not parts:
        raise errors[-1]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Configs(columns, {"intrinsic": [each.name for each in intrinsics], "load": LOADS})


def _prefer(keep: Bools, wanted: Bools) -> Bools:
    return keep & wanted if (keep & wanted).any() else keep


def _search(gemm: Gemm, gpu: Gpu, options: Options) -> Candidates:
    s = Schedules(gemm, gpu, _rough(gemm, gpu, options))
    transfers, keep = dma.transfers(s), np.ones(len(s.configs), dtype=np.bool_)
    for violation in violations(s, transfers, options):
        keep &= ~violation.broken
        if not keep.any():
            raise _NoneLeftError(violation.constraint)
    # Three copy stages with an idle thread often crash IREE, and a torn DMA often hangs it.
    a, b = (operand.elements < operand.copy_elements * s.threads for operand in s.operands)
    keep = _prefer(keep, ~transfers.torn & ~(~transfers.active & (s.stages > 2) & (a | b)))
    offered = (keep & s.wants_dma).any()
    keep = _prefer(keep, ~s.wants_dma | (transfers.active & ~transfers.lopsided))
    direct = keep & transfers.active
    aligned = direct & dma.is_aligned(s, transfers, options["dma_rule"])
    notes: tuple[str, ...] = ()
    if offered and not direct.any():
        notes = ("No schedule keeps its DMA on this problem and target: IREE would copy instead.",)
    elif direct.any() and options["dma_alignment"] == "soft":
        if aligned.any():
            keep &= aligned | ~direct
        else:
            notes = ("No aligned DMA schedule fits, so the search fell back to unaligned ones.",)
    return Candidates(s.configs.take(keep), notes)


def candidates(gemm: Gemm, gpu: Gpu, options: Options) -> Candidates:
    if is_thin(gemm, gpu.subgroup_size):
        note = f"IREE uses no matrix instruction for M or N up to {THIN}, so it is left to choose."
        return Candidates(Configs({}), (note,))
    if gemm.is_dynamic("k"):
        return Candidates(Configs({}), (f"It is left to IREE: {DYNAMIC_K}.",))
    try:
        return _search(gemm, gpu, options)
    except _NoneLeftError as error:
        return Candidates(Configs({}), (f"No legal candidate: the last was removed by {error}.",))
