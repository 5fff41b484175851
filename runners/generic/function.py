"""Measures with a Python function."""

import hashlib
import math
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from inspect import unwrap
from types import CodeType
from typing import Any

from runners.generic.sampling import Reading, RunFailedError, SampledRunner, as_cost, as_number
from runners.identity.fingerprint import Fingerprint
from runners.processes.programs import LOG_CHARACTERS
from runners.runner import Outcome, Status
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.target import Target
from search_spaces.values import Originals, restored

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


def own_code(function: Any) -> dict[str, str]:
    """A function's name, and a digest of its own code, defaults and bound plain arguments.

    Stored results are found by it, so it must never change.
    """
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
class FunctionRunner(SampledRunner):
    measure: Measure
    originals: Originals = field(default_factory=dict)

    name = "function"

    def identity(self, target: Target) -> JsonObject:
        return {**own_code(self.measure), **self.shared_identity()}

    def fingerprint(self, mentioned: Sequence[str]) -> Fingerprint:
        from runners.identity.functions import fingerprint_of

        return fingerprint_of(self.measure, mentioned)

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        for config in configs:
            try:
                yield self.sampled(partial(self._once, problem, config))
            except RunFailedError as failure:
                yield failure.outcome

    def _once(self, problem: Problem, config: Config) -> Reading:
        try:
            given = self.measure(
                restored(problem, self.originals), restored(config, self.originals)
            )
        except (Exception, SystemExit) as error:
            frames = traceback.format_tb(error.__traceback__)[1:]
            summary = traceback.format_exception_only(error)[-1][:LOG_CHARACTERS]
            status = Status.TIMEOUT if isinstance(error, TimeoutError) else Status.FAILED
            raise RunFailedError(status, (summary + "".join(frames[-5:])).strip()) from None
        return self._reading(given)

    def _reading(self, given: Any) -> Reading:
        """Of a mapping, whatever is not a number is no metric."""
        wanted = self.objective.name
        metrics = given if isinstance(given, Mapping) else {wanted: given}
        if wanted not in metrics:
            listed = ", ".join(map(str, metrics)) or "nothing"
            log = f'the function gave {listed}, but no "{wanted}". Name one as the objective'
            raise RunFailedError(Status.FAILED, log)
        numbers = {str(name): as_number(value) for name, value in metrics.items()}
        numbers[wanted] = as_cost(metrics[wanted])
        return {name: self.figure(name, n) for name, n in numbers.items() if not math.isnan(n)}
