"""A C header that picks among a kernel's variants by the size of the problem."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autotune._builtin.vortex.answers import among_variants, block_of
from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import TIE_MARGIN, Case
from autotune._tables.emit.outputs import Tuned
from search_spaces.files.templates import distinct, identifier, render
from search_spaces.vortex.problems import Block, regions

SWEEP = [2**n for n in range(6, 25)]


@dataclass(frozen=True)
class Span:
    most_items: int
    block: Block
    evidence: str


def _predicted(context: Context, case: Case) -> Iterator[tuple[int, dict[Block, float]]]:
    problem = case.entry.problem
    for size in SWEEP:
        rows = 2 ** (int(math.log2(size)) // 2) if problem["items_y"] > 1 else 1
        found, costs = context.ranked(problem | {"items_x": size // rows, "items_y": rows})
        if costs is not None:
            yield size, dict(zip(map(block_of, found.configs.rows()), costs.tolist(), strict=True))


def _spans(context: Context, cases: Sequence[Case]) -> list[Span]:
    """The study's own sizes keep its answers. At the others the model is asked, working outwards
    from those, and it changes the variant only for a gain that is more than a tie."""
    picks = {
        case.entry.problem["items_x"] * case.entry.problem["items_y"]: (
            block_of(case.evidence.winner.config),
            case.evidence.source.trust.evidence,
        )
        for case in cases
    }
    own = list(picks)

    def distance(size: int, others: Sequence[int]) -> tuple[float, int]:
        return min((abs(math.log2(size / other)), other) for other in others)

    for size, costs in sorted(_predicted(context, cases[0]), key=lambda p: distance(p[0], own)):
        if distance(size, own)[0] >= 1:
            near, best = picks[distance(size, list(picks))[1]][0], min(costs, key=costs.__getitem__)
            is_tie = costs.get(near, math.inf) * (1 - TIE_MARGIN) <= costs[best]
            picks[size] = (near if is_tie else best, "predicted")
    spans, sizes = list[Span](), sorted(picks)
    for size, following in zip(sizes, [*sizes[1:], sizes[-1]], strict=True):
        block, evidence = picks[size]
        basis = f"{evidence} at {size}" if size in own else ""
        if spans and spans[-1].block == block:
            basis = ", ".join(filter(None, [spans.pop().evidence, basis]))
        spans.append(Span(math.isqrt(size * following), block, basis))
    return spans


def write_header(tuned: Tuned) -> dict[str, str]:
    context = replace(tuned.context, options={**tuned.context.options, "blocks": "variants"})
    by_kernel: dict[str, list[Case]] = {}
    for case in among_variants(tuned):
        problem = case.entry.problem
        same = problem.get("site") or key(problem | {"items_x": 0, "items_y": 0})
        by_kernel.setdefault(same, []).append(case)
    kernels = {}
    names = distinct(identifier(cases[0].entry.name or "kernel") for cases in by_kernel.values())
    for name, cases in zip(names, by_kernel.values(), strict=True):
        indices = regions(cases[0].entry.problem)
        kernels[name] = [
            (span, int(indices[span.block].partition(".")[0]))
            for span in _spans(context, [c for c in cases if regions(c.entry.problem) == indices])
        ]
    if not kernels:
        return {}
    text = render(
        Path(__file__).with_name("variants.h.j2"), prefix=identifier(tuned.stem), kernels=kernels
    )
    return {f"{tuned.stem}_variants.h": text}
