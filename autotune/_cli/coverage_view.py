"""What a spec reaches, for a person to read."""

from runners.coverage import Coverage

MOST_OPS = 20


def print_coverage(coverage: Coverage) -> None:
    first, *others = coverage.summary()
    print(f"{coverage.target}: {first}")
    for line in others:
        print(f"  {line}")
    left_out = coverage.left_out()
    for op, share in left_out[:MOST_OPS]:
        print(f"  {op.state.capitalize()}: {op.name}{f' ({share})' if share else ''}: {op.reason}.")
    if len(left_out) > MOST_OPS:
        print(f"  ... and {len(left_out) - MOST_OPS} more. --json lists them all.")
