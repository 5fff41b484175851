"""Optuna samplers that propose only legal, untried candidates."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from autotune._search.strategies.guided import Guided
from autotune._search.strategies.pool import Pool
from search_spaces.configs import Ints

INDEX = "candidate"
"""The parameter that holds a trial's position in the pool."""


class Strategy(Protocol):
    def pick(self) -> int:
        """The position of an untried candidate."""

    def observe(self, index: int, cost: float) -> None:
        """A failure costs infinity."""


class _InOrder:
    def __init__(self, pool: Pool, order: Ints) -> None:
        self._untried = (index for index in order.tolist() if pool.untried[index])

    def pick(self) -> int:
        return int(next(self._untried))

    def observe(self, index: int, cost: float) -> None:
        """A fixed order learns nothing."""


class PoolSampler(BaseSampler):
    """Draws one parameter, the candidate's position: Optuna's cost for a trial grows with each."""

    def __init__(self, strategy: Strategy) -> None:
        self._strategy, self._has_history = strategy, False

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        if not self._has_history:
            self._has_history = True
            for past in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
                self._strategy.observe(past.params[INDEX], past.values[0])

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._strategy.pick()

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._strategy.observe(trial.params[INDEX], values[0] if values else math.inf)


def _exhaustive(pool: Pool, rng: np.random.Generator) -> BaseSampler:
    """The best hinted first. With no hint the order is mixed, so that a run of failures tells."""
    order = np.argsort(-pool.hints[0], kind="stable") if pool.hints else rng.permutation(len(pool))
    return PoolSampler(_InOrder(pool, order))


FIXED_ORDERS = ("exhaustive", "random")
SAMPLERS: dict[str, Callable[[Pool, np.random.Generator], BaseSampler]] = {
    "guided": lambda pool, rng: PoolSampler(Guided(pool, rng)),
    "tpe": lambda pool, rng: TPESampler(seed=int(rng.integers(2**32))),
    "random": lambda pool, rng: PoolSampler(_InOrder(pool, rng.permutation(len(pool)))),
    "exhaustive": _exhaustive,
}
