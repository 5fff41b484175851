"""Which rule wins where."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from autotune._core.conditions import features_of
from autotune._report.plot import WIDE, Card, Listing, Plot, thinned
from autotune._report.scales import Scale
from autotune._report.target_data import TargetData
from autotune._tables.description import HOW_IT_CHOOSES, condition_text, cost_text
from autotune._tables.scoring import TablePick, problem_columns, quality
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
LONGEST_AXIS_NAME = 50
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
        if len(to_python(feature)) > LONGEST_AXIS_NAME:
            continue
        values = np.broadcast_to(evaluate(feature, columns), len(data.cases)).tolist()
        if (
            all(type(v) in (int, float) and math.isfinite(v) for v in values)
            and len(set(values)) > 1
        ):
            found[feature] = values
    varied = [feature for feature in found if len(set(found[feature])) >= FEWEST_LEVELS]
    deciding = varied if data.table.kind == "scored" else [f for f in varied if f in uses]
    chosen = deciding[:2] or [*varied, *found][:1]
    axes = [(to_python(feature), found[feature]) for feature in chosen]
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
    shared = shared_terms([rule.when for rule in rules if rule.config])
    rows, styles = [], []
    for number, rule in enumerate(rules):
        when = condition_text(all_of(t for t in conjuncts(rule.when) if t not in shared))
        if rule.cost:
            when += f"\ncost: {cost_text(rule)}"
        rows.append(_row(str(number + 1), when, data.config_text(rule.config or None), won[number]))
        styles.append(_style(number))
    if won[None]:
        rows.append(_row("", "otherwise", data.config_text(None), won[None]))
        styles.append(_style(None))
    lead = f"{HOW_IT_CHOOSES[data.table.kind]} Point at one to pick out its problems."
    if shared:
        lead += f" Every config also needs {to_python(all_of(shared))}."
    if not data.stored_table:
        lead += " No table was written from these results, so this one was learned for the report."
    listing = Listing(
        ["", "When", "Config", "Problems", "Of the best"],
        ["chip", "code", "code", "number", "number"],
        rows,
        styles,
    )
    plots = [plot] if (plot := _map(data)) else []
    lead = f"{lead} {data.context.space.config_legend}".strip()
    return Card("Which rule wins where", lead, plots, listing, wide=True)
