from typing import Annotated

from typer import Argument

import autotune
from autotune._cli import arguments
from autotune._cli.printing import print_json
from autotune._cli.screen import print_columns


def command(
    space: Annotated[str | None, Argument(metavar="[SPACE]")] = None,
    target: arguments.OptionalTarget = None,
    as_json: arguments.Json = False,
) -> None:
    """List the built-in targets, or show the figures of one."""
    found = autotune.targets(space, target=target)
    if as_json:
        print_json(found)
    elif target:
        print_columns([[name, str(value)] for name, value in found[0].items()])
    else:
        columns = ["space", "name", "description"]
        print_columns([columns, *([each.get(column, "") for column in columns] for each in found)])
