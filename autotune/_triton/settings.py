"""What the decorator takes beyond Triton's own arguments."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from autotune._store.connection import Location
from autotune._tables.table import Table
from search_spaces.errors import InputError, at, unknown
from search_spaces.files.text import File

TUNE, FROZEN = MODES = ("tune", "frozen")
MODE_VARIABLE = "AUTOTUNE_MODE"

Arguments = dict[str, Any]
"""A launch's, by name."""
Reference = Callable[[Arguments], Mapping[str, Any] | None]
Tolerance = float | Mapping[str, float] | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    constraints: Sequence[str]
    budget: int | None
    mode: str
    tables: Sequence[File | Table]
    db: Location
    target: str | None
    name: str | None
    reference: Reference | None
    tolerance: Tolerance

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise unknown("mode", self.mode, MODES)
        if self.budget is not None and self.budget < 1:
            raise InputError(f"budget must be 1 or more, or None, not {self.budget}.")
        given = self.tolerance
        shares = given.values() if isinstance(given, Mapping) else [given or 0]
        if not all(isinstance(share, Real) and float(share) >= 0 for share in shares):
            raise InputError("tolerance must be 0 or more, or give tensors such a number by name.")

    @property
    def is_frozen(self) -> bool:
        """The variable has the last word, so that whoever runs a library can overrule it."""
        mode = os.environ.get(MODE_VARIABLE, "").strip().lower() or self.mode
        if mode not in MODES:
            with at(MODE_VARIABLE):
                raise unknown("mode", mode, MODES)
        return mode == FROZEN
