from typing import Annotated

from typer import Argument

import autotune
from autotune._cli import arguments
from autotune._cli.screen import say


def command(
    others: Annotated[list[str], Argument(metavar="PATH_OR_URL...")], db: arguments.Database = None
) -> None:
    """Add other databases' results to this one."""
    say(f"{autotune.merge(*others, db=db)} results added.")
