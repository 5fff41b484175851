"""Tells the caller how far a phase has come."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[str, int, int], None]
"""Told a phase's name, how much of it is done, and how much there is."""


@dataclass
class Meter:
    """Counts finished problems. A slow search is counted in parts, one for each result."""

    progress: Progress | None
    phase: str
    problems: int
    parts: int = 1
    _finished: int = 0
    _shown: int = -1

    def finish_problem(self) -> None:
        self._finished += 1
        self.show()

    def show(self, open_results: int = 0) -> None:
        """`open_results` is how many results the unfinished problems have had."""
        total = self.problems * self.parts
        done = self._finished * self.parts
        if self.parts > 1 and done < total:
            done = min(done + open_results, total - 1)
        if self.progress and done > self._shown:
            self._shown = done
            self.progress(self.phase, done, total)
