"""Chooses a scored table's rows: those whose formulas, together, lose the least time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from autotune._core.conditions import features_of
from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.learn.axes import axes_of
from autotune._tables.learn.choices import Choice, fences, guarded_choices
from autotune._tables.learn.grid import Grid
from autotune._tables.learn.losses import Losses
from autotune._tables.learn.scored.baselines import baseline_parts
from autotune._tables.learn.scored.formulas import fit_formulas
from autotune._tables.learn.scored.tiling import product
from autotune._tables.learn.scored.vocabulary import Vocabulary
from autotune._tables.rows import Rule
from autotune._tables.table import Limits
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Bools, Floats, Ints
from search_spaces.expressions.conditions import Holds, renamed, simplified, with_safe_divisions
from search_spaces.expressions.tree import Constant, Expression, Operation, names
from search_spaces.fields import Config

CONFIGS_PER_ROW = 4
ROWS_PER_BASELINE = 8
"""One of so many rows may stand for the baseline."""
FEWEST_RESULTS = 8
"""That a config needs for a formula, unless there are fewer than twice as many problems."""
LEAST_GAIN = 2e-4
"""Of the mean loss, for a row to be worth reading."""
UNMEASURED_LOSS = 0.1
"""What a row is taken to lose beyond its formula's guess, where nobody measured it."""
FAILURE_LOSS = 50.0
LOSS_AVERSION = 2
"""What a row loses to the baseline counts this many times more."""
HARM, HARM_AVERSION = 0.05, 10
"""And what it loses past this much, this many times more again."""
SCALES = np.exp(np.linspace(-0.3, 0.3, 25))
"""Factors on a formula, by which a row takes more or fewer of the problems that are close."""
BASELINE_SCALES = np.exp(np.linspace(-1, 0.3, 53))
RESCALING_PRICE = 0.3
"""Of one problem's loss, for a factor of e."""
SWAPPING_PASSES = 2
DIGITS = 3


@dataclass(frozen=True)
class _Contest:
    """Possible rows by problems. A problem goes to the row that predicts the least."""

    predicted: Floats
    """Infinite where the row does not hold."""
    losses: Floats
    """Weighted."""
    unruled: Floats

    def standing(self, rows: Sequence[int]) -> tuple[Floats, Floats]:
        """Each problem's least prediction among the rows, and the loss that comes with it."""
        predicted = np.vstack([np.full(len(self.unruled), np.inf), self.predicted[list(rows)]])
        losses = np.vstack([self.unruled, self.losses[list(rows)]])
        winners = predicted.argmin(axis=0)[None]
        return predicted.min(axis=0), np.take_along_axis(losses, winners, 0)[0]

    def savings(self, rows: Sequence[int]) -> Floats:
        """What adding each row would save."""
        least, losses = self.standing(rows)
        return np.asarray(((losses - self.losses) * (self.predicted < least)).sum(axis=1))

    def best_scale(self, row: int, others: Sequence[int], scales: Floats) -> float:
        least, losses = self.standing(others)
        wins = scales[:, None] * self.predicted[row] < least
        savings = wins @ (losses - self.losses[row]) - RESCALING_PRICE * np.abs(np.log(scales))
        return float(scales[savings.argmax()])


def _chosen(
    contest: _Contest, fixed: list[int], configs: Ints, limits: Limits, price: float
) -> list[int]:
    """Adds rows greedily, then replaces each in turn with the best given the others."""

    def extended(rows: list[int]) -> list[int]:
        savings = contest.savings(rows)
        if len(set(configs[rows])) >= (limits.max_configs or len(configs)) + len(fixed):
            savings[~np.isin(configs, configs[rows])] = 0
        return [*rows, int(savings.argmax())] if savings.max() > price else rows

    rows = list(fixed)
    for _ in range(SWAPPING_PASSES + 1):
        for row in rows[len(fixed) :]:
            rows = extended([other for other in rows if other != row])
        for _ in range(limits.max_rules - len(rows)):
            rows = extended(rows)
    return rows


def _fenced(context: Context, choices: Sequence[Choice], losses: Losses) -> list[Choice]:
    """Shuts each config out of where it nearly always fails."""
    if not losses.failed.any():
        return list(choices)
    axes = axes_of(features_of(context.space), losses.columns, len(losses), derive=True)
    grid = Grid(axes, len(losses))
    found = []
    for choice in choices:
        worked = ~np.isnan(losses.known[choice.config])
        cuts = [grid.cuts[test] for test in fences(grid, losses.failed[choice.config], worked)]
        tests = [axes[cut.axis].test(cut.threshold, cut.above) for cut in cuts]
        found.append(Choice(choice.config, with_safe_divisions(simplified([choice.guard, *tests]))))
    return found


