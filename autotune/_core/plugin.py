"""Everything that belongs to one space."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cost_models.model import CostModel
from runners.recordings import RecordingReader
from runners.runner import Outcome, Runner, RunnerFactory, Trust
from runners.verification import Checker
from search_spaces.configs import Configs
from search_spaces.errors import InputError, unknown
from search_spaces.fields import Config, Given, JsonObject, Problem
from search_spaces.heuristic import Heuristic
from search_spaces.space import SearchSpace
from search_spaces.target import Target
from search_spaces.workloads import TextFormat, WorkloadReader

Writer = Callable[[Any], Mapping[str, str | bytes]]
"""Takes a `Tuned`, which a higher layer defines. Gives each file's content, by its path within the
output folder."""


@dataclass(frozen=True)
class Plugin:
    space: SearchSpace
    model: CostModel | None = None
    simulator: Runner | None = None
    """Built in, deterministic and free of settings. It is a study's default runner."""
    runners: Mapping[str, RunnerFactory] = field(default_factory=dict)
    """Real devices and outside tools, by kind."""
    verifier: Callable[[], Runner] | None = None
    """Checks a study's winners under `verify = true`. A status that vetoes removes a winner."""
    heuristics: Sequence[Heuristic] = ()
    """Beyond the space's own: those that need a runner's tools."""
    readers: Mapping[str, WorkloadReader] = field(default_factory=dict)
    """By file suffix, without its dot. Any other workload is one of `text_formats`, or CSV."""
    recordings: Sequence[RecordingReader] = ()
    writers: Mapping[str, Writer] = field(default_factory=dict)
    """Output formats of its own, by name."""
    formats: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By a workload's suffix: the writers that a study also uses when it names no formats."""
    checkers: Mapping[str, Checker] = field(default_factory=dict)
    """What `verify` calls, by the suffix of the file that it is given."""
    text_formats: Callable[[], Sequence[TextFormat]] = tuple
    with_flags: Callable[[Target, Sequence[str], Path], Target] | None = None
    """A target as it is compiled with a user's flags, whose files are relative to the folder."""
    builder: Callable[[Any], Any] | None = None
    """Lets a real compiler decide a study's problems. It takes a `BuildRequest`, which a higher
    layer defines."""

    @property
    def built_in_runners(self) -> dict[str, Runner]:
        runners = (self.simulator, ModelRunner(self.model) if self.model else None)
        return {runner.name: runner for runner in runners if runner}

    def runner(
        self,
        kind: str | None = None,
        settings: Given | None = None,
        folder: Path = Path(),
    ) -> Runner:
        built_in = self.built_in_runners
        if kind and kind in self.runners:
            return self.runners[kind](settings or {}, folder)
        if kind is None and not built_in:
            raise InputError(f'space "{self.space.name}" has no model or simulator. Name a runner.')
        if kind is not None and kind not in built_in:
            raise unknown("runner", kind, [*built_in, *self.runners])
        for name in settings or ():
            raise unknown("key", name, ["kind", "verify"])
        return built_in[kind or next(iter(built_in))]

    def heuristic(self, name: str | None = None) -> Heuristic | None:
        by_name = {each.name: each for each in (*self.space.heuristics, *self.heuristics)}
        if name is not None and name not in by_name:
            raise unknown("heuristic", name, by_name)
        return by_name[name] if name else next(iter(by_name.values()), None)


class ModelRunner(Runner):
    """A cost model in a runner's place, so that predictions are kept and read like any result."""

    name = "model"
    trust = Trust.MODEL
    spread = "none"

    def __init__(self, model: CostModel) -> None:
        self._model = model
        self.accuracy = model.accuracy

    def identity(self, target: Target) -> JsonObject:
        return self._model.identity(target)

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        if configs:
            costs = self._model.predict(problem, target, Configs.from_rows(configs))
            yield from (Outcome(cost=cost) for cost in costs.tolist())
