"""What a table says of itself, in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from autotune._tables.table import Column, Quality, Table
from search_spaces.expressions.tree import TRUE, Expression, to_python
from search_spaces.fields import Problem, describe

MOST_LABELS = 8
MOST_SLOWER = 5

Line = tuple[str, str]
"""A label, which is empty on a line that continues the last, and its text."""


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def condition_text(when: Expression) -> str:
    return "always" if when == TRUE else to_python(when)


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
    held_out = [("Held out", "nothing: cross-validation needs two problems or more.")]
    held_out = labelled("Held out", table.held_out) if table.held_out else held_out
    if table.held_out and (table.held_out.speedup or 1) < 1:
        advice = "it trails the baseline on problems that it was not fitted on. Tune more of them."
        held_out.append(("Warning", advice))
    return [(label, printable(text)) for label, text in lines] + held_out
