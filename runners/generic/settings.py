"""The keys that the generic runners share."""

import logging
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from runners.objective import MINIMIZE, TIME, Objective, implied_name
from runners.runner import TRUST_OF_EVIDENCE, Trust
from runners.settings import MOST_REPEATS, Seconds, watched
from runners.units import is_known, require_convertible
from search_spaces.files.sections import Section
from search_spaces.space import SearchSpace

log = logging.getLogger("autotune")


@cache
def _say_once_that_less_is_better(unit: str) -> None:
    log.warning('a lower cost in "%s" is taken as better. Else set direction to "maximize".', unit)


class Outside(Section):
    """For results that come from outside, where only the user knows what they are."""

    evidence: Literal["measured", "simulated"] = "measured"

    @property
    def trust(self) -> Trust:
        return TRUST_OF_EVIDENCE[self.evidence]


class Measuring(Outside):
    unit: str | dict[str, str] = ""
    objective: str | None = Field(default=None, min_length=1)
    direction: str | None = None
    bounds: str | list[str] = Field(default=[])
    warmup: int = Field(default=0, ge=0, le=MOST_REPEATS)
    repeats: int = Field(default=1, ge=1, le=MOST_REPEATS)
    timeout: Seconds | None = None
    watch: list[str] = Field(default=[])
    version: str | int | float = ""

    def aim(self, space: SearchSpace) -> tuple[Objective, dict[str, str]]:
        """The objective, and each metric's unit, if it has one. A lone unit is the objective's."""
        bounds = [self.bounds] if isinstance(self.bounds, str) else self.bounds
        if isinstance(self.unit, str):
            name = self.objective or (implied_name(self.unit) if space.is_users else TIME)
            units = {name: self.unit} if self.unit else {}
        else:
            name, units = self.objective or TIME, dict(self.unit)
        return Objective.of(name, self.direction, bounds, units.get(name, "")), units

    def common(self, space: SearchSpace, folder: Path) -> dict[str, Any]:
        """The arguments that a command's and a function's runner both take."""
        objective, units = self.aim(space)
        unit = units.get(objective.name)
        if unit and not (self.direction or is_known(unit)) and objective.direction == MINIMIZE:
            _say_once_that_less_is_better(unit)
        # A user's space keeps each source's own unit.
        stored_units = {} if space.is_users else {TIME: space.unit}
        for metric, unit in stored_units.items():
            require_convertible(units.setdefault(metric, unit), unit, space.name)
        return {
            "objective": objective,
            "units": units,
            "stored_units": stored_units,
            "warmup": self.warmup,
            "repeats": self.repeats,
            "trust": self.trust,
            "marks": {"version": self.version, "watch": watched(folder, self.watch)},
        }
