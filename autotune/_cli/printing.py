"""Data goes to standard output; progress and remarks go to standard error."""

import dataclasses
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from search_spaces.files.csv_writing import csv_line
from search_spaces.values import as_json, as_stored

SECONDS_BETWEEN_LINES = 5


def _jsonable(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else as_json(as_stored(value))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=_jsonable))


def _cell(value: Any) -> Any:
    return f"{value:.9g}" if isinstance(value, float) else value


def print_csv(rows: Sequence[Mapping[str, Any]]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    sys.stdout.write(csv_line(columns))
    sys.stdout.writelines(csv_line(_cell(row.get(name)) for name in columns) for row in rows)


def number(value: float) -> str:
    """About three significant digits, without an exponent for ordinary costs."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def speedup_range(low: float | None, high: float | None) -> str:
    return f"{low:.2f}x to {high:.2f}x" if low and high else ""


def speedup_rows(ratio: float, default: str, extent: str, basis: str) -> list[list[str]]:
    """The rows of `best` and `explain` that set a config beside the default's cost."""
    rows = [["speed-up", f"{ratio:.2f}x over the default's {default}"]]
    if basis:
        rows.append(["on hardware", f"{extent}. {basis}" if extent else basis])
    return rows


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Bars on a terminal, and an occasional line in a log."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import progress as bars
    from rich.console import Console

    label = bars.TextColumn("{task.description}", markup=False)
    columns = (label, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as display:
        tasks: dict[str, bars.TaskID] = {}

        def update(phase: str, done: int, total: int) -> None:
            if phase not in tasks:
                tasks[phase] = display.add_task(phase)
            display.update(tasks[phase], completed=done, total=total)

        yield update


def _progress_lines() -> Callable[[str, int, int], None]:
    last = time.monotonic()

    def update(phase: str, done: int, total: int) -> None:
        nonlocal last
        if done == total or time.monotonic() - last > SECONDS_BETWEEN_LINES:
            print(f"{phase} {done}/{total}", file=sys.stderr)
            last = time.monotonic()

    return update
