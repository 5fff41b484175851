"""T4, the results format that GPU tuners share."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autotune._exchange.metric_names import first_objective, metrics_of, unit_in_name
from autotune._exchange.results_file import OWN_KEY, Item, ResultsFile, failure, timed
from autotune._store.rows import metrics_from_json
from runners.objective import TIME, Objective
from runners.runner import Outcome, Status
from runners.units import convert, converts
from search_spaces.errors import InputError, at, unknown
from search_spaces.fields import Facts, JsonObject
from search_spaces.values import as_json

SCHEMA_VERSION = "1.0.0"
UNITS = {"ns": "nanoseconds", "us": "microseconds", "ms": "milliseconds", "s": "seconds"}
# Kernel Tuner writes "miliseconds".
_SPELLINGS = {word: unit for unit, word in UNITS.items()} | {"miliseconds": "ms"}
_INVALIDITY = {
    Status.OK: "correct",
    Status.FAILED: "runtime",
    Status.TIMEOUT: "timeout",
    Status.COMPILE_ERROR: "compile",
    Status.WRONG_RESULT: "correctness",
    Status.REJECTED: "constraints",
}


def _unit(measurement: JsonObject, metadata: JsonObject) -> str:
    if measurement["name"] != TIME:
        return str(measurement.get("unit") or unit_in_name(measurement["name"]))
    word = str(measurement.get("unit") or metadata.get("timeunit") or "ms").lower()
    if word not in (*UNITS, *_SPELLINGS):
        raise unknown("time unit", word, UNITS.values())
    return _SPELLINGS.get(word, word)


def _measurements(result: JsonObject) -> dict[str, JsonObject]:
    return {each["name"]: each for each in result.get("measurements") or ()}


def _failure(result: JsonObject, facts: Facts) -> Outcome | None:
    if (word := result.get(OWN_KEY, {}).get("status", "ok")) != "ok":
        return failure(word)
    if (word := str(result.get("invalidity", "correct")).strip().lower()) != "correct":
        return failure(word, facts)
    return None if result.get("correctness", 1) else failure("correctness", facts)


def _outcome(result: JsonObject, objective: str, unit: str, metadata: JsonObject) -> Outcome:
    measured = _measurements(result)
    values = {name: each["value"] for name, each in measured.items()}
    facts = {name: value for name, value in values.items() if name != objective}
    facts |= result.get("times") or {}
    if failed := _failure(result, facts):
        return failed
    if OWN_KEY in result:
        # An export's other metrics are in its record, and each of its sources has its own unit.
        (own,) = result["objectives"]
        return timed(values[own], facts) if own in values else Outcome()
    if objective not in measured:
        raise InputError(f'it is correct, but has no "{objective}" measurement.')
    units = {name: _unit(each, metadata) for name, each in measured.items()}
    outcome = timed(values[objective], facts, metrics_of(values, units))
    if not converts(units[objective], unit):
        raise InputError(f"its {objective} is in {units[objective]}, and earlier ones in {unit}.")
    return replace(outcome, cost=outcome.cost and convert(outcome.cost, units[objective], unit))


def read_t4(path: Path, data: JsonObject, wanted: str | None) -> ResultsFile:
    metadata, results = data.get("metadata", {}), data["results"]
    objective, unit = TIME, ""
    if OWN_KEY not in metadata:
        named = next(filter(None, (result.get("objectives") for result in results)), [TIME])
        objective = wanted or first_objective(path, named)
        measured = (_measurements(result).get(objective) for result in results)
        unit = _unit(next(filter(None, measured), {"name": objective}), metadata)
    items = []
    for number, result in enumerate(results, 1):
        own = {name: value for name, value in result.get(OWN_KEY, {}).items() if name != "status"}
        values = {**own.pop("problem", {}), **result["configuration"]}
        with at(f"result {number}"):
            outcome = _outcome(result, objective, unit, metadata)
        items.append(Item(f"{path}, result {number}", values, outcome, own.pop("target", ""), own))
    return ResultsFile(
        items=lambda: items,
        columns=list(dict.fromkeys(name for item in items for name in item.values)),
        unit=unit,
        objective=Objective.of(objective, None, unit=unit),
        source="t4",
        context=metadata.get(OWN_KEY, {}),
    )


def _result(item: Item, context: JsonObject) -> dict[str, Any]:
    outcome, source = item.outcome, context["sources"][item.record["source"]]
    problem = {name: item.values[name] for name in context["problem"] if name in item.values}
    name, unit = source["objective"], source["unit"]
    if name == TIME and unit not in UNITS:
        name = "cost"
    measured = [] if outcome.cost is None else [{"name": name, "value": outcome.cost, "unit": unit}]
    runtimes = item.record.get("samples") or [each["value"] for each in measured]
    measured += [
        {"name": other, "value": metric.value, "unit": metric.unit}
        for other, metric in metrics_from_json(item.record.get("metrics", {})).items()
        if other != source["objective"]
    ]
    own = {"target": item.target, "problem": problem, "status": outcome.status}
    return {
        "timestamp": datetime.fromtimestamp(item.record["at"] / 1e9, UTC).isoformat(" "),
        "configuration": {k: as_json(v) for k, v in item.values.items() if k not in problem},
        "times": {"runtimes": runtimes if source["objective"] == TIME else []},
        "invalidity": _INVALIDITY[outcome.status],
        "correctness": int(outcome.status == Status.OK),
        "measurements": measured,
        "objectives": [name],
        OWN_KEY: own | dict(item.record),
    }


def write_t4(results: ResultsFile, path: Path) -> None:
    unit = {"timeunit": UNITS[results.unit]} if results.unit in UNITS else {}
    head = {"schema_version": SCHEMA_VERSION, "metadata": unit | {OWN_KEY: results.context}}
    with path.open("w", encoding="utf-8") as file:
        file.write(json.dumps(head)[:-1] + ', "results": [')
        for position, item in enumerate(results.items()):
            file.write(f"{',' * bool(position)}\n{json.dumps(_result(item, results.context))}")
        file.write("\n]}\n")
