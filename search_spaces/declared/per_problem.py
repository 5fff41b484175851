"""A user's space whose stored problems were not all declared alike."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from search_spaces.configs import Configs
from search_spaces.declared.recorded import RecordedSpace, parameter_names
from search_spaces.declared.space import DeclaredSpace
from search_spaces.errors import InputError
from search_spaces.expressions.tree import Expression, Operation, all_of, compare, evaluate
from search_spaces.fields import Config, Given, JsonObject, Options, Problem
from search_spaces.heuristic import Heuristic, Parameters
from search_spaces.space import Candidates
from search_spaces.target import Target
from search_spaces.values import as_stored


@dataclass(frozen=True)
class Rules:
    """A declaration, with the stored problems that it holds for."""

    space: RecordedSpace
    target: Target | None
    """With the figures of that time; None for those of the query."""
    problems: Sequence[Problem]


class PerProblemSpace(DeclaredSpace):
    """Each problem keeps its own rules. The latest definition is for all the others."""

    def __init__(self, name: str, definition: JsonObject, stored: Sequence[Rules]) -> None:
        self._latest = Rules(DeclaredSpace(name, definition), None, ())
        self._stored = stored
        super().__init__(name, definition)
        self._by_problem = {frozenset(p.items()): each for each in stored for p in each.problems}
        if any(each.space.heuristics for each in (self._latest, *stored)):
            self.heuristics = [Heuristic("baseline", lambda _: {}, self._own_baseline)]

    def _of(self, problem: Problem) -> Rules:
        return self._by_problem.get(frozenset(problem.items()), self._latest)

    def _declared_for(self, problem: Problem) -> Rules:
        """Imported results have no baseline or guards of their own, and borrow the latest."""
        own = self._of(problem)
        return own if own.space.is_declared else self._latest

    def _own_baseline(self, problem: Problem, target: Target, _: Parameters) -> Config | None:
        heuristics = self._declared_for(problem).space.heuristics
        return heuristics[0].choose(problem, target) if heuristics else None

    def has_todays_parameters(self, problem: Problem) -> bool:
        own = self._of(problem).space.definition()
        return parameter_names(own) == parameter_names(self.definition())

    def config(self, values: Given) -> Config:
        """As the declaration that knows these very values spells them, or else the latest."""
        readings = []
        for each in (self._latest, *self._stored):
            if values.keys() <= parameter_names(each.space.definition()):
                readings.append(each.space.config(values))
                if readings[-1] == {name: as_stored(v) for name, v in values.items()}:
                    return readings[-1]
        return readings[0] if readings else super().config(values)

    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        own = self._declared_for(problem)
        return own.space.candidates(problem, own.target or target, options)

    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        own = self._of(problem)
        return own.space.reasons(problem, own.target or target, options, configs)

    def notes(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[str]:
        if self.has_todays_parameters(problem):
            # The latest constraints may name a key that this problem lacks.
            with suppress(InputError):
                (reason,) = super().reasons(problem, target, options, Configs.from_rows([config]))
                if reason:
                    return [f"A later declaration, for other problems, rules this out: {reason}."]
        return ()

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        """It also shuts out each stored problem whose own rules forbid the config."""
        own = self._declared_for(problem)
        guard = own.space.guard(config, problem, own.target or target, options)
        row = Configs.from_rows([config])
        shut_out = [
            _other_than(other)
            for each in self._stored
            if each is not own
            for other in each.problems
            if other.keys() == problem.keys() and evaluate(guard, other)
            if self.reasons(other, target, options, row)[0]
        ]
        return all_of([guard, *shut_out])


def _other_than(problem: Problem) -> Expression:
    tests = tuple(compare(name, "!=", value) for name, value in problem.items())
    return Operation("or", tests) if len(tests) > 1 else tests[0]
