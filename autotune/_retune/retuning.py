"""Retunes a heuristic on one target: gathers each problem's costs, fits, and records."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from autotune._core.context import Context
from autotune._core.records import Entry, Source, key
from autotune._evidence.reader import Reader
from autotune._retune.assessment import assess
from autotune._retune.costs import Costs, ProblemCosts, live_row, stored_row
from autotune._retune.landscape import Landscape
from autotune._retune.results import RUN_NAME, Retuned, record
from autotune._search.execution.evaluator import Evaluator
from autotune._search.execution.workers import Workers
from autotune._search.progress import Progress
from autotune._store.store import Store
from runners.runner import Runner, Trust
from search_spaces.errors import NoResultError
from search_spaces.fields import describe
from search_spaces.heuristic import Heuristic

RIVALS = 32
"""How many of the model's favourites are evaluated to find each problem's best."""
log = logging.getLogger("autotune")


@dataclass(frozen=True)
class Retuning:
    store: Store
    heuristic: Heuristic
    entries: Sequence[Entry]
    """Empty if no workload was given."""
    built_in_entries: Callable[[], Sequence[Entry]]
    runner: Runner | None
    runner_only: bool
    source: str | None
    progress: Progress | None

    def run(self, context: Context, names: Sequence[str]) -> Retuned:
        store, target, rows = self.store, context.target, self._rows(context)
        evaluator = None
        if self.runner and (live := [row for row in rows if row.live]):
            run = store.begin_run(context.space, target, live[0].evidence.source, RUN_NAME, {})
            store.add_workload(run, [row.entry for row in live])
            evaluator = Evaluator(store, run, self.runner, target, Workers(1))
        landscape = Landscape(Costs(context, rows, evaluator), self.heuristic, names)
        rivals = (
            context.ranked(row.entry.problem, RIVALS)[0].configs if row.live else None
            for row in rows
        )
        wanted = [
            [*reachable, *(configs.take(slice(RIVALS)).rows() if configs else ())]
            for reachable, configs in zip(landscape.reachable({}), rivals, strict=True)
        ]
        landscape.costs.fill(wanted, self._phase(f"{target.name}: evaluate"))
        if not any(row.evidence.usable for row in rows):
            raise self._nothing_measured(context, rows[0].entry)
        fitting, is_sample = self._phase(f"{target.name}: fit"), not (self.entries or self.source)
        result = assess(landscape, self.heuristic.name, names, fitting, is_sample=is_sample)
        if evaluator:
            store.finish_run(evaluator.run)
        if all(each.new.cost is None for each in result.problems):
            raise self._nothing_measured(context, rows[0].entry)
        record(store, context.space, target, rows[0].evidence.source, result)
        return result

    def _nothing_measured(self, context: Context, first: Entry) -> NoResultError:
        """Names the cause for the first problem's stock config."""
        stock, target = context.baseline(first.problem) or {}, context.target.name
        records = self.store.records(context.space.name, target, first.problem, {key(stock)})
        logs = [
            each.outcome.log or each.outcome.status for each in records if not each.outcome.cost
        ]
        (illegal,) = context.reasons(first.problem, [stock])
        cause = illegal or (logs[-1].strip().splitlines()[-1] if logs else "it was not measured")
        return NoResultError(
            f"on {target}, no config that {self.heuristic.name} can choose has a cost, so nothing "
            f"was retuned. For {describe(stock)}: {cause.rstrip('.')}."
        )

    def _phase(self, name: str) -> Callable[[int, int], None]:
        return partial(self.progress or (lambda *_: None), name)

    def _rows(self, context: Context) -> list[ProblemCosts]:
        store, name, runner = self.store, context.target.name, self.runner
        reader, entries = Reader(store, context, self.source), self.entries
        if not entries and self.source:
            entries = store.workload(context.space.name, name)
        elif not entries:
            entries = self.built_in_entries()
        above = max(Trust) if self.runner_only else runner.trust if runner else 0
        source = Source.of(runner, context.target) if runner else None
        rows = []
        for entry in (entry for entry in entries if context.baseline(entry.problem)):
            if stored := stored_row(reader, context, entry, above):
                rows.append(stored)
            elif source:
                rows.append(live_row(store, context, entry, source))
        cause = f"{self.heuristic.name} chooses no config"
        if self.source:
            cause += f", or {self.source} does not compare its choice with another"
        if not rows:
            why = context.ranked(entries[0].problem, 1)[0].notes if entries and runner else ()
            raise NoResultError(
                " ".join([f"on {name}, no problem is left to retune on: {cause}.", *why])
            )
        if len(rows) < len(entries):
            log.warning("%s: %d problems are left out: %s.", name, len(entries) - len(rows), cause)
        if 0 < (read := sum(not row.live for row in rows)) < len(rows):
            log.warning("%s: %d of %d problems have stored measurements.", name, read, len(rows))
        return rows
