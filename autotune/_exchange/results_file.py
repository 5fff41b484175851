"""What every format of results is read into, and written from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from runners.generic.sampling import RunFailedError, as_cost
from runners.objective import Objective
from runners.runner import Metrics, Outcome, Status, Trust
from search_spaces.fields import Facts, Given, JsonObject
from search_spaces.target import Target

OWN_KEY = "autotune"
"""Under this name each format carries what it has no place of its own for."""

_STATUS_WORDS = {
    "compil": Status.COMPILE_ERROR,
    "wrong": Status.WRONG_RESULT,
    "incorrect": Status.WRONG_RESULT,
    "correctness": Status.WRONG_RESULT,
    "timeout": Status.TIMEOUT,
    "rejected": Status.REJECTED,
}


def failure(word: str, facts: Facts | None = None) -> Outcome:
    """The outcome that another tool's word for a failure stands for."""
    kinds = (kind for part, kind in _STATUS_WORDS.items() if part in word.lower())
    return Outcome(next(kinds, Status.FAILED), facts=facts or {}, log=word)


def timed(cost: Any, facts: Facts, metrics: Metrics | None = None) -> Outcome:
    """A tool may put a failure's name, or a NaN, where the cost belongs."""
    try:
        return Outcome(cost=as_cost(cost), facts=facts, metrics=metrics or {})
    except RunFailedError as error:
        return failure(cost if isinstance(cost, str) else error.outcome.log, facts)


@dataclass(frozen=True)
class Item:
    """One result."""

    place: str
    """Where it is in its file, for messages."""
    values: Given
    """The problem and the config, and perhaps columns that are neither."""
    outcome: Outcome
    target: str = ""
    record: JsonObject = field(default_factory=dict)
    """In an export: its id, source, purpose and time, and its samples, metrics, facts and log."""

    @property
    def exact_values(self) -> Given:
        """An export's record has the whole config where its columns could not say it exactly."""
        exact = self.record.get("exact")
        if exact is None:
            return self.values
        return {name: value for name, value in self.values.items() if value != ""} | dict(exact)


@dataclass(frozen=True, kw_only=True)
class ResultsFile:
    items: Callable[[], Iterable[Item]]
    columns: Sequence[str]
    unit: str
    source: str
    problem: Sequence[str] = ()
    """The columns that are the problem, where the format says which."""
    objective: Objective = field(default_factory=Objective)
    """What its costs are."""
    trust: Trust = Trust.HARDWARE
    identity: JsonObject = field(default_factory=dict)
    """What sets its results apart from others of the same source's name."""
    target: str = ""
    """The device that the file names, which `--target` renames."""
    context: JsonObject = field(default_factory=dict)
    """In an export: the space's definition, and the targets, sources and problems' labels."""
    scale: Callable[[Target], float] | None = None
    """What brings a cost to `unit`, where that depends on the target."""
    complete: Callable[[Given, Target], Given] | None = None
    """Gives an item's values, where some follow from the target and the user's pairs."""
    distinct: Callable[[str], Iterable[Any]] | None = None
    """A column's values, for a format that has a quicker way than to go through the items."""

    def values_of(self, column: str) -> Iterable[Any]:
        if self.distinct:
            return self.distinct(column)
        return [item.values.get(column, "") for item in self.items()]
