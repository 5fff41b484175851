"""The cost model that a user gives with a space."""

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from cost_models.model import Breakdown
from search_spaces.configs import Configs, Floats
from search_spaces.declared.constraints import parse_declared, with_items
from search_spaces.declared.space import DeclaredSpace
from search_spaces.errors import InputError, at
from search_spaces.expressions.tree import evaluate
from search_spaces.fields import Config, JsonObject, Problem, describe
from search_spaces.target import Target


class DeclaredModel:
    accuracy = "The model is the space's own, and its error is unknown."
    section = ""
    priors: Mapping[str, float] = MappingProxyType({})
    separate: Collection[str] = ()

    def __init__(self, space: DeclaredSpace, model: str | Callable[[Problem, Config], float]):
        self._space, self._model = space, model

    def identity(self, target: Target) -> JsonObject:
        text = self._model if isinstance(self._model, str) else None
        return {"expression": text, "target": target.fields}

    def predict(self, problem: Problem, target: Target, configs: Configs) -> Floats:
        with at(f'space "{self._space.name}", model'):
            try:
                costs = np.broadcast_to(
                    np.asarray(self._guesses(problem, target, configs), dtype=float), len(configs)
                )
            except (TypeError, ValueError) as error:
                raise InputError(str(error)) from error
            for row in np.flatnonzero(~((costs > 0) & np.isfinite(costs))):
                config = describe(configs.row(int(row)))
                raise InputError(f"it gives {costs[row]} for {config}. A cost must be above zero.")
        return costs

    def _guesses(self, problem: Problem, target: Target, configs: Configs) -> Any:
        if callable(self._model):
            given, rows = self._space.as_given, map(self._space.config, configs.rows())
            return [self._model(given(problem), given(config)) for config in rows]
        tree = parse_declared(self._model)
        fixed = self._space.fixed_values(tree, problem, target)
        with np.errstate(invalid="ignore"):
            return evaluate(tree, with_items(tree, self._space.columns(configs) | fixed))

    def explain(self, problem: Problem, target: Target, config: Config) -> Breakdown:
        return Breakdown(f"the space's own model, {self._model}", ())
