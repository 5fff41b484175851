"""Matches the rows of a file with targets."""

from collections import defaultdict
from collections.abc import Callable

from autotune._core.context import TargetName
from search_spaces.errors import InputError, at
from search_spaces.files.csv_file import Row, Sheet
from search_spaces.target import Target


class TargetColumn:
    """A `target` column stands in for the flag. With both, the flag selects rows."""

    def __init__(
        self, flag: TargetName | None, find: Callable[[str], Target], default: str = ""
    ) -> None:
        """`default` is the target that the file names for all its rows."""
        self._flag = flag
        self._find = find
        self._default = default
        self._chosen = None if flag is None else find(str(flag))
        self.seen: dict[str, Target | None] = {}
        """By what a row's cell held. None where the flag leaves those rows out."""

    def target_of(self, cell: str, place: str, *, exact: bool = False) -> Target | None:
        """Unless `exact`, a name in another letter case is the target that was seen first."""
        if cell not in self.seen:
            with at(place):
                self.seen[cell] = self._resolve(cell, exact)
        return self.seen[cell]

    def _resolve(self, cell: str, exact: bool) -> Target | None:
        if self._chosen:
            wanted = ("", self._chosen.name.lower(), str(self._flag).lower())
            return self._chosen if cell.lower() in wanted else None
        name = cell or self._default
        if not name:
            raise InputError("no target is given. Pass --target, or fill a target column.")
        for earlier, target in self.seen.items():
            if earlier.lower() == name.lower() and not exact:
                return target
        return self._find(name)

    def require_a_row(self, file: object) -> None:
        if self._chosen and not any(self.seen.values()):
            listed = ", ".join(self.seen)
            raise InputError(
                f"{file}: no row is for {self._chosen.name}. Its targets are: {listed}."
            )


def rows_by_target(
    sheet: Sheet, flag: TargetName | None, find: Callable[[str], Target]
) -> list[tuple[Target, list[Row]]]:
    if not sheet.rows:
        raise InputError(f"{sheet.path}: it has a header but no rows.")
    column = TargetColumn(flag, find)
    groups: dict[Target, list[Row]] = defaultdict(list)
    for row in sheet.rows:
        target = column.target_of(row.cells.get("target", "").strip(), row.place, exact=True)
        if target:
            groups[target].append(row)
    column.require_a_row(sheet.path)
    return list(groups.items())
