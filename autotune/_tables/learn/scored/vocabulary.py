"""Chooses the terms that a table's formulas are made of. No name is interpreted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from autotune._core.conditions import cost_terms_of, features_of
from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.learn.axes import is_size
from autotune._tables.learn.losses import Losses
from autotune._tables.learn.scored.formulas import solve, weights_of
from autotune._tables.learn.scored.tiling import Factor, Remainders, Tiling, find_tiling, product
from autotune._tables.names import identifiers
from autotune._tables.rows import Columns
from search_spaces.configs import Bools, Floats
from search_spaces.expressions.operators import FUNCTIONS
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, evaluate
from search_spaces.fields import Config

TILES = Name("<tiles>")
STEPS = Name("<steps>")
RESERVED = ("problem", "cost", "least", "best", "config", "row", *FUNCTIONS)
"""Names that generated code uses."""
MOST_SIZES = 6
MOST_PARAMETERS = 12
MOST_LABELS = 4
ALIGNMENT = 16
RESIDENT = (1, 2, 3, 4)
"""Tiles that may share a unit at once."""
CONFIGS_CONSIDERED = 48
CONFIGS_JUDGED = 12
PROBLEMS_JUDGED = 160
MOST_ADDED = 6
LEAST_GAIN = 0.04
"""The share of the error that a further term must remove."""
LUCKY_RESULTS = 5
"""It must also remove as much as this many of each config's results hold, which luck might."""


@dataclass(frozen=True)
class Vocabulary:
    context: Context
    columns: Columns
    rows: Mapping[str, int]
    """The problems that it was chosen on, and each one's row by its key."""
    tiles: Sequence[Factor] = ()
    steps: Sequence[Factor] = ()
    units: int = 1
    volumes: Sequence[Expression] = ()
    """Products of sizes, as the bytes and the arithmetic of a whole problem are."""
    added: Sequence[Expression] = ()
    """Terms beyond those of waves and steps. A space's own stands as its name in brackets."""
    _known: dict[str, Floats] = field(default_factory=dict, init=False)

    def quantities(self, config: Config) -> dict[str, Expression]:
        """What the terms name, under a config."""
        found = {
            TILES.name: product([factor.expression(config) for factor in self.tiles]),
            STEPS.name: product([factor.expression(config) for factor in self.steps]),
        }
        offered = cost_terms_of(self.context, config)
        return found | {f"<{name}>": value for name, value in offered.items()}

    def waves(self, resident: int = 1) -> Expression:
        if self.units * resident == 1:
            return TILES
        return Operation("ceil", (Operation("/", (TILES, Constant(self.units * resident))),))

    @property
    def terms(self) -> list[Expression]:
        rounds = [product([self.waves(resident), STEPS]) for resident in RESIDENT]
        plain = [Constant(1), STEPS, self.waves(), TILES, *rounds, product([TILES, STEPS])]
        return list(dict.fromkeys([*plain, *self.volumes, *self.added]))

    @property
    def is_common(self) -> Bools:
        """The terms that should cost about the same under any config."""
        return np.array([term in (Constant(1), *self.volumes) for term in self.terms])

    def values(self, config: Config, rows: Sequence[int]) -> Floats:
        """Problems by terms."""
        if key(config) not in self._known:
            named = self.named_values(config, self.columns)
            self._known[key(config)] = _values(self.terms, named, len(self.rows))
        return self._known[key(config)][rows]

    def named_values(self, config: Config, columns: Columns) -> Columns:
        named = {name: evaluate(value, columns) for name, value in self.quantities(config).items()}
        return {**columns, **{name: np.asarray(v, dtype=float) for name, v in named.items()}}

    def spellings(self, bracketed: Sequence[str]) -> dict[str, str]:
        """A plain name for each quantity, which no column of the problem has."""
        columns = [each.name for each in self.context.space.problem_fields]
        taken = {*columns, *identifiers(columns).values(), *RESERVED}
        found = {}
        for name in bracketed:
            (spelt,) = identifiers([name.strip("<>")]).values()
            while spelt in taken:
                spelt += "_"
            taken.add(spelt)
            found[name] = spelt
        return found


