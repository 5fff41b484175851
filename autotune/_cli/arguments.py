"""The arguments that several commands share."""

from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

from search_spaces.errors import InputError

_TARGET_HELP = "A built-in target, a TOML file, or a label."

Space = Annotated[str, Argument(metavar="SPACE", help="A built-in space, or one in the store.")]
File = Annotated[str, Argument(metavar="FILE")]
Pairs = Annotated[list[str] | None, Argument(metavar="KEY=VALUE...", show_default=False)]
Target = Annotated[str, Option("--target", metavar="T", help=_TARGET_HELP)]
OptionalTarget = Annotated[str | None, Option("--target", metavar="T", help=_TARGET_HELP)]
Targets = Annotated[
    list[str] | None, Option("--target", metavar="T", help=f"{_TARGET_HELP} Repeatable.")
]
Database = Annotated[
    str | None, Option("--db", metavar="PATH_OR_URL", help="Else $AUTOTUNE_DB, else autotune.db.")
]
EveryRow = Annotated[bool, Option("--all", help="Show every row and every note.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Jobs = Annotated[int, Option("--jobs", metavar="N", help="Evaluations to run at once.")]
Folder = Annotated[str, Option("--out", metavar="DIR", help="Where files are written.")]
Source = Annotated[str | None, Option("--source", metavar="NAME", help="Read only this source.")]
Objective = Annotated[
    str | None, Option("--objective", metavar="NAME", help="The metric to rank by, such as energy.")
]
Direction = Annotated[
    str | None, Option("--direction", metavar="minimize|maximize", help="Which way is better.")
]
Bounds = Annotated[
    list[str] | None, Option("--bound", metavar="TEST", help="Such as 'energy <= 2'. Repeatable.")
]
Heuristic = Annotated[
    str | None, Option("--heuristic", metavar="NAME", help="The compiler's heuristic to use.")
]
Options = Annotated[
    list[str] | None, Option("--option", metavar="K=V", help="A space's option. Repeatable.")
]
Dims = Annotated[
    list[str] | None,
    Option("--dim", metavar="NAME=N,...", help="Sizes that a file leaves open. Repeatable."),
]
Workload = Annotated[
    list[str] | None,
    Option("--workload", metavar="FILE", help="A file of problems, or a study. Repeatable."),
]


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise InputError(f'"{text}" is not KEY=VALUE.')
    return name, value


def dims(given: Sequence[str] | None) -> dict[str, list[str]]:
    """A name that is repeated has all of its sizes."""
    sizes: dict[str, list[str]] = {}
    for name, value in map(_pair, given or ()):
        sizes.setdefault(name, []).append(value)
    return sizes


def pairs(given: Sequence[str] | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in map(_pair, given or ()):
        if values.setdefault(name, value) != value:
            raise InputError(f'"{name}" is given twice, as {values[name]} and {value}.')
    return values
