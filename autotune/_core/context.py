"""A space on a target under given options: what every command starts from."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from autotune._core.plugin import Plugin
from autotune._core.records import Source, key
from autotune._core.results import Baseline, Result
from runners.objective import TIME, Objective
from runners.runner import Trust
from search_spaces.configs import Configs, Floats
from search_spaces.fields import Config, Given, Options, Problem
from search_spaces.heuristic import Heuristic
from search_spaces.space import Candidates, GainRange, SearchSpace
from search_spaces.target import Target
from search_spaces.values import ABSENT

TargetName = str | os.PathLike[str]


@dataclass(frozen=True)
class Ranking:
    """What a query asks its results to be ranked by. What it leaves out is as they were tuned."""

    objective: str | None = None
    direction: str | None = None
    bounds: Sequence[str] | None = None


AS_TUNED, BY_TIME = Ranking(), Ranking(TIME)


@dataclass(frozen=True)
class Context:
    plugin: Plugin
    target: Target
    options: Options
    heuristic: Heuristic | None
    objective: Objective = field(default_factory=Objective)
    """That of a study's runner, or what a query's `ranking` comes to on this target."""
    ranking: Ranking = BY_TIME

    @classmethod
    def of(
        cls,
        plugin: Plugin,
        target: TargetName | Target,
        options: Given | None = None,
        heuristic: str | None = None,
    ) -> "Context":
        if not isinstance(target, Target):
            target = plugin.space.target(os.fspath(target))
        rule = plugin.heuristic(heuristic)
        needed = rule.options if rule else {}
        return cls(plugin, target, plugin.space.options({**needed, **(options or {})}), rule)

    def opted_in(self) -> "Context":
        """For configs that the user names, rather than leaving them to a search."""
        return replace(self, options={**self.options, **self.space.opt_ins})

    @property
    def space(self) -> SearchSpace:
        return self.plugin.space

    def baseline(self, problem: Problem) -> Config | None:
        if self.heuristic is None:
            return None
        if (name := key(problem)) not in self._baselines:
            self._baselines[name] = self.heuristic.choose(problem, self.target)
        return self._baselines[name]

    @cached_property
    def _baselines(self) -> dict[str, Config | None]:
        return {}

    def reasons(self, problem: Problem, configs: Sequence[Config]) -> list[str]:
        if not configs:
            return []
        columns = Configs.from_rows(configs, ABSENT if self.space.is_declared else "")
        return self.space.reasons(problem, self.target, self.options, columns)

    def legal(self, problem: Problem, configs: Sequence[Config]) -> list[Config]:
        reasons = self.reasons(problem, configs)
        return [config for config, reason in zip(configs, reasons, strict=True) if not reason]

    def alternatives(self, problem: Problem) -> dict[str, "Context"]:
        """The same under each of the other options that the space offers, by label."""
        others = self.space.alternatives(problem, self.options)
        return {label: replace(self, options=options) for label, options in others.items()}

    def can_run(self, problem: Problem, baseline: Config) -> bool:
        """A baseline that only the options rule out is still worth comparing with."""
        stock = replace(self, options=self.space.options({}))
        return any(not each.reasons(problem, [baseline])[0] for each in (self, stock))

    def doubts(self, problem: Problem, configs: Configs, source: Source | None = None) -> Floats:
        """The factor by which each config's cost counts more in a choice. The baseline's is 1.

        Only the built-in model and simulator are doubted. With no `source`, costs are the model's.
        """
        is_estimate = source is None or source.kind in self.plugin.built_in_runners
        factors = None
        if is_estimate and len(configs):
            factors = self.space.doubts(problem, self.target, self.options, configs)
        if factors is None:
            return np.ones(len(configs))
        baseline = self.baseline(problem)
        return np.where(configs.equal(baseline), 1.0, factors) if baseline else factors

    def ranked(self, problem: Problem, most: int | None = None) -> tuple[Candidates, Floats | None]:
        """The candidates and their predicted costs, if there is a model.

        They are in the order of cost times doubt, but the costs are given without it.
        """
        found = self.space.candidates(problem, self.target, self.options)
        if not self.plugin.model or not len(found.configs):
            return found, None
        costs = self.plugin.model.predict(problem, self.target, found.configs)
        charged = costs * self.doubts(problem, found.configs)
        kept = np.arange(len(costs))
        if most is not None and most < len(costs):
            kept = np.flatnonzero(charged <= np.partition(charged, most)[most])
        order = kept[np.argsort(charged[kept], kind="stable")][:most]
        return replace(found, configs=found.configs.take(order)), costs[order]

    def is_retired(self, source: Source) -> bool:
        """Whether a prediction or simulation was made with other figures than today's."""
        runner = self.plugin.built_in_runners.get(source.kind)
        return runner is not None and Source.of(runner, self.target).id != source.id

    def is_validated(self, problem: Problem, source: Source, configs: Sequence[Config]) -> bool:
        """Whether real measurements stand behind what the source says of these configs."""
        if source.kind not in self.plugin.built_in_runners:
            return source.trust == Trust.HARDWARE
        return all(self.space.validated(problem, self.target, config) for config in configs)

    def with_winner_notes(self, results: Sequence[Result]) -> list[Result]:
        winners = [(result.problem, result.config) for result in results]
        added = self.space.winner_notes(winners, self.target, self.options)
        return [
            replace(result, notes=(*result.notes, *notes))
            for result, notes in zip(results, added, strict=True)
        ]

    def gain_range(
        self,
        problem: Problem,
        source: Source,
        config: Config,
        cost: float | None,
        baseline: Baseline | None,
    ) -> GainRange:
        """Empty unless the built-in model or simulator claims a gain that the space judges."""
        is_estimate = source.kind in self.plugin.built_in_runners
        found = None
        if is_estimate and cost and baseline and key(config) != key(baseline.config):
            configs, costs = (config, baseline.config), (cost, baseline.cost)
            found = self.space.gain_range(problem, self.target, source.kind, configs, costs)
        return found or GainRange(basis="")

    def result(
        self,
        problem: Problem,
        source: Source,
        config: Config,
        cost: float | None,
        baseline: Baseline | None,
        objective: Objective,
    ) -> Result:
        compared = [config, baseline.config] if baseline else [config]
        runner = self.plugin.built_in_runners.get(source.kind)
        gain = self.gain_range(problem, source, config, cost, baseline)
        return Result(
            target=self.target.name,
            problem=problem,
            config=self.space.as_given(self.space.settle(problem, self.space.config(config))),
            cost=cost,
            unit=source.unit(self.space, objective.name),
            objective=objective.name,
            direction=objective.direction,
            bounds=objective.bounds,
            evidence=source.trust.evidence,
            source=source.name,
            validated=cost is not None and self.is_validated(problem, source, compared),
            baseline=baseline and replace(baseline, config=self.space.as_given(baseline.config)),
            speedup_low=gain.low,
            speedup_high=gain.high,
            speedup_basis=gain.basis,
            accuracy=runner.accuracy if runner else "",
            notes=tuple(self.space.notes(problem, self.target, self.options, config)),
        )
