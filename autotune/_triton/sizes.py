"""One size of a kernel on one device, with all that a choice of its config needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from autotune._core.context import Context
from autotune._core.records import Source, key
from autotune._search.online.agenda import Agenda, agenda_of
from autotune._search.online.journal import Journal
from autotune._store.store import Store
from autotune._triton.catalogue import Catalogue
from autotune._triton.device import Device
from autotune._triton.settings import Settings
from search_spaces.errors import InputError
from search_spaces.fields import Config, Given, Problem, describe


@dataclass(frozen=True, kw_only=True)
class Size:
    settings: Settings
    catalogue: Catalogue
    device: Device
    context: Context
    source: Source
    problem: Problem
    live: Mapping[str, Any]
    """The configs that pruning and the constraints have left, by key, in the list's order."""

    def __str__(self) -> str:
        return f"{self.context.space.name} at {describe(self.problem)}"

    @cached_property
    def offered(self) -> dict[str, Config]:
        return {name: self.catalogue.rows[name] for name in self.live}

    @property
    def budget(self) -> int:
        return int(self.settings.budget or len(self.live))

    def journal(self, store: Store) -> Journal:
        return Journal(store, self.context, self.source, self.problem, {"budget": self.budget})

    def agenda(self, journal: Journal) -> Agenda:
        is_own = self.settings.reference is None
        return agenda_of(journal, self.offered, self.budget, first_is_reference=is_own)

    def key_of(self, config: Given | None) -> str | None:
        """Of a config from elsewhere, if it is among those offered."""
        try:
            name = key(self.context.space.config(config or {}))
        except InputError:
            return None
        return name if name in self.live else None
