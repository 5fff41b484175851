from typing import Annotated

from typer import Option

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import print_json, progress


def command(
    space: arguments.Space,
    defaults: arguments.Pairs = None,
    target: arguments.Targets = None,
    workload: arguments.Workload = None,
    dim: arguments.Dims = None,
    heuristic: arguments.Heuristic = None,
    parameter: Annotated[
        list[str] | None, Option(metavar="NAME", help="Retune only this one. Repeatable.")
    ] = None,
    runner: Annotated[
        str | None, Option("--with", metavar="RUNNER", help="model, sim, or a real runner.")
    ] = None,
    source: arguments.Source = None,
    option: arguments.Options = None,
    out: arguments.Folder = "autotune-out",
    db: arguments.Database = None,
    as_json: arguments.Json = False,
) -> None:
    """Find new constants for a compiler's present heuristic, and write them as a header.

    Without --workload, a built-in range of problems is used. Without --with or --source, stored
    measurements are used where there are any, and the simulator elsewhere. KEY=VALUE pairs give the
    columns that a workload lacks.
    """
    from autotune._cli.retune_view import print_retune

    with progress() as update:
        report = autotune.retune(
            space,
            target=target or (),
            workload=workload,
            dims=arguments.dims(dim),
            defaults=pairs(defaults),
            heuristic=heuristic,
            parameters=parameter or (),
            runner=runner,
            source=source,
            options=pairs(option),
            out=out,
            db=db,
            progress=update,
        )
    (print_json if as_json else print_retune)(report)
