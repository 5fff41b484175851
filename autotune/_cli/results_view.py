"""A target's results: the gist for a terminal, and one wide row a problem for a pipe."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from autotune._cli.footnotes import Footnotes
from autotune._cli.printing import number, speedup_range
from autotune._cli.screen import print_columns, say, width
from autotune._core import registry
from autotune._core.results import Result
from search_spaces.fields import Config, Problem, describe

MOST_PIPED_ROWS = 200
MOST_ROWS = 20
ROWS_OF_A_LONG_STUDY = 10
LONGEST_LABEL = 30
"""In a footnote."""
UNVALIDATED = "?"


class ResultsView:
    """Prints one space's results a target at a time, and then their notes."""

    def __init__(self, space: str, *, every_row: bool) -> None:
        self.space = registry.load(space).space if registry.is_installed(space) else None
        self._every_row = every_row
        self.footnotes = Footnotes(brief=width() is not None and not every_row)

    def problem(self, problem: Problem) -> str:
        return self.space.summarize_problem(problem) if self.space else describe(problem)

    def config(self, config: Config) -> str:
        return self.space.summarize_config(config) if self.space else describe(config)

    def print(self, results: Sequence[Result]) -> None:
        """Those of one target and source."""
        if width() is None:
            self._print_wide(results)
        else:
            self._print_narrow(results)

    def _print_narrow(self, results: Sequence[Result]) -> None:
        say(_headline(results))
        labels = self._labels(results)
        marks = [self._marks(result, label) for result, label in zip(results, labels, strict=True)]
        shown = list(range(len(results)))
        is_cut = len(results) > MOST_ROWS and not self._every_row
        if is_cut:
            shown.sort(key=lambda at: -(results[at].speedup or 0))
            del shown[ROWS_OF_A_LONG_STUDY:]
        rows = []
        for at in shown:
            result = results[at]
            flag = "" if result.validated else UNVALIDATED
            extent = (
                f"{result.speedup_low:.2f}-{result.speedup_high:.2f}" if _is_ranged(result) else ""
            )
            tuned = [self.config(result.config), _cost(result)]
            rows.append([labels[at], *tuned, _gain(result), extent, flag + marks[at]])
            rows += [[*row, "", "", ""] for row in self._rows_below(result, labels[at])]
        heading = ["problem", "tuned", results[0].unit, "gain", "hardware", ""]
        print_columns(_headed(heading, rows), right=(2, 3))
        if is_cut:
            which = "gain the most" if results[shown[0]].speedup else "come first"
            say(f"These {len(shown)} of {len(results):,} {which}. --all shows every row.")

    def _rows_below(self, result: Result, label: str) -> list[list[str]]:
        others = dict(result.alternatives)
        if self._every_row and result.baseline and not _is_kept(result):
            others = {"default": result.baseline} | others
        rows = [[f"  {name}", self.config(o.config), number(o.cost)] for name, o in others.items()]
        problem = self.problem(result.problem)
        if self._every_row and problem not in label:
            rows.append(["  problem", problem, ""])
        return rows

    def _labels(self, results: Sequence[Result]) -> list[str]:
        """A row's name, with the words of its problem that tell it from its namesakes."""
        problems = [self.problem(result.problem).split() for result in results]
        namesakes = defaultdict(list)
        for result, words in zip(results, problems, strict=True):
            namesakes[result.name].append(set(words))
        shared = {name: set.intersection(*each) for name, each in namesakes.items() if name}
        labels = []
        for result, words in zip(results, problems, strict=True):
            own = [word for word in words if word not in shared.get(result.name, ())]
            labels.append(" ".join([result.name, *own]).strip())
        return labels

    def _marks(self, result: Result, label: str) -> str:
        if result.speedup_basis:
            self.footnotes.add_unmarked(f"On hardware: {result.speedup_basis}")
        if len(label) > LONGEST_LABEL:
            label = f"...{label[-LONGEST_LABEL:]}"
        return self.footnotes.marks(result.notes, f"{label} on {result.target}")

    def _print_wide(self, results: Sequence[Result]) -> None:
        first = results[0]
        shown = results if self._every_row else results[:MOST_PIPED_ROWS]
        print(f"{first.target}: {_source(first)}")
        rows = []
        for result in shown:
            baseline = result.baseline
            row = [result.name, self.problem(result.problem)]
            row += [self.config(result.config), _cost(result)]
            row += [self.config(baseline.config), number(baseline.cost)] if baseline else ["", ""]
            row.append(f"{result.speedup:.2f}x" if result.speedup else "")
            row.append(result.evidence if result.validated else f"{result.evidence}, unvalidated")
            row.append(self._marks(result, result.name))
            row.append(speedup_range(result.speedup_low, result.speedup_high))
            rows.append(row)
            for label, other in result.alternatives.items():
                cells = ["", f"  {label}", self.config(other.config), number(other.cost)]
                rows.append(cells + [""] * (len(row) - len(cells)))
        heading = ["name", "problem", "tuned", first.unit, "default", first.unit, "speed-up"]
        print_columns(_headed([*heading, "evidence", "", "on hardware"], rows), right=(3, 5, 6))
        if len(results) > len(shown):
            print(f"... and {len(results) - len(shown)} more. --all or --json lists them all.")
        gains = [result.speedup for result in results if result.speedup]
        if len(gains) > 1:
            print(
                f"Geometric mean speed-up: {statistics.geometric_mean(gains):.2f}x, "
                f"{first.evidence}. The default is kept for {_kept(results)} of {len(gains)}."
            )


def _headed(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """A column with nothing in it loses its heading, and so is not printed."""
    columns = zip(heading, zip(*rows, strict=True), strict=True)
    return [[name if any(cells) else "" for name, cells in columns], *rows]


def _headline(results: Sequence[Result]) -> str:
    first = results[0]
    gains = [result.speedup for result in results if result.speedup]
    if not gains:
        return f"{first.target}: {_source(first)}"
    gain = f"{statistics.geometric_mean(gains):.2f}x over the default"
    headline = f"{first.target}: {gain}, {_source(first)}"
    if len(results) == 1:
        return headline
    among = "" if len(gains) == len(results) else f" of {len(results):,}"
    mean = f"That is the geometric mean on {len(gains):,}{among} problems"
    return f"{headline}\n{mean}. The default is kept for {_kept(results):,}."


def _source(result: Result) -> str:
    goal = f", for {result.goal}" if result.goal else ""
    return f"{result.evidence} by {result.source}{goal}"


def _is_kept(result: Result) -> bool:
    return result.baseline is not None and result.config == result.baseline.config


def _kept(results: Sequence[Result]) -> int:
    return sum(map(_is_kept, results))


def _is_ranged(result: Result) -> bool:
    return result.speedup_low is not None and result.speedup_high is not None


def _cost(result: Result) -> str:
    """A problem that a whole-workload study did not probe has only its table's choice."""
    return "-" if result.cost is None else number(result.cost)


def _gain(result: Result) -> str:
    if _is_kept(result):
        return "kept"
    return f"{result.speedup:.2f}x" if result.speedup else ""
