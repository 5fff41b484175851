from typing import Annotated

from typer import Option

import autotune
from autotune._cli import arguments
from autotune._cli.printing import print_json
from autotune._cli.screen import print_columns, say


def command(
    space: arguments.Space,
    target: Annotated[
        list[str], Option(metavar="T", help="A target or its file. Several share one fit.")
    ],
    runner: Annotated[str, Option("--with", metavar="model|sim", help="What to fit.")] = "model",
    from_priors: Annotated[
        bool, Option("--from-priors", help="Start where the shipped coefficients' fit began.")
    ] = False,
    out: arguments.Folder = "autotune-out",
    source: arguments.Source = None,
    db: arguments.Database = None,
    as_json: arguments.Json = False,
) -> None:
    """Fit a model's coefficients to stored measurements."""
    reports = autotune.calibrate(
        space, target=target, runner=runner, from_priors=from_priors, out=out, db=db, source=source
    )
    if as_json:
        print_json({"targets": reports})
        return
    for each in reports:
        say(f"{each.target}: the {runner}, on {each.results} results of {each.problems} problems")
        rows = [[name, f"{v['old']:g}", f"{v['new']:g}"] for name, v in each.coefficients.items()]
        print_columns([["coefficient", "old", "new"], *rows], right=(1, 2))
        say(
            f"Median error on held-out {each.held_out}: "
            f"{each.error_before:.1%} before, {each.error_after:.1%} after."
        )
        say(f"Wrote {each.file}\n" if each.file else "No improvement, so no file is written.\n")
