import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Annotated

from typer import Argument, Option

import autotune
from autotune._cli import arguments
from autotune._cli.printing import print_json, progress
from autotune._cli.screen import say
from search_spaces.errors import NoResultError


def command(
    study: Annotated[str, Argument(metavar="STUDY.toml")],
    target: arguments.Targets = None,
    budget: Annotated[int | None, Option(metavar="N", help="Configs to try a problem.")] = None,
    total: Annotated[
        int | None, Option(metavar="N", help="Search the workload as a whole, in N calls a target.")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For the whole study's search.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N")] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Evaluations to run at once.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask cluster to evaluate on.")
    ] = None,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Evaluate stored failures again.")
    ] = False,
    out: arguments.Folder = "autotune-out",
    db: arguments.Database = None,
    every_row: arguments.EveryRow = False,
    as_json: arguments.Json = False,
) -> None:
    """Tune a study, store the results and write its tables."""
    from autotune._cli.run_view import print_run

    show = print_json if as_json else partial(print_run, every_row=every_row)
    try:
        # What a study's own Python function prints is not our data.
        with progress() as update, redirect_stdout(sys.stderr):
            report = autotune.run(
                study,
                target=target or (),
                budget=budget,
                total=total,
                time_limit=time_limit,
                seed=seed,
                jobs=jobs,
                scheduler=scheduler,
                retry_failed=retry_failed,
                out=out,
                db=db,
                progress=update,
            )
    except autotune.Interrupted as stop:
        say("Interrupted. The best so far:", sys.stderr)
        show(stop.report)
        sys.stdout.flush()
        say("Every result is stored. Run the same command again to resume.", sys.stderr)
        raise
    show(report)
    for each in report.coverage:
        if not each.reached:
            raise NoResultError(f"the spec for {each.target} is empty: no op gets a rule.")
    if not (report.results or report.files):
        raise NoResultError(report.skipped[0].reason)
