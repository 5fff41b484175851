"""What makes one result better than another."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache

from runners.units import base_unit, is_known
from search_spaces.errors import InputError, at, unknown
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import Expression, evaluate, names

TIME = "time"
MINIMIZE, MAXIMIZE = DIRECTIONS = ("minimize", "maximize")
LEAST_COST = 1e-30
"""What a metric of zero costs, since costs are compared by their ratios."""

_QUANTITIES = {"ns": TIME, "cycles": TIME, "J": "energy", "W": "power", "B": "memory"}
_RATE = re.compile(
    r"(^|[^a-z])([kmgtp]?(flops|ops|iops|hz|[bfipqrt]ps|teps)|gups|ipc)$"
    r"|(^|[^a-z])(throughput|bandwidth|speed_?up|fitness)$"
    r"|(?<!j)(/|[ _]per[ _])([num]?s|secs?|seconds?|min|minute|hour|cycle|w|watt|j|joule)$",
    re.IGNORECASE,
)


def implied_name(unit: str) -> str:
    """The objective of a cost that has only a unit. One that we do not know is taken for a time."""
    if _RATE.search(unit):
        return "throughput"
    return _QUANTITIES.get(base_unit(unit).partition("/")[0], TIME) if is_known(unit) else TIME


def implied_direction(name: str, unit: str) -> str:
    """More is better only for a rate."""
    return MAXIMIZE if _RATE.search(unit) or _RATE.search(name) else MINIMIZE


def cost_identity(name: str, unit: str) -> dict[str, str]:
    """What a source's identity says of its cost. A name that the unit implies is left out."""
    return {"unit": unit} if name == implied_name(unit) else {"unit": unit, "objective": name}


@cache
def _parsed(bound: str) -> Expression:
    return parse(bound)


@dataclass(frozen=True)
class Objective:
    name: str = TIME
    """The metric that is optimised."""
    direction: str = MINIMIZE
    bounds: tuple[str, ...] = ()
    """Conditions on the metrics, such as `energy <= 2`."""

    @classmethod
    def of(
        cls, name: str | None, direction: str | None, bounds: Sequence[str] = (), unit: str = ""
    ) -> "Objective":
        """Checks what a user gave, and takes what is missing from the unit."""
        if direction and direction not in DIRECTIONS:
            raise unknown("direction", direction, DIRECTIONS)
        for bound in bounds:
            with at("bounds"):
                if not names(_parsed(bound)):
                    raise InputError(f'"{bound}" names no metric. Write one like "energy <= 2".')
        name = name or implied_name(unit)
        return cls(name, direction or implied_direction(name, unit), tuple(bounds))

    @classmethod
    def from_text(cls, text: str) -> "Objective":
        fields = json.loads(text)
        return cls.of(fields["name"], fields["direction"], fields["bounds"])

    @property
    def text(self) -> str:
        """The one spelling under which it is stored."""
        return json.dumps(asdict(self))

    @property
    def bounded(self) -> set[str]:
        """The metrics that the bounds name."""
        return {name for bound in self.bounds for name in names(_parsed(bound))}

    def cost(self, value: float) -> float:
        """The metric's value as a cost: above zero, and lower is better."""
        if value < 0:
            raise InputError(f"{self.name} is {value:g}, and a negative metric cannot be ranked.")
        positive = max(value, LEAST_COST)
        return 1 / positive if self.direction == MAXIMIZE else positive

    def is_met_by(self, metrics: Mapping[str, float]) -> bool:
        """A bound on a metric that was not measured is not met."""
        if not self.bounded <= metrics.keys():
            return False
        return all(evaluate(_parsed(bound), metrics) for bound in self.bounds)

    def __str__(self) -> str:
        extreme = "highest" if self.direction == MAXIMIZE else "lowest"
        within = f" with {' and '.join(self.bounds)}" if self.bounds else ""
        return f"the {extreme} {self.name}{within}"
