"""Answers from recorded results, so that a search can be tried without the hardware."""

import hashlib
import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pydantic

from runners.generic.settings import Outside
from runners.objective import TIME, Objective, cost_identity
from runners.policy import MEASURING, Policy
from runners.runner import NOT_RECORDED, Metric, Outcome, Runner, Status, Trust
from runners.units import convert, require_convertible
from search_spaces.fields import Config, Field, Given, JsonObject, Problem
from search_spaces.files.text import read_bytes
from search_spaces.space import SearchSpace
from search_spaces.target import Target

_MISSING = Outcome(Status.FAILED, log=NOT_RECORDED)


class ReplaySettings(Outside):
    file: str
    objective: str | None = pydantic.Field(default=None, min_length=1)
    direction: str | None = None
    bounds: str | list[str] = pydantic.Field(default=[])


class ReplayRunner(Runner):
    """`unit` and `columns` are the file's. Whoever reads the file adds its results."""

    name = "replay"
    spread = "none"

    def __init__(
        self,
        space: SearchSpace,
        file: Path,
        *,
        objective: Objective,
        unit: str,
        columns: Sequence[str],
        trust: Trust,
    ) -> None:
        self.trust, self.objective = trust, objective
        self._space, self._unit = space, unit
        self._stored_unit = unit if space.is_users or objective.name != TIME else space.unit
        require_convertible(unit, self._stored_unit, space.name)
        self._digest = hashlib.sha256(read_bytes(file)).hexdigest()
        # A recording with no problem columns answers for any problem.
        self._has_problems = any(field.name in columns for field in space.problem_fields)
        self._recorded: dict[str, list[Outcome]] = {}

    @property
    def policy(self) -> Policy:
        """Whatever it repeats, no hardware is at work."""
        return MEASURING

    def add(self, target: str, values: Given, outcome: Outcome) -> None:
        """A result that names no target answers for any."""
        space = self._space
        problem = space.problem(_only(space.problem_fields, values)) if self._has_problems else {}
        config = space.config(_only(space.config_fields, values))
        if self._has_problems:
            config = space.settle(problem, config)
        cost = outcome.cost and convert(outcome.cost, self._unit, self._stored_unit)
        outcomes = self._recorded.setdefault(_key(target, problem, config), [])
        outcomes.append(Outcome(outcome.status, cost, log=outcome.log, metrics=outcome.metrics))

    def identity(self, target: Target) -> JsonObject:
        return {**cost_identity(self.objective.name, self._stored_unit), "recording": self._digest}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        asked = problem if self._has_problems else {}
        for config in configs:
            own = self._recorded.get(_key(target.name, asked, config))
            yield _together(own or self._recorded.get(_key("", asked, config), [_MISSING]))


def _only(fields: Sequence[Field], values: Given) -> dict[str, Any]:
    return {field.name: values[field.name] for field in fields if field.name in values}


def _key(target: str, problem: Problem, config: Config) -> str:
    return json.dumps([target.lower(), problem, config], sort_keys=True)


def _together(outcomes: Sequence[Outcome]) -> Outcome:
    """A veto, or else the median cost, or else the first failure."""
    for outcome in outcomes:
        if outcome.status.vetoes:
            return outcome
    costs = [outcome.cost for outcome in outcomes if outcome.cost]
    if not costs:
        return outcomes[0]
    metrics: dict[str, Metric] = {}
    for outcome in outcomes:
        for name, metric in outcome.metrics.items():
            earlier = metrics[name].samples if name in metrics else ()
            metrics[name] = Metric([*earlier, *metric.samples], metric.unit)
    return Outcome(cost=statistics.median(costs), metrics=metrics)
