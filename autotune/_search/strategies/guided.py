"""The default strategy: expected improvement under a surrogate, over all untried candidates."""

import math

import numpy as np

from autotune._core.blas import one_blas_thread
from autotune._search.strategies.features import coordinates, nearest_others, roundness
from autotune._search.strategies.gaussian import expected_gain
from autotune._search.strategies.pool import Pool
from autotune._search.strategies.surrogate import MOST_ROWS, Surrogate, merit, thinned_ranks
from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Floats

BLIND_START = 12
"""Random picks before the surrogate takes over, when there is no hint."""
ROUNDNESS_WEIGHT = 2
HINTED_START = 4
"""Picks that follow the hints alone. With more hints, each one's favourite is tried."""
HINT_JITTER = 0.01
HINTS_JUDGED_AT = (12, 16, 24, 48)
LEAST_CORRELATION = 0.3
ROUGHNESS_SAMPLES = 200
REFIT_GROWTH = 4 / 3
STALLED_AFTER = 10
LOCAL_TURN = 3
LOCAL_CHANGES = 2


def _agree(a: Floats, b: Floats) -> bool:
    """What does not vary cannot be said to disagree."""
    return not (np.ptp(a) and np.ptp(b) and np.corrcoef(a, b)[0, 1] < LEAST_CORRELATION)


class Guided:
    def __init__(self, pool: Pool, rng: np.random.Generator) -> None:
        self._pool, self._rng = pool, rng
        self._model_anew()
        self._blind_until, self._judged = BLIND_START, list(HINTS_JUDGED_AT)
        self._roundness = roundness(pool)
        self._costs: dict[int, float] = {}
        self._best, self._leader, self._stalled = math.inf, 0, 0
        self._modelled: list[int] = []
        self._pending: list[int] = []

    def _model_anew(self) -> None:
        pool = self._pool
        hints = np.array(pool.hints).reshape(len(pool.hints), len(pool)).T
        # Without it, every seed would give the same search.
        hints[:, :1] *= self._rng.normal(1, HINT_JITTER, (len(pool), 1))
        self._surrogate, self._fitted_on = Surrogate(coordinates(pool, pool.hints), hints), 0

    def _drop_noise(self) -> None:
        """Starts again without hints that agree neither with the results nor with themselves.

        Either alone proves little: a search tries only what is hinted best, and a true landscape
        may be rugged. A smooth hint that is wrong is left for the surrogate to learn from.
        """
        pool, hint = self._pool, self._pool.hints[0]
        if _agree(self._merits(), hint[self._modelled]):
            return
        rows = np.arange(0, len(pool), ceil_div(len(pool), ROUGHNESS_SAMPLES))
        if not _agree(hint[rows], hint[nearest_others(coordinates(pool), rows)]):
            pool.hints = ()
            self._model_anew()
            self._blind_until = len(self._costs) + BLIND_START

    def observe(self, index: int, cost: float) -> None:
        self._costs[index] = cost
        self._stalled += 1
        if cost < self._best:
            self._best, self._leader, self._stalled = cost, index, 1
        self._modelled.append(index)
        if index in self._pending:
            self._pending.remove(index)

    def pick(self) -> int:
        if (
            self._pool.hints
            and self._best < math.inf
            and self._judged
            and len(self._costs) >= self._judged[0]
        ):
            del self._judged[0]
            self._drop_noise()
        index = int(np.where(self._pool.untried, self._appeal(), -np.inf).argmax())
        self._pending.append(index)
        return index

    def _appeal(self) -> Floats:
        hints, tried = self._pool.hints, len(self._costs)
        asked = tried + len(self._pending)
        if self._best == math.inf and tried >= HINTED_START:
            return self._rng.random(len(self._pool))
        if hints and (asked < len(hints) or tried < HINTED_START):
            return hints[asked if asked < len(hints) else 0]
        if (
            hints
            and self._stalled >= STALLED_AFTER
            and (self._stalled + asked - tried) % LOCAL_TURN == 0
        ):
            # Hints keep drawing the search to what is fast elsewhere, so the leader gets a turn.
            changes = sum(codes != codes[self._leader] for codes in self._pool.codes.values())
            return self._improvement() + (changes <= LOCAL_CHANGES)
        if hints or tried >= self._blind_until:
            return self._improvement()
        return ROUNDNESS_WEIGHT * self._roundness + self._rng.random(len(self._pool))

    def _merits(self) -> Floats:
        return merit(self._best / np.array([self._costs[row] for row in self._modelled]))

    def _update(self) -> None:
        """Extends the surrogate where it can, and makes it anew when it is full or out of date."""
        surrogate, is_due = self._surrogate, len(self._costs) >= REFIT_GROWTH * self._fitted_on
        if is_due or len(self._modelled) + len(self._pending) > surrogate.capacity:
            if len(self._modelled) > MOST_ROWS // 2:
                ranked = sorted(self._costs, key=self._costs.__getitem__)
                self._modelled = [ranked[i] for i in thinned_ranks(len(ranked), MOST_ROWS // 2)]
            if is_due:
                surrogate.fit(np.array(self._modelled), self._merits())
                self._fitted_on = len(self._costs)
            room = 2 * (len(self._modelled) + len(self._pending))
            surrogate.reset(np.array(self._modelled), capacity=room)
        for row in (self._modelled + self._pending)[len(surrogate.rows) :]:
            surrogate.add(row)

    def _improvement(self) -> Floats:
        with one_blas_thread():
            self._update()
            mean, deviation = self._surrogate.predict(self._merits())
        return expected_gain(mean, deviation, 1)
