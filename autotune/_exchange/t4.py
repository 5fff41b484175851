"""T4, the results format that GPU tuners share."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autotune._exchange.results_file import OWN_KEY, Item, ResultsFile, failure, timed
from runners.runner import Outcome, Status
from runners.units import convert
from search_spaces.errors import InputError, unknown
from search_spaces.fields import JsonObject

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


def _objective(result: JsonObject) -> Mapping[str, Any]:
    measured = {each["name"]: each for each in result.get("measurements") or ()}
    names = ["time", *(result.get("objectives") or ())]
    return next((measured[name] for name in names if name in measured), {})


def _unit(objective: JsonObject, metadata: JsonObject) -> str:
    if objective.get("name", "time") != "time":
        raise InputError(f'its objective is "{objective["name"]}", and it has no time to minimise.')
    word = str(objective.get("unit") or metadata.get("timeunit") or "ms").lower()
    if word not in (*UNITS, *_SPELLINGS):
        raise unknown("time unit", word, UNITS.values())
    return _SPELLINGS.get(word, word)


def _item(place: str, result: JsonObject) -> Item:
    own, objective = dict(result.get(OWN_KEY, {})), _objective(result)
    facts = {m["name"]: m["value"] for m in result.get("measurements") or () if m is not objective}
    facts |= result.get("times") or {}
    if (word := own.pop("status", "ok")) != "ok":
        outcome = failure(word)
    elif (word := str(result.get("invalidity", "correct")).strip().lower()) != "correct":
        outcome = failure(word, facts)
    elif not result.get("correctness", 1):
        outcome = failure("correctness", facts)
    elif objective or own:
        outcome = timed(objective["value"], facts) if objective else Outcome()
    else:
        raise InputError(f'{place.rpartition(", ")[2]} is correct, but has no "time" measurement.')
    values = {**own.pop("problem", {}), **result["configuration"]}
    return Item(place, values, outcome, own.pop("target", ""), own)


def read_t4(path: Path, data: JsonObject) -> ResultsFile:
    metadata = data.get("metadata", {})
    items = [_item(f"{path}, result {n}", each) for n, each in enumerate(data["results"], 1)]
    units = [] if OWN_KEY in metadata else [_unit(_objective(r), metadata) for r in data["results"]]
    for position, (item, unit) in enumerate(zip(items, units, strict=False)):
        if item.outcome.cost and unit != units[0]:
            outcome = replace(item.outcome, cost=convert(item.outcome.cost, unit, units[0]))
            items[position] = replace(item, outcome=outcome)
    return ResultsFile(
        items=lambda: items,
        columns=list(dict.fromkeys(name for item in items for name in item.values)),
        unit=units[0] if units else "",
        source="t4",
        context=metadata.get(OWN_KEY, {}),
    )


def _result(item: Item, context: JsonObject) -> dict[str, Any]:
    outcome, unit = item.outcome, context["sources"][item.record["source"]]["unit"]
    problem = {name: item.values[name] for name in context["problem"] if name in item.values}
    name = "time" if unit in UNITS else "cost"
    measured = [] if outcome.cost is None else [{"name": name, "value": outcome.cost, "unit": unit}]
    runtimes = item.record.get("samples") or [each["value"] for each in measured]
    own = {"target": item.target, "problem": problem, "status": outcome.status}
    return {
        "timestamp": datetime.fromtimestamp(item.record["at"] / 1e9, UTC).isoformat(" "),
        "configuration": {k: v for k, v in item.values.items() if k not in problem},
        "times": {"runtimes": runtimes},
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
