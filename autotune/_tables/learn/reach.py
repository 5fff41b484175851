"""Keeps a table's rows to the problems that it can vouch for. The baseline keeps the rest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from autotune._core.conditions import features_of, one_of
from autotune._core.context import Context
from autotune._evidence.weighing import Case
from autotune._tables.rows import Rule, chosen_rows
from autotune._tables.scoring import TablePick, problem_columns
from search_spaces.configs import Array, Bools
from search_spaces.expressions.conditions import simplified, with_safe_divisions
from search_spaces.expressions.tree import (
    Constant,
    Expression,
    Name,
    Operation,
    all_of,
    evaluate,
    names,
)

NEAR = 2
"""A row reaches this many times beyond the sizes that it was chosen for."""
MOST_LABELS = 32
MOST_TUNED = 256
"""Problems that one row may list."""
LOSS_AVERSION = 4
"""A table may guess only if, held out, it gains this many times what it loses."""


def _is_remainder(feature: Expression) -> bool:
    return isinstance(feature, Operation) and feature.symbol == "%"


def _test(feature: Expression, symbol: str, value: object) -> Expression:
    return Operation(symbol, (feature, Constant(np.asarray(value).item())))


def _among(feature: Expression, seen: Array) -> Iterator[Expression]:
    tests = tuple(_test(feature, "==", label) for label in sorted(set(seen.tolist())))
    if len(tests) <= MOST_LABELS:
        yield Operation("or", tests) if len(tests) > 1 else tests[0]


def _bounds(feature: Expression, values: Array, own: Bools) -> Iterator[Expression]:
    """Near the `own` values, and never beyond all the values."""
    if values.dtype.kind not in "iuf":
        yield from _among(feature, values[own])
        return
    low, high = values[own].min(), values[own].max()
    if low > 0:
        low = low / NEAR if values.dtype.kind == "f" else low // NEAR
        low, high = max(low, values.min()), min(high * NEAR, values.max())
    if low == high:
        yield _test(feature, "==", low)
    elif np.isfinite([low, high]).all():
        yield _test(feature, ">=", low)
        yield _test(feature, "<=", high)


def confined(
    context: Context, rules: Sequence[Rule], cases: Sequence[Case], reach: str
) -> list[Rule]:
    """The rules, cut back to `reach`. Each of the cases keeps its row."""
    if reach == "anywhere":
        return list(rules)
    columns = problem_columns(context, cases)
    features = {
        feature: np.broadcast_to(evaluate(feature, columns), len(cases))
        for feature in features_of(context.space)
        if not _is_remainder(feature)
    }
    named = {name for feature in features for name in names(feature)}
    # A label that no feature mentions may still make a problem another kind of problem.
    features |= {
        Name(name): values
        for name, values in columns.items()
        if name not in named and values.dtype.kind in "Ub" and len(set(values.tolist())) == 1
    }

    def around(own: Bools) -> Expression:
        return all_of(t for f, values in features.items() for t in _bounds(f, values, own))

    whole_range = around(np.ones(len(cases), bool))
    rows = chosen_rows(rules, columns, len(cases))
    found = []
    for position, rule in enumerate(rules):
        own = rows == position
        if reach == "range" or not rule.config:
            terms = [whole_range, rule.when]
        elif not own.any():
            continue
        elif reach == "near":
            terms = [around(own), rule.when]
        else:
            problems = [cases[row].entry.problem for row in np.flatnonzero(own)[:MOST_TUNED]]
            terms = [one_of(context.space, problems)]
        found.append(replace(rule, when=with_safe_divisions(simplified(terms))))
    return found


def is_safe(held_out: Sequence[TablePick]) -> bool:
    """Judged on the picks whose cost is known."""
    gains = [
        (math.log(pick.speedup), pick.case.entry.count)
        for pick in held_out
        if pick.speedup and (pick.failed or pick.cost is not None)
    ]
    gained = sum(count * gain for gain, count in gains if gain > 0)
    lost = sum(-count * gain for gain, count in gains if gain < 0)
    return gained >= LOSS_AVERSION * lost
