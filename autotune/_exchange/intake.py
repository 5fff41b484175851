"""Writes the items of one file to the store, in one transaction and in bounded batches."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from autotune._core.records import Purpose, Record, Source, digest, key
from autotune._core.results import ImportReport
from autotune._exchange.history import LATEST_TIME
from autotune._exchange.intake_runs import IntakeRuns
from autotune._exchange.results_file import Item, ResultsFile
from autotune._store.rows import metrics_from_json, result_row
from autotune._store.sources import add_metrics
from autotune._store.store import Store
from runners.objective import TIME
from runners.runner import Metric, Metrics, Outcome, Status, Trust
from runners.units import convert, require_convertible
from search_spaces.declared.recorded import plain_value
from search_spaces.fields import Config, Facts, Problem, whole_number
from search_spaces.space import SearchSpace
from search_spaces.target import Target

BATCH_ROWS = 5000
SPELLINGS_CACHED = 2**16

Pairs = tuple[tuple[str, Any], ...]


def _lies_among(cost: float, unit: str, metric: Metric) -> bool:
    samples = [convert(each, metric.unit or unit, unit or metric.unit) for each in metric.samples]
    return min(samples) <= cost <= max(samples)


class Intake:
    def __init__(
        self,
        store: Store,
        space: SearchSpace,
        results: ResultsFile,
        origin: Source,
        name: str,
        relabel: bool,
    ) -> None:
        """An export keeps its own sources and ids, unless the user gave it another label."""
        self._store, self._space, self._origin = store, space, origin
        self._unit, self._scale, self._context = results.unit, results.scale, results.context
        self._exported = {
            source_id: Source.named(s["kind"], s["name"], Trust(s["trust"]), s["identity"])
            for source_id, s in self._context.get("sources", {}).items()
            if not relabel
        }
        self._keeps_ids = not relabel and self._context.get("space") == space.name
        self._problem_names = list(self._context.get("problem", ())) or [
            field.name for field in space.problem_fields
        ]
        self._config_names = {field.name for field in space.config_fields}
        self._runs = IntakeRuns(store, space, results, name)
        self._rows: list[dict[str, Any]] = []
        self._problems: list[Problem] = []
        self._seen: Counter[bytes] = Counter()
        self._total = self._added = self._failed = 0
        self._problem = lru_cache(SPELLINGS_CACHED)(self._note_problem)
        self._config = lru_cache(SPELLINGS_CACHED)(self._canonical_config)

    def _note_problem(self, pairs: Pairs) -> tuple[str, Problem]:
        problem = self._space.problem(dict(pairs))
        self._problems.append(problem)
        return digest(self._space.name, problem), problem

    def _canonical_config(self, pairs: Pairs) -> tuple[str, Config]:
        own = {name: value for name, value in pairs if name in self._config_names}
        retired = {n: plain_value(v) for n, v in pairs if n not in self._config_names and v != ""}
        config = self._space.config(own) | retired
        return key(config), config

    def _key(self, problem: Problem, pairs: Pairs) -> str:
        name, config = self._config(pairs)
        settled = self._space.settle(problem, config)
        return name if settled is config else key(settled)

    def add(self, target: Target, item: Item) -> None:
        problem, config, facts = [], [], dict(item.outcome.facts)
        for name, value in item.exact_values.items():
            if name in self._problem_names:
                problem.append((name, str(value)))
            elif name in self._config_names or item.record:
                config.append((name, str(value)))
            elif value != "":
                facts[name] = plain_value(value)
        exported, (problem_id, parsed) = item.record, self._problem(tuple(problem))
        source = self._exported.get(exported.get("source", ""), self._origin)
        outcome = self._outcome(item, facts, source)
        if self._scale and outcome.cost:
            outcome = replace(outcome, cost=outcome.cost * self._scale(target))
        purpose = Purpose(exported["purpose"]) if source is not self._origin else Purpose.IMPORT
        series = exported.get("series") and whole_number(
            "series", 0, LATEST_TIME, exported["series"]
        )
        config_key = self._key(parsed, tuple(config))
        record = Record(config_key, source.id, purpose, outcome, series=series or None)
        run = self._runs.run_for(target, source, problem_id, parsed)
        self._note_metrics(source, outcome)
        row = result_row(run, problem_id, record)
        row["id"] = (
            str(exported["id"])[:32] if self._keeps_ids and exported else self._content_id(row)
        )
        if exported:
            row["created_at"] = whole_number("at", 0, LATEST_TIME, exported["at"])
        if source is not self._origin:
            self._runs.measured_at(run, row["created_at"])
        self._rows.append(row)
        self._total += 1
        self._failed += outcome.status != Status.OK
        if len(self._rows) == BATCH_ROWS:
            self._flush()

    def _note_metrics(self, source: Source, outcome: Outcome) -> None:
        if outcome.metrics:
            units = {name: metric.unit for name, metric in outcome.metrics.items()}
            if source.objective.name in units:
                units[source.objective.name] = source.unit(self._space)
            add_metrics(self._store, self._store.source(source.id), units)

    def _outcome(self, item: Item, facts: Facts, source: Source) -> Outcome:
        outcome, exported = item.outcome, item.record
        unit = (
            self._context["sources"][exported["source"]]["unit"]
            if self._context and exported
            else self._unit
        )
        wanted = source.unit(self._space) if source is self._origin else unit
        require_convertible(unit, wanted, self._space.name)
        cost = outcome.cost and convert(outcome.cost, unit, wanted)
        if not exported:
            metrics = self._in_stored_units(outcome.metrics)
            return Outcome(outcome.status, cost, outcome.samples, facts, outcome.log, metrics)
        samples = [convert(float(each), unit, wanted) for each in exported.get("samples", ())]
        metrics = dict(self._in_stored_units(metrics_from_json(exported.get("metrics", {}))))
        own = metrics.get(source.objective.name)
        # Samples outrank a cost, so they must go if someone has corrected the cost by hand.
        if own and cost and not _lies_among(cost, wanted, own):
            metrics[source.objective.name] = Metric([cost], wanted)
        if not (cost and samples and _lies_among(cost, wanted, Metric(samples))):
            samples = []
        facts, log = dict(exported.get("facts", {})), str(exported.get("log", ""))
        return Outcome(outcome.status, cost, samples, facts, log, metrics)

    def _in_stored_units(self, metrics: Metrics) -> Metrics:
        """A built-in space has one unit of time."""
        own, wanted = metrics.get(TIME), self._space.unit
        if own is None or self._space.is_users:
            return metrics
        require_convertible(own.unit, wanted, self._space.name)
        samples = [convert(each, own.unit, wanted) for each in own.samples]
        return {**metrics, TIME: Metric(samples, wanted)}

    def _content_id(self, row: Mapping[str, Any]) -> str:
        """Made from content, so that a second import finds it. Equal rows are numbered."""
        parts = ("problem_id", "target", "source_id", "config", "status", "cost")
        content = blake2b(repr([row[part] for part in parts]).encode(), digest_size=16).digest()
        self._seen[content] += 1
        return blake2b(content + b"%d" % self._seen[content], digest_size=16).hexdigest()

    def _flush(self) -> None:
        self._store.add_problems(self._space.name, self._problems)
        self._added += self._store.add_result_rows(self._rows)
        self._rows, self._problems = [], []

    def commit(self) -> ImportReport:
        self._flush()
        self._runs.finish()
        if self._added:
            self._store.commit()
        return ImportReport(
            added=self._added,
            already_stored=self._total - self._added,
            failed=self._failed,
            targets=list(self._runs.targets),
        )
