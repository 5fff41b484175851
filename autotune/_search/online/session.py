"""Tunes one problem: builds, checks and times a few configs, and stores what it found."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from autotune._core.records import Purpose, Record, key
from autotune._evidence.timings import Timing
from autotune._search.finals import Finals
from autotune._search.online.agenda import Agenda
from autotune._search.online.journal import Journal
from runners.runner import Outcome, Status
from search_spaces.fields import Config

FAILURES_A_BUDGET = 4
TURNS_A_CONFIG, TURNS_TO_SPARE = 2, 20
CLEAR_LOSS = 1.5
"""A config that takes this many times as long as the leader needs no closer look."""


class SpoiledError(Exception):
    """The process can launch nothing more. Its cause is the device's own error."""


class Bench(Protocol):
    """Runs the configs of one problem, given by their keys."""

    first_is_reference: bool
    """Whether the first config that it checks is the one that the others must agree with."""
    glances: bool
    """Whether a timing is so short a look that the leaders must be timed again."""

    def build(self, configs: Sequence[str]) -> list[Outcome]: ...
    def check(self, config: str) -> Outcome: ...
    def time(self, config: str, enough: float) -> Outcome:
        """It may stop once the cost is above `enough`."""


class Guide(Protocol):
    def fitting(self, configs: Sequence[str]) -> list[str]:
        """Those that are not expected to fail to build."""

    def pick(self, untried: Sequence[str], most: int) -> list[str]: ...
    def hear(self, config: str, outcome: Outcome) -> None: ...


class Session:
    def __init__(
        self, journal: Journal, offered: Mapping[str, Config], bench: Bench, guide: Guide
    ) -> None:
        self._journal, self._offered, self._bench, self._guide = journal, offered, bench, guide
        self.records: list[Record] = []
        self._built: dict[str, Outcome] = {}
        self._checked: set[str] = set()
        self._failed: set[str] = set()
        self._timings: list[Timing] = []

    def tune(self, agenda: Agenda, budget: int, is_settled: Callable[[], bool]) -> None:
        """`is_settled` tells from the journal whether another process has finished meanwhile."""
        self._search(agenda, budget)
        if self._bench.glances:
            self._hold_finals()
        self._check_winner()
        self._journal.conclude(self.records, is_settled=is_settled)

    def _search(self, agenda: Agenda, budget: int) -> None:
        # Timings in turns tie today's figures to the stored ones, through the leaders.
        purpose = Purpose.REMEASURE if agenda.leaders else Purpose.SEARCH
        batch = agenda.leaders[: budget - 1]
        untried = self._guide.fitting(agenda.untried) or agenda.untried
        if not agenda.leaders and budget > 1:
            batch = untried[:1]
        batch = [*batch, *self._next_batch(untried, budget - len(batch), batch)]
        runnable = [name for name in self._offered if name not in agenda.ruled_out]
        self._build([*runnable[:1], *batch])
        if self._bench.first_is_reference:
            self._find_reference(runnable)
        while batch:
            self._build(batch)
            for config in filter(self._passes, batch):
                self._time(config, purpose)
            if len(self._failed) > FAILURES_A_BUDGET * budget and self._timings:
                break
            batch = self._next_batch(untried, budget - len(self._timings), [])

    def _next_batch(self, untried: Sequence[str], most: int, taken: Sequence[str]) -> list[str]:
        done = {*taken, *self._failed, *(timing.config for timing in self._timings)}
        left = [name for name in untried if name not in done]
        if left and not (self._timings or taken):
            left = self._guide.fitting(left) or left
        else:
            left = self._guide.fitting(left)
        if len(untried) - len(self._failed) <= most + len(self._timings) + len(taken):
            return left[:most]
        return self._guide.pick(left, most) if left and most > 0 else []

    def _find_reference(self, runnable: Sequence[str]) -> None:
        """It is the first config of the list that runs."""
        for config in runnable:
            if self._guide.fitting([config]) and self._passes(config):
                return

    def _build(self, configs: Iterable[str]) -> None:
        new = [name for name in dict.fromkeys(configs) if name not in self._built]
        for config, outcome in zip(new, self._bench.build(new), strict=True):
            self._built[config] = outcome
            if outcome.status != Status.OK:
                self._add(config, outcome, Purpose.SEARCH)

    def _passes(self, config: str) -> bool:
        self._build([config])
        if config not in self._failed and config not in self._checked:
            self._checked.add(config)
            outcome = self._launch(config, lambda: self._bench.check(config))
            if outcome.status != Status.OK:
                self._add(config, outcome, Purpose.SEARCH)
        return config not in self._failed

    def _time(self, config: str, purpose: Purpose) -> None:
        enough = CLEAR_LOSS * min((timing.cost for timing in self._timings), default=math.inf)
        self._add(config, self._launch(config, lambda: self._bench.time(config, enough)), purpose)

    def _launch(self, config: str, action: Callable[[], Outcome]) -> Outcome:
        with self._journal.launching(config):
            try:
                return action()
            except SpoiledError as error:
                self._journal.add_fatal(config, str(error))
                raise

    def _add(self, config: str, outcome: Outcome, purpose: Purpose) -> None:
        outcome = replace(outcome, facts={**self._built[config].facts, **outcome.facts})
        self.records.append(self._journal.record(config, outcome, purpose))
        self._guide.hear(config, outcome)
        if outcome.cost:
            self._timings.append(Timing(config, outcome.cost, purpose))
        else:
            self._failed.add(config)

    def _hold_finals(self) -> None:
        """The best of several glances is mostly the luckiest."""
        searched = len(self._timings)
        costs = {str(timing.config): timing.cost for timing in self._timings}
        first = next(iter(self._offered))
        is_near = costs.get(first, math.inf) < CLEAR_LOSS * min(costs.values(), default=0)
        while len(entrants := costs.keys() - self._failed) > 1:
            turns = self._timings[searched:]
            due = Finals(
                timings=self._timings,
                turns=turns,
                entrants=entrants,
                baseline=first if is_near and first in entrants else None,
                turns_left=TURNS_A_CONFIG * searched + TURNS_TO_SPARE - len(turns),
            ).next_round()
            if not due:
                return
            for config in due:
                self._time(str(config), Purpose.REMEASURE)

    def _check_winner(self) -> None:
        """A stored config may have come to the top, when the leaders failed."""
        while True:
            evidence = self._journal.evidence(self._offered, self.records)
            if not evidence.usable or self._passes(key(evidence.winner.config)):
                return
