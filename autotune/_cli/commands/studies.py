from typing import TYPE_CHECKING, Annotated

from typer import Argument

import autotune
from autotune._cli import arguments
from autotune._cli.printing import print_json
from autotune._cli.screen import print_columns, width
from search_spaces.errors import NoResultError

if TYPE_CHECKING:
    from autotune._api.studies import StoredStudy

_MINOR = ("runs", "last run, UTC")


def _row(study: "StoredStudy") -> dict[str, str]:
    return {
        "study": study.name,
        "space": study.space,
        "target": study.target,
        "source": f"{study.source} ({study.evidence})",
        "runs": str(study.runs),
        "results": str(study.stored),
        "failed": str(study.failed),
        "last run, UTC": study.last_run[:16].replace("T", " "),
        "": "" if study.finished else "unfinished",
    }


def command(
    name: Annotated[str | None, Argument(metavar="[NAME]")] = None,
    db: arguments.Database = None,
    every_row: arguments.EveryRow = False,
    as_json: arguments.Json = False,
) -> None:
    """List the stored studies and imports, or show one."""
    from autotune._cli.run_view import print_results

    found = autotune.studies(name, db=db)
    if as_json:
        print_json(found)
    if not found:
        raise NoResultError("no study is stored.")
    if as_json:
        return
    rows = list(map(_row, found))
    is_brief = width() is not None and not every_row
    heading = [name for name in rows[0] if not (is_brief and name in _MINOR)]
    right = [at for at, name in enumerate(heading) if name in ("runs", "results", "failed")]
    print_columns([heading, *([row[name] for name in heading] for row in rows)], right, headed=True)
    for each in found:
        if each.results:
            print()
            print_results(each.space, each.results, every_row=every_row)
