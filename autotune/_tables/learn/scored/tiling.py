"""Finds, from costs alone, how configs cut a problem into tiles and how many tiles run at once.

Were work spread evenly, a cost would be one factor for the problem times one for the config. What
is left beside those comes from whole tiles running in whole waves, and its saw-tooth shape tells
which parameter divides which size, and the number of units that share the tiles.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from search_spaces.configs import Floats, Ints
from search_spaces.expressions.tree import Constant, Expression, Operation
from search_spaces.fields import Config

MOST_UNITS = 320
"""Counts of units that are tried beside the target's own figures."""
MOST_RESULTS = 800
MOST_CONFIGS = 20
FACTOR_PRICE = 0.99
MULTIPLIER_PRICE = 0.85
"""What is left of a tiling's score for each factor. A bare parameter easily mimics a size."""
LEAST_EXPLAINED = 0.05
LARGEST_LOSS = 1.0
"""A result that is far slower than the best mostly shows a cliff, such as spilling."""


@dataclass(frozen=True)
class Factor:
    """A size, divided by a parameter and rounded up. Either may be absent."""

    size: Expression | None
    parameter: str | None = None

    def expression(self, config: Config) -> Expression:
        value = config.get(self.parameter) if self.parameter else None
        amount = value if type(value) is int and value > 0 else 1
        if self.size is None:
            return Constant(amount)
        if amount == 1:
            return self.size
        return Operation("ceil", (Operation("/", (self.size, Constant(amount))),))


def product(terms: Sequence[Expression]) -> Expression:
    rest = [term for term in terms if term != Constant(1)]
    return reduce(lambda a, b: Operation("*", (a, b)), rest) if rest else Constant(1)


@dataclass(frozen=True)
class Tiling:
    factors: Sequence[Factor] = ()
    units: Sequence[int] = (1,)
    """The count that explains the most, then the best of those that the target names."""
    explained: float = 0
    """The share of what was left that it explains."""


class Remainders:
    """The results' log costs, less what their problem and their config explain alone."""

    def __init__(self, losses: Floats, classes: Ints, figures: Sequence[int]) -> None:
        """`losses` is configs by problems, and NaN where there is no result.

        A config's factor may differ between `classes` of problem, such as dtypes. The commonest
        classes are used first.
        """
        is_telling = losses < LARGEST_LOSS
        is_telling &= is_telling.sum(axis=0) > 1
        crowded = np.argsort(-is_telling.sum(axis=1), kind="stable")
        is_telling[crowded[MOST_CONFIGS:]] = False
        shuffled = np.random.default_rng(0).permutation(len(classes))
        order = shuffled[np.argsort(-np.bincount(classes)[classes[shuffled]], kind="stable")]
        is_telling[:, order[is_telling.sum(axis=0)[order].cumsum() > MOST_RESULTS]] = False
        self.configs: Ints
        self.problems: Ints
        self.configs, self.problems = np.nonzero(is_telling)
        groups = (self.configs * len(classes) + classes[self.problems], self.problems)
        members = [each[:, None] == np.unique(each) for each in groups]
        basis, strengths, _ = np.linalg.svd(np.hstack(members).astype(float), full_matrices=False)
        self._basis = basis[:, strengths > 1e-9]
        self._left = self._without_effects(losses[is_telling])
        self._units = np.union1d(np.arange(1, MOST_UNITS + 1), figures).astype(float)
        self._is_named = np.isin(self._units, figures)

    def _without_effects(self, values: Floats) -> Floats:
        return np.asarray(values - self._basis @ (self._basis.T @ values))

    def best_units(self, tiles: Floats) -> Tiling:
        """Given each result's count of tiles."""
        waves = np.log(np.ceil(np.maximum(tiles, 1)[:, None] / self._units))
        spread = (waves**2).sum(axis=0) - ((self._basis.T @ waves) ** 2).sum(axis=0)
        agreement = np.maximum(self._left @ waves, 0) ** 2 / (spread + 1e-6)
        explained = agreement / (self._left @ self._left + 1e-9)
        order = np.argsort(-explained, kind="stable")
        best = self._units[[order[0], *order[self._is_named[order]][:1]]]
        return Tiling(units=best.astype(int).tolist(), explained=float(explained.max()))


def _moves(
    factors: Sequence[Factor], sizes: Sequence[Expression], parameters: Sequence[str]
) -> Iterator[list[Factor]]:
    """Every way to change the part that one size plays, or the parameter that multiplies."""
    for size in (*sizes, None):
        others = [factor for factor in factors if factor.size != size]
        yield others
        free = [name for name in parameters if name not in {f.parameter for f in others}]
        for parameter in free if size is None else (None, *free):
            yield [*others, Factor(size, parameter)]


def likely_tilings(
    remainders: Remainders, sizes: Mapping[Expression, Floats], parameters: Mapping[str, Floats]
) -> list[Tiling]:
    """Climbs from each pair of a size and a parameter that looks promising alone."""
    tried: dict[frozenset[Factor], Tiling] = {}

    def judged(factors: Sequence[Factor]) -> Tiling:
        if frozenset(factors) not in tried:
            tiles = np.ones(len(remainders.problems))
            for factor in factors:
                amounts = (
                    parameters[factor.parameter][remainders.configs] if factor.parameter else 1
                )
                if factor.size is None:
                    tiles *= amounts
                else:
                    tiles *= np.ceil(sizes[factor.size][remainders.problems] / amounts)
            found = remainders.best_units(tiles)
            price = math.prod(MULTIPLIER_PRICE if f.size is None else FACTOR_PRICE for f in factors)
            tried[frozenset(factors)] = Tiling(factors, found.units, found.explained * price)
        return tried[frozenset(factors)]

    def climbed(tiling: Tiling) -> Tiling:
        while True:
            moves = map(judged, _moves(tiling.factors, list(sizes), list(parameters)))
            better = max(moves, key=lambda each: each.explained)
            if better.explained <= tiling.explained:
                return tiling
            tiling = better

    singles = [judged([Factor(size, name)]) for size in sizes for name in parameters]
    starts = sorted(singles, key=lambda each: -each.explained)[:2]
    found = [tiling for tiling in map(climbed, starts) if tiling.explained >= LEAST_EXPLAINED]
    found += [judged([f for f in tiling.factors if f.size is not None]) for tiling in found]
    distinct = {frozenset(tiling.factors): tiling for tiling in found}.values()
    order = [*sizes, None]
    return [
        replace(t, factors=sorted(t.factors, key=lambda f: order.index(f.size))) for t in distinct
    ]
