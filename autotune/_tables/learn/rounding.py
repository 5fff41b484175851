"""Moves each threshold from the search's coarse grid to the roundest of its best places."""

import numpy as np

from autotune._tables.learn.axes import Scale
from autotune._tables.learn.grid import LARGEST_THRESHOLD, Cut
from autotune._tables.learn.rule_lists import IndexedRule, Objective, RuleList
from autotune._tables.round_numbers import by_roughness, roughness, roundest
from search_spaces.configs import Bools, Floats

PRICE_OF_A_BIT = 0.5
"""Of roughness, as a share of a test's price."""
WIDEST_ROUNDING = 8
"""The most, in prices, that rounding may cost."""
MOST_GAPS = 200


Tested = tuple[int, list[Cut]]
"""A rule's choice and tests."""


def with_round_thresholds(objective: Objective, rules: RuleList, real: int) -> list[Tested]:
    """Thresholds and rules are judged on the first `real` problems alone.

    A moved threshold can leave an earlier rule nothing to mend, hence the second pass.
    """
    tested = [(rule.choice, [objective.grid.cuts[test] for test in rule.tests]) for rule in rules]
    is_real = np.arange(len(objective.unruled)) < real
    return _one_pass(objective, _one_pass(objective, tested, is_real), is_real)


def _one_pass(objective: Objective, rules: list[Tested], is_real: Bools) -> list[Tested]:
    indexed = [
        IndexedRule(c, (), objective.admits[c] & _passing(objective, cuts)) for c, cuts in rules
    ]
    reached, found = np.ones(len(is_real), bool), []
    for (choice, waiting), below in zip(rules, objective.tails(indexed)[1:], strict=True):
        gains, eligible = below - objective.losses[choice], reached & objective.admits[choice]
        cuts: list[Cut] = []
        for place, cut in enumerate(waiting):
            rows = eligible & _passing(objective, cuts + waiting[place + 1 :])
            if isinstance(axis := objective.grid.axes[cut.axis], Scale):
                cut = _moved(cut, axis, rows & is_real, gains, objective.price)
            if gains[rows & ~objective.grid.passes(cut)].sum() < 0:
                cuts.append(cut)
        covered = eligible & _passing(objective, cuts)
        if gains[covered & is_real].sum() > objective.price:
            found.append((choice, cuts))
            reached = reached & ~covered
    return found


def _passing(objective: Objective, cuts: list[Cut]) -> Bools:
    everything = np.ones(len(objective.unruled), bool)
    return np.asarray(np.all([everything, *map(objective.grid.passes, cuts)], axis=0))


def _moved(cut: Cut, axis: Scale, rows: Bools, gains: Floats, price: float) -> Cut:
    levels, positions = np.unique(axis.values[rows], return_inverse=True)
    now = int(np.searchsorted(levels, cut.threshold, side="right")) - 1
    if not 0 <= now < len(levels) - 1:
        return cut
    # Gap g lies between levels g and g + 1. Staying put is worth a little, against noise.
    worth = np.bincount(positions, gains[rows]).cumsum()[:-1] * (-1 if cut.above else 1)
    worth[now] += PRICE_OF_A_BIT * price / 2
    order = np.lexsort((np.abs(np.arange(len(worth)) - now), -worth))[:MOST_GAPS]
    roundness = by_roughness(whole=axis.whole)
    options = {}
    for gap in order[worth[order] > worth.max() - WIDEST_ROUNDING * price].tolist():
        threshold = roundest(levels[gap].item(), levels[gap + 1].item(), roundness)
        if abs(threshold) < LARGEST_THRESHOLD:
            options[threshold] = worth[gap] - PRICE_OF_A_BIT * price * roughness(threshold)
    return cut._replace(threshold=max(options, key=options.__getitem__, default=cut.threshold))