def _formula(
    vocabulary: Vocabulary, config: Config, coefficients: Floats
) -> tuple[Expression, dict[str, Expression]]:
    """The cost, and the quantities that it names."""
    quantities = vocabulary.quantities(config)
    spellings = vocabulary.spellings(list(quantities))
    columns = {field.name: field.name for field in vocabulary.context.space.problem_fields}
    parts = [
        product([Constant(float(f"{coefficient:.{DIGITS}g}")), *_factors(term)])
        for term, coefficient in zip(vocabulary.terms, coefficients, strict=True)
        if coefficient > 0
    ]
    cost = reduce(lambda a, b: Operation("+", (a, b)), parts)
    used = {spellings[name]: value for name, value in quantities.items() if name in names(cost)}
    return renamed(cost, columns | spellings), used


def _factors(term: Expression) -> list[Expression]:
    if isinstance(term, Operation) and term.symbol == "*":
        return [factor for operand in term.operands for factor in _factors(operand)]
    return [term]


def _row_losses(losses: Losses, known: Floats, predicted: Floats, failed: Bools) -> Floats:
    """As measured, or else somewhat more than the formula's own guess."""
    errors = np.log(predicted / losses.least) - known
    shared = np.nansum(errors, axis=0) / np.maximum((~np.isnan(errors)).sum(axis=0), 1)
    guessed = np.maximum(np.log(predicted / losses.least) - shared, 0) + UNMEASURED_LOSS
    found = np.where(np.isnan(known), guessed, known)
    behind = found - losses.unruled
    found += LOSS_AVERSION * np.maximum(behind, 0) + HARM_AVERSION * np.maximum(behind - HARM, 0)
    return np.where(failed, FAILURE_LOSS, found)


def fit_scored(
    context: Context, cases: Sequence[Case], limits: Limits, vocabulary: Vocabulary
) -> list[Rule]:
    """With a baseline, the first rows stand for it, and so win a tie."""
    losses = Losses.of(context, cases, CONFIGS_PER_ROW * limits.max_rules)
    results = (~np.isnan(losses.known)).sum(axis=1)
    enough = min(FEWEST_RESULTS, max(len(cases) // 2, 1), results.max(initial=0))
    choices = [c for c in guarded_choices(context, cases, losses) if results[c.config] >= enough]
    if not choices:
        return []
    choices = _fenced(context, choices, losses)
    configs, known, failed = list(losses.configs), losses.known, losses.failed
    most_parts = ceil_div(limits.max_rules - 1, ROWS_PER_BASELINE)
    parts = baseline_parts(context, cases, losses.columns, most_parts) if most_parts else []
    for part in parts:
        choices.insert(0, Choice(len(configs), part.when))
        configs.append(part.config)
        own = np.full(len(cases), np.nan)
        own[part.problems] = losses.unruled[part.problems]
        known = np.vstack([known, own])
        failed = np.vstack([failed, np.zeros(len(cases), bool)])
    fitted, config_of = np.unique([choice.config for choice in choices], return_inverse=True)
    holds = Holds(losses.columns, len(losses))
    admits = np.array([holds(choice.guard) for choice in choices])
    may_run = np.array([admits[config_of == number].any(axis=0) for number in range(len(fitted))])
    problems = [vocabulary.rows[key(case.entry.problem)] for case in cases]
    terms = np.array([vocabulary.values(configs[number], problems) for number in fitted])
    coefficients = fit_formulas(
        terms,
        vocabulary.is_common,
        known[fitted],
        losses.least,
        may_run & ~failed[fitted],
        vocabulary.classes[problems],
    )
    predicted = np.maximum(np.einsum("cpt,ct->cp", terms, coefficients), 1e-300)
    row_losses = _row_losses(losses, known[fitted], predicted, failed[fitted])[config_of]
    weights = losses.weights / losses.weights.mean()
    contest = _Contest(
        predicted=np.where(admits, predicted[config_of], np.inf),
        losses=row_losses * weights,
        unruled=losses.unruled * weights,
    )
    fixed = list(range(len(parts)))
    rows = _chosen(contest, fixed, config_of, limits, LEAST_GAIN * len(cases))
    scales = np.ones(len(choices))
    for row in [*fixed, *rows[len(fixed) :], *fixed]:
        others = [other for other in rows if other != row]
        scale = contest.best_scale(row, others, BASELINE_SCALES if row in fixed else SCALES)
        contest.predicted[row] *= scale
        scales[row] *= scale
    rules = []
    for row in rows if len(rows) > len(fixed) else ():
        config = configs[choices[row].config]
        cost, quantities = _formula(vocabulary, config, scales[row] * coefficients[config_of[row]])
        rules.append(Rule(choices[row].guard, {} if row in fixed else config, cost, quantities))
    return rules
