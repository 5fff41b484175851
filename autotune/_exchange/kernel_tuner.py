"""Reads Kernel Tuner's cache files."""

import json
import logging
import math
from pathlib import Path
from typing import Any

from autotune._exchange.metric_names import first_objective, metrics_of, unit_in_name
from autotune._exchange.results_file import Item, ResultsFile, failure, timed
from runners.generic.sampling import as_number
from runners.objective import TIME, Objective
from runners.runner import Outcome
from search_spaces.errors import at, unknown
from search_spaces.fields import JsonObject

_UNITS = {"time": "ms", "energy": "J", "power": "W"}
_OVERHEADS = tuple(
    f"{step}_time" for step in ("compile", "verification", "benchmark", "strategy", "framework")
)
log = logging.getLogger("autotune")


def mended_cache(path: Path, text: str) -> Any:
    """An interrupted cache lacks its closing braces, and may end mid-result. None for others."""
    if '"tune_params_keys"' not in text:
        return None
    body = text.rstrip()
    for kept in (body, body.rpartition("\n")[0], body[: body.rfind("},") + 1]):
        for closing in ("}}", "}"):
            try:
                data = json.loads(kept.rstrip().rstrip(",") + closing)
            except (ValueError, RecursionError):
                continue
            if "cache" in data:
                lost = "" if kept == body else ", and its unfinished last result is left out"
                log.warning("%s: the cache was interrupted%s.", path, lost)
                return data
    return None


def read_cache(path: Path, data: JsonObject, wanted: str | None) -> ResultsFile:
    names = list(data["tune_params_keys"])
    objective = wanted or _own_objective(path, data)
    items = []
    for name, entry in data["cache"].items():
        values = {parameter: entry[parameter] for parameter in names}
        measured = {key: value for key, value in entry.items() if key not in names}
        with at(f'result "{name}"'):
            items.append(Item(f'{path}, result "{name}"', values, _outcome(measured, objective)))
    return ResultsFile(
        items=lambda: items,
        columns=names,
        unit=_unit(objective),
        objective=Objective.of(objective, None, unit=_unit(objective)),
        source="kernel_tuner",
        identity={key: data.get(key) for key in ("kernel_name", "problem_size")},
        target=str(data.get("device_name") or ""),
    )


def _own_objective(path: Path, data: JsonObject) -> str:
    named = data.get("objective") or TIME
    return first_objective(path, [named] if isinstance(named, str) else named)


def _unit(metric: str) -> str:
    """Kernel Tuner's observers give joules and watts, under names such as `nvml_energy`."""
    return _UNITS.get(metric.rpartition("_")[2]) or unit_in_name(metric)


def _outcome(measured: JsonObject, objective: str) -> Outcome:
    """A failure's name stands under `__error__`, or in older caches in place of a figure."""
    facts = {name: value for name, value in measured.items() if name != objective}
    for name in ("__error__", objective, TIME):
        if isinstance(measured.get(name), str) and math.isnan(as_number(measured[name])):
            return failure(measured[name], facts)
    figures = {name: value for name, value in measured.items() if name not in _OVERHEADS}
    metrics = metrics_of(figures, {name: _unit(name) for name in figures})
    if objective not in measured:
        raise unknown("metric", objective, metrics or figures)
    return timed(measured[objective], facts, metrics)
