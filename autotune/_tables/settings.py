"""A study's `[table]`."""

from pydantic import Field

from autotune._tables.table import DEFAULT_MAX_RULES
from search_spaces.files.sections import Section


class TableSettings(Section):
    max_rules: int = Field(default=DEFAULT_MAX_RULES, ge=1)
    max_configs: int | None = Field(default=None, ge=1)
    formats: list[str] = Field(default=["json", "hpp"])
