"""What a search may spend and how it chooses: as a user gives it, and as the search reads it."""

from dataclasses import dataclass

from optuna.samplers import BaseSampler
from pydantic import Field

from autotune._search.execution.workers import MOST_JOBS
from runners.runner import Runner
from search_spaces.files.sections import Section

DEFAULT_BUDGET = 32
UNLIMITED = 10**9


@dataclass(frozen=True, kw_only=True)
class Plan:
    budget: int
    seed: int
    sampler: str | BaseSampler
    batch: int
    runners_up: bool = False
    """Whether a model's lesser picks are worth keeping, because a check may reject its first."""
    retry_failed: bool = False


class SearchSettings(Section):
    """A study's `[search]`."""

    budget: int | None = Field(default=None, ge=1)
    total: int | None = Field(default=None, ge=1)
    time_limit: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    seed: int = Field(default=0, ge=0)
    sampler: str = "guided"
    batch: int | None = Field(default=None, ge=1, le=MOST_JOBS)

    def total_for(self, problems: int) -> int | None:
        """A budget beside a total also caps it, at so many calls a problem."""
        if self.total and self.budget:
            return min(self.total, self.budget * problems)
        return self.total

    def plan(self, runner: Runner, jobs: int) -> Plan:
        default_budget = UNLIMITED if self.time_limit else DEFAULT_BUDGET
        return Plan(
            budget=self.budget or default_budget,
            seed=self.seed,
            sampler=self.sampler,
            batch=self.batch or max(runner.policy.least_batch, jobs),
        )
