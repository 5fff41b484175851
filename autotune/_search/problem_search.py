"""The search of one problem, as a generator: it yields batches and is sent their outcomes."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from optuna.samplers import BaseSampler

from autotune._core.context import Context
from autotune._core.records import Purpose, Record, Source, digest, key
from autotune._evidence.weighing import vetoed, weigh
from autotune._search.strategies.asker import Asker
from autotune._search.strategies.pool_maker import Known, PoolMaker
from autotune._search.strategies.samplers import SAMPLERS
from autotune._search.strategies.transfer import Transfer
from runners.runner import Outcome, Status, Trust
from search_spaces.fields import Config, Problem

Steps = Generator[Sequence[Config], Sequence[Outcome], None]

UNLIMITED = 10**9
SIMULATOR_SHORTLIST = 512
"""How many of the model's favourites `guided` chooses among for a built-in simulator."""
MODEL_RESULTS_KEPT = 4
FIXED_ORDER_BATCH = 64
FAILURES_BEFORE_GIVING_UP = 12


@dataclass(frozen=True)
class Plan:
    budget: int
    seed: int
    sampler: str | BaseSampler
    batch: int
    runners_up: bool = False
    """Whether a model's lesser picks are worth keeping, because a check may reject its first."""
    retry_failed: bool = False


@dataclass
class ProblemSearch:
    context: Context
    source: Source
    plan: Plan
    problem: Problem
    transfer: Transfer
    deadline: float = math.inf
    """On the monotonic clock."""
    patience: int = FAILURES_BEFORE_GIVING_UP
    """The failures, with no success, after which it gives up."""
    notes: Sequence[str] = field(default=(), init=False)
    """The space's remarks on its candidates, or its reason for having none."""
    charged: set[str] = field(default_factory=set, init=False)
    """The keys of the stored configs that count against the budget."""

    def steps(self, stored: Sequence[Record]) -> Steps:
        context, problem = self.context, self.problem
        found, predicted = context.ranked(problem, most=self._shortlist(len(stored)))
        self.notes = found.notes
        if not len(found.configs):
            return
        # A changed command or compiler may have mended what its earlier self failed on.
        mendable = (
            r.source_kind == self.source.kind and r.source_id != self.source.id for r in stored
        )
        self._records = [record for record, old in zip(stored, mendable, strict=True) if not old]
        own = [record for record in stored if record.source_id == self.source.id]
        charged = {r.config_key: r.config for r in own if r.purpose != Purpose.TABLE}
        baseline = context.baseline(problem)
        pairs = zip(charged, context.reasons(problem, list(charged.values())), strict=True)
        self.charged = {name for name, reason in pairs if not reason or name == key(baseline)}
        left = self.plan.budget - len(self.charged)
        yield from self._evaluate([charged[name] for name in self._doubted(stored, own)])
        if (
            baseline
            and all(r.config_key != key(baseline) for r in own)
            and context.can_run(problem, baseline)
        ):
            yield from self._evaluate([baseline])
            left -= 1
        if left > 0 and self.source.trust == Trust.MODEL:
            done = {record.config_key for record in own} | vetoed(self._records) | {key(baseline)}
            yield from self._evaluate(
                [c for c in found.configs.rows() if key(c) not in done][:left]
            )
        elif left > 0:
            guided = self.plan.sampler == "guided"
            is_costly = self.source.trust > Trust.BUILT_IN_SIMULATOR
            neighbours = self.transfer.neighbours(problem) if guided and is_costly else []
            maker = PoolMaker(context, problem, found, predicted, neighbours, focused=guided)
            yield from self._sample(maker, left, succeeded=self._has_succeeded)

    def _doubted(self, stored: Sequence[Record], own: Sequence[Record]) -> list[str]:
        """Failures, if they are to be retried, and what has since failed under another version."""
        again = vetoed([r for r in stored if r.source_kind == self.source.kind]) - vetoed(own)
        if self.plan.retry_failed:
            worked = {r.config_key for r in own if r.outcome.status == Status.OK} - vetoed(own)
            again |= self.charged - worked
        return sorted(again & self.charged)

    def _evaluate(self, configs: Sequence[Config]) -> Steps:
        outcomes = (yield configs) if configs else ()
        self._records += [
            Record(key(config), self.source.id, Purpose.SEARCH, outcome, self.source.kind)
            for config, outcome in zip(configs, outcomes, strict=True)
        ]

    @property
    def _batch(self) -> int:
        """An order that learns nothing is the same in any batches, and large ones travel well."""
        is_fixed = self.plan.sampler in ("exhaustive", "random") and self.deadline == math.inf
        is_cheap = self.source.trust == Trust.BUILT_IN_SIMULATOR
        return max(self.plan.batch, FIXED_ORDER_BATCH * (is_fixed and is_cheap))

    @property
    def _has_succeeded(self) -> bool:
        return any(r.source_id == self.source.id and r.outcome.cost for r in self._records)

    def _shortlist(self, stored: int) -> int | None:
        if self.source.trust == Trust.MODEL:
            return self.plan.budget if self.plan.runners_up else MODEL_RESULTS_KEPT
        if self.source.trust == Trust.BUILT_IN_SIMULATOR and self.plan.sampler == "guided":
            return max(SIMULATOR_SHORTLIST, 4 * self.plan.budget, 2 * stored)
        return None

    def _known(self) -> Known:
        evidence = weigh(self.context, self.problem, self._records, self.source)
        costs = dict.fromkeys(evidence.failed, math.inf)
        costs |= {name: tally.cost for name, tally in evidence.usable.items()}
        # A check that gives no cost has still tried its config.
        tried = {r.config_key: math.inf for r in self._records if r.source_id == self.source.id}
        configs = {record.config_key: record.config for record in self._records}
        return [(configs[name], cost) for name, cost in sorted((tried | costs).items())]

    def _askers(self, maker: PoolMaker) -> Iterator[tuple[Asker, int]]:
        """One for each pool, with how many candidates to take from it."""
        while True:
            known = self._known()
            # What is known is part of the seed, so that a resumed search does not replay its draws.
            seed = digest(self.plan.seed, self.context.target.name, self.problem, len(known))
            rng, sampler = np.random.default_rng(int(seed, 16)), self.plan.sampler
            pool, costs, lasts = maker.next(known, rng)
            if not (count := min(lasts, len(pool) - len(costs))):
                return
            if (
                self.source.trust == Trust.BUILT_IN_SIMULATOR
                and len(pool) <= self.plan.budget < UNLIMITED
            ):
                sampler = "exhaustive"
            sampler = SAMPLERS[sampler](pool, rng) if isinstance(sampler, str) else sampler
            yield Asker(pool, sampler, costs), count

    def _sample(self, maker: PoolMaker, left: int, succeeded: bool) -> Steps:
        failures = 0
        for asker, count in self._askers(maker):
            while size := min(left, count, self._batch):
                if time.monotonic() > self.deadline and (succeeded or failures):
                    return
                picks = [asker.ask() for _ in range(size)]
                yield from self._evaluate([asker.pool.configs.row(index) for index in picks])
                outcomes = [record.outcome for record in self._records[-size:]]
                for index, outcome in zip(picks, outcomes, strict=True):
                    asker.tell(index, outcome.cost or math.inf)
                left, count, failures = left - size, count - size, failures + size
                succeeded = succeeded or any(outcome.status == Status.OK for outcome in outcomes)
                if not succeeded and failures >= self.patience and left:
                    stop = f"Stopped after {failures} failures in a row; running again tries more."
                    self.notes = (*self.notes, stop)
                    return
            if not left:
                return
