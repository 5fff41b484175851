import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import print_json, progress
from autotune._cli.screen import print_columns, say
from search_spaces.errors import InputError, NoResultError

if TYPE_CHECKING:
    from autotune._tables.checking import Comparison

MOST_CHANGES = 5
_FLAGS = {"dims": "dim", "runner": "with"}


def _file(help_text: str) -> Any:
    return Option(metavar="FILE", help=help_text)


def command(
    space: Annotated[str | None, Argument(metavar="SPACE", help="Optional with --check.")] = None,
    target: arguments.OptionalTarget = None,
    out: Annotated[
        str | None,
        _file("Its suffix picks the format: json, py, hpp, h, md, csv, or a space's own."),
    ] = None,
    max_rules: Annotated[int | None, Option(metavar="N", help="Default: 16.")] = None,
    max_configs: Annotated[int | None, Option(metavar="N", help="Distinct configs.")] = None,
    kind: Annotated[str | None, Option(metavar="rules|scored|auto", help="Default: rules.")] = None,
    check: Annotated[
        str | None, _file("Score this JSON table, or a header from retune, instead of learning.")
    ] = None,
    workload: arguments.Workload = None,
    dim: arguments.Dims = None,
    runner: Annotated[
        str | None,
        Option("--with", metavar="RUNNER", help="With --workload: sim, another, or STUDY.toml."),
    ] = None,
    max_loss: Annotated[
        str | None, Option(metavar="SHARE", help="With --check: exit 1 past this loss, as in 5%.")
    ] = None,
    against: Annotated[str | None, _file("With --check: an older table to compare.")] = None,
    source: arguments.Source = None,
    heuristic: arguments.Heuristic = None,
    option: arguments.Options = None,
    objective: arguments.Objective = None,
    direction: arguments.Direction = None,
    bound: arguments.Bounds = None,
    db: arguments.Database = None,
    json: arguments.Json = False,
) -> None:
    """Learn a table from stored results, or check one on them or on a workload."""
    reading: dict[str, Any] = {
        "db": db,
        "source": source,
        "heuristic": heuristic,
        "options": pairs(option),
    }
    reading |= {"objective": objective, "direction": direction, "bounds": bound or None}
    learning = {"out": out, "max_rules": max_rules, "max_configs": max_configs, "kind": kind}
    checking = {
        "max_loss": _share(max_loss),
        "against": against,
        "workload": workload or None,
        "dims": arguments.dims(dim) or None,
        "runner": runner,
    }
    used, unused = (learning, checking) if check is None else (checking, learning)
    for name in (name for name, value in unused.items() if value is not None):
        relation = "needs" if check is None else "does not go with"
        raise InputError(f"--{_FLAGS.get(name, name).replace('_', '-')} {relation} --check.")
    given: dict[str, Any] = reading | {name: v for name, v in used.items() if v is not None}
    if check is not None:
        _check(check, json, space=space, target=target, **given)
    elif space is None or target is None:
        raise InputError("name a SPACE and a --target, or a table to --check.")
    else:
        _learn(space, json, target=target, **given)


def _share(text: str | None) -> float | None:
    try:
        return None if text is None else float(text.removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise InputError(f'--max-loss "{text}" is not a share, such as 0.05 or 5%.') from None


def _print_lines(lines: Iterable[tuple[str, str]]) -> None:
    print_columns([(label and f"{label}:", text) for label, text in lines])


def _learn(space: str, json: bool, **given: Any) -> None:
    from autotune._tables.description import (
        HOW_IT_CHOOSES,
        condition_text,
        cost_text,
        counted,
        description,
        printable,
    )
    from search_spaces.expressions.conditions import shared_terms
    from search_spaces.expressions.tree import all_of, conjuncts
    from search_spaces.fields import describe

    table = autotune.table(space, **given)
    if json:
        print_json(table.to_json())
        return
    _print_lines(description(table))
    rules = counted(len(table.rules), "rule")
    if "out" in given:
        say(f"Wrote {given['out']}: {rules}.")
        return
    say(f"\n{rules}. {HOW_IT_CHOOSES[table.kind]}")
    shared = shared_terms([rule.when for rule in table.rules])
    if shared:
        say(printable(f"Every one needs {condition_text(all_of(shared))}"))
    for number, rule in enumerate(table.rules, 1):
        own = all_of(term for term in conjuncts(rule.when) if term not in shared)
        say(printable(f"{number:>3}  {condition_text(own)}"))
        say(printable(f"       {describe(rule.config) or 'the baseline'}"))
        if rule.cost:
            say(printable(f"       costs {cost_text(rule)}"))


def _check(file: str, json: bool, **given: Any) -> None:
    from autotune._tables.description import counted, labelled

    with progress() as update, redirect_stdout(sys.stderr):
        found = autotune.check_table(file, progress=update, **given)
    if json:
        print_json(found)
    else:
        problems = counted(
            found.quality.problems, "problem" if "workload" in given else "stored problem"
        )
        say(f"{file} on {problems} of {found.target}, {found.evidence}")
        _print_lines(labelled("Quality", found.quality))
        if found.outside:
            say(f"Outside the ranges that it was fitted on: {counted(found.outside, 'problem')}.")
        if "workload" in given:
            say(f"{found.evaluated} evaluated. The best is that of the configs with a result.")
        if found.compared:
            say(f"\n{given['against']} on the same problems")
            _print_lines(labelled("Quality", found.compared.quality))
            _print_changes(found.compared)
    if found.faults:
        raise NoResultError(f"{file} fails the check: {' Also, '.join(found.faults)}")


def _print_changes(compared: "Comparison") -> None:
    from autotune._tables.description import counted, printable
    from search_spaces.fields import describe

    say(f"\nRules: {len(compared.added)} added, {len(compared.removed)} removed.")
    for sign, rules in (("-", compared.removed), ("+", compared.added)):
        for rule in rules:
            say(printable(f"{sign} {rule}"))
    changed = counted(len(compared.changes), "problem")
    say(f"\nA new config for {changed}: {compared.faster} faster, {compared.slower} slower.")
    for change in compared.changes[: min(compared.slower, MOST_CHANGES)]:
        say(printable(f"{change.speedup:.2f}x at {describe(change.problem)}"))
