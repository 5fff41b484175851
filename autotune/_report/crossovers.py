"""Where a heuristic's thresholds were, and where `retune` moved them."""

from collections.abc import Iterator
from dataclasses import replace

from autotune._core.records import Entry, key
from autotune._evidence.reader import Reader
from autotune._evidence.weighing import TIE_MARGIN
from autotune._report.plot import Card, Listing, Plot, Point, thinned
from autotune._report.scales import Scale, times
from autotune._report.target_data import TargetData
from autotune._retune.results import Change, Retuned, recall
from search_spaces.heuristic import NEVER, in_words

TITLE = "Crossovers"
MOST_PROBLEMS = 400


def _span(change: Change) -> str:
    if change.high == NEVER:
        return f"{in_words(change.low)} or more" if change.low else "any"
    return " to ".join(dict.fromkeys(map(in_words, (change.low, change.high))))


def _gains(data: TargetData, retuned: Retuned, name: str) -> Iterator[tuple[Point, str]]:
    """For each problem that the threshold decides: its quantity, and the speed-up from passing."""
    target, heuristic = data.context.target, data.context.plugin.heuristic(retuned.heuristic)
    assert heuristic
    values = {**heuristic.parameters(target)} | {n: c.new for n, c in retuned.parameters.items()}
    cases = {key(case.entry.problem): case for case in data.cases}
    for each in thinned(retuned.problems, MOST_PROBLEMS):
        case = cases.get(key(each.problem))
        configs = [heuristic.rule(each.problem, target, values | {name: v}) for v in (NEVER, 0)]
        if not case or configs[0] == configs[1]:
            continue
        below, above = (case.evidence.usable.get(key(config)) for config in configs)
        if below and above and below.cost and above.cost:
            sides = map(data.config_text, configs)
            tip = "{}\nbelow: {}\nabove: {}".format(data.problem_text(case.entry), *sides)
            yield (max(each.quantities[name], 1), below.cost / above.cost), tip


def _plot(data: TargetData, retuned: Retuned, name: str, change: Change) -> Plot | None:
    if len(gains := list(_gains(data, retuned, name))) < 2:
        return None
    quantities = [max(each.quantities[name], 1) for each in retuned.problems]
    speedups = [speedup for (_, speedup), _ in gains]
    finite = [value for value in (change.old, change.new) if 0 < value < NEVER]
    x = Scale.over(f"{name}, in {change.quantity or 'its quantity'}", [*quantities, *finite], 10)
    plot = Plot(x, Scale.over("speed-up from passing it", [0.9, 1.1, *speedups], 10, times))
    plot.block((change.low, plot.y.low), (change.high, plot.y.high), "main faint")
    plot.level(1, "reference")
    for point, tip in gains:
        style = "muted" if abs(point[1] - 1) < TIE_MARGIN else "good" if point[1] > 1 else "second"
        plot.dot(point, f"{style} light", tip, 3.4)
    lines = [("old", change.old, "muted dashed"), ("new", change.new, "main")]
    if change.old == change.new:
        lines = [("kept", change.new, "main")]
    is_crowded = abs(x.share(change.old) - x.share(change.new)) < 0.25
    for word, value, style in lines:
        plot.upright(value, style)
        anchor = "end" if x.share(value) > 0.85 else "middle" if x.share(value) > 0.1 else ""
        shift = (0, -19 if is_crowded and word == "old" else -6)
        plot.text(
            (value, plot.y.high), f"{word}: {in_words(value)}", f"flag {style} {anchor}", shift
        )
    plot.legend = [
        ("good round", "faster past the threshold"),
        ("second round", "slower"),
        ("muted round", "a tie"),
        ("main faint", "equally good values"),
    ]
    return plot


def card(data: TargetData) -> Card:
    retuned = recall(data.store, data.context.space.name, data.context.target.name)
    if retuned is None:
        if not data.context.heuristic:
            return Card(TITLE, "This space has no heuristic whose thresholds could move.")
        return Card(TITLE, "Run autotune retune to see the heuristic's old and new thresholds.")
    # A retuning has problems of its own.
    entries = [Entry(each.problem, each.name) for each in thinned(retuned.problems, MOST_PROBLEMS)]
    reader = Reader(data.store, data.context)
    data = replace(data, entries=entries, cases=reader.cases(entries))
    changes = {name: change for name, change in retuned.parameters.items() if change.matters}
    thresholds = {name: c for name, c in changes.items() if c.quantity is not None}
    plots = [_plot(data, retuned, name, change) for name, change in thresholds.items()]
    rows = [[name, in_words(c.old), in_words(c.new), _span(c)] for name, c in changes.items()]
    lead = f"Retuning the heuristic {retuned.heuristic} gains {retuned.speedup:.3f}\u00d7"
    if retuned.held_out_speedup is not None:
        lead += f", and {retuned.held_out_speedup:.3f}\u00d7 on held-out problems"
    lead += f" ({retuned.evidence}{'' if retuned.validated else ', unvalidated'})."
    lead += f" It was fitted on {len(retuned.problems):,} problems of its own."
    header, styles = ["Parameter", "Old", "New", "As good"], ["code", *["number"] * 3]
    listing = Listing(header, styles, rows) if rows else None
    return Card(TITLE, lead, [plot for plot in plots if plot], listing, wide=True)
