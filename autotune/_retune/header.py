"""Retuned constants as one C++ header, keyed by target."""

import re
from collections.abc import Sequence
from pathlib import Path

from autotune._core.context import Context
from autotune._retune.results import Retuned
from search_spaces.files.templates import distinct, identifier, render
from search_spaces.heuristic import NEVER, Constants, Heuristic

_UNSAFE_IN_A_COMMENT = re.compile(r"[^\w .,:;()+=%-]", re.ASCII)


def header(heuristic: Heuristic, contexts: Sequence[Context], results: Sequence[Retuned]) -> str:
    parts: list[Constants] = []
    names = distinct(identifier(result.target) for result in results)
    for name, context, result in zip(names, contexts, results, strict=True):
        held_out = f" ({result.held_out_speedup:.3f}x held out)" if result.held_out_speedup else ""
        remark = (
            f"{result.target}: {result.speedup:.3f}x over the stock values on "
            f"{len(result.problems)} problems{held_out}, {result.evidence}"
            f"{'' if result.validated else ', unvalidated'}."
        )
        new = {key: change.new for key, change in result.parameters.items()}
        values = {**heuristic.parameters(context.target), **new}
        parts.append(Constants(context.target, values, _UNSAFE_IN_A_COMMENT.sub("_", remark), name))
    if heuristic.header:
        return heuristic.header(parts, contexts[0].options)
    template = Path(__file__).with_name("constants.hpp.j2")
    return render(
        template, never=NEVER, space=contexts[0].space.name, heuristic=heuristic.name, parts=parts
    )
