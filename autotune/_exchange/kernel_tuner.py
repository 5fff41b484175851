"""Reads Kernel Tuner's cache files."""

import json
import logging
from pathlib import Path
from typing import Any

from autotune._exchange.results_file import Item, ResultsFile, timed
from search_spaces.errors import InputError
from search_spaces.fields import JsonObject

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


def read_cache(path: Path, data: JsonObject) -> ResultsFile:
    names = list(data["tune_params_keys"])
    items = []
    for name, entry in data["cache"].items():
        if "time" not in entry:
            raise InputError(f'result "{name}" has no time.')
        facts = {key: value for key, value in entry.items() if key not in (*names, "time")}
        values = {parameter: entry[parameter] for parameter in names}
        items.append(Item(f'{path}, result "{name}"', values, timed(entry["time"], facts)))
    return ResultsFile(
        items=lambda: items,
        columns=names,
        unit="ms",
        source="kernel_tuner",
        identity={key: data.get(key) for key in ("kernel_name", "problem_size")},
        target=str(data.get("device_name") or ""),
    )
