"""Tells configs that fail from a process or a device that one of them has spoiled.

After an illegal memory access, say, every later launch in the process fails as well.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, TypeVar

Trial = TypeVar("Trial")
"""Whatever the caller needs to run a config again."""

FAILURES_BEFORE_CHECK = 3
SUCCESSES_KEPT = 12
WITNESSES_ASKED = 2
"""One alone might simply be unreliable."""


@dataclass
class Health(Generic[Trial]):
    failures: list[Trial] = field(default_factory=list)
    """Those since the last success. If the process is spoiled, only the first can be at fault."""
    successes: list[Trial] = field(default_factory=list)
    """The latest first."""

    def note(self, trial: Trial, has_worked: bool) -> None:
        if has_worked:
            others = [each for each in self.successes if each != trial]
            self.successes = [trial, *others][:SUCCESSES_KEPT]
            self.failures = []
        else:
            self.failures.append(trial)

    def is_in_doubt(self, *, is_over: bool = False) -> bool:
        """A success clears doubt for nothing, so a check waits for a few failures, or the end."""
        if not is_over:
            return len(self.failures) >= FAILURES_BEFORE_CHECK
        return len(self.failures) > (1 if self.successes else 0)

    def is_spoiled(
        self, works: Callable[[Trial], bool], known_good: Iterable[Trial] = ()
    ) -> bool | None:
        """Runs what has worked before. None if there is nothing to try.

        `known_good` is for when nothing has worked in this process yet.
        """
        witnesses = sorted(self.successes or known_good, key=lambda each: each in self.failures)
        if not witnesses:
            return None
        if any(map(works, islice(witnesses, WITNESSES_ASKED))):
            self.failures = []
            return False
        return True
