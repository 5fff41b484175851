"""Divides a total of runner calls between exploring configs and comparing the best of them."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from autotune._core.blas import one_blas_thread
from autotune._core.records import Purpose, digest
from autotune._search.tuning import Tuning
from autotune._search.workload.comparing import Comparer
from autotune._search.workload.exploring import Explorer
from autotune._search.workload.matrix import CostMatrix, Pair
from autotune._search.workload.pair_model import PairModel
from autotune._search.workload.probes import problem_points, spread_out
from search_spaces.arithmetic import ceil_div
from search_spaces.fields import Config, Problem

CALLS_A_PROBE = 12
MOST_PROBES = 1000
CALLS_A_LEADING_PROBLEM = 20
MOST_LEADING = 32
CALLS_A_CONFIG = 8
"""Building a config often costs far more than timing it again."""
FEWEST_CONFIGS = 16
EXPLORING_SHARE = 0.7
EXPLORING_ROUNDS = 16
FEWEST_CALLS_A_ROUND = 6
COMPARING_SHARES = (0.3, 0.4, 0.6, 0.6, 0.7, 1.0)
"""Of the calls that are left, what each round of comparing takes."""
CHECKING_ROUNDS = 2
"""The last rounds, which first measure what the table would pick."""

TablePicks = Callable[[], Iterable[tuple[Problem, Config]]]
"""What a table of the results so far picks, held out and not."""


def _exploring_calls(total: int) -> int:
    """Past a few thousand calls, more problems teach a table more than more configs do."""
    return int(min(EXPLORING_SHARE * total, 1000 + total / 8))


@dataclass(kw_only=True)
class WorkloadSearch:
    tuning: Tuning
    total: int
    spent: int
    """Calls that are stored already."""
    rows: int
    """That the table may have."""
    seed: int
    seconds: float
    table_picks: TablePicks

    def run(self) -> None:
        if self.spent >= self.total:
            return
        start = time.monotonic()
        matrix = self._matrix()
        if not any(map(len, matrix.own_candidates)):
            return
        model = PairModel(matrix)
        baselines = [(p, config) for p, config in enumerate(matrix.baselines) if config is not None]
        self._evaluate(matrix, baselines, Purpose.SEARCH)
        self._explore(matrix, model, start + EXPLORING_SHARE * self.seconds)
        if len(matrix.working()):
            self._compare(matrix, model, start + self.seconds)

    def _matrix(self) -> CostMatrix:
        entries = self.tuning.entries
        points = problem_points(self.tuning.context.space, entries)
        counts = np.array([entry.count for entry in entries], dtype=float)
        order = spread_out(points, counts, min(ceil_div(self.total, CALLS_A_PROBE), MOST_PROBES))
        leading = min(
            ceil_div(_exploring_calls(self.total) + 1, CALLS_A_LEADING_PROBLEM), MOST_LEADING
        )
        return CostMatrix(
            self.tuning, [entries[i] for i in order], points[order], leading, self.seed
        )

    def _rng(self) -> np.random.Generator:
        """What is spent is part of the seed, so that a resumed search does not replay its draws."""
        seed = digest(self.seed, self.tuning.context.target.name, self.spent)
        return np.random.default_rng(int(seed, 16))

    def _evaluate(
        self, matrix: CostMatrix, pairs: Sequence[Pair], purpose: Purpose, most: float = math.inf
    ) -> int:
        new = [(p, c) for p, c in dict.fromkeys(pairs) if c not in matrix.costs[p]]
        count = int(min(len(new), most, self.total - self.spent))
        matrix.evaluate(new[:count], purpose)
        self.spent += count
        if self.tuning.progress:
            self.tuning.progress(
                f"{self.tuning.context.target.name}: search", self.spent, self.total
            )
        return count

    def _explore(self, matrix: CostMatrix, model: PairModel, deadline: float) -> None:
        explorer = Explorer(matrix, model)
        calls = _exploring_calls(self.total)
        end = calls + sum(baseline is not None for baseline in matrix.baselines) // 2
        size = max(ceil_div(calls, EXPLORING_ROUNDS), FEWEST_CALLS_A_ROUND)
        most_configs = max(min(self.total // CALLS_A_CONFIG, calls // 5), FEWEST_CONFIGS)
        leading = len(matrix.own_candidates)
        while self.spent < end:
            own = set(matrix.baselines)
            configs_left = most_configs - len(set(matrix.tried().tolist()) - own)
            rounds_left = ceil_div(end - self.spent, size)
            if set(matrix.working().tolist()) <= own and configs_left > 0:
                pairs = explorer.first_pairs(max(most_configs // 12, 1))
            elif time.monotonic() > deadline or not len(matrix.working()):
                return
            else:
                # Problems join in turn, so that the later ones start from what the first taught.
                problems = 3 + 4 * max(EXPLORING_ROUNDS - rounds_left, 0)
                new_configs = max(ceil_div(configs_left, rounds_left), 0)
                with one_blas_thread():
                    rng = self._rng()
                    model.update(rng)
                    pairs = explorer.next_pairs(min(problems, leading), new_configs, size, rng)
                    pairs = pairs or explorer.next_pairs(leading, max(configs_left, 0), size, rng)
            if not self._evaluate(matrix, pairs, Purpose.SEARCH):
                return

    def _compare(self, matrix: CostMatrix, model: PairModel, deadline: float) -> None:
        comparer = Comparer(matrix, model)
        for number, share in enumerate(COMPARING_SHARES):
            calls_left = self.total - self.spent
            if calls_left <= 0 or time.monotonic() > deadline:
                return
            with one_blas_thread():
                rng = self._rng()
                model.update(rng)
                finalists = round(self.rows * (1.5 - number / len(COMPARING_SHARES) / 2))
                pairs = comparer.next_pairs(finalists, calls_left, rng)
                if number >= len(COMPARING_SHARES) - CHECKING_ROUNDS:
                    pairs = [*matrix.pairs_of(self.table_picks()), *pairs]
            self._evaluate(matrix, pairs, Purpose.TABLE, most=math.ceil(share * calls_left))
