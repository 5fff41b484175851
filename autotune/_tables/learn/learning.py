"""Learns a table of either kind, judges it on problems that it left out, and says how it did."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autotune._core.blas import one_blas_thread
from autotune._core.conditions import guard_of
from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.learn.families import Folds, folds_of
from autotune._tables.learn.reach import confined, is_safe
from autotune._tables.learn.rules import fit_rules
from autotune._tables.learn.scored.discovery import vocabulary_of
from autotune._tables.learn.scored.selection import fit_scored
from autotune._tables.rows import Rule
from autotune._tables.scoring import TablePick, picks, problem_columns, quality
from autotune._tables.table import Column, Limits, Table
from search_spaces.configs import Array
from search_spaces.fields import Field

FOLD_EFFORT = 0.3
MOST_SLOWER_LISTED = 20
FEWEST_TO_SCORE = 12
"""Problems that `auto` needs before it tries formulas."""
FEWEST_TO_INTERPOLATE = 48
"""With fewer problems, a formula is trusted only near them, as a rule always is."""
FEWEST_LEVELS = 8
SCORED_MUST_GAIN = 0.002
FEWEST_TO_RACE = 150
CLEAR_LEAD = 0.015
log = logging.getLogger("autotune")

Fitter = Callable[[Sequence[Case], float], list[Rule]]
"""Takes the cases to fit on, and the share of its full effort to make."""


@dataclass(frozen=True)
class Method:
    """A way to learn a table, and how it did on the problems that it left out."""

    fitter: Fitter
    reach: str
    held_out: Sequence[TablePick]

    @property
    def share(self) -> float:
        return quality(self.held_out).geometric_mean if self.held_out else 0


def in_order(cases: Sequence[Case]) -> list[Case]:
    """A fixed order, so that the same results give the same table however they were read."""
    return sorted(cases, key=lambda case: key(case.entry.problem))


def _judged(context: Context, fitter: Fitter, folds: Folds, reaches: Sequence[str]) -> Method:
    """With the widest of the reaches that is safe."""
    fits = [(fitter(fitted, FOLD_EFFORT), fitted, judged) for fitted, judged in folds.splits]
    for reach in reaches if context.heuristic else ["anywhere"]:
        held_out = [
            pick
            for rules, fitted, judged in fits
            for pick in picks(context, confined(context, rules, fitted, reach), judged)
        ]
        if is_safe(held_out):
            break
    return Method(fitter, reach, held_out)


def _rules_method(context: Context, limits: Limits, folds: Folds) -> Method:
    def fitter(cases: Sequence[Case], effort: float) -> list[Rule]:
        return fit_rules(context, cases, limits, effort=effort).rules()

    return _judged(context, fitter, folds, ["near", "tuned"])


def scored_method(context: Context, cases: Sequence[Case], limits: Limits, folds: Folds) -> Method:
    vocabulary = vocabulary_of(context, cases)

    def fitter(cases: Sequence[Case], _effort: float) -> list[Rule]:
        return fit_scored(context, cases, limits, vocabulary)

    widest = ["range"] if len(cases) >= FEWEST_TO_INTERPOLATE else []
    return _judged(context, fitter, folds, [*widest, "near", "tuned"])


def _rules_trail(context: Context, limits: Limits, folds: Folds, scored: Method) -> bool:
    """Whether one fold already shows them well behind. They take far longer to fit."""
    rules = _rules_method(context, limits, replace(folds, splits=folds.splits[:1]))
    on_that_fold = replace(scored, held_out=scored.held_out[: len(rules.held_out)])
    return rules.share + CLEAR_LEAD < on_that_fold.share


def _method(
    context: Context, cases: Sequence[Case], limits: Limits, kind: str, folds: Folds
) -> Method:
    if kind == "scored":
        return scored_method(context, cases, limits, folds)
    if kind == "rules" or len(cases) < FEWEST_TO_SCORE:
        return _rules_method(context, limits, folds)
    scored = scored_method(context, cases, limits, folds)
    if len(cases) >= FEWEST_TO_RACE and _rules_trail(context, limits, folds, scored):
        return scored
    rules = _rules_method(context, limits, folds)
    return scored if scored.share > rules.share + SCORED_MUST_GAIN else rules


def _share_beyond(context: Context, method: Method, cases: Sequence[Case]) -> float | None:
    """How a table that answers anywhere does past the worse end of its range."""
    if method.reach != "anywhere" or len(cases) < FEWEST_TO_INTERPOLATE:
        return None
    by_cost = sorted(cases, key=lambda case: case.evidence.winner.cost)
    tenth = len(cases) // 10
    rules = method.fitter(in_order(by_cost[tenth:-tenth]), FOLD_EFFORT)
    ends = [quality(picks(context, rules, end)) for end in (by_cost[:tenth], by_cost[-tenth:])]
    return min((end.where_measured for end in ends if end.where_measured), default=None)


def _usual_ranges(columns: Mapping[str, Array]) -> dict[str, list[Any]]:
    """A few outliers make a range wide, and the figures say little of problems like them."""
    return {
        name: np.percentile(values, [25, 75], method="nearest").tolist()
        for name, values in columns.items()
        if values.dtype.kind in "if" and len(np.unique(values)) >= FEWEST_LEVELS
    }


def learn_table(
    context: Context, cases: Sequence[Case], limits: Limits, kind: str = "rules"
) -> Table:
    space = context.space
    cases = in_order(cases)
    _warn_if_unguarded(context, cases[0])
    folds = folds_of(context, cases)
    with nullcontext() if kind == "rules" else one_blas_thread():
        method = _method(context, cases, limits, kind, folds)
        rules = confined(context, method.fitter(cases, 1), cases, method.reach)
        beyond = _share_beyond(context, method, cases)
    columns = problem_columns(context, cases)
    sources = {case.evidence.source.id: case.evidence.source for case in cases}.values()
    return Table(
        space=space.name,
        target=context.target.name,
        evidence=min(source.trust for source in sources).evidence,
        sources=sorted({source.name for source in sources}),
        validated=all(_is_validated(context, case) for case in cases),
        problem_columns=[_column(f, columns[f.name]) for f in space.problem_fields],
        config_columns=[Column(f.name, f.type.__name__, f.default) for f in space.config_fields],
        fitted_problems=len(cases),
        fitted_ranges=ranges_of(context, cases),
        fitted_quality=quality(picks(context, rules, cases)).geometric_mean,
        held_out=quality(method.held_out, MOST_SLOWER_LISTED) if method.held_out else None,
        left_out=folds.left_out,
        reach=method.reach,
        share_beyond=beyond,
        usual_ranges=_usual_ranges(columns) if beyond else {},
        rules=[_with_derived(context, rule) for rule in rules],
    )


def _with_derived(context: Context, rule: Rule) -> Rule:
    if not rule.config:
        return rule
    return replace(rule, derived=context.space.derived(rule.config, context.target))


def _warn_if_unguarded(context: Context, case: Case) -> None:
    config = context.space.config(case.evidence.winner.config)
    if guard_of(context, config, case.entry.problem) is None:
        log.warning(
            'space "%s" has no guard, so its table answers only for the problems that were tuned.',
            context.space.name,
        )


def _is_validated(context: Context, case: Case) -> bool:
    evidence = case.evidence
    compared = [tally.config for tally in (evidence.winner, evidence.baseline) if tally]
    configs = list(map(context.space.config, compared))
    return context.is_validated(case.entry.problem, evidence.source, configs)


def _column(field: Field, values: Array) -> Column:
    """An imported column is typed by its first file, and a later one may bring fractions."""
    kind = float if values.dtype.kind == "f" else field.type
    return Column(field.name, kind.__name__, field.default)


def ranges_of(context: Context, cases: Sequence[Case]) -> dict[str, list[Any]]:
    return {name: _range(column) for name, column in problem_columns(context, cases).items()}


def _range(column: Array) -> list[Any]:
    if column.dtype.kind in "if":
        return [column.min().item(), column.max().item()]
    return sorted(set(column.tolist()))
