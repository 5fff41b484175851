"""Reads the CSV in which amdsharktuner, IREE's own tuner, records the candidates that it timed."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from runners.recordings import Recorded, Recording
from runners.runner import Outcome, Status, Trust
from search_spaces.errors import InputError, at
from search_spaces.fields import LARGEST_SIZE, Given, Problem, boolean, integer, whole_number
from search_spaces.files.columns import check_columns
from search_spaces.files.csv_file import Row, Sheet, read_header, read_sheet
from search_spaces.files.text import NotTextError, read_text
from search_spaces.mma.intrinsics import intrinsic
from search_spaces.mma.lists.listing import element_type
from search_spaces.target import Target

TIME, BASELINE_TIME = "benchmark_time_us", "baseline_benchmark_time_us"
_KNOBS = {
    "m": "knob_M",
    "n": "knob_N",
    "k": "knob_K",
    "subgroups_m": "knob_subgroup_m_cnt",
    "subgroups_n": "knob_subgroup_n_cnt",
    "tiles_m": "knob_subgroup_m",
    "tiles_n": "knob_subgroup_n",
    "tiles_k": "knob_tile_k",
    "intrinsic_mn": "knob_intrinsic_mn",
    "intrinsic_k": "knob_intrinsic_k",
}
_STEPS = ("to_compile", "compile_status", "to_benchmark", "benchmark_status")
_QUEUE, _DEVICE = "benchmark_queue_position", "benchmark_device_id"
_KNOWN = (*_KNOBS.values(), *_STEPS, TIME, BASELINE_TIME, _QUEUE, _DEVICE)
_USUAL = {"batch": 1, "layout": "nn", "load": "copy", "stages": 2, "waves_per_eu": 2}
"""What the file does not record. The last three are the tuner's own defaults."""
_IN_THE_NAME = re.compile(r"\d+_\d+_\d+_([a-zA-Z]\w*?)_[fi]\d\d(_tA)?(_tB)?(?![a-zA-Z0-9])")
log = logging.getLogger("autotune")


def read_recording(path: Path, problems: Sequence[Problem]) -> Recording | None:
    with at(path):
        try:
            text = read_text(path)
        except NotTextError:
            return None
        header = read_header(text, _KNOWN)
        if "cfg.sg_m_cnt" in header:
            raise InputError(
                "it is from an early amdsharktuner, whose cfg columns tell neither the pipeline "
                "nor the unit of time for certain. Tune again with one that writes knob columns."
            )
    if not any(column.startswith("knob_") for column in header) or TIME not in header:
        return None
    types = dict.fromkeys(_KNOBS.values(), int) | dict.fromkeys([TIME, BASELINE_TIME], float)
    sheet = read_sheet(path, _KNOWN, text, types)
    check_columns(sheet, [integer(column) for column in _KNOBS.values()], sheet.columns)
    results, left_out = [], Counter[str]()
    for row in sheet:
        with at(row.place):
            found = _candidate(sheet, row)
        if isinstance(found, str):
            left_out[found] += 1
        else:
            results.append(found)
    for what, count in left_out.items():
        log.warning("%s: skipped %d candidates %s.", path, count, what)
    completion = _Completion(path, problems)
    return Recording(results, "amdsharktuner", Trust.HARDWARE, complete=completion.of)


def _candidate(sheet: Sheet, row: Row) -> Recorded | str:
    """Or else why it is left out."""
    cells = sheet.values(row, _KNOWN)
    values = {name: whole_number(c, 0, LARGEST_SIZE, cells[c]) for name, c in _KNOBS.items()}
    if not (values["tiles_m"] and values["tiles_n"]):
        return "of the VectorDistribute pipeline, where this space has TileAndFuse's"
    is_timed = bool(cells[TIME] or cells.get("benchmark_status"))
    did = {step: boolean(step, True).parse(cells.get(step) or True) for step in _STEPS}
    # One that was queued and has no device was not reached within the tuner's time limit.
    was_run = did["to_benchmark"] and not (cells.get(_QUEUE) and cells.get(_DEVICE) == "")
    if is_timed and did["compile_status"] and did["benchmark_status"]:
        outcome = Outcome(cost=sheet.positive_number(row, TIME), facts=_facts(sheet, row))
    elif did["to_compile"] and not did["compile_status"]:
        # The tuner's compiles have a short time limit, so this is no reason to veto the schedule.
        outcome = Outcome(Status.FAILED, log="it did not compile, or not in time")
    elif did["to_compile"] and was_run:
        outcome = Outcome(Status.FAILED, log="its benchmark failed, or timed out")
    else:
        return "that the tuner did not try"
    return Recorded(values, outcome, place=row.place)


def _facts(sheet: Sheet, row: Row) -> dict[str, float]:
    has_baseline = row.cells.get(BASELINE_TIME, "").strip()
    return {"default_time_us": sheet.positive_number(row, BASELINE_TIME)} if has_baseline else {}


class _Completion:
    """Fills in what the file leaves out, and says once what had to be assumed."""

    def __init__(self, path: Path, problems: Sequence[Problem]) -> None:
        self._path, self._problems = path, problems
        self._has_spoken = False
        self._named: dict[str, Any] = {}
        if found := _IN_THE_NAME.search(path.name):
            layout = ("t" if found[2] else "n") + ("t" if found[3] else "n")
            self._named = {"dtype": element_type(found[1]), "layout": layout}

    def of(self, values: Given, target: Target) -> Given:
        """`values` hold the user's pairs too."""
        known = {**self._from_workload(values), **values}
        assumed = {name: v for name, v in (_USUAL | self._named).items() if name not in known}
        known |= assumed
        if "dtype" not in known:
            raise InputError("the file does not record the type. Give it, as in dtype=f16.")
        if assumed and not self._has_spoken:
            pairs = " ".join(f"{name}={value}" for name, value in assumed.items())
            log.warning("%s: taking %s. Give KEY=VALUE for any that differs.", self._path, pairs)
        self._has_spoken = True
        side, depth = known.pop("intrinsic_mn"), known.pop("intrinsic_k")
        if "intrinsic" not in known:
            known["intrinsic"] = _intrinsic(target, element_type(str(known["dtype"])), side, depth)
        return known

    def _from_workload(self, values: Given) -> Problem:
        alike = [p for p in self._problems if all(p[size] == values[size] for size in "mnk")]
        if self._problems and len(alike) != 1:
            raise InputError(
                f"{len(alike)} of the workload's problems have its m, n and k, and one should."
            )
        return alike[0] if alike else {}


def _intrinsic(target: Target, dtype: str, side: int, depth: int) -> str:
    """A virtual one only where the hardware has none of that shape."""
    offered = sorted(map(intrinsic, target.fields["intrinsics"]), key=lambda each: each.virtual)
    for each in offered:
        if (each.m, each.n, each.k) == (side, side, depth) and each.dtypes == (dtype,):
            return each.name
    raise InputError(
        f"{target.name} has no {side}x{side}x{depth} instruction for {dtype}. "
        "Check --target and dtype."
    )
