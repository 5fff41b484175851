"""Results that a tool recorded in its own format, as `import` takes them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners.runner import Outcome, Trust
from search_spaces.fields import Given, Problem
from search_spaces.target import Target


@dataclass(frozen=True)
class Recorded:
    values: Given
    """The problem and config columns in the file. The user's KEY=VALUE pairs add to them."""
    outcome: Outcome
    """Its cost is in the space's unit."""
    target: str = ""
    unless_described: Mapping[str, Any] = field(default_factory=dict)
    """Columns that stand in for a description of the problem, until the user gives one."""
    place: str = ""
    """Its file and line, for messages."""


@dataclass(frozen=True)
class Recording:
    results: Sequence[Recorded]
    source: str
    trust: Trust
    """The source and trust hold unless the user names others."""
    scale: Callable[[Target], float] | None = None
    """What to multiply each cost by, where the file's unit depends on the target."""
    complete: Callable[[Given, Target], Given] | None = None
    """Gives a result's columns, where some follow from the target and the user's pairs."""


RecordingReader = Callable[[Path, Sequence[Problem]], Recording | None]
"""Takes the file, and the problems of `--workload` for a file that names but does not describe
them. Gives None for a file of another kind."""
