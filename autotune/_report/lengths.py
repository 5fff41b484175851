"""What each further rule of a table buys."""

from collections import defaultdict
from collections.abc import Sequence

from autotune._evidence.weighing import Case
from autotune._report.plot import Card, Plot, thinned
from autotune._report.scales import Scale, percent
from autotune._report.target_data import TargetData
from autotune._tables.learn.families import folds_of
from autotune._tables.learn.learning import FOLD_EFFORT, in_order
from autotune._tables.learn.reach import confined
from autotune._tables.learn.rules import fit_rules
from autotune._tables.learn.scored.discovery import vocabulary_of
from autotune._tables.learn.scored.selection import fit_scored
from autotune._tables.rows import Rule
from autotune._tables.scoring import TablePick, picks, quality
from autotune._tables.table import DEFAULT_MAX_RULES, Limits

LONGEST_CURVE = 32
MOST_PROBLEMS = 150


def _shorter_tables(data: TargetData, cases: Sequence[Case], most: int) -> dict[int, list[Rule]]:
    """Tables of the shown one's kind and reach, by a limit on their rows."""
    context = data.context
    if data.table.kind == "scored":
        # Its rows stand in the order in which they were chosen.
        rows = fit_scored(context, cases, Limits(most), vocabulary_of(context, cases))
        tables = {count: rows[:count] for count in range(1, most + 1)}
    else:
        tables = fit_rules(context, cases, Limits(most), effort=FOLD_EFFORT).shorter()
    return {n: confined(context, rules, cases, data.table.reach) for n, rules in tables.items()}


def card(data: TargetData) -> Card:
    title, table = "Quality against the number of rules", data.table
    if len(data.cases) < 2:
        return Card(title, "One problem needs one rule.")
    most = min(max(DEFAULT_MAX_RULES, len(table.rules)), LONGEST_CURVE)
    context, cases = data.context, thinned(in_order(data.cases), MOST_PROBLEMS)
    held_out: dict[int, list[TablePick]] = defaultdict(list)
    for own, judged in folds_of(context, cases).splits:
        for count, rules in _shorter_tables(data, own, most).items():
            held_out[count] += picks(context, rules, judged)
    shorter = _shorter_tables(data, cases, most)
    fitted = {count: picks(context, rules, cases) for count, rules in shorter.items()}
    curves = {
        style: [(count, quality(chosen).geometric_mean) for count, chosen in sorted(each.items())]
        for style, each in (("second", fitted), ("main", held_out))
    }
    unruled = quality(picks(context, [], cases))
    baseline = [] if unruled.speedup is None else [unruled.geometric_mean]
    shares = [1, 0.97, *baseline, *(share for curve in curves.values() for _, share in curve)]
    x = Scale.over("rules, at most", [1, *fitted], whole=True)
    plot = Plot(x, Scale.over("share of the best speed", shares, text=percent))
    plot.legend = [("second", "on the fitted problems"), ("main", "on held-out problems")]
    for share in baseline:
        plot.level(share, "muted dashed")
        plot.legend.append(("muted", "the baseline"))
    for style, curve in curves.items():
        plot.line(curve, style)
        for count, share in curve:
            plot.dot((count, share), style, f"{count}: {share:.1%}", 3)
    sample = "these problems" if len(cases) == len(data.cases) else f"{len(cases)} of the problems"
    lead = f"Not the table above, but a quick fit of {sample}, cut down one rule at a time."
    return Card(title, lead, [plot])
