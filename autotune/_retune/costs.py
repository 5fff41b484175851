"""What any config costs on each problem of a workload: read from the store, or else evaluated."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from autotune._core.context import Context
from autotune._core.records import Entry, Purpose, Source, key
from autotune._evidence.reader import Reader
from autotune._evidence.weighing import TIE_MARGIN, Evidence, weigh
from autotune._search.execution.evaluator import Evaluator
from autotune._search.execution.steps import one_batch
from autotune._search.progress import Meter
from autotune._store.store import Store
from runners.runner import Trust
from search_spaces.fields import Config

NO_COST = (math.inf, 0.0)


@dataclass
class ProblemCosts:
    """One problem. All its costs come from one source."""

    entry: Entry
    evidence: Evidence
    live: bool
    """Whether the source is the runner at hand, which can be asked for more."""
    barred: set[str] = field(default_factory=set)

    def cost(self, config: Config | None) -> tuple[float, float]:
        """The cost, and the margin within which another is a tie with it."""
        name = key(config)
        tally = self.evidence.usable.get(name)
        if tally is None or name in self.barred:
            return NO_COST
        has_spread = self.evidence.source.trust == Trust.HARDWARE and len(tally.samples) > 1
        return tally.cost, tally.spread if has_spread else TIE_MARGIN * tally.cost


def stored_row(reader: Reader, context: Context, entry: Entry, above: int) -> ProblemCosts | None:
    """Stored evidence of more trust than `above`, if it compares the stock choice with another."""
    evidence, failed = reader.read(entry.problem)
    stock = context.baseline(entry.problem)
    if evidence is None or evidence.source.trust <= above or stock is None:
        return None
    judged = key(stock) in {*evidence.usable, *failed} or context.reasons(entry.problem, [stock])[0]
    has_rival = bool(evidence.usable.keys() - {key(stock)})
    return (
        ProblemCosts(entry, evidence, live=False, barred=failed) if judged and has_rival else None
    )


def live_row(store: Store, context: Context, entry: Entry, source: Source) -> ProblemCosts:
    _, failed = Reader(store, context).read(entry.problem)
    return ProblemCosts(entry, _evidence(store, context, entry, source), live=True, barred=failed)


def _evidence(store: Store, context: Context, entry: Entry, source: Source) -> Evidence:
    records = store.records(context.space.name, context.target.name, entry.problem)
    return weigh(context, entry.problem, records, source)


@dataclass
class Costs:
    context: Context
    rows: Sequence[ProblemCosts]
    evaluator: Evaluator | None

    def fill(
        self,
        wanted: Sequence[Iterable[Config | None]],
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        """Evaluates what is new among each row's configs, in one batch so that it is comparable."""
        missing = {i: self._missing(self.rows[i], each) for i, each in enumerate(wanted)}
        self._evaluate({i: configs for i, configs in missing.items() if configs}, progress)

    def _missing(self, row: ProblemCosts, configs: Iterable[Config | None]) -> list[Config]:
        if not row.live:
            return []
        known = (row.evidence.usable, row.evidence.failed, row.barred)
        distinct = {key(config): config for config in configs if config}
        fresh = {name: c for name, c in distinct.items() if not any(name in k for k in known)}
        reasons = self.context.reasons(row.entry.problem, list(fresh.values()))
        row.barred |= {name for name, reason in zip(fresh, reasons, strict=True) if reason}
        return [config for name, config in fresh.items() if name not in row.barred]

    def _evaluate(
        self, batches: Mapping[int, Sequence[Config]], progress: Callable[[int, int], None]
    ) -> None:
        if not (batches and self.evaluator):
            return
        meter = Meter(lambda _, done, total: progress(done, total), "", len(batches))
        steps = ((self.rows[i].entry.problem, one_batch(batch)) for i, batch in batches.items())
        self.evaluator.drive(steps, Purpose.TABLE, meter)
        for row in (self.rows[i] for i in batches):
            source = row.evidence.source
            row.evidence = _evidence(self.evaluator.store, self.context, row.entry, source)
