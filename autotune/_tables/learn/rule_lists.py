"""Lists of rules in the making: what they lose, and how each rule is refitted given the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from autotune._tables.learn.grid import Grid
from search_spaces.configs import Bools, Floats, Ints

MOST_TESTS = 4
CROWDING = np.array([0, 0, 0, 6, 24])
"""What a rule pays for so many numeric tests: a small box fits its few problems and no others."""


@dataclass(frozen=True)
class IndexedRule:
    choice: int
    tests: tuple[int, ...]
    covers: Bools
    saved: float = -1
    """What it saved when it was last refitted."""


RuleList = Sequence[IndexedRule]


@dataclass(frozen=True)
class Objective:
    """Weighted loss, plus a price for every rule and test. Arrays are choices by problems."""

    grid: Grid
    losses: Floats
    admits: Bools
    configs: Ints
    """Each choice's config. Choices that share one differ in their guards."""
    unruled: Floats
    """The loss of a problem that no rule covers."""
    price: float
    most_configs: int

    def passing(self, tests: Sequence[int]) -> Bools:
        return np.asarray(self.grid.holds[list(tests)].all(axis=0))

    def rule_of(self, choice: int, tests: Sequence[int]) -> IndexedRule:
        return IndexedRule(choice, tuple(tests), self.passing(tests) & self.admits[choice])

    def cost(self, tests: Sequence[int]) -> float:
        crowding = CROWDING[sum(self.grid.numeric[test] for test in tests)]
        return float(self.price * (1 + crowding + sum(self.grid.prices[test] for test in tests)))

    def tails(self, rules: RuleList) -> list[Floats]:
        """Each problem's loss if it enters the list at the first rule, the second, and so on."""
        tails = [self.unruled]
        for rule in reversed(rules):
            tails.append(np.where(rule.covers, self.losses[rule.choice], tails[-1]))
        return tails[::-1]

    def total(self, rules: RuleList) -> float:
        return float(self.tails(rules)[0].sum()) + sum(self.cost(rule.tests) for rule in rules)

    def owners(self, rules: RuleList) -> Ints:
        """The first rule that covers each problem; one past the last where none does."""
        everything = np.ones(len(self.unruled), bool)
        return np.asarray(np.argmax([*(rule.covers for rule in rules), everything], axis=0))

    def worths(self, rules: RuleList) -> Floats:
        """How much the total would rise without each rule."""
        tails, owners = self.tails(rules), self.owners(rules)
        saved = [(tail - tails[0])[owners == place].sum() for place, tail in enumerate(tails[1:])]
        return np.asarray(np.subtract(saved, [self.cost(rule.tests) for rule in rules]))

    def allowed(self, others: RuleList) -> Bools:
        """The choices that one more rule may take."""
        used = {self.configs[rule.choice] for rule in others}
        if len(used) < self.most_configs:
            return np.ones(len(self.configs), bool)
        return np.isin(self.configs, list(used))

    def refitted(self, rules: RuleList, *, thorough: bool = True) -> list[IndexedRule]:
        """Gives each rule in turn its best choice and tests, and drops it if it does not pay.

        Unless `thorough`, a rule that saves just what it did is left alone.
        """
        reached, kept = np.ones(len(self.unruled), bool), list[IndexedRule]()
        for place, below in enumerate(self.tails(rules)[1:]):
            rule = rules[place]
            if thorough or self._saved(rule, reached, below) != rule.saved:
                rule = self._refit(rule, reached, below, self.allowed([*kept, *rules[place + 1 :]]))
                rule = replace(rule, saved=self._saved(rule, reached, below))
            if rule.saved > self.cost(rule.tests):
                kept.append(rule)
                reached = reached & ~rule.covers
        return kept

    def _saved(self, rule: IndexedRule, reached: Bools, below: Floats) -> float:
        rows = np.flatnonzero(reached & rule.covers)
        return float((below[rows] - self.losses[rule.choice, rows]).sum())

    @cached_property
    def by_problem(self) -> tuple[Floats, Floats]:
        return (self.losses * self.admits).T.copy(), self.admits.T.astype(float, order="C")

    def _refit(
        self, rule: IndexedRule, reached: Bools, below: Floats, allowed: Bools
    ) -> IndexedRule:
        choice, tests = rule.choice, list(rule.tests)
        rows = np.flatnonzero(reached & self.passing(tests))
        losses, admits = (each.take(rows, axis=0) for each in self.by_problem)
        by_choice = np.einsum("p,pc->c", below[rows], admits) - np.einsum("pc->c", losses)
        best = int(np.where(allowed, by_choice, -np.inf).argmax())
        choice = best if by_choice[best] > by_choice[choice] else choice
        gains = below - self.losses[choice]
        eligible = reached & self.admits[choice] & (gains != 0)
        for _ in range(len(tests)):
            tests = tests[1:] + self._best_test(gains, eligible, tests[1:])
        if len(tests) < MOST_TESTS:
            tests += self._best_test(gains, eligible, tests)
        return self.rule_of(choice, tests)

    def _best_test(self, gains: Floats, eligible: Bools, kept: Sequence[int]) -> list[int]:
        """The test to add to those `kept`, if any pays."""
        rows = np.flatnonzero(eligible & self.passing(kept))
        amounts, crowd = gains[rows], sum(self.grid.numeric[test] for test in kept)
        if not self.grid.cuts or amounts.min(initial=0) == 0:
            return []
        prices = self.grid.prices + self.grid.numeric * (CROWDING[crowd + 1] - CROWDING[crowd])
        worth = self.grid.sums(rows, amounts) - self.price * prices
        test = int(worth.argmax())
        return [test] if worth[test] > amounts.sum() else []
