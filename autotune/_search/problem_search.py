"""The search of one problem, as a generator: it yields batches and is sent their outcomes."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from optuna.samplers import BaseSampler

from autotune._core.context import Context
from autotune._core.records import Purpose, Record, Source, digest, key
from autotune._evidence.failures import standing_failures, vetoed
from autotune._evidence.weighing import weigh
from autotune._search.execution.steps import Glances, Steps
from autotune._search.plan import UNLIMITED, Plan
from autotune._search.strategies.asker import Asker
from autotune._search.strategies.pool import Pool
from autotune._search.strategies.pool_maker import Known, PoolMaker
from autotune._search.strategies.samplers import FIXED_ORDERS, SAMPLERS
from autotune._search.strategies.transfer import Transfer
from runners.policy import Policy
from runners.runner import Status
from search_spaces.configs import Configs
from search_spaces.fields import Config, Problem


@dataclass(kw_only=True)
class ProblemSearch:
    context: Context
    source: Source
    policy: Policy
    plan: Plan
    problem: Problem
    transfer: Transfer
    deadline: float
    """On the monotonic clock."""
    patience: int
    """The failures, with no success, after which it gives up."""
    glances: bool = False
    """Whether a short look at each config will do, because the leaders are timed again."""
    notes: Sequence[str] = field(default=(), init=False)
    """The space's remarks on its candidates, or its reason for having none."""
    charged: set[str] = field(default_factory=set, init=False)
    """The keys of the stored configs that count against the budget."""
    _records: list[Record] = field(default_factory=list, init=False)

    def steps(self, stored: Sequence[Record]) -> Steps:
        """Retries what is in doubt, evaluates the baseline, and spends the rest of the budget."""
        found, predicted = self.context.ranked(self.problem, most=self._shortlist(len(stored)))
        self.notes = found.notes
        if not len(found.configs):
            return
        # A changed command or compiler may have mended what its earlier version failed on.
        self._records = [record for record in stored if not self._is_other_version(record)]
        charged = self._charged_configs()
        self.charged = set(charged)
        left = self.plan.budget - len(charged)
        baseline = self._untried_baseline()
        self.glances &= min(len(found.configs), self.plan.budget) > 1
        yield from self._evaluate([charged[name] for name in self._doubted(stored)])
        if baseline:
            yield from self._evaluate([baseline])
            left -= 1
        if left > 0 and self.policy.predicts:
            yield from self._evaluate(self._untried(found.configs)[:left])
        elif left > 0:
            is_guided = self.plan.sampler == "guided"
            uses_neighbours = is_guided and self.policy.is_costly
            neighbours = self.transfer.neighbours(self.problem) if uses_neighbours else []
            maker = PoolMaker(self.context, self.problem, found, predicted, neighbours, is_guided)
            yield from self._sample(maker, left)
        yield from self._retry_unconfirmed(charged)

    def _retry_unconfirmed(self, charged: Mapping[str, Config]) -> Steps:
        """Failures that may have been a spoiled process's, until one fails with nothing working.

        The earliest, which is the likeliest to have done the damage, goes last.
        """
        latest = {record.config_key: record.purpose for record in self._own}
        doubted = [name for name in latest if latest[name] == Purpose.DOUBTED and name in charged]
        for name in reversed(doubted):
            yield from self._evaluate([charged[name]])
            if all(record.outcome.status != Status.OK for record in self._own):
                return

    @property
    def _own(self) -> list[Record]:
        return [record for record in self._records if record.source_id == self.source.id]

    def _is_other_version(self, record: Record) -> bool:
        return record.source_kind == self.source.kind and record.source_id != self.source.id

    def _shortlist(self, stored: int) -> int | None:
        """How many of the model's favourites to choose among. None is all candidates."""
        least = self.policy.shortlist
        if self.policy.predicts:
            return self.plan.budget if self.plan.runners_up else least
        if least is None or self.plan.sampler != "guided":
            return None
        return max(least, 4 * self.plan.budget, 2 * stored)

    def _charged_configs(self) -> dict[str, Config]:
        """What earlier searches tried, less what has become illegal."""
        tried = {r.config_key: r.config for r in self._own if r.purpose != Purpose.TABLE}
        reasons = self.context.reasons(self.problem, list(tried.values()))
        baseline_key = key(self.context.baseline(self.problem))
        return {
            name: config
            for (name, config), reason in zip(tried.items(), reasons, strict=True)
            if not reason or name == baseline_key
        }

    def _untried_baseline(self) -> Config | None:
        baseline = self.context.baseline(self.problem)
        if not baseline or key(baseline) in {record.config_key for record in self._own}:
            return None
        return baseline if self.context.can_run(self.problem, baseline) else None

    def _doubted(self, stored: Sequence[Record]) -> list[str]:
        """Failures, if they are to be retried, and what has since failed under another version."""
        own = self._own
        any_version = [record for record in stored if record.source_kind == self.source.kind]
        doubted = vetoed(any_version) - vetoed(own)
        if self.plan.retry_failed:
            doubted |= {name for _, name in standing_failures(own)} | vetoed(own)
        return sorted(doubted & self.charged)

    def _untried(self, configs: Configs) -> list[Config]:
        done = {record.config_key for record in self._own} | vetoed(self._records)
        done.add(key(self.context.baseline(self.problem)))
        return [config for config in configs.rows() if key(config) not in done]

    def _evaluate(self, configs: Sequence[Config]) -> Steps:
        if not configs:
            return
        outcomes = yield Glances(configs) if self.glances else configs
        self._records += [
            Record(key(config), self.source.id, Purpose.SEARCH, outcome, self.source.kind)
            for config, outcome in zip(configs, outcomes, strict=True)
        ]

    def _sample(self, maker: PoolMaker, left: int) -> Steps:
        succeeded = any(record.outcome.status == Status.OK for record in self._own)
        tried = 0
        for asker, size in self._batches(maker, left):
            if time.monotonic() > self.deadline and (succeeded or tried):
                return
            picks = [asker.ask() for _ in range(size)]
            yield from self._evaluate([asker.pool.configs.row(index) for index in picks])
            picked = asker.pool.configs.take(np.array(picks))
            doubts = self.context.doubts(self.problem, picked, self.source).tolist()
            for index, record, doubt in zip(picks, self._records[-size:], doubts, strict=True):
                asker.tell(index, (record.outcome.cost or math.inf) * doubt)
                succeeded = succeeded or record.outcome.status == Status.OK
            tried += size
            if not succeeded and self.patience <= tried < left:
                stop = f"Stopped after {tried} failures in a row; running again tries more."
                self.notes = (*self.notes, stop)
                return

    def _batches(self, maker: PoolMaker, left: int) -> Iterator[tuple[Asker, int]]:
        """Whom to ask, and for how many configs. A large space is searched one pool at a time."""
        batch = self._batch_size()
        while left:
            known = self._known()
            # What is known is part of the seed, so that a resumed search does not replay its draws.
            seed = digest(self.plan.seed, self.context.target.name, self.problem, len(known))
            rng = np.random.default_rng(int(seed, 16))
            pool, costs, trials = maker.next(known, rng)
            count = min(left, trials, len(pool) - len(costs))
            if not count:
                return
            asker = Asker(pool, self._sampler(pool, rng), costs)
            for taken in range(0, count, batch):
                yield asker, min(batch, count - taken)
            left -= count

    def _batch_size(self) -> int:
        """An order that learns nothing is the same in any batches, and large ones cost less."""
        if self.plan.sampler in FIXED_ORDERS and self.deadline == math.inf:
            return max(self.plan.batch, self.policy.fixed_order_batch)
        return self.plan.batch

    def _sampler(self, pool: Pool, rng: np.random.Generator) -> BaseSampler:
        sampler = self.plan.sampler
        if not self.policy.is_costly and len(pool) <= self.plan.budget < UNLIMITED:
            sampler = "exhaustive"
        return SAMPLERS[sampler](pool, rng) if isinstance(sampler, str) else sampler

    def _known(self) -> Known:
        """A config that failed, or was checked and given no cost, costs infinity."""
        evidence = weigh(self.context, self.problem, self._records, self.source)
        tried = evidence.failed | {record.config_key for record in self._own}
        costs = dict.fromkeys(tried, math.inf)
        costs |= {name: evidence.charged_cost(name) for name in evidence.usable}
        configs = {record.config_key: record.config for record in self._records}
        return [(configs[name], cost) for name, cost in sorted(costs.items())]
