"""A result as a row of its table."""

import time
from hashlib import blake2b
from typing import Any

from autotune._core.records import Purpose, Record, Run, Source
from runners.runner import Metric, Metrics, Outcome, Status
from search_spaces.fields import JsonObject


def key_hash(problem_id: str, target: str, config_key: str) -> int:
    hashed = blake2b(f"{problem_id} {target} {config_key}".encode(), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


def metrics_as_json(metrics: Metrics) -> JsonObject:
    return {name: {"samples": list(m.samples), "unit": m.unit} for name, m in metrics.items()}


def metrics_from_json(stored: JsonObject) -> Metrics:
    return {
        name: Metric(list(map(float, each["samples"])), str(each["unit"]))
        for name, each in stored.items()
        if each["samples"]
    }


def result_row(run: Run, problem_id: str, record: Record) -> dict[str, Any]:
    """Less its id."""
    outcome = record.outcome
    return {
        "problem_id": problem_id,
        "target": run.target,
        "run_id": run.id,
        "config": record.config_key,
        "key_hash": key_hash(problem_id, run.target, record.config_key),
        "source_id": record.source_id,
        "purpose": record.purpose.value,
        "status": outcome.status.value,
        "cost": outcome.cost,
        "samples": list(outcome.samples) or None,
        "metrics": metrics_as_json(outcome.metrics) if outcome.metrics else None,
        "series": record.series,
        "facts": outcome.facts or None,
        # PostgreSQL holds no NUL, and no driver takes half a surrogate pair.
        "log": outcome.log.replace("\0", "\ufffd").encode(errors="replace").decode() or None,
        "created_at": time.time_ns(),
    }


def record_of(row: Any, source: Source) -> Record:
    config, _, purpose, status, cost, samples, metrics, series, log, facts = row
    measured = metrics_from_json(metrics) if metrics else {}
    outcome = Outcome(Status(status), cost, samples or (), facts or {}, log or "", measured)
    return Record(config, source.id, Purpose(purpose), outcome, source.kind, source.trust, series)
