"""Matches the rows of a file with targets."""

from collections import defaultdict
from collections.abc import Callable

from autotune._core.context import TargetName
from search_spaces.errors import InputError, at
from search_spaces.files.csv_file import Row, Sheet
from search_spaces.target import Target


def rows_by_target(
    sheet: Sheet, flag: TargetName | None, resolve: Callable[[TargetName], Target]
) -> list[tuple[Target, list[Row]]]:
    """A `target` column stands in for the flag. With both, the flag selects rows."""
    if not sheet.rows:
        raise InputError(f"{sheet.path}: it has a header but no rows.")
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in sheet.rows:
        groups[row.cells.get("target", "").strip()].append(row)
    if flag is not None:
        target = resolve(flag)
        wanted = ("", target.name.lower(), str(flag).lower())
        chosen = [row for name, rows in groups.items() if name.lower() in wanted for row in rows]
        if not chosen:
            raise InputError(
                f"{sheet.path}: no row is for {target.name}. Its targets are: {', '.join(groups)}."
            )
        return [(target, chosen)]
    found = []
    for name, rows in groups.items():
        with at(rows[0].place):
            if not name:
                raise InputError("no target is given. Pass --target, or fill a target column.")
            found.append((resolve(name), rows))
    return found
