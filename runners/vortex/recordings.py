"""Imports simx's logs and Polygeist's profile files."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from runners.recordings import Recorded, Recording
from runners.runner import Outcome, Trust
from runners.vortex import logs
from search_spaces.arithmetic import ceil_div
from search_spaces.errors import InputError, at
from search_spaces.fields import Problem
from search_spaces.files.numbers import NUMBER
from search_spaces.files.text import read_text
from search_spaces.vortex.machine import machine_of
from search_spaces.vortex.polygeist.profiles import NEVER_SECONDS
from search_spaces.vortex.polygeist.sites import stable_key
from search_spaces.vortex.problems import regions, variants

_PROFILE_LINE = re.compile(rf"\s*(\d{{1,9}})[ \t]+({NUMBER.pattern})\s*")
_OTHER_FORMATS = (".csv", ".tsv", ".json", ".db")
_SIDES = r"=(\d{1,9})(?:x(\d{1,9}))?\b"


def read_recording(path: Path, problems: Sequence[Problem]) -> Recording | None:
    if Path(path.name.lower().removesuffix(".gz")).suffix in _OTHER_FORMATS:
        return None
    with at(path):
        text = read_text(path)
        if logs.is_log(text):
            return Recording([_from_log(text, problems)], "simx", Trust.OUTSIDE_SIMULATOR)
        if _PROFILE_LINE.fullmatch(text.lstrip().partition("\n")[0]):
            results = _from_profile(path.name, text, problems)
            return Recording(results, "pgo_prof", Trust.HARDWARE, lambda t: machine_of(t).hertz)
    return None


def _from_log(text: str, problems: Sequence[Problem]) -> Recorded:
    """simx prints only counters. A host program may add `kernel=K block=XxY grid=XxY`."""
    blocks, values = re.findall(rf"\bblock{_SIDES}", text), dict[str, Any]()
    if len(set(blocks)) > 1:
        raise InputError(f"it holds runs of {len(set(blocks))} blocks. Import one run a file.")
    named = re.search(r"\bkernel=([\w.]{1,200})", text)
    if problems:
        matches = [p for p in problems if named and named[1] in p.get("site", "")]
        if len(matches := matches or list(problems)) > 1:
            raise InputError(
                f"it could be a run of {len(matches)} of the workload's problems. "
                "Give the problem as KEY=VALUE pairs."
            )
        values = dict(matches[0])
    if blocks:
        x, y = (int(side or 1) for side in blocks[0])
        values |= {"block_x": x, "block_y": y}
        if grid := re.search(rf"\bgrid{_SIDES}", text):
            across, down = int(grid[1]), int(grid[2] or 1)
            # A grid rounds its items up, so the workload's own size stands if it gives this grid.
            items_x, items_y = values.get("items_x", 0), values.get("items_y", 1)
            if ceil_div(items_x, x) * ceil_div(items_y, y) != across * down:
                is_flat = bool(problems) and items_y == 1
                items = (x * y * across * down, 1) if is_flat else (x * across, y * down)
                values |= {"items_x": items[0], "items_y": items[1]}
    label = {"site": named[1]} if named and not problems else {}
    return Recorded(values, logs.outcome(text), unless_described=label)


def _from_profile(name: str, text: str, problems: Sequence[Problem]) -> list[Recorded]:
    offered = [problem for problem in problems if problem["variants"]]
    if not offered:
        raise InputError(
            "a profile names its variants by index alone. Pass their IR as --workload."
        )
    matches = [problem for problem in offered if problem.get("site") == stable_key(name)]
    if not matches and (len(offered) > 1 or re.search(r"\.(func|llvm)\.\d+$", name)):
        sites = ", ".join(problem.get("site", "?") for problem in offered)
        raise InputError(f"its name is no kernel's id. The workload's ids end in: {sites}.")
    problem = (matches or offered)[0]
    blocks = {index: block for block, index in regions(problem).items()}
    if any("." in index for index in blocks):
        raise InputError("its alternatives are nested, so an index does not name one block.")
    results, count = [], len(variants(problem))
    for number, line in enumerate(text.splitlines(), 1):
        match = _PROFILE_LINE.fullmatch(line)
        if not line.strip():
            continue
        if not match or not 0 < float(match[2]) < math.inf:
            raise InputError(f'line {number}: "{line[:60]}" is not an index and a time above zero.')
        if int(match[1]) >= count and "regions" not in problem:
            raise InputError(f"line {number}: variant {match[1]} is not one of 0 to {count - 1}.")
        if (block := blocks.get(str(int(match[1])))) and float(match[2]) < NEVER_SECONDS:
            values = problem | {"block_x": block[0], "block_y": block[1]}
            results.append(Recorded(values, Outcome(cost=float(match[2]))))
    if not results:
        raise InputError("it has no time for a variant of a fixed size.")
    return results
