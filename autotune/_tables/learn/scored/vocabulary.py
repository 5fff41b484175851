"""The terms that a table's formulas are made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from autotune._core.conditions import cost_terms_of
from autotune._core.context import Context
from autotune._core.records import key
from autotune._tables.learn.scored.tiling import Factor, product
from autotune._tables.names import identifiers
from autotune._tables.rows import Columns
from search_spaces.configs import Bools, Floats, Ints
from search_spaces.expressions.operators import FUNCTIONS
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, evaluate
from search_spaces.fields import Config

TILES = Name("<tiles>")
STEPS = Name("<steps>")
RESERVED = ("problem", "cost", "least", "best", "config", "row", *FUNCTIONS)
"""Names that generated code uses."""
RESIDENT = (1, 2, 3, 4)
"""Tiles that may share a unit at once."""


@dataclass(frozen=True)
class Vocabulary:
    context: Context
    columns: Columns
    rows: Mapping[str, int]
    """The problems that it was chosen on, and each one's row by its key."""
    classes: Ints
    """A number for each of them, the same where they have the same labels and alignment."""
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
            self._known[key(config)] = values_of(self.terms, named, len(self.rows))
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


def values_of(terms: Sequence[Expression], columns: Columns, count: int) -> Floats:
    values = np.empty((count, len(terms)))
    for position, term in enumerate(terms):
        values[:, position] = evaluate(term, columns)
    return np.nan_to_num(values, posinf=0).clip(0)
