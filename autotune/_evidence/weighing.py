"""Turns a problem's stored results into comparable costs, and names a winner."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from autotune._core.context import Context
from autotune._core.records import IMPORT_KIND, Entry, Purpose, Record, Source, key
from autotune._core.results import Baseline, Result
from autotune._evidence.failures import ruled_out, standing_failures
from autotune._evidence.tallies import Tally as Tally
from autotune._evidence.tallies import latest_turns, tallies_of, timings_of, without_drift
from autotune._evidence.ties import is_faster
from autotune._evidence.timings import Timing
from runners.objective import Objective
from runners.runner import Status, Trust
from search_spaces.configs import Configs
from search_spaces.fields import Problem

TIE_MARGIN = 0.02
"""A deterministic source has no spread, so a gain under this share is a tie."""


@dataclass(frozen=True)
class Evidence:
    """What one source says of a problem."""

    source: Source
    usable: Mapping[str, Tally]
    """The configs that ran, are legal now, keep within the bounds and have no veto, by key."""
    failed: frozenset[str]
    baseline: Tally | None
    verified: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The facts of each config that a verifier passed, by key."""
    doubts: Mapping[str, float] = field(default_factory=dict)
    """The factor for each usable config that is charged for doubt, by key."""
    objective: Objective = field(default_factory=Objective)
    timings: Sequence[Timing] = ()
    """All of them in order, for a runner that is neither a model nor a built-in simulator."""
    turns: Sequence[Timing] = ()
    """Those of the last rounds in which configs were timed in turns."""
    unreliable: Mapping[str, float] = field(default_factory=dict)
    """The cost of each legal config that has both worked and failed for this source, by key."""
    disputed: Mapping[str, float] = field(default_factory=dict)
    """The same for each that worked for this source, and failed in another that was imported."""

    def charged_cost(self, config_key: str) -> float:
        """What a usable config counts as in a choice: its cost, times any doubt of that cost."""
        return self.usable[config_key].cost * self.doubts.get(config_key, 1.0)

    @property
    def ranked(self) -> list[str]:
        """The keys of the usable configs, cheapest first once doubt is charged."""
        return sorted(self.usable, key=self._rank)

    def _rank(self, name: str) -> tuple[float, str]:
        return self.charged_cost(name), name

    @cached_property
    def cheapest(self) -> Tally:
        return self.usable[min(self.usable, key=self._rank)]

    @cached_property
    def winner(self) -> Tally:
        """The cheapest config, unless the baseline ties with it."""
        best, baseline = self.cheapest, self.baseline
        if baseline is None or key(baseline.config) not in self.usable or baseline is best:
            return best
        margin = 0 if self.source.trust == Trust.HARDWARE else TIE_MARGIN * baseline.cost
        is_ahead = baseline.cost - self.charged_cost(key(best.config)) > margin
        return best if is_ahead and self._is_beyond_noise(best, baseline) else baseline

    def _is_beyond_noise(self, best: Tally, baseline: Tally) -> bool:
        """Tested on their timings in turns, or else on any samples. One each is taken on trust."""
        ours, theirs = key(best.config), key(baseline.config)
        had = Counter(turn.config for turn in self.turns)
        if min(had[ours], had[theirs]) > 1:
            return is_faster(self.turns, ours, theirs)
        if self.turns:
            # Other configs' turns show how the machine changed between these two's timings.
            return is_faster(self.timings, ours, theirs)
        samples = [Timing(ours, cost) for cost in best.samples]
        samples += [Timing(theirs, cost) for cost in baseline.samples]
        return len(samples) == 2 or is_faster(samples, ours, theirs, drifts=False)

    @property
    def remarks(self) -> Iterator[str]:
        if self.winner is not self.cheapest and self.winner.cost > self.cheapest.cost:
            is_measured = self.source.trust == Trust.HARDWARE
            doubt = "the noise" if is_measured else "what can be told apart"
            yield f"A tie kept the baseline: the best other config's gain is within {doubt}."
        if any(cost < self.winner.cost for cost in self.unreliable.values()):
            yield "A config that seemed better is left out, because it failed when it ran again."
        if key(self.winner.config) in self.disputed:
            yield "An imported result says that this config failed."
        left_out = (cost for name, cost in self.disputed.items() if name in self.failed)
        if any(cost < self.winner.cost for cost in left_out):
            yield "A config that seemed better is left out, because it failed in an import."

    def result(self, context: Context, problem: Problem) -> Result:
        baseline = None
        if self.baseline:
            baseline = Baseline(context.space.config(self.baseline.config), self.baseline.value)
        winner, source, objective = self.winner, self.source, self.objective
        result = context.result(problem, source, winner.config, winner.value, baseline, objective)
        result = replace(result, notes=(*result.notes, *self.remarks))
        if len(winner.metrics) < 2:
            return result
        metrics = dict(sorted({**winner.metrics, objective.name: winner.value}.items()))
        units = {name: source.unit(context.space, name) for name in metrics}
        return replace(result, metrics=metrics, units=units)


@dataclass(frozen=True)
class Case:
    """A problem of a workload, with at least one usable config."""

    entry: Entry
    evidence: Evidence


def weigh(
    context: Context,
    problem: Problem,
    records: Sequence[Record],
    source: Source,
    objective: Objective | None = None,
) -> Evidence:
    """The evidence of one source, among records from any. By default, for the context's goal."""
    objective = objective or context.objective
    own = [record for record in records if record.source_id == source.id]
    tallies: Mapping[str, Tally] = tallies_of(own, source, objective)
    timings = timings_of(own, source, objective) if any(record.series for record in own) else []
    turns = timings_of(latest_turns(own), source, objective) if timings else []
    if turns:
        tallies = without_drift(tallies, timings)
    failed = ruled_out(records, source)
    reasons = context.reasons(problem, [tally.config for tally in tallies.values()])
    legal = {
        name: tally
        for (name, tally), reason in zip(tallies.items(), reasons, strict=True)
        if not reason and tally.is_within_bounds
    }
    usable = {name: tally for name, tally in legal.items() if name not in failed}
    relapsed = {r.config_key for r in own if r.outcome.status != Status.OK} & failed & legal.keys()
    imported = [r for r in records if r.source_kind == IMPORT_KIND and r.source_id != source.id]
    disputed = {name for _, name in standing_failures(imported)} & legal.keys()
    verified = {
        record.config_key: record.outcome.facts
        for record in records
        if record.purpose == Purpose.VERIFY and record.outcome.status == Status.OK
    }
    baseline = tallies.get(key(context.baseline(problem)))
    return Evidence(
        source=source,
        usable=usable,
        failed=frozenset(failed),
        baseline=baseline,
        verified=verified,
        doubts=_doubts(context, problem, usable, source),
        objective=objective,
        timings=timings,
        turns=turns,
        unreliable={name: legal[name].cost for name in relapsed},
        disputed={name: legal[name].cost for name in disputed},
    )


def _doubts(
    context: Context, problem: Problem, usable: Mapping[str, Tally], source: Source
) -> dict[str, float]:
    if source.kind not in context.plugin.built_in_runners:
        return {}
    configs = Configs.from_rows([tally.config for tally in usable.values()])
    factors = context.doubts(problem, configs).tolist()
    return {name: factor for name, factor in zip(usable, factors, strict=True) if factor > 1}
