"""What the decorator takes beyond Triton's own arguments."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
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
        if self.budget is not None and not (isinstance(self.budget, Integral) and self.budget > 0):
            raise InputError(
                f"budget must be a whole number above 0, or None, not {self.budget!r}."
            )
        if not (self.reference is None or callable(self.reference)):
            raise InputError("reference must be a function of the launch's arguments, by name.")
        for label, text in {"target": self.target, "name": self.name}.items():
            if not (text is None or (isinstance(text, str) and text.strip())):
                raise InputError(f"{label} must be text, not {text!r:.60}.")
        if not (self.db is None or isinstance(self.db, str | os.PathLike)):
            raise InputError(f"db must be a path or a URL, not {self.db!r:.60}.")
        for table in self.tables:
            if not isinstance(table, str | os.PathLike | Table):
                raise InputError(f"table must be a JSON file or a Table, not {table!r:.60}.")
        shares = (
            self.tolerance.values() if isinstance(self.tolerance, Mapping) else [self.tolerance]
        )
        if not all(share is None or (isinstance(share, Real) and share >= 0) for share in shares):
            raise InputError(
                "tolerance must be 0 or more, or give such a number to tensors by name."
            )

    @property
    def is_frozen(self) -> bool:
        """The variable has the last word, so that whoever runs a library can overrule it."""
        mode = os.environ.get(MODE_VARIABLE, "").strip().lower() or self.mode
        if mode not in MODES:
            with at(MODE_VARIABLE):
                raise unknown("mode", mode, MODES)
        return mode == FROZEN
