from typing import Annotated

from typer import Option

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.screen import say

_OUT = ".csv, .json for T4, .db for Optuna's SQLite storage, or .log for its journal."


def command(
    space: arguments.Space,
    out: Annotated[str, Option(metavar="FILE", help=_OUT)],
    problem: arguments.Pairs = None,
    target: arguments.OptionalTarget = None,
    source: arguments.Source = None,
    db: arguments.Database = None,
) -> None:
    """Write stored results as CSV, T4 or Optuna storage.

    KEY=VALUE pairs pick one problem.
    """
    count = autotune.export(space, pairs(problem), out=out, target=target, source=source, db=db)
    say(f"Wrote {count} results to {out}")
