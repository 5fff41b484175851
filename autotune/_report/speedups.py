"""How much each problem gains."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from rich.cells import cell_len, chop_cells

from autotune._report.plot import BOTTOM, TOP, WIDE, Card, Plot, thinned
from autotune._report.scales import Scale, times
from autotune._report.target_data import TargetData
from autotune._tables.description import counted
from autotune._tables.scoring import geometric_mean

MOST_BARS = 40
BAR_HEIGHT = 22
BAR_GAP = 4
LINE_HEIGHT = 14
LONGEST_LINE = 58
LETTER_WIDTH = 6.7


@dataclass(frozen=True)
class Gain:
    label: str
    weight: float
    tuned: float
    ruled: float | None
    """Under the table's choice, where its cost is known."""
    tip: str
    on_hardware: tuple[float, float] | None
    """The range in which hardware confirmed estimates like this one."""
    basis: str


@dataclass(frozen=True)
class Gains:
    over: str
    """What they are measured against."""
    each: Sequence[Gain]

    @property
    def mean(self) -> float | None:
        return geometric_mean([(gain.tuned, gain.weight) for gain in self.each])


def _best_single_config(data: TargetData) -> str:
    """Of the configs that ran on the most problems, the fastest."""
    ranks = defaultdict(list)
    for case in data.cases:
        for name, tally in case.evidence.usable.items():
            ranks[name].append(case.entry.count * math.log(max(tally.cost, 1e-300)))
    return min(ranks, key=lambda name: (-len(ranks[name]), sum(ranks[name]), name))


def gains(data: TargetData) -> Gains:
    has_baseline = any(case.evidence.baseline for case in data.cases)
    single, found = "" if has_baseline else _best_single_config(data), []
    for pick in data.picks:
        evidence, entry = pick.case.evidence, pick.case.entry
        before, after = evidence.baseline or evidence.usable.get(single), evidence.winner
        if before and before.cost and after.cost:
            unit = evidence.source.unit(data.context.space, evidence.objective.name)
            costs = (
                f"{t.value:,.4g} {unit}: {data.config_text(t.config)}" for t in (before, after)
            )
            label, tuned = data.problem_text(entry), before.cost / after.cost
            # A config that looks cheaper than the winner lost to it on a tie, so it gains no more.
            ruled = min(before.cost / pick.cost, tuned) if pick.cost else None
            tip = "{}\nfrom {}\nto {}".format(label, *costs)
            result = evidence.result(data.context, entry.problem)
            extent = None
            if result.speedup_low and result.speedup_high:
                extent = (result.speedup_low, result.speedup_high)
                tip += f"\non hardware: {extent[0]:.2f}\u00d7 to {extent[1]:.2f}\u00d7"
            found.append(Gain(label, entry.count, tuned, ruled, tip, extent, result.speedup_basis))
    over = "the baseline" if has_baseline else "the best single config"
    return Gains(over, sorted(found, key=lambda gain: gain.tuned))


def _bars(each: Sequence[Gain], scale: Scale) -> Plot:
    """A long label goes on several lines, and its row grows to hold them."""
    labels = [_lines(gain.label) for gain in each]
    left = 24 + round(LETTER_WIDTH * max(cell_len(line) for lines in labels for line in lines))
    heights = [BAR_HEIGHT + LINE_HEIGHT * (len(lines) - 1) for lines in labels]
    rows = Scale("", -BAR_GAP, sum(heights) + BAR_GAP)
    plot = Plot(scale, rows, WIDE, TOP + BOTTOM + sum(heights) + 2 * BAR_GAP, left, y_ticks=False)
    half = BAR_HEIGHT / 2 - BAR_GAP
    for gain, lines, height, top in zip(each, labels, heights, accumulate(heights), strict=True):
        middle = top - height / 2
        plot.block((1, middle - half), (gain.tuned, middle + half), "main", gain.tip)
        for number, line in enumerate(lines):
            down = LINE_HEIGHT * (number - (len(lines) - 1) / 2)
            plot.text((scale.low, middle), line, "end label", (-8, 4 + down))
        ends = gain.on_hardware or ()
        if ends:
            plot.line([(end, middle) for end in ends], "range")
        plot.text(
            (max([gain.tuned, 1, *ends]), middle), f"{gain.tuned:.2f}\u00d7", "value", (10, 4)
        )
        if gain.ruled:
            plot.dot((gain.ruled, middle), "second ringed", f"the table: {times(gain.ruled)}")
    plot.upright(1, "reference")
    return plot


def _lines(label: str) -> list[str]:
    wrapped = textwrap.wrap(label, LONGEST_LINE) or [""]
    # Some scripts' letters are twice as wide.
    return [piece for line in wrapped for piece in chop_cells(line, LONGEST_LINE)]


def _curve(each: Sequence[Gain], scale: Scale) -> Plot:
    order = Scale("problems, from the least gain to the most", 0, len(each), whole=True)
    plot, shown = Plot(order, scale, WIDE, 340), [*thinned(list(enumerate(each)))]
    ends = [(len(each), each[-1].tuned), (len(each), 1), (0, 1)]
    plot.area([*((row, gain.tuned) for row, gain in shown), *ends], "main faint")
    for row, gain in shown:
        if gain.on_hardware:
            plot.line([(row + 0.5, end) for end in gain.on_hardware], "range faint")
        if gain.ruled:
            plot.dot((row + 0.5, gain.ruled), "second light", gain.tip, 2.4)
    plot.line([*((row, gain.tuned) for row, gain in shown), ends[0]], "main")
    plot.level(1, "reference")
    return plot


def card(data: TargetData, found: Gains) -> Card:
    title = f"Speed-up over {found.over}"
    if not found.each:
        return Card(title, "No problem has two costs to compare.", wide=True)
    values = [1, *(v for gain in found.each for v in (gain.tuned, gain.ruled) if v)]
    ends = [end for gain in found.each for end in gain.on_hardware or ()]
    values += ends
    values.append(max(values) * (max(values) / min(values)) ** 0.03)
    scale = Scale.over(f"speed-up, {data.evidence}", values, 10, times)
    plot = (_bars if len(found.each) <= MOST_BARS else _curve)(found.each, scale)
    plot.legend = [("main", "best config found"), ("second round", "the table's choice")]
    lead = (
        f"The geometric mean is {found.mean:.2f}\u00d7, on {counted(len(found.each), 'problem')}."
    )
    if len({gain.weight for gain in found.each}) > 1:
        lead += " Each weighs by its count."
    if missing := len(data.cases) - len(found.each):
        lead += f" On {missing:,} more, {found.over} has no cost."
    if data.context.heuristic and not any(case.evidence.baseline for case in data.cases):
        lead += " The baseline cannot run on any of them, or was not measured."
    if ends:
        plot.legend.append(("range", "what to expect on hardware"))
        lead += " A thin line is the range to expect on hardware."
    bases = {gain.basis for gain in found.each if gain.basis}
    return Card(title, " ".join([lead, *sorted(bases, reverse=True)]), [plot], wide=True)
