"""Which rule wins where, and what each further rule buys."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from autotune._core.conditions import features_of
from autotune._evidence.weighing import Case
from autotune._report.plot import WIDE, Card, Listing, Plot, thinned
from autotune._report.scales import Scale, percent
from autotune._report.target_data import TargetData
from autotune._tables.description import condition_text
from autotune._tables.learn.families import folds_of
from autotune._tables.learn.learning import FOLD_EFFORT, in_order
from autotune._tables.learn.reach import confined
from autotune._tables.learn.rules import fit_rules
from autotune._tables.learn.scored.discovery import vocabulary_of
from autotune._tables.learn.scored.selection import fit_scored
from autotune._tables.rows import Rule
from autotune._tables.scoring import TablePick, picks, problem_columns, quality
from autotune._tables.table import DEFAULT_MAX_RULES, Limits
from search_spaces.expressions.conditions import shared_terms
from search_spaces.expressions.tree import (
    Constant,
    Expression,
    Operation,
    all_of,
    conjuncts,
    evaluate,
    to_python,
)

COLOURS = 16
FEWEST_LEVELS = 4
MOST_NUMBERED = 90
LONGEST_CURVE = 32
SCORED_LENGTHS = (2, 4, 8, 16)
LONGEST_AXIS_NAME = 70
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def _style(rule: int | None) -> str:
    return "muted" if rule is None else f"rule{rule % COLOURS}"


def _rule_text(number: float) -> str:
    return f"{number:g}" if number else "none"


def _map_axes(data: TargetData) -> list[tuple[str, list[float]]]:
    """The two quantities that decide the most problems, or one if the rules test no second."""
    space, won = data.context.space, Counter(pick.rule for pick in data.picks)
    shared, uses = shared_terms([rule.when for rule in data.table.rules]), Counter[Expression]()
    for number, rule in enumerate(data.table.rules):
        for term in conjuncts(rule.when):
            match term:
                case Operation("<=" | ">", (feature, Constant())) if term not in shared:
                    uses[feature] += won[number]
    columns = problem_columns(data.context, data.cases)
    found: dict[Expression, list[float]] = {}
    for feature in dict.fromkeys([*(each for each, _ in uses.most_common()), *features_of(space)]):
        values = np.broadcast_to(evaluate(feature, columns), len(data.cases)).tolist()
        if (
            all(type(v) in (int, float) and math.isfinite(v) for v in values)
            and len(set(values)) > 1
        ):
            found[feature] = values
    varied = [feature for feature in found if len(set(found[feature])) >= FEWEST_LEVELS]
    chosen = [feature for feature in varied if feature in uses][:2] or [*varied, *found][:1]
    axes = [(to_python(feature)[:LONGEST_AXIS_NAME], found[feature]) for feature in chosen]
    # The longer name goes across, where there is room for it.
    return sorted(axes, key=lambda axis: -len(axis[0]))


def _map(data: TargetData) -> Plot | None:
    if not (axes := _map_axes(data)):
        return None
    scales = [Scale.over(*axis, 2, whole=all(type(v) is int for v in axis[1])) for axis in axes]
    values, count = [axis[1] for axis in axes], len(data.table.rules)
    if len(axes) == 1:
        values.append([0 if pick.rule is None else pick.rule + 1 for pick in data.picks])
        scales.append(Scale("rule", min(values[1]) - 0.8, count + 0.8, 0, _rule_text, whole=True))
    height = 420 if len(axes) > 1 else min(130 + 36 * count, 420)
    plot, piled = Plot(scales[0], scales[1], WIDE, height), Counter[tuple[int, int]]()
    is_few = len(data.picks) <= MOST_NUMBERED
    radius = 9 if is_few else 3.6
    for pick, *place in thinned(list(zip(data.picks, *values, strict=True))):
        x, y = plot.at(*place)
        # Problems that fall on one spot are spread in a small spiral.
        piled[cell := (round(x / radius), round(y / radius))] += 1
        turn, reach = (
            piled[cell] * GOLDEN_ANGLE,
            1.8 * radius * min(piled[cell] - 1, 8 if is_few else 3) ** 0.5,
        )
        shift = (reach * math.cos(turn), reach * math.sin(turn))
        tip = f"{data.problem_text(pick.case.entry)}\n{data.config_text(pick.config)}"
        style = f"{_style(pick.rule)} {'ringed' if is_few else 'light'}"
        plot.dot((place[0], place[1]), style, f"{tip}\n{pick.share:.1%} of the best", radius, shift)
        if is_few and pick.rule is not None:
            plot.text((place[0], place[1]), str(pick.rule + 1), "numeral", shift)
    return plot


def _row(number: str, when: str, config: str, won: Sequence[TablePick]) -> list[str]:
    return [
        number,
        when,
        config,
        f"{len(won):,}",
        f"{quality(won).geometric_mean:.1%}" if won else "",
    ]


def map_card(data: TargetData) -> Card:
    rules, won = data.table.rules, defaultdict(list)
    for pick in data.picks:
        won[pick.rule].append(pick)
    shared, rows = shared_terms([rule.when for rule in rules]), []
    for number, rule in enumerate(rules):
        when = condition_text(all_of(t for t in conjuncts(rule.when) if t not in shared))
        rows.append(_row(str(number + 1), when, data.config_text(rule.config), won[number]))
    if won[None]:
        rows.append(_row("", "otherwise", data.config_text(None), won[None]))
    lead = "The first rule that holds gives the config. Point at one to pick out its problems."
    lead += f" Every rule also needs {to_python(all_of(shared))}." if shared else ""
    lead += "" if data.stored_table else " This table was learned for the report."
    listing = Listing(
        ["", "When", "Config", "Problems", "Of the best"],
        ["chip", "code", "code", "number", "number"],
        rows,
        [*map(_style, range(len(rules))), _style(None)],
    )
    plots = [plot] if (plot := _map(data)) else []
    lead = f"{lead} {data.context.space.config_legend}".strip()
    return Card("Which rule wins where", lead, plots, listing, wide=True)


def _shorter_tables(data: TargetData, cases: Sequence[Case], most: int) -> dict[int, list[Rule]]:
    """Tables of the shown one's kind and reach, by a limit on their rows."""
    context = data.context
    if data.table.kind == "scored":
        vocabulary = vocabulary_of(context, cases)
        counts = sorted({most, *(count for count in SCORED_LENGTHS if count < most)})
        tables = {count: fit_scored(context, cases, Limits(count), vocabulary) for count in counts}
    else:
        tables = fit_rules(context, cases, Limits(most), effort=FOLD_EFFORT).shorter()
    return {n: confined(context, rules, cases, data.table.reach) for n, rules in tables.items()}


def length_card(data: TargetData) -> Card:
    title, table = "Quality against the number of rules", data.table
    if len(data.cases) < 2:
        return Card(title, "One problem needs one rule.")
    most = min(max(DEFAULT_MAX_RULES, len(table.rules)), LONGEST_CURVE)
    context, cases = data.context, in_order(data.cases)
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
    return Card(title, "A quick fit of these problems, cut down one rule at a time.", [plot])
