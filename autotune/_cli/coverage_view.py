"""What a spec reaches, for a person to read."""

from autotune._cli.screen import say
from runners.coverage import Coverage

MOST_OPS = 20


def print_coverage(coverage: Coverage, *, every_row: bool = False) -> None:
    say(f"Coverage on {coverage.target}:")
    for line in coverage.summary():
        say(f"  {line}")
    left_out = coverage.left_out()
    shown = left_out if every_row else left_out[:MOST_OPS]
    for op, share in shown:
        weight = f" ({share})" if share else ""
        say(f"  {op.state.capitalize()}: {op.name}{weight}")
        say(f"    {op.reason[:1].upper()}{op.reason[1:]}.")
    if len(left_out) > len(shown):
        say(f"  ... and {len(left_out) - len(shown)} more. --json lists them all.")
