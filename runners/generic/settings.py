"""The keys that the generic runners share."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from runners.runner import TRUST_OF_EVIDENCE, Trust
from runners.settings import MOST_REPEATS, Seconds, watched
from runners.units import require_convertible
from search_spaces.files.sections import Section
from search_spaces.space import SearchSpace


class Outside(Section):
    """For results that come from outside, where only the user knows what they are."""

    evidence: Literal["measured", "simulated"] = "measured"

    @property
    def trust(self) -> Trust:
        return TRUST_OF_EVIDENCE[self.evidence]


class Measuring(Outside):
    unit: str = ""
    warmup: int = Field(default=0, ge=0, le=MOST_REPEATS)
    repeats: int = Field(default=1, ge=1, le=MOST_REPEATS)
    timeout: Seconds | None = None
    watch: list[str] = Field(default=[])
    version: str | int | float = ""

    def common(self, space: SearchSpace, folder: Path, unit: str) -> dict[str, Any]:
        """The arguments that a command's and a function's runner both take."""
        # A user's space keeps each source's own unit.
        stored_unit = unit
        if not space.is_users:
            unit, stored_unit = unit or space.unit, space.unit
            require_convertible(unit, stored_unit, space.name)
        return {
            "unit": unit,
            "stored_unit": stored_unit,
            "warmup": self.warmup,
            "repeats": self.repeats,
            "trust": self.trust,
            "marks": {"version": self.version, "watch": watched(folder, self.watch)},
        }
