"""A verified spec, for a person to read."""

from collections.abc import Sequence

from autotune._cli.coverage_view import print_coverage
from autotune._cli.screen import print_columns, say, width
from autotune._core import registry
from runners.verification import CheckedOp, Verification
from search_spaces.fields import describe


def _config_text(op: CheckedOp) -> str:
    return registry.load(op.space).space.summarize_config(op.config) if op.config else "-"


def _print_rows(ops: Sequence[CheckedOp]) -> None:
    """For a pipe: one line an op."""
    facts = list(dict.fromkeys(name for op in ops for name in op.facts))
    rows = [["op", "rule", "config", *facts, "result"]]
    for op in ops:
        result = f"{op.status}: {op.reason}" if op.reason else op.status
        figures = [str(op.facts.get(name, "-")) for name in facts]
        rows.append([op.name, op.rule or "(default)", _config_text(op), *figures, result])
    print_columns(rows, right=range(3, 3 + len(facts)))


def _print_op(op: CheckedOp) -> None:
    say(f"{op.name}: {op.status}")
    if op.reason:
        say(f"  {op.reason}")
    origin = f"rule {op.rule}" if op.rule else "no rule"
    if op.config:
        origin += f": {_config_text(op)}"
    say(f"  {origin}")
    if op.facts:
        say(f"  {describe(op.facts)}")


def print_verification(found: Verification) -> None:
    if width() is None:
        _print_rows(found.ops)
    else:
        for op in found.ops:
            _print_op(op)
    print()
    for name in found.unmatched:
        say(f"Rule {name} matches nothing.")
    if found.shadowed:
        say(f"Rules whose ops all go to an earlier rule or a ukernel: {len(found.shadowed)}.")
    ruled = sum(op.rule is not None and op.status != "no_schedule" for op in found.ops)
    say(f"{found.compiler}: rules apply to {ruled} of {len(found.ops)} ops.")
    if found.compiled_whole:
        outcome = f"does not compile: {found.whole_error}" if found.whole_error else "compiles"
        say(f"The whole model {outcome}. Nothing was run.")
    if found.coverage:
        print_coverage(found.coverage)
