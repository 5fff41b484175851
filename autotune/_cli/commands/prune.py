from typing import Annotated

from typer import Option

import autotune
from autotune._cli import arguments
from autotune._cli.printing import print_json
from autotune._cli.screen import print_columns, say

_SUPERSEDED = "Also measurements of an earlier command, function or tool version."


def command(
    study: Annotated[
        str | None, Option(metavar="NAME", help="A study or import to take instead.")
    ] = None,
    superseded: Annotated[bool, Option("--superseded", help=_SUPERSEDED)] = False,
    delete: Annotated[bool, Option("--delete", help="Remove them. Else they are listed.")] = False,
    db: arguments.Database = None,
    as_json: arguments.Json = False,
) -> None:
    """List or remove stale predictions and simulations."""
    found = autotune.prune(study=study, superseded=superseded, delete=delete, db=db)
    if as_json:
        print_json(found)
    elif not found:
        say("Nothing is stale.")
    else:
        rows = [[s.space, s.target, s.source, str(s.results), s.reason] for s in found]
        print_columns([["space", "target", "source", "results", "why"], *rows], right=(3,))
        total = sum(stale.results for stale in found)
        say(f"Removed {total} results." if delete else f"--delete removes these {total} results.")
