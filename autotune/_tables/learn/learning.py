"""Learns an ordered list of guarded rules that loses the least time, and cross-validates it."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from autotune._core.context import Context
from autotune._core.records import digest, key
from autotune._evidence.weighing import Case
from autotune._tables.guards import features_of, guard_of
from autotune._tables.learn.axes import is_size
from autotune._tables.learn.choices import guarded_choices
from autotune._tables.learn.fitting import RuleFit, RuleTask
from autotune._tables.learn.losses import Losses, covering_configs
from autotune._tables.scoring import TablePick, picks, quality
from autotune._tables.table import Column, Quality, Rule, Table
from search_spaces.configs import Array, Ints
from search_spaces.expressions.tree import Expression
from search_spaces.fields import Config, Field

SHORTLIST_PER_RULE = 3
CONFIGS_PER_RULE = 4
FEWEST_CONFIGS = 48
FOLDS = 5
FOLD_EFFORT = 0.3
MOST_SLOWER_LISTED = 20
log = logging.getLogger("autotune")


def shortlist(context: Context, cases: Sequence[Case], max_rules: int) -> list[Config]:
    """The configs that a study should evaluate on all of its problems before it learns a table."""
    return covering_configs(context, cases, SHORTLIST_PER_RULE * max_rules)


class Learner:
    def __init__(
        self,
        context: Context,
        cases: Sequence[Case],
        max_rules: int,
        max_configs: int | None = None,
        features: Sequence[Expression] | None = None,
        seed: int = 0,
    ) -> None:
        # A fixed order, so that the same results give the same table however they were read.
        self.cases = sorted(cases, key=lambda case: key(case.entry.problem))
        self._context, max_rules = context, min(max_rules, len(cases))
        most = max(FEWEST_CONFIGS, CONFIGS_PER_RULE * max_rules)
        self.losses = Losses.of(context, self.cases, most)
        self._task = RuleTask(
            choices=guarded_choices(context, self.cases, self.losses),
            features=features_of(context.space) if features is None else features,
            derive=features is None,
            max_rules=max_rules,
            max_configs=max_configs or max_rules + 1,
            seed=seed,
        )

    def fit(self, effort: float = 1) -> RuleFit:
        return RuleFit(self._task, self.losses, effort)

    def folds(self, count: int) -> Iterator[tuple[RuleFit, list[Case]]]:
        """Each fit, with the cases that were kept from it. One shape never lies on both sides."""
        groups = _shapes(list(self.losses.columns.values()), len(self.cases))
        for fold in range(min(count, groups.max() + 1) if groups.any() else 0):
            left_out = groups % count == fold
            fit = RuleFit(self._task, self.losses.take(np.flatnonzero(~left_out)), FOLD_EFFORT)
            yield fit, [self.cases[row] for row in np.flatnonzero(left_out)]

    def picks(self, rules: Sequence[Rule], cases: Sequence[Case]) -> list[TablePick]:
        return picks(self._context, rules, cases)


def _shapes(columns: Sequence[Array], count: int) -> Ints:
    """Numbers the problems in a shuffled order, alike where they differ only in their labels."""
    sizes = [column.tolist() for column in columns if is_size(column)]
    shapes: list[Any] = list(zip(*sizes, strict=True))
    if len(set(shapes)) < FOLDS:
        shapes = list(range(count))
    return np.unique(list(map(digest, shapes)), return_inverse=True)[1]


def learn_table(
    context: Context,
    cases: Sequence[Case],
    *,
    max_rules: int,
    max_configs: int | None = None,
    features: Sequence[Expression] | None = None,
    folds: int = FOLDS,
) -> Table:
    """With `features`, rules test only those: by bounds, by equality, and for a zero remainder."""
    learner, space = Learner(context, cases, max_rules, max_configs, features), context.space
    first = cases[0]
    if guard_of(context, space.config(first.evidence.winner.config), first.entry.problem) is None:
        log.warning(
            'space "%s" has no guard, so its table answers only for the problems that were tuned.',
            space.name,
        )
    rules, columns = learner.fit().rules(), learner.losses.columns
    held_out = [p for fit, rest in learner.folds(folds) for p in learner.picks(fit.rules(), rest)]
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
        fitted_ranges={name: _range(column) for name, column in columns.items()},
        fitted_quality=quality(learner.picks(rules, learner.cases)).geometric_mean,
        held_out=_briefly(held_out),
        rules=rules,
    )


def _briefly(held_out: Sequence[TablePick]) -> Quality | None:
    return quality(held_out, MOST_SLOWER_LISTED) if held_out else None


def _is_validated(context: Context, case: Case) -> bool:
    evidence = case.evidence
    compared = [tally.config for tally in (evidence.winner, evidence.baseline) if tally]
    configs = list(map(context.space.config, compared))
    return context.is_validated(case.entry.problem, evidence.source, configs)


def _column(field: Field, values: Array) -> Column:
    """An imported column is typed by its first file, and a later one may bring fractions."""
    kind = float if values.dtype.kind == "f" else field.type
    return Column(field.name, kind.__name__, field.default)


def _range(column: Array) -> list[Any]:
    if column.dtype.kind in "if":
        return [column.min().item(), column.max().item()]
    return sorted(set(column.tolist()))
