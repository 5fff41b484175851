"""Keeps a spoiled process's failures from being held against the configs that met them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from autotune._core.records import Purpose, Run, key
from autotune._evidence.failures import headline
from autotune._store import retracting
from autotune._store.store import Store
from runners.health import WITNESSES_ASKED, Health
from runners.runner import Outcome, Status
from search_spaces.errors import NoResultError
from search_spaces.fields import Config, Problem, describe


@dataclass(frozen=True)
class Attempt:
    problem: Problem
    config: Config
    result_id: str = field(default="", compare=False)
    outcome: Outcome = field(default_factory=Outcome, compare=False)


class FaultGuard:
    """Failures are committed as they come, and taken back if the process proves spoiled."""

    def __init__(self, store: Store, run: Run, works: Callable[[Attempt], bool]) -> None:
        self._store, self._run, self._works = store, run, works
        self._health: Health[Attempt] = Health()

    def note(self, attempt: Attempt) -> None:
        self._health.note(attempt, attempt.outcome.status == Status.OK)

    @cached_property
    def _stored_successes(self) -> list[Attempt]:
        return [Attempt(*each) for each in retracting.latest_successes(self._store, self._run)]

    def check(self, calls_left: float, *, is_over: bool = False) -> None:
        """Raises NoResultError if what worked before fails too."""
        health = self._health
        if not health.is_in_doubt(is_over=is_over):
            return
        known_good = () if health.successes else self._stored_successes
        can_check = calls_left >= WITNESSES_ASKED
        is_spoiled = health.is_spoiled(self._works, known_good) if can_check else None
        if is_spoiled:
            raise self._stop()
        if is_spoiled is None and is_over:
            self.leave_in_doubt()

    def _stop(self) -> NoResultError:
        first, *followers = self._health.failures
        self._health.failures = []
        retracting.delete_results(self._store, [each.result_id for each in followers])
        # With no success before it, the fault may be older than this run. That excuse holds once.
        if not (self._health.successes or self._was_doubted(first)):
            retracting.doubt_results(self._store, [first.result_id])
        self._store.commit()
        return NoResultError(
            f"after {describe(first.config)} failed ({headline(first.outcome)}), configs that had "
            "worked fail too, so the process or the device is spoiled and the search stopped. "
            "Nothing is held against the configs that followed. Run again in a new process to go "
            "on. A function with a timeout has a process for each config."
        )

    def _was_doubted(self, attempt: Attempt) -> bool:
        place = (self._run.space, self._run.target)
        records = self._store.records(*place, attempt.problem, [key(attempt.config)])
        own = (record for record in records if record.source_id == self._run.source_id)
        return any(record.purpose == Purpose.DOUBTED for record in own)

    def leave_in_doubt(self) -> None:
        """Marks the failures that no check has confirmed, for a later search to try again."""
        failures = self._health.failures
        is_first_at_fault = self._health.successes or not retracting.has_run_before(
            self._store, self._run
        )
        doubted = failures[1:] if is_first_at_fault else failures
        retracting.doubt_results(self._store, [each.result_id for each in doubted])
        self._store.commit()
