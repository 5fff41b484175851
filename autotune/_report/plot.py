"""A plot as plain marks in pixels, for the template to print as SVG."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from autotune._report.scales import Scale
from search_spaces.arithmetic import ceil_div

MOST_DOTS = 1500
NARROW, WIDE = 520, 1100
TOP, RIGHT, BOTTOM = 30, 16, 46

Point = tuple[float, float]
Item = TypeVar("Item")


def thinned(items: Sequence[Item], most: int = MOST_DOTS) -> Sequence[Item]:
    """An even sample, which keeps the page small."""
    return items[:: ceil_div(len(items), most)] if items else items


@dataclass(frozen=True)
class Mark:
    shape: str
    style: str
    """CSS classes."""
    place: dict[str, Any]
    text: str = ""
    """What a text mark says, or what any other shows under the pointer."""


@dataclass
class Plot:
    x: Scale
    y: Scale
    width: int = NARROW
    height: int = 300
    left: int = 62
    y_ticks: bool = True
    marks: list[Mark] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)
    """The style of a swatch, and its meaning."""

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom."""
        return self.left, TOP, self.width - RIGHT, self.height - BOTTOM

    def at(self, x: float, y: float, shift: Point = (0, 0)) -> Point:
        left, top, right, bottom = self.box
        across, up = (right - left) * self.x.share(x), (bottom - top) * self.y.share(y)
        return round(left + across + shift[0], 1), round(bottom - up + shift[1], 1)

    def dot(
        self, point: Point, style: str, tip: str = "", radius: float = 4, shift: Point = (0, 0)
    ) -> None:
        x, y = self.at(*point, shift)
        self.marks.append(Mark("circle", style, {"cx": x, "cy": y, "r": radius}, tip))

    def _through(self, points: Iterable[Point]) -> dict[str, Any]:
        return {"points": " ".join("{},{}".format(*self.at(*point)) for point in points)}

    def line(self, points: Iterable[Point], style: str) -> None:
        self.marks.append(Mark("polyline", style, self._through(points)))

    def area(self, points: Iterable[Point], style: str, tip: str = "") -> None:
        self.marks.append(Mark("polygon", style, self._through(points), tip))

    def block(self, corner: Point, opposite: Point, style: str, tip: str = "") -> None:
        (left, low), (right, high) = corner, opposite
        self.area([corner, (left, high), opposite, (right, low)], style, tip)

    def level(self, y: float, style: str) -> None:
        self.line([(self.x.low, y), (self.x.high, y)], style)

    def upright(self, x: float, style: str) -> None:
        self.line([(x, self.y.low), (x, self.y.high)], style)

    def text(self, point: Point, text: str, style: str, shift: Point = (0, 0)) -> None:
        x, y = self.at(*point, shift)
        self.marks.append(Mark("text", style, {"x": x, "y": y}, text))


@dataclass(frozen=True)
class Listing:
    header: Sequence[str]
    styles: Sequence[str]
    """Of each column."""
    rows: Sequence[Sequence[str]]
    row_styles: Sequence[str] = ()


@dataclass(frozen=True)
class Card:
    """One topic of the report. With no plot or listing, `lead` says what is missing."""

    title: str
    lead: str
    plots: Sequence[Plot] = ()
    listing: Listing | None = None
    wide: bool = False
