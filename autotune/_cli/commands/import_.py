from typing import Annotated

from typer import Option

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import print_json
from autotune._cli.screen import say


def command(
    file: arguments.File,
    space: Annotated[str, Option(metavar="NAME", help="A known space, or a name for a new one.")],
    values: arguments.Pairs = None,
    target: arguments.OptionalTarget = None,
    problem: Annotated[
        list[str] | None,
        Option(metavar="COL,...", help="A new space's problem columns. Repeatable."),
    ] = None,
    workload: arguments.Workload = None,
    dim: arguments.Dims = None,
    evidence: Annotated[str | None, Option(metavar="measured|simulated|predicted")] = None,
    source: Annotated[str | None, Option(metavar="NAME", help="What produced them.")] = None,
    objective: arguments.Objective = None,
    direction: arguments.Direction = None,
    db: arguments.Database = None,
    as_json: arguments.Json = False,
) -> None:
    """Store results that were taken elsewhere.

    KEY=VALUE pairs and --workload supply what the file leaves out.
    """
    columns = [column.strip() for each in problem or () for column in each.split(",")]
    report = autotune.import_results(
        file,
        space=space,
        target=target,
        problem=list(dict.fromkeys(filter(None, columns))),
        values=pairs(values),
        workload=workload,
        dims=arguments.dims(dim),
        evidence=evidence,
        source=source,
        db=db,
        objective=objective,
        direction=direction,
    )
    if as_json:
        print_json(report)
    else:
        say(
            f"{report.added} results added for {', '.join(report.targets)}; "
            f"{report.already_stored} were already stored. {report.failed} record a failure."
        )
