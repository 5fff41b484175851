"""Measures with a Python function."""

import hashlib
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from inspect import unwrap
from types import CodeType
from typing import Any

from runners.generic.sampling import RunFailedError, as_cost, sampled
from runners.processes.programs import LOG_CHARACTERS
from runners.runner import Outcome, Runner, Status, Trust
from runners.units import convert
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.target import Target

Measure = Callable[[Problem, Config], Any]


def _stable(value: Any) -> Any:
    """What is the same in every process: code and plain values, but no address or line number."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _stable(value.co_consts)
    if isinstance(value, tuple):
        return tuple(map(_stable, value))
    if isinstance(value, frozenset):
        return sorted(map(repr, map(_stable, value)))
    return value if isinstance(value, int | float | str | bytes | None) else type(value).__name__


def fingerprint(function: Any) -> dict[str, str]:
    """A function's name, and a digest of its own code, defaults and bound plain arguments."""
    bound = []
    while isinstance(function := unwrap(function), partial):
        bound.append(_stable((function.args, tuple(sorted(function.keywords.items())))))
        function = function.func
    body = function if hasattr(function, "__code__") else type(function).__call__
    keywords = tuple((getattr(body, "__kwdefaults__", None) or {}).items())
    parts = (getattr(body, "__code__", None), getattr(body, "__defaults__", None), keywords)
    return {
        "function": getattr(function, "__qualname__", type(function).__qualname__),
        "code": hashlib.sha256(repr((_stable(parts), bound)).encode()).hexdigest(),
    }


@dataclass
class FunctionRunner(Runner):
    measure: Measure
    unit: str = ""
    stored_unit: str = ""
    warmup: int = 0
    repeats: int = 1
    trust: Trust = Trust.HARDWARE
    marks: JsonObject = field(default_factory=dict)
    """What else identifies it: a version, and the digests of watched files."""

    name = "function"
    spread = "threads"

    def __post_init__(self) -> None:
        self.noisy = self.repeats > 1

    def identity(self, target: Target) -> JsonObject:
        units = {"unit": self.stored_unit, "gives": self.unit}
        return {**fingerprint(self.measure), **units, **self.marks}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for config in configs:
            try:
                yield sampled(partial(self._once, problem, config), self.warmup, self.repeats)
            except RunFailedError as failure:
                yield failure.outcome

    def _once(self, problem: Problem, config: Config) -> float:
        try:
            given = self.measure(dict(problem), dict(config))
        except (Exception, SystemExit) as error:
            frames = traceback.format_tb(error.__traceback__)[1:]
            summary = traceback.format_exception_only(error)[-1][:LOG_CHARACTERS]
            status = Status.TIMEOUT if isinstance(error, TimeoutError) else Status.FAILED
            raise RunFailedError(status, (summary + "".join(frames[-5:])).strip()) from None
        return convert(as_cost(given), self.unit, self.stored_unit)
