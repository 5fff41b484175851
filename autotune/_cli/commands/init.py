from typing import Annotated

from typer import Argument

import autotune
from autotune._cli import arguments
from autotune._cli.screen import say


def command(
    name: Annotated[str, Argument(metavar="[STUDY_OR_SPACE]")] = "llama3_gemms",
    out: arguments.Folder = ".",
) -> None:
    """Copy a starter study here."""
    files = autotune.init(name, out=out)
    for path in files:
        print(f"Wrote {path}")
    program = "python" if files[0].suffix == ".py" else "autotune run"
    say(f"Next: {program} {files[0]}")
