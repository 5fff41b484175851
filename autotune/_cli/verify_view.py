"""A verified spec, for a person to read."""

from autotune._cli.coverage_view import print_coverage
from autotune._cli.screen import say
from autotune._core import registry
from runners.verification import CheckedOp, Verification
from search_spaces.fields import describe


def _print_op(op: CheckedOp) -> None:
    say(f"{op.name}: {op.status}")
    if op.reason:
        say(f"  {op.reason}")
    origin = f"rule {op.rule}" if op.rule else "no rule"
    if op.config:
        origin += f": {registry.load(op.space).space.summarize_config(op.config)}"
    say(f"  {origin}")
    if op.facts:
        say(f"  {describe(op.facts)}")


def print_verification(found: Verification) -> None:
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
