"""A finished study, for a person to read."""

import statistics
from collections import Counter
from collections.abc import Collection, Sequence

from autotune._cli.coverage_view import print_coverage
from autotune._cli.printing import number, print_columns, speedup_range
from autotune._core import registry
from autotune._core.results import Result, RunReport, Skipped, TableSummary
from search_spaces.fields import Config, Problem, describe

MOST_ROWS = 200


class _Words:
    """A space's short forms, or plain KEY=VALUE for a space that is not installed."""

    def __init__(self, name: str) -> None:
        self._space = registry.load(name).space if registry.is_installed(name) else None
        self.legend = self._space.config_legend if self._space else ""
        self.doubt_note = self._space.doubt_note if self._space else ""

    def problem(self, problem: Problem) -> str:
        return self._space.summarize_problem(problem) if self._space else describe(problem)

    def config(self, config: Config) -> str:
        return self._space.summarize_config(config) if self._space else describe(config)


def _print_space(report: RunReport, told: Collection[tuple[str, str]]) -> None:
    """`told` holds the target and name of each op whose fate the coverage gives."""
    words, marks = _Words(report.space), dict[str, int]()
    everything: list[Result | Skipped] = [*report.results, *report.skipped]
    for target in dict.fromkeys(each.target for each in everything):
        results = [result for result in report.results if result.target == target]
        table = next((each for each in report.tables if each.target == target), None)
        if report.total and table:
            _print_table(table)
        elif results:
            _print_target(results, words, marks)
        untold = (each for each in report.skipped if (target, each.name) not in told)
        for skipped in (each for each in untold if each.target == target):
            label = f"{skipped.name} {words.problem(skipped.problem)}".strip()
            print(f"{target}: no config{f' for {label}' if label else ''}. {skipped.reason}")
        print()
    _print_notes(marks)
    for line in filter(None, _footer(report, words) if report.results else []):
        print(line)


def print_run(report: RunReport) -> None:
    told = {(each.target, op.name) for each in report.coverage for op, _ in each.left_out()}
    _print_space(report, told)
    for other in report.other_spaces:
        print()
        _print_space(other, told)
    every = [report, *report.other_spaces]
    if any(not result.validated for each in every for result in each.results):
        print("Unvalidated: no real measurement covers configs like that row's.")
    extra = {
        "measured again": report.remeasured,
        "more for the table": report.filled,
        "verified": report.verified,
    }
    counts = f"{report.evaluated} evaluated, {report.cached} cached, {report.failed} failed"
    print(counts + "".join(f", {count} {what}" for what, count in extra.items() if count) + ".")
    if report.commonest_failure:
        print(f"The commonest failure: {report.commonest_failure}")
    for coverage in report.coverage:
        print_coverage(coverage)
    for path in report.files:
        print(f"Wrote {path}")


def _footer(report: RunReport, words: _Words) -> list[str]:
    """A source's one figure of error is given only where no row has a range of its own."""
    has_rows, is_estimated = not report.total, bool(report.accuracy)
    has_ranges = has_rows and any(result.speedup_basis for result in report.results)
    return [
        words.legend if has_rows else "",
        words.doubt_note if is_estimated else "",
        "" if has_ranges else report.accuracy,
    ]


def _print_table(table: TableSummary) -> None:
    """A study of a whole workload is for its table, so it shows that, and no row a problem."""
    kind = "scored rows" if table.kind == "scored" else "rules"
    print(f"{table.target}: {table.rows} {kind} from {table.problems:,} problems, {table.evidence}")
    rows = []
    if table.speedup is not None:
        worst = f", {table.worst_speedup:.2f}x at worst" if table.worst_speedup else ""
        rows.append(["gain over the default", f"{table.speedup:.2f}x"])
        rows.append(["over 10% slower", f"{table.much_slower_share:.1%} of the problems{worst}"])
    if table.share_of_best is not None:
        rows.append(["share of the best found", f"{table.share_of_best:.2f}"])
        print(f"On {table.left_out} that it left out:")
    print_columns([[f"  {label}", figure] for label, figure in rows])


def print_results(space: str, results: Sequence[Result]) -> None:
    """Those of one target and source."""
    marks: dict[str, int] = {}
    _print_target(results, _Words(space), marks)
    _print_notes(marks)


def _print_notes(marks: dict[str, int]) -> None:
    for note, mark in marks.items():
        print(f"[{mark}] {note}")


def _print_target(results: Sequence[Result], words: _Words, marks: dict[str, int]) -> None:
    first, shown = results[0], results[:MOST_ROWS]
    goal = f", for {first.goal}" if first.goal else ""
    print(f"{first.target}: {first.evidence} by {first.source}{goal}")
    compared = any(result.baseline for result in shown)
    header = ["name" * any(r.name for r in shown), "problem" * bool(first.problem), "tuned"]
    header += [first.unit, *(text * compared for text in ("default", first.unit, "speed-up"))]
    header.append("on hardware" if any(result.speedup_basis for result in shown) else "")
    rows = [[*header, "evidence", ""]]
    for result in shown:
        baseline, problem = result.baseline, words.problem(result.problem)
        row = [result.name, problem, words.config(result.config), number(result.cost or 0)]
        row += [words.config(baseline.config), number(baseline.cost)] if baseline else ["", ""]
        row += [f"{result.speedup:.2f}x" if result.speedup else ""]
        extent = speedup_range(result.speedup_low, result.speedup_high)
        row.append(extent or ("no range" if result.speedup_basis else ""))
        row += [result.evidence + ", unvalidated" * (not result.validated)]
        notes = filter(None, [*result.notes, result.speedup_basis])
        noted = sorted(marks.setdefault(note, len(marks) + 1) for note in notes)
        rows.append([*row, "".join(f"[{mark}]" for mark in noted)])
        for label, other in result.alternatives.items():
            rows.append(
                ["", f"  {label}", words.config(other.config), number(other.cost), *[""] * 6]
            )
    print_columns(rows, right=(3, 5, 6))
    if len(results) > len(shown):
        print(f"... and {len(results) - len(shown)} more. --json lists them all.")
    if len(speedups := [result.speedup for result in results if result.speedup]) > 1:
        kept = Counter(r.config == r.baseline.config for r in results if r.baseline)[True]
        print(
            f"Geometric mean speed-up: {statistics.geometric_mean(speedups):.2f}x, "
            f"{first.evidence}. The default is kept for {kept} of {len(speedups)}."
        )
