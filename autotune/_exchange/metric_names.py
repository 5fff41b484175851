"""What other tools' names for their measurements say of them."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from runners.generic.sampling import as_number
from runners.runner import Metric, Metrics
from runners.units import is_known

_SUFFIXES = {"j": "J", "mj": "mJ", "uj": "uJ", "kj": "kJ", "w": "W", "mw": "mW"}
log = logging.getLogger("autotune")


def unit_in_name(name: str) -> str:
    """As in `energy_mj`, `latency_us` or `GFLOP/s`. Empty if there is none."""
    last = name.rpartition("_")[2]
    if last != name and last.lower() in _SUFFIXES:
        return _SUFFIXES[last.lower()]
    return last if is_known(last) and (last != name or len(name) > 2) else ""


def metrics_of(values: Mapping[str, object], units: Mapping[str, str]) -> Metrics:
    """The values that are numbers. A lone one is only a cost."""
    numbers = {name: as_number(value) for name, value in values.items()}
    metrics = {
        name: Metric([number], units.get(name) or unit_in_name(name))
        for name, number in numbers.items()
        if not math.isnan(number)
    }
    return metrics if len(metrics) > 1 else {}


def first_objective(path: Path, names: Sequence[str]) -> str:
    if len(names) > 1:
        message = "%s: of its objectives %s, the first is taken. --objective names another."
        log.warning(message, path, ", ".join(names))
    return str(names[0])
