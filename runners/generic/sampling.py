"""Turns repeated runs of one config into an outcome."""

import math
import statistics
from collections.abc import Callable
from typing import Any

from runners.runner import Outcome, Status


class RunFailedError(Exception):
    def __init__(self, status: Status, log: str) -> None:
        self.outcome = Outcome(status, log=log)


def as_cost(given: Any, output: str = "") -> float:
    try:
        cost = math.nan if isinstance(given, bool) else float(given)
    except (TypeError, ValueError, OverflowError):
        cost = math.nan
    if not 0 < cost < math.inf:
        log = f"the cost is {given!r:.80}, but must be a number above zero\n{output}"
        raise RunFailedError(Status.FAILED, log.strip())
    return cost


def sampled(once: Callable[[], float], warmup: int, repeats: int) -> Outcome:
    """The median of the runs after the warm-up. `once` may raise RunFailedError."""
    samples = [once() for _ in range(warmup + repeats)][warmup:]
    return Outcome(cost=statistics.median(samples), samples=samples if repeats > 1 else ())
