"""What a spec reaches, for a person to read."""

from autotune._cli.screen import say
from runners.coverage import Coverage

MOST_OPS = 20


def print_coverage(coverage: Coverage, *, every_row: bool = False) -> None:
    first, *others = coverage.summary()
    say(f"{coverage.target}: {first}")
    for line in others:
        say(f"  {line}")
    left_out = coverage.left_out()
    shown = left_out if every_row else left_out[:MOST_OPS]
    for op, share in shown:
        say(f"  {op.state.capitalize()}: {op.name}{f' ({share})' if share else ''}: {op.reason}.")
    if len(left_out) > len(shown):
        say(f"  ... and {len(left_out) - len(shown)} more. --json lists them all.")
