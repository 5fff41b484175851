"""Adds a heuristic's choice to each row of a CSV file."""

from autotune._core.context import TargetName
from autotune._exchange.target_column import rows_by_target
from autotune._store.connection import Location
from autotune._study.any_space import any_space
from autotune._study.sheets import Rows, problem_groups, with_columns
from search_spaces.errors import InputError
from search_spaces.fields import Config, sparse_defaults
from search_spaces.files.columns import read_columns
from search_spaces.files.text import File


def baseline(
    space: str,
    file: File,
    *,
    target: TargetName | None = None,
    heuristic: str | None = None,
    db: Location = None,
) -> Rows:
    """Each row of a CSV file, plus the config that the heuristic picks (None where it has none)."""
    with any_space(space, db) as (plugin, find, plugin_on):
        if plugin.heuristic(heuristic) is None:
            raise InputError(f'space "{space}" has no heuristic.')
        sheet = read_columns(file, plugin.space.problem_fields, ["target"], strict=False)
        groups = list(
            problem_groups(plugin_on, sheet, rows_by_target(sheet, target, find), None, heuristic)
        )
    added: dict[str, Config] = {}
    for group in groups:
        config = group.context.baseline(group.problem)
        shown = sparse_defaults(plugin.space.config_fields) | config if config else {}
        added |= {row.place: plugin.space.as_given(shown) for row in group.rows}
    return with_columns(sheet, [field.name for field in plugin.space.config_fields], added)
