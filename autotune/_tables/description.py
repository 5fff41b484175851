"""What a table says of itself, in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from autotune._core.results import TableSummary
from autotune._tables.rows import Rule
from autotune._tables.table import Column, Quality, Table
from search_spaces.expressions.tree import TRUE, Expression, to_python
from search_spaces.fields import Problem, describe

MOST_LABELS = 8
MOST_SLOWER = 5
HOW_IT_CHOOSES = {
    "rules": "The first rule that holds gives the config.",
    "scored": "Of the rows that hold, the one with the lowest cost gives the config.",
}
_REACH = {
    "anywhere": "there is no baseline to fall back on, so it also answers outside those ranges. "
    "The figures below do not hold there: check it with `autotune table --check`.",
    "range": "those ranges. Outside them the baseline keeps the problem.",
    "near": "near the problems that each row was chosen for. Elsewhere the baseline keeps the "
    "problem.",
    "tuned": "only the tuned problems, since its guesses lost too much to the baseline on held-out "
    "ones. Tune more problems, with `ranges` and `search.total`.",
}
_LEFT_OUT = {
    "problems": "a fifth of the problems at a time.",
    "families": "whole families: the problems that differ in only one size.",
    "models": "whole models, by the start of the problems' names.",
}

Line = tuple[str, str]
"""A label, which is empty on a line that continues the last, and its text."""


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def condition_text(when: Expression) -> str:
    return "always" if when == TRUE else to_python(when)


def cost_text(rule: Rule) -> str:
    """A scored row's formula, with the quantities that it names."""
    if rule.cost is None:
        return ""
    named = "; ".join(f"{name} = {to_python(value)}" for name, value in rule.quantities.items())
    return f"{to_python(rule.cost)}, where {named}" if named else to_python(rule.cost)


def rule_text(rule: Rule) -> str:
    text = f"{condition_text(rule.when)}: {describe(rule.config) or 'the baseline'}"
    return f"{text}, at a cost of {cost_text(rule)}" if rule.cost else text


def _range(column: Column, seen: Sequence[Any]) -> str:
    if column.type in ("int", "float"):
        return f"{column.name} {' to '.join(map(str, dict.fromkeys(seen)))}"
    if len(seen) > MOST_LABELS:
        return f"{len(seen):,} values of {column.name}"
    return f"{column.name} {', '.join(map(str, seen))}"


def _named(problem: Problem) -> str:
    return describe(problem) or "the only problem"


def _quality_lines(label: str, quality: Quality) -> Iterator[Line]:
    yield (
        label,
        f"{quality.geometric_mean:.3f} of the best (geometric mean), "
        f"5th percentile {quality.fifth_percentile:.3f}, worst {quality.worst:.3f} "
        f"({_named(quality.worst_problem)}).",
    )
    rate = quality.failed / quality.problems
    yield "Failures", f"{quality.failed:,} of {counted(quality.problems, 'pick')} ({rate:.1%})."
    if quality.unmeasured:
        rest = f" The rest reach {quality.where_measured:.3f}." if quality.where_measured else ""
        unknown = f"{counted(quality.unmeasured, 'pick')} with no stored cost"
        yield "Unknown", f"{unknown}, scored as the slowest config.{rest}"
    if quality.baseline_count and quality.speedup is not None:
        yield "Kept", f"the baseline, for {counted(quality.baseline_count, 'problem')}."
    if quality.speedup is not None:
        slower = counted(quality.slower_count, "problem") if quality.slower else "no problem"
        listed = (
            ", most of all" * (quality.slower_count > MOST_SLOWER) + ":" if quality.slower else "."
        )
        yield "Baseline", f"{quality.speedup:.3f}x its speed. Slower on {slower}{listed}"
        for each in quality.slower[:MOST_SLOWER]:
            yield "", f"{each.speedup:.2f}x at {_named(each.problem)}"


def labelled(label: str, quality: Quality) -> list[Line]:
    return [(each, printable(text)) for each, text in _quality_lines(label, quality)]


def description(table: Table) -> list[Line]:
    ranges = [
        _range(column, seen)
        for column in table.problem_columns
        if (seen := table.fitted_ranges[column.name]) and (any(seen) or column.default is None)
    ]
    evidence = f"{table.evidence}{', unvalidated' * (not table.validated)}"
    fitted = f"{counted(table.fitted_problems, 'problem')}{': ' * bool(ranges)}{'; '.join(ranges)}."
    lines = [
        ("Target", f"{table.target}, for the space {table.space}."),
        ("Evidence", f"{evidence} (source: {', '.join(table.sources)})."),
        ("Fitted on", fitted),
        ("Fit", f"{table.fitted_quality:.3f} of the best on those problems."),
    ]
    lines.insert(3, ("Reach", _REACH[table.reach]))
    lines = [(label, printable(text)) for label, text in lines]
    if table.held_out is None:
        return [*lines, ("Held out", "nothing: cross-validation needs two problems or more.")]
    lines += [("Left out", _LEFT_OUT[table.left_out]), *labelled("Held out", table.held_out)]
    if table.share_beyond is not None:
        ends = "on the worse of its quickest and slowest tenths, fitted without them."
        lines.append(("Beyond", f"{table.share_beyond:.3f} of the best {ends}"))
    if table.usual_ranges:
        usual = "; ".join(
            f"{name} {low} to {high}" for name, (low, high) in table.usual_ranges.items()
        )
        doubt = (
            f"the figures are for problems like most of these ({usual}). If yours are mostly "
            f"smaller or larger, expect less, perhaps {table.held_out.fifth_percentile:.2f}: "
            "tune some of them, or check the table on them."
        )
        lines.append(("Doubt", printable(doubt)))
    if (table.held_out.speedup or 1) < 1:
        advice = "it trails the baseline on problems that it was not fitted on. Tune more of them."
        lines.append(("Warning", advice))
    return lines


def summary_of(table: Table) -> TableSummary:
    held_out = table.held_out
    is_compared = held_out and held_out.speedup is not None
    return TableSummary(
        target=table.target,
        kind=table.kind,
        rows=len(table.rules),
        problems=table.fitted_problems,
        evidence=table.evidence,
        reach=table.reach,
        left_out=table.left_out,
        share_of_best=held_out.geometric_mean if held_out else None,
        speedup=held_out.speedup if held_out else None,
        much_slower_share=(
            (held_out.much_slower_count or 0) / held_out.problems
            if held_out and is_compared
            else None
        ),
        worst_speedup=held_out.slower[0].speedup if held_out and held_out.slower else None,
    )
