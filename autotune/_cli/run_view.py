"""A finished study, for a person to read."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from autotune._cli.coverage_view import print_coverage
from autotune._cli.results_view import UNVALIDATED, ResultsView
from autotune._cli.screen import print_columns, say, width
from autotune._core.results import Result, RunReport, Skipped, TableSummary

MOST_FILES = 8
MOST_SKIPPED = 3


def print_run(report: RunReport, *, every_row: bool = False) -> None:
    """On a terminal, what a spec reaches is the result, and comes first."""
    is_terminal = width() is not None
    for coverage in report.coverage if is_terminal else ():
        print_coverage(coverage, every_row=every_row)
        print()
    told = {(each.target, op.name) for each in report.coverage for op, _ in each.left_out()}
    _print_space(report, told, every_row=every_row)
    for other in report.other_spaces:
        print()
        _print_space(other, told, every_row=every_row)
    every = [report, *report.other_spaces]
    if any(not result.validated for each in every for result in each.results):
        _print_unvalidated(has_rows=every_row or not report.total)
    extra = {
        "measured again": report.remeasured,
        "more for the table": report.filled,
        "verified": report.verified,
    }
    counts = f"{report.evaluated} evaluated, {report.cached} cached, {report.failed} failed"
    say(counts + "".join(f", {count} {what}" for what, count in extra.items() if count) + ".")
    if report.commonest_failure:
        say(f"The commonest failure: {report.commonest_failure}")
    for coverage in () if is_terminal else report.coverage:
        print_coverage(coverage, every_row=every_row)
    _print_files(report.files, brief=is_terminal and not every_row)


def print_results(space: str, results: Sequence[Result], *, every_row: bool) -> None:
    """Those of one target and source."""
    view = ResultsView(space, every_row=every_row)
    view.print(results)
    view.footnotes.print()
    if width() is not None and not all(result.validated for result in results):
        _print_unvalidated(has_rows=True)


def _print_space(report: RunReport, told: Collection[tuple[str, str]], *, every_row: bool) -> None:
    """`told` holds the target and name of each op whose fate the coverage gives."""
    view = ResultsView(report.space, every_row=every_row)
    has_rows = False
    everything: list[Result | Skipped] = [*report.results, *report.skipped]
    for target in dict.fromkeys(each.target for each in everything):
        results = [result for result in report.results if result.target == target]
        table = next((each for each in report.tables if each.target == target), None)
        if report.total and table:
            _print_table(table)
        if results and (every_row or not (report.total and table)):
            view.print(results)
            has_rows = True
        untold = [each for each in report.skipped if (target, each.name) not in told]
        _print_skipped(view, [each for each in untold if each.target == target])
        print()
    view.footnotes.print()
    if not report.results:
        return
    if view.space and has_rows and view.space.config_legend:
        say(view.space.config_legend)
    if view.space and report.accuracy and view.space.doubt_note:
        say(view.space.doubt_note)
    # A source's one figure of error is given only where no row has a range of its own.
    has_ranges = has_rows and any(result.speedup_basis for result in report.results)
    if report.accuracy and not has_ranges:
        say(report.accuracy)


def _print_skipped(view: ResultsView, skipped: Sequence[Skipped]) -> None:
    """A terminal gives a reason once, for all the problems that it holds for."""
    groups: dict[object, list[Skipped]] = defaultdict(list)
    for position, each in enumerate(skipped):
        groups[each.reason if view.footnotes.brief else position].append(each)
    for group in groups.values():
        labels = [f"{each.name} {view.problem(each.problem)}".strip() for each in group]
        named = ", ".join(labels[:MOST_SKIPPED])
        if len(labels) > MOST_SKIPPED:
            named += f" and {len(labels) - MOST_SKIPPED:,} more"
        say(f"{group[0].target}: no config{f' for {named}' if named else ''}. {group[0].reason}")


def _print_table(table: TableSummary) -> None:
    """A study of a whole workload is for its table, so it shows that, and no row a problem."""
    kind = "scored rows" if table.kind == "scored" else "rules"
    say(f"{table.target}: {table.rows} {kind} from {table.problems:,} problems, {table.evidence}")
    rows = []
    if table.speedup is not None:
        worst = f", {table.worst_speedup:.2f}x at worst" if table.worst_speedup else ""
        rows.append(["gain over the default", f"{table.speedup:.2f}x"])
        rows.append(["over 10% slower", f"{table.much_slower_share:.1%} of the problems{worst}"])
    if table.share_of_best is not None:
        rows.append(["share of the best found", f"{table.share_of_best:.2f}"])
        say(f"On {table.left_out} that it left out:")
    print_columns([[f"  {label}", figure] for label, figure in rows])


def _print_unvalidated(*, has_rows: bool) -> None:
    if not has_rows:
        say("Unvalidated: no real measurement covers configs like some of the winners.")
        return
    mark = "" if width() is None else f" ({UNVALIDATED})"
    say(f"Unvalidated{mark}: no real measurement covers configs like that row's.")


def _print_files(files: Sequence[Path], *, brief: bool) -> None:
    if brief and len(files) > MOST_FILES:
        folder = Path(os.path.commonpath(files))
        names = dict.fromkeys(path.relative_to(folder).parts[0] for path in files)
        say(f"Wrote in {folder}: {', '.join(names)}")
        return
    for path in files:
        print(f"Wrote {path}")
