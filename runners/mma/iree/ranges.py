"""Turns a rule's condition into what IREE's matchers can test: bounds and multiples of sizes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from runners.mma.iree.products import ROLE_NAMES
from runners.mma.iree.texts import Range
from search_spaces.expressions.tree import (
    Constant,
    Expression,
    Name,
    Operation,
    conjuncts,
    evaluate,
    names,
)
from search_spaces.fields import Problem

FEATURES: Sequence[Expression] = [
    *map(Name, (*ROLE_NAMES.values(), "dtype", "layout")),
    *(Operation("%", (Name(dim), Constant(step))) for dim in "mnk" for step in (8, 64)),
]
REACH = 2
"""A rule stops at this factor beyond the tuned sizes that it holds for."""


def _reach(problems: Sequence[Problem], name: str) -> Range:
    sizes = [problem[name] for problem in problems]
    return Range(max(2, min(sizes) // REACH), max(sizes) * REACH)


def _narrowed(allowed: Range, term: Expression) -> Range | None:
    match term:
        case Operation("==", (Operation("%", (Name(), Constant(int(step)))), Constant(0))):
            return replace(allowed, multiple=math.lcm(allowed.multiple, step))
        case Operation("<" | "<=" | "==" | ">=" | ">" as test, (Name(), Constant(int(bound)))):
            low = {">": bound + 1, ">=": bound, "==": bound}.get(test, allowed.low)
            high = {"<": bound - 1, "<=": bound, "==": bound}.get(test, allowed.high)
            return replace(allowed, low=max(allowed.low, low), high=min(allowed.high, high))
    return None


def _is_cap(term: Expression) -> bool:
    """Whether it only puts an upper limit on a product of sizes."""

    def is_product(part: Expression) -> bool:
        if isinstance(part, Operation):
            return part.symbol == "*" and all(map(is_product, part.operands))
        return isinstance(part, Name)

    match term:
        case Operation("<" | "<=", (left, Constant())):
            return is_product(left)
    return False


def ranges_for(when: Expression, alike: Sequence[Problem]) -> Mapping[str, Range]:
    """The ranges, by loop role, within which `when` holds for problems like those in `alike`.

    These differ only in their sizes, and are all batched or all not. The answer is empty where
    the condition holds for none of them, or says something that no matcher can test.
    """
    covered = [problem for problem in alike if evaluate(when, problem)]
    if not covered:
        return {}
    sizes = [name for name in ROLE_NAMES.values() if name != "batch" or covered[0]["batch"] > 1]
    ranges, caps = {name: _reach(covered, name) for name in sizes}, []
    for term in conjuncts(when):
        if not (tested := sorted(names(term) & ranges.keys())):
            continue
        if narrowed := _narrowed(ranges[tested[0]], term):
            ranges[tested[0]] = narrowed
        elif _is_cap(term):
            caps.append(term)
        else:
            return {}

    def within_caps() -> bool:
        corner = covered[0] | {name: allowed.high for name, allowed in ranges.items()}
        return all(evaluate(cap, corner) for cap in caps)

    if not within_caps():
        ranges = {n: replace(r, high=max(p[n] for p in covered)) for n, r in ranges.items()}
    by_role = {role: ranges[name] for role, name in ROLE_NAMES.items() if name in ranges}
    return by_role if within_caps() else {}
