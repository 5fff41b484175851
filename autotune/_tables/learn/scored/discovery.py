"""Finds, from the results, the terms of a table's formulas. No name is interpreted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from autotune._core.conditions import cost_terms_of, features_of
from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.learn.axes import is_size
from autotune._tables.learn.losses import Losses
from autotune._tables.learn.scored.formulas import class_errors, solve, weights_of
from autotune._tables.learn.scored.tiling import Factor, Remainders, Tiling, likely_tilings, product
from autotune._tables.learn.scored.vocabulary import (
    STEPS,
    TILES,
    Vocabulary,
    values_of,
)
from search_spaces.configs import Floats, Ints
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, evaluate
from search_spaces.fields import Config

MOST_SIZES = 6
MOST_PARAMETERS = 12
MOST_NAMED_UNITS = 4096
NAMED_BONUS = 0.97
"""On the error, for a count of units that the target names."""
EVEN_BONUS = 0.99
"""The same for an even count. Hardware comes in pairs, and few problems tell 132 from 133."""
NEARBY_UNITS = 12
MOST_LABELS = 4
ALIGNMENT = 16
CONFIGS_CONSIDERED = 48
CONFIGS_JUDGED = 12
PROBLEMS_JUDGED = 160
LEVELLING_ROUNDS = 3
MOST_ADDED = 6
LEAST_GAIN = 0.04
"""The share of the error that a further term must remove."""
LUCKY_RESULTS = 5
"""It must also remove as much as this many of each config's results hold, which luck might."""


