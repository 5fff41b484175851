from typing import Annotated

from typer import Argument, Option

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs


def command(
    space: Annotated[str | None, Argument(metavar="SPACE", help="Else every stored one.")] = None,
    target: arguments.Targets = None,
    out: Annotated[str, Option(metavar="FILE", help="The HTML page.")] = "autotune-out/report.html",
    source: arguments.Source = None,
    heuristic: arguments.Heuristic = None,
    option: arguments.Options = None,
    objective: arguments.Objective = None,
    db: arguments.Database = None,
) -> None:
    """Draw the stored results as one HTML page that works offline."""
    written = autotune.report(
        space,
        target=target or (),
        out=out,
        db=db,
        source=source,
        heuristic=heuristic,
        options=pairs(option),
        objective=objective,
    )
    print(f"Wrote {written}")
