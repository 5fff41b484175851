"""Retuned constants, for a person to read: one column a target."""

import math
from collections.abc import Callable, Iterator, Sequence

from autotune._cli.screen import print_columns, say, width
from autotune._evidence.weighing import TIE_MARGIN
from autotune._retune.results import Change, Retuned, RetuneReport
from search_spaces.heuristic import NEVER, in_words


def _evidence(result: Retuned) -> str:
    share = " in part," if len(result.sources) > 1 else ""
    doubt = "" if result.validated else ", unvalidated"
    return f"{result.evidence}{share} by {' and '.join(result.sources)}{doubt}"


_FIGURES: dict[str, Callable[[Retuned], str]] = {
    "speed-up": lambda each: f"{each.speedup:.3f}x",
    "on held-out problems": lambda each: (
        "needs two problems" if each.held_out_speedup is None else f"{each.held_out_speedup:.3f}x"
    ),
    "left to each problem's best": lambda each: f"{each.remaining:.3f}x",
    "problems changed": lambda each: (
        f"{sum(p.old.config != p.new.config for p in each.problems)} of {len(each.problems)}"
    ),
    "optimum": lambda each: "exact" if each.exact else "searched",
    "evidence": _evidence,
}


def _change(change: Change | None) -> str:
    if change is None or not change.matters:
        return "no effect"
    new = "(kept)" if change.new == change.old else f"-> {in_words(change.new)}"
    span = f"{in_words(change.low)} to {in_words(change.high)}"
    if change.high == NEVER:
        span = f"{in_words(change.low)} or more" if change.low else "any"
    values = f"{in_words(change.old)} {new}"
    return values if change.low == change.high else f"{values} [{span}]"


def _headline(result: Retuned) -> str:
    gain = f"{result.target}: the new values gain {result.speedup:.2f}x"
    if result.held_out_speedup is not None:
        gain += f", and {result.held_out_speedup:.2f}x on held-out problems"
    return gain


def print_retune(report: RetuneReport) -> None:
    results = report.targets
    if width() is not None:
        say("\n".join(map(_headline, results)) + "\n")
    names = list(dict.fromkeys(name for each in results for name in each.parameters))
    shown = [
        n for n in names if any(n in r.parameters and r.parameters[n].matters for r in results)
    ]
    rows = [[f"heuristic {results[0].heuristic}", *(each.target for each in results)]]
    rows += [[name, *(_change(each.parameters.get(name)) for each in results)] for name in shown]
    rows.append([""] * len(rows[0]))
    rows += [[label, *map(figure, results)] for label, figure in _FIGURES.items()]
    print_columns(rows, headed=True)
    say("\nOld -> new [values that are as good]. A tie keeps the old value.")
    if idle := [name for name in names if name not in shown]:
        listed = ", ".join(idle) if len(idle) <= 4 else f"{len(idle)} other parameters"
        say(f"No effect on these problems: {listed}.")
    for line in dict.fromkeys(_remarks(results)):
        say(line)
    for path in report.files:
        print(f"Wrote {path}")


def _remarks(results: Sequence[Retuned]) -> Iterator[str]:
    for each in results:
        if each.never:
            yield f"{each.target}: never worth choosing on these problems: {', '.join(each.never)}."
        for side in ("old", "new"):
            if lost := [p for p in each.problems if getattr(p, side).cost is None]:
                yield (
                    f"{each.target}: the {side} values give {len(lost)} of the problems no usable "
                    f"config, so those claim no gain. For {lost[0].name or 'the first'}, "
                    f"{getattr(lost[0], side).reason}."
                )
        if each.held_out_speedup is not None:
            yield from _held_out_remarks(each)
    yield from (each.accuracy for each in results if each.accuracy)
    if not all(each.validated for each in results):
        yield "Unvalidated: no real measurement covers the differences that this gain rests on."


def _held_out_remarks(result: Retuned) -> Iterator[str]:
    problems = result.problems
    if lost := sum(p.held_out_cost is None and p.new.cost is not None for p in problems):
        yield (
            f"{result.target}: {lost} of {len(problems)} problems, when held out, got a config "
            "that is illegal, failed or was not measured."
        )
    slowdowns = [(p.held_out_cost or 0) / (p.old.cost or math.inf) for p in problems]
    gain_is_lost = (result.held_out_speedup or 1) < 1 + TIE_MARGIN < result.speedup
    if gain_is_lost and max(slowdowns) > 1 + TIE_MARGIN:
        yield (
            f"{result.target}: {sum(s > 1 + TIE_MARGIN for s in slowdowns)} of {len(problems)} "
            f"problems got slower when held out, by up to {max(slowdowns):.2f}x. Use these values "
            "for this workload only, or retune on more problems."
        )
