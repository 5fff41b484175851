"""Scores rules against stored costs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import TIE_MARGIN, Case
from autotune._tables.rows import Rule, chosen_rows
from autotune._tables.table import Quality, Slower
from search_spaces.configs import Array
from search_spaces.fields import Config, Problem

BEST_UNKNOWN_SHARE = 0.5
MUCH_SLOWER = 1 / 1.1
DIGITS = 4


@dataclass(frozen=True)
class TablePick:
    """What a table gives for one problem."""

    case: Case
    problem: Problem
    """In the order of the space's columns, however it was read."""
    rule: int | None
    config: Config | None
    """None leaves the choice to the compiler."""
    cost: float | None
    failed: bool
    """Whether the config failed here, or is illegal."""
    share: float
    """Best cost over this one. With no cost, the slowest config's share, and a half at most."""
    speedup: float | None
    """Over the baseline, by the same reckoning."""

    @property
    def is_slower(self) -> bool:
        """Whether it is known to lose to the baseline by more than a tie."""
        known = self.failed or self.cost is not None
        return known and self.speedup is not None and self.speedup < 1 - TIE_MARGIN


def problem_columns(context: Context, cases: Sequence[Case]) -> dict[str, Array]:
    return {
        field.name: np.array([case.entry.problem.get(field.name, field.default) for case in cases])
        for field in context.space.problem_fields
    }


def pick(context: Context, case: Case, rule: int | None, config: Config | None) -> TablePick:
    evidence, name = case.evidence, key(config)
    tally = evidence.baseline if config is None else evidence.usable.get(name)
    failed = False
    if config is not None and not tally:
        failed = name in evidence.failed or bool(context.reasons(case.entry.problem, [config])[0])
    costs = [max(each.cost, 1e-300) for each in evidence.usable.values()]
    counted = max(tally.cost, 1e-300) if tally else max(*costs, min(costs) / BEST_UNKNOWN_SHARE)
    speedup = max(evidence.baseline.cost, 1e-300) / counted if evidence.baseline else None
    cost = tally.cost if tally else None
    given = case.entry.problem
    problem = {f.name: given[f.name] for f in context.space.problem_fields if f.name in given}
    return TablePick(
        case, problem, rule, config, cost, failed, min(min(costs) / counted, 1), speedup
    )


def picks(context: Context, rules: Sequence[Rule], cases: Sequence[Case]) -> list[TablePick]:
    rows = chosen_rows(rules, problem_columns(context, cases), len(cases)).tolist()
    found = []
    for case, row in zip(cases, rows, strict=True):
        if row < len(rules):
            found.append(pick(context, case, row, rules[row].config or None))
        else:
            found.append(pick(context, case, None, None))
    return found


def geometric_mean(weighted: Sequence[tuple[float, float]]) -> float | None:
    """Of (value, weight) pairs."""
    if not weighted:
        return None
    total = math.fsum(weight * math.log(max(value, 1e-300)) for value, weight in weighted)
    return round(math.exp(total / math.fsum(weight for _, weight in weighted)), DIGITS)


def quality(chosen: Sequence[TablePick], most_listed: int | None = None) -> Quality:
    shares, weights = [p.share for p in chosen], [p.case.entry.count for p in chosen]
    weighted = list(zip(chosen, weights, strict=True))
    slower = sorted((p for p in chosen if p.is_slower), key=lambda p: p.speedup or 0)
    fifth = np.percentile(shares, 5, weights=weights, method="inverted_cdf")
    return Quality(
        problems=len(chosen),
        geometric_mean=geometric_mean([(p.share, weight) for p, weight in weighted]) or 0,
        fifth_percentile=round(float(fifth), DIGITS),
        worst=round(min(shares), DIGITS),
        worst_problem=min(chosen, key=lambda p: p.share).problem,
        failed=sum(p.failed for p in chosen),
        unmeasured=sum(p.cost is None and not p.failed for p in chosen),
        where_measured=geometric_mean(
            [(p.share, w) for p, w in weighted if p.cost is not None or p.failed]
        ),
        speedup=geometric_mean([(p.speedup, weight) for p, weight in weighted if p.speedup]),
        slower_count=len(slower),
        much_slower_count=sum((p.speedup or 0) < MUCH_SLOWER for p in slower),
        baseline_count=sum(p.config is None for p in chosen),
        slower=[Slower(p.problem, round(p.speedup or 0, DIGITS)) for p in slower[:most_listed]],
    )