class _Judge:
    """How well a vocabulary fits the most measured configs."""

    def __init__(self, losses: Losses, classes: Ints) -> None:
        rows = np.arange(0, len(losses), max(len(losses) // PROBLEMS_JUDGED, 1))
        weights = weights_of(losses.known[:, rows])
        judged = np.argsort(-weights.sum(axis=1), kind="stable")[:CONFIGS_JUDGED]
        self._configs = [losses.configs[number] for number in judged]
        self._columns = {name: column[rows] for name, column in losses.columns.items()}
        self._costs = losses.least[rows] * np.exp(np.nan_to_num(losses.known[judged][:, rows]))
        self._weights = weights[judged]
        self._classes = classes[rows]
        results = np.count_nonzero(self._weights) / len(judged)
        self.least_gain = LEAST_GAIN + LUCKY_RESULTS / max(results, 1)

    def tables(self, vocabulary: Vocabulary, terms: Sequence[Expression]) -> Floats:
        """Configs by problems by terms."""
        named = (vocabulary.named_values(config, self._columns) for config in self._configs)
        return np.array([values_of(terms, each, self._costs.shape[1]) for each in named])

    def level_classes(self, vocabulary: Vocabulary) -> None:
        """Takes out what a class costs more under every config, which changes no choice."""
        tables = self.tables(vocabulary, vocabulary.terms)
        for _ in range(LEVELLING_ROUNDS):
            each_config = zip(tables, self._costs, self._weights, strict=True)
            predicted = np.array(
                [t @ solve(t, costs, weights)[0] for t, costs, weights in each_config]
            )
            errors = np.log(self._costs / np.maximum(predicted, 1e-300))
            self._costs /= np.exp(class_errors(errors, self._weights, self._classes))

    def error(self, tables: Floats) -> float:
        return sum(solve(*each)[1] for each in zip(tables, self._costs, self._weights, strict=True))


def _sizes(context: Context, losses: Losses) -> dict[Expression, Floats]:
    """The problem's lengths and counts, leaving out those that are products of others."""
    found = {}
    for feature in features_of(context.space):
        values = np.broadcast_to(evaluate(feature, losses.columns), len(losses))
        is_derived = isinstance(feature, Operation) and feature.symbol in ("*", "%")
        if is_size(values) and not is_derived:
            found[feature] = np.maximum(values.astype(float), 1)
    varied = sorted(found, key=lambda size: -len(np.unique(found[size])))[:MOST_SIZES]
    return {size: values for size, values in found.items() if size in varied}


def _parameters(configs: Sequence[Config]) -> dict[str, Floats]:
    """Those that vary, and are whole and positive."""
    found = {}
    for name in configs[0]:
        values = [config.get(name) for config in configs]
        if all(type(value) is int and value > 0 for value in values) and len(set(values)) > 1:
            found[name] = np.array(values, dtype=float)
    return dict(list(found.items())[:MOST_PARAMETERS])


def _tilings(
    context: Context, losses: Losses, sizes: Mapping[Expression, Floats], classes: Ints
) -> list[Tiling]:
    figures = [
        v for v in context.target.figures.values() if type(v) is int and 1 < v <= MOST_NAMED_UNITS
    ]
    remainders = Remainders(losses.known, classes, figures)
    if not len(remainders.problems):
        return []
    offered = [cost_terms_of(context, config).get("tiles") for config in losses.configs]
    tiles = [
        np.broadcast_to(evaluate(each, losses.columns), len(losses)) for each in offered if each
    ]
    if len(tiles) < len(offered):
        return likely_tilings(remainders, sizes, _parameters(losses.configs))
    return [remainders.best_units(np.array(tiles, float)[remainders.configs, remainders.problems])]


def _conditions(
    context: Context, losses: Losses, sizes: Sequence[Expression]
) -> Iterator[Expression]:
    """Tests that may change what a step costs: a label's value, or a size that is not aligned."""
    for feature in features_of(context.space):
        values = np.broadcast_to(evaluate(feature, losses.columns), len(losses))
        labels = sorted(set(values.tolist()))
        if 1 < len(labels) <= MOST_LABELS:
            yield from (Operation("==", (feature, Constant(label))) for label in labels)
        elif feature in sizes and len(np.unique(values % ALIGNMENT == 0)) > 1:
            yield Operation("!=", (Operation("%", (feature, Constant(ALIGNMENT))), Constant(0)))


def _volumes(sizes: Mapping[Expression, Floats]) -> list[Expression]:
    """The product of the sizes that vary, and of all but each one: an operand lacks some size."""
    varied = [size for size, values in sizes.items() if np.ptp(values)]
    counts = [count for count in (len(varied) - 1, len(varied)) if count > 1]
    return [product(group) for count in counts for group in combinations(varied, count)]


def _library(
    vocabulary: Vocabulary, losses: Losses, sizes: Sequence[Expression]
) -> list[Expression]:
    """Terms that may be added: the space's own, products of sizes (as bytes are), and cases."""
    offered = [Name(name) for name in vocabulary.quantities(losses.configs[0])]
    volumes = [product(group) for count in (1, 2, 3, 4) for group in combinations(sizes, count)]
    work = [product([vocabulary.waves(), STEPS]), product([TILES, STEPS]), STEPS]
    cases = [
        Operation("if", (condition, term, Constant(0)))
        for condition in _conditions(vocabulary.context, losses, sizes)
        for term in work
    ]
    return [term for term in (*offered, *volumes, *cases) if term not in vocabulary.terms]


def _outlines(
    vocabulary: Vocabulary, tilings: Sequence[Tiling], steps: Sequence[Sequence[Factor]]
) -> Iterator[Vocabulary]:
    for tiling in tilings or [Tiling()]:
        for units in dict.fromkeys(tiling.units):
            for factors in steps:
                yield replace(vocabulary, tiles=tiling.factors, steps=factors, units=units)


def _bonus(context: Context, units: int) -> float:
    if units in context.target.figures.values():
        return NAMED_BONUS
    return EVEN_BONUS if units % 2 == 0 else 1


def _with_outline(
    vocabulary: Vocabulary, losses: Losses, sizes: Mapping[Expression, Floats], judge: _Judge
) -> Vocabulary:
    """With the tiles, units and steps that fit best.

    The length of a tile's work may be any product of sizes. A formula absorbs its divisor.
    """
    context = vocabulary.context
    tilings = _tilings(context, losses, sizes, vocabulary.classes)
    groups = [group for count in range(4) for group in combinations(sizes, count)]
    if "steps" in cost_terms_of(context, losses.configs[0]):
        groups = [()]
    steps = [[Factor(size) for size in group] for group in groups]

    def error(option: Vocabulary) -> float:
        return _bonus(context, option.units) * judge.error(judge.tables(option, option.terms))

    judge.level_classes(vocabulary)
    first = min(_outlines(vocabulary, tilings[:1], steps), key=error)
    judge.level_classes(first)
    best = min(_outlines(vocabulary, tilings, [first.steps]), key=error)
    best = min((replace(best, steps=factors) for factors in steps), key=error)
    # The saw-tooth gives the count only roughly. Whole formulas show where each wave begins.
    nearby = range(max(best.units - NEARBY_UNITS, 1), best.units + NEARBY_UNITS + 1)
    others = [replace(best, units=units) for units in nearby] if best.units > 1 else []
    return min([best, *others], key=error)


def _with_added(vocabulary: Vocabulary, library: Sequence[Expression], judge: _Judge) -> Vocabulary:
    terms = [*vocabulary.terms, *library]
    tables = judge.tables(vocabulary, terms)
    used = list(range(len(vocabulary.terms)))
    error = judge.error(tables[..., used])
    for _ in range(MOST_ADDED):
        errors = {
            n: judge.error(tables[..., [*used, n]]) for n in range(len(terms)) if n not in used
        }
        if not errors or min(errors.values()) > (1 - judge.least_gain) * error:
            break
        best = min(errors, key=errors.__getitem__)
        used.append(best)
        error = errors[best]
    return replace(vocabulary, added=[terms[number] for number in used[len(vocabulary.terms) :]])


def vocabulary_of(context: Context, cases: Sequence[Case]) -> Vocabulary:
    losses = Losses.of(context, cases, CONFIGS_CONSIDERED)
    rows = {key(case.entry.problem): row for row, case in enumerate(cases)}
    sizes = _sizes(context, losses)
    tests = [evaluate(test, losses.columns) for test in _conditions(context, losses, list(sizes))]
    classes = np.unique([np.zeros(len(losses)), *tests], axis=1, return_inverse=True)[1].ravel()
    vocabulary = Vocabulary(context, losses.columns, rows, classes, volumes=_volumes(sizes))
    if not losses.configs:
        return vocabulary
    judge = _Judge(losses, classes)
    vocabulary = _with_outline(vocabulary, losses, sizes, judge)
    return _with_added(vocabulary, _library(vocabulary, losses, list(sizes)), judge)
