"""How a search asks for evaluations."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

from runners.runner import Outcome
from search_spaces.fields import Config, Problem

Steps = Generator[Sequence[Config], Sequence[Outcome], None]
"""One problem's work: it yields batches of configs, and is sent each batch's outcomes.

Their costs are lower when better, whatever the objective. One that breaks a bound has no cost.
"""


class Glances(list[Config]):
    """A batch whose configs need only a short look, because whatever matters is timed again."""


def one_batch(configs: Sequence[Config]) -> Steps:
    yield configs


@dataclass
class OpenSearch:
    problem: Problem
    steps: Steps
    configs: Sequence[Config] = ()
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    """Of `configs`, by position, as far as they have arrived."""
    results: int = 0
    is_glance: bool = False

    def advance(self) -> bool:
        """Takes the next batch of configs; false once the search is over."""
        outcomes = [self.outcomes[position] for position in range(len(self.configs))]
        try:
            self.configs = self.steps.send(outcomes) if outcomes else next(self.steps)
        except StopIteration:
            return False
        self.outcomes, self.is_glance = {}, isinstance(self.configs, Glances)
        return True
