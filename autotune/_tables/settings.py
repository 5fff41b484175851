"""A study's `[table]`."""

from typing import Literal

from pydantic import Field

from autotune._tables.table import DEFAULT_MAX_RULES, Limits
from search_spaces.files.sections import Section


class TableSettings(Section):
    max_rules: int = Field(default=DEFAULT_MAX_RULES, ge=1)
    max_configs: int | None = Field(default=None, ge=1)
    kind: Literal["rules", "scored", "auto"] = "rules"
    formats: list[str] = Field(default=["json", "hpp"])

    @property
    def limits(self) -> Limits:
        return Limits(self.max_rules, self.max_configs)
