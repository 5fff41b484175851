"""Searches for the ordered list of rules that loses the least.

Greedy growth stalls, so the list is annealed: a rule is dropped, a new one is proposed, the others
are refitted around it, and the change is kept unless it loses much.
"""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from autotune._tables.learn.rule_lists import MOST_TESTS, IndexedRule, Objective, RuleList
from search_spaces.configs import Floats, Ints

PROPOSED_CHOICES = 5
SAMPLED_ROWS = 400
DROP_CHANCE = 0.8
HEAT = 3
"""The usual setback that is accepted at first, in prices of a test. It cools to nothing."""
THOROUGH_EVERY = 10
SWAPPING_PASSES = 4


def search(objective: Objective, most_rules: int, rounds: int, seed: int) -> list[IndexedRule]:
    """Under a limit on configs, it also tries the set that would be best with unlimited rules."""
    found = [_annealed(objective, most_rules, rounds, seed)]
    if objective.most_configs < min(most_rules, len(set(objective.configs.tolist()))):
        is_kept = np.isin(objective.configs, _best_configs(objective))
        narrowed = replace(objective, admits=objective.admits & is_kept[:, None])
        found.append(_annealed(narrowed, most_rules, rounds, seed))
    return min(found, key=objective.total)


def _best_configs(objective: Objective) -> Ints:
    """Adds configs greedily, then replaces each in turn with the best given the others."""
    configs = np.unique(objective.configs)
    losses = np.where(objective.admits, objective.losses, np.inf)
    losses = np.array([losses[objective.configs == config].min(axis=0) for config in configs])
    chosen, most = list[int](), objective.most_configs
    for _ in range(SWAPPING_PASSES * most):
        chosen = chosen[len(chosen) == most :]
        rest = np.min([objective.unruled, *losses[chosen]], axis=0)
        chosen.append(int(np.minimum(losses, rest).sum(axis=1).argmin()))
    return np.asarray(configs[chosen])


def _annealed(objective: Objective, most_rules: int, rounds: int, seed: int) -> list[IndexedRule]:
    random, rules, current = RandomState(seed), list[IndexedRule](), objective.total([])
    best, least = rules, current
    for number in range(rounds):
        trial = rules
        if number >= most_rules and rules and random.rand() < DROP_CHANCE:
            trial = _without_some(objective, rules, random)
        trial = _with_another(objective, trial, random)
        trial = pruned(objective, trial, most_rules, thorough=number % THOROUGH_EVERY == 0)
        heat = HEAT * objective.price * (1 - number / rounds)
        if (total := objective.total(trial)) < current + heat * random.exponential():
            rules, current = trial, total
        if total < least:
            best, least = trial, total
    return pruned(objective, best, most_rules)


def pruned(
    objective: Objective, rules: RuleList, most_rules: int, *, thorough: bool = True
) -> list[IndexedRule]:
    kept = objective.refitted(rules, thorough=thorough)
    while len(kept) > most_rules:
        del kept[objective.worths(kept).argmin()]
        kept = objective.refitted(kept, thorough=False)
    return kept


def _without_some(objective: Objective, rules: RuleList, random: RandomState) -> list[IndexedRule]:
    """Drops a rule; or, at the limit of configs, sometimes every rule that has its config."""
    dropped, configs = rules[random.randint(len(rules))], objective.configs
    if not objective.allowed(rules).all() and random.randint(2):
        return [rule for rule in rules if configs[rule.choice] != configs[dropped.choice]]
    return [rule for rule in rules if rule is not dropped]


def _with_another(objective: Objective, rules: RuleList, random: RandomState) -> list[IndexedRule]:
    """Tries a few promising choices, and inserts the best where it gains the most."""
    current, owners = objective.tails(rules)[0], objective.owners(rules)
    first = min(random.randint(len(rules) + 1) * random.randint(2), owners.max())
    rows = np.flatnonzero(owners >= first)
    sample = rows if len(rows) <= SAMPLED_ROWS else random.choice(rows, SAMPLED_ROWS)
    losses, admits = (each[sample] for each in objective.by_problem)
    hope = np.maximum(current[sample, None] * admits - losses, 0).sum(axis=0)
    hope *= random.uniform(0.2, 1, len(hope))
    allowed = np.flatnonzero(objective.allowed(rules))
    choices = allowed[np.argsort(-hope[allowed], kind="stable")[:PROPOSED_CHOICES]]
    gains = ((current - objective.losses[choices]) * objective.admits[choices]).take(rows, axis=1)
    options = []
    boxes = _boxes(objective, rows, gains, random)
    for choice, tests in zip(choices.tolist(), boxes, strict=True):
        rule = objective.rule_of(choice, tests)
        gained = (current - objective.losses[choice]) * rule.covers
        by_place = np.bincount(owners, gained, len(rules) + 1)[::-1].cumsum()[::-1]
        options.append((by_place.max() - objective.cost(tests), int(by_place.argmax()), rule))
    _, place, rule = max(options, key=lambda option: option[0])
    return [*rules[:place], rule, *rules[place:]]


def _boxes(objective: Objective, rows: Ints, gains: Floats, random: RandomState) -> list[list[int]]:
    """For each row of gains, tests that keep the gains in and the losses out.

    At their true weight, losses would make the first test keep nothing. So they start at about
    the weight of the gains, and grow with each test.
    """
    grid, each = objective.grid, np.arange(len(gains))
    if not grid.cuts:
        return [[] for _ in each]
    depth = random.randint(1, MOST_TESTS + 1)
    ups, downs = np.maximum(gains, 0), np.minimum(gains, 0)
    balance = ups.sum(axis=1) / np.maximum(-downs.sum(axis=1), 1) * random.uniform(1, 3)
    tests, inside = np.full((depth, len(gains)), -1), np.ones((depth, *gains.shape), bool)
    for step in range(depth + depth // 2):
        slot, easing = step % depth, max(depth - 1 - step, 0) / max(depth - 1, 1)
        eased = np.minimum(balance, 1) ** easing
        inside[slot] = True
        amounts = (ups + downs * eased[:, None]) * inside.all(axis=0)
        live = np.flatnonzero(amounts.any(axis=0))
        worth = grid.sums(rows[live], amounts.T[live]) - objective.price * grid.prices[:, None]
        best = worth.argmax(axis=0)
        pays = worth[best, each] > amounts.sum(axis=1)
        tests[slot] = np.where(pays, best, -1)
        inside[slot] = grid.holds[best].take(rows, axis=1) | ~pays[:, None]
    return [[test for test in own if test >= 0] for own in tests.T.tolist()]
