"""What a reader finds in a file of problems."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError, nearest


@dataclass(frozen=True)
class Assumption:
    value: Any
    note: str
    """Shown once, if any problem takes the value. It may be empty."""


@dataclass(frozen=True)
class Found:
    problems: Sequence[Mapping[str, Any]]
    """Each holds problem columns, and perhaps a `name` and a `count`. Repeats are merged later."""
    notes: Sequence[str] = ()
    """What was skipped or assumed. Each is shown to the user."""
    unused_dims: Mapping[str, str | InputError] = field(default_factory=dict)
    """The given sizes that this file does not leave open, each with the note or the error that
    the user gets if no other file does either."""
    assumed: Mapping[str, Assumption] = field(default_factory=dict)
    """By column: the value for problems that lack it, unless the user's defaults give one."""
    places: Sequence[str] = ()
    """Where each problem is in the file, such as `line 7`. By default, its name."""


WorkloadReader = Callable[[Path, Mapping[str, int]], Found]
"""Takes the file, and one value for each size that it leaves open. Its errors name the file."""


@dataclass(frozen=True)
class TextFile:
    path: Path
    text: str
    dims: Mapping[str, int]
    defaults: Mapping[str, Any]
    """The user's values for columns that the file lacks. Whoever calls the reader fills them in."""


@dataclass(frozen=True)
class TextFormat:
    """A kind of text file that is known by its content, whatever it is named."""

    name: str
    """For the list of formats. Empty where another's name covers it."""
    recognises: Callable[[TextFile], bool]
    read: Callable[[TextFile], Found]
    has_open_sizes: bool = False


def holds(pattern: re.Pattern[str]) -> Callable[[TextFile], bool]:
    return lambda file: bool(pattern.search(file.text))


def unused_dims(dims: Mapping[str, int], open_sizes: Collection[str]) -> dict[str, str]:
    """A note for each size that was given and is not open."""
    notes = {}
    for name in dims:
        if name not in open_sizes:
            near = nearest(name, open_sizes, slip=True)
            hint = f' Did you mean "{near}"?' if near else ""
            notes[name] = f'it has no open size "{name}".{hint}'
    return notes


def combinations(sizes: Mapping[str, Sequence[int]]) -> list[dict[str, int]]:
    """What a reader is given on each of its calls. With no sizes, it has one call."""
    return [dict(zip(sizes, values, strict=True)) for values in product(*sizes.values())]
