"""An in-memory Optuna study over a pool, driven through ask and tell."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.distributions import IntDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, Trial, TrialState

from autotune._search.strategies.pool import Pool
from autotune._search.strategies.samplers import INDEX, PoolSampler

_verbosities: list[int] = []
"""Optuna's own level, once for each thread that is keeping it quiet. The last one restores it."""
_changing = threading.Lock()


@contextmanager
def quiet_optuna() -> Iterator[None]:
    with _changing:
        _verbosities.append(_verbosities[0] if _verbosities else optuna.logging.get_verbosity())
        optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        with _changing:
            verbosity = _verbosities.pop()
            if not _verbosities:
                optuna.logging.set_verbosity(verbosity)


class Asker:
    """Failures are told as an infinite cost, because samplers ignore failed trials."""

    def __init__(self, pool: Pool, sampler: BaseSampler, known: Mapping[int, float]) -> None:
        self.pool = pool
        self._study = optuna.create_study(sampler=sampler, study_name="autotune")
        self._asked: dict[int, Trial] = {}
        self._by_position = isinstance(sampler, PoolSampler)
        position = {INDEX: IntDistribution(0, len(pool) - 1)}
        self._axes: dict[str, Any] = position if self._by_position else pool.distributions
        pool.untried[list(known)] = False
        self._study.add_trials(self._finished(index, cost) for index, cost in known.items())

    def _parameters(self, index: int) -> dict[str, Any]:
        return {INDEX: index} if self._by_position else self.pool.parameters(index)

    def _finished(self, index: int, cost: float) -> FrozenTrial:
        parameters = self._parameters(index)
        return optuna.trial.create_trial(params=parameters, distributions=self._axes, value=cost)

    def ask(self) -> int:
        """An untried candidate. A proposal that is illegal or a repeat moves to the nearest one."""
        trial = self._study.ask(self._axes)
        proposed = trial.params
        index: int = proposed[INDEX] if self._by_position else self.pool.nearest_untried(proposed)
        self.pool.untried[index] = False
        if proposed == self._parameters(index):
            self._asked[index] = trial
        else:
            self._tell(trial, state=TrialState.FAIL)
        return index

    def _tell(self, trial: Trial, **outcome: Any) -> None:
        try:
            self._study.tell(trial, **outcome)
        except RuntimeError as error:
            # A sampler that has run out asks to stop, which Optuna allows only within `optimize`.
            if "Study.stop" not in str(error):
                raise

    def tell(self, index: int, cost: float) -> None:
        if index in self._asked:
            self._tell(self._asked.pop(index), values=cost)
        else:
            self._study.add_trial(self._finished(index, cost))