def _values(terms: Sequence[Expression], columns: Columns, count: int) -> Floats:
    values = np.empty((count, len(terms)))
    for position, term in enumerate(terms):
        values[:, position] = evaluate(term, columns)
    return np.nan_to_num(values, posinf=0).clip(0)


class _Judge:
    """How well a vocabulary fits the most measured configs."""

    def __init__(self, losses: Losses) -> None:
        rows = np.arange(0, len(losses), max(len(losses) // PROBLEMS_JUDGED, 1))
        weights = weights_of(losses.known[:, rows])
        judged = np.argsort(-weights.sum(axis=1), kind="stable")[:CONFIGS_JUDGED]
        self._configs = [losses.configs[number] for number in judged]
        self._columns = {name: column[rows] for name, column in losses.columns.items()}
        self._costs = losses.least[rows] * np.exp(np.nan_to_num(losses.known[judged][:, rows]))
        self._weights = weights[judged]
        results = np.count_nonzero(self._weights) / len(judged)
        self.least_gain = LEAST_GAIN + LUCKY_RESULTS / max(results, 1)

    def tables(self, vocabulary: Vocabulary, terms: Sequence[Expression]) -> Floats:
        """Configs by problems by terms."""
        named = (vocabulary.named_values(config, self._columns) for config in self._configs)
        return np.array([_values(terms, each, self._costs.shape[1]) for each in named])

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


def _tiling(context: Context, losses: Losses, sizes: Mapping[Expression, Floats]) -> Tiling:
    figures = [v for v in context.target.figures.values() if type(v) is int and 1 < v <= 4096]
    tests = [evaluate(test, losses.columns) for test in _conditions(context, losses, list(sizes))]
    classes = np.unique([np.zeros(len(losses)), *tests], axis=1, return_inverse=True)[1].ravel()
    remainders = Remainders(losses.known, classes, figures)
    if not len(remainders.problems):
        return Tiling()
    offered = [cost_terms_of(context, config).get("tiles") for config in losses.configs]
    tiles = [
        np.broadcast_to(evaluate(each, losses.columns), len(losses)) for each in offered if each
    ]
    if len(tiles) < len(offered):
        return find_tiling(remainders, sizes, _parameters(losses.configs))
    return remainders.best_units(np.array(tiles, float)[remainders.configs, remainders.problems])


def _conditions(
    context: Context, losses: Losses, sizes: Sequence[Expression]
) -> Iterator[Expression]:
    """Tests that may change what a step costs: a label's value, or a size that is not aligned."""
    for feature in features_of(context.space):
        values = np.broadcast_to(evaluate(feature, losses.columns), len(losses))
        labels = sorted(set(values.tolist()))
        if feature in sizes and len(np.unique(values % ALIGNMENT == 0)) > 1:
            yield Operation("!=", (Operation("%", (feature, Constant(ALIGNMENT))), Constant(0)))
        elif feature not in sizes and 1 < len(labels) <= MOST_LABELS:
            yield from (Operation("==", (feature, Constant(label))) for label in labels)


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


def _with_steps(vocabulary: Vocabulary, sizes: Sequence[Expression], judge: _Judge) -> Vocabulary:
    """Tries each product of sizes as the length of a tile's work. A formula absorbs any divisor."""
    groups = (group for count in range(4) for group in combinations(sizes, count))
    options = [replace(vocabulary, steps=[Factor(size) for size in group]) for group in groups]
    errors = [judge.error(judge.tables(option, option.terms)) for option in options]
    return options[int(np.argmin(errors))]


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
    vocabulary = Vocabulary(context, losses.columns, rows)
    if not losses.configs:
        return vocabulary
    sizes = _sizes(context, losses)
    tiling = _tiling(context, losses, sizes)
    judge = _Judge(losses)
    vocabulary = replace(vocabulary, tiles=tiling.factors, units=tiling.units)
    vocabulary = replace(vocabulary, volumes=_volumes(sizes))
    if "steps" not in cost_terms_of(context, losses.configs[0]):
        vocabulary = _with_steps(vocabulary, list(sizes), judge)
    return _with_added(vocabulary, _library(vocabulary, losses, list(sizes)), judge)
