"""Learns an ordered list of guarded rules that loses the least time."""

from collections.abc import Sequence

from autotune._core.conditions import features_of
from autotune._core.context import Context
from autotune._evidence.weighing import Case
from autotune._tables.learn.choices import guarded_choices
from autotune._tables.learn.fitting import RuleFit, RuleTask
from autotune._tables.learn.losses import Losses, covering_configs
from autotune._tables.table import Limits
from search_spaces.expressions.tree import Expression
from search_spaces.fields import Config

SHORTLIST_PER_RULE = 3
CONFIGS_PER_RULE = 4
FEWEST_CONFIGS = 48


def shortlist(context: Context, cases: Sequence[Case], max_rules: int) -> list[Config]:
    """The configs that a study should evaluate on all of its problems before it learns a table."""
    return covering_configs(context, cases, SHORTLIST_PER_RULE * max_rules)


def fit_rules(
    context: Context,
    cases: Sequence[Case],
    limits: Limits,
    *,
    features: Sequence[Expression] | None = None,
    effort: float = 1,
    seed: int = 0,
) -> RuleFit:
    """With `features`, rules test only those: by bounds, by equality, and for a zero remainder."""
    max_rules = min(limits.max_rules, len(cases))
    losses = Losses.of(context, cases, max(FEWEST_CONFIGS, CONFIGS_PER_RULE * max_rules))
    losses = losses.insisting(cases, on_every_winner=len(cases) <= limits.max_rules)
    task = RuleTask(
        choices=guarded_choices(context, cases, losses),
        features=features_of(context.space) if features is None else features,
        derive=features is None,
        max_rules=max_rules,
        max_configs=limits.max_configs or max_rules + 1,
        seed=seed,
    )
    return RuleFit(task, losses, effort)
