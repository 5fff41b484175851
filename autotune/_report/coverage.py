"""What a study's tuning spec reached."""

from collections.abc import Iterator

from autotune._report.plot import Card, Listing
from autotune._report.target_data import TargetData
from runners.coverage import TUNED, Coverage, CoveredOp, time_text

MOST_OPS = 24


def of(data: TargetData) -> Coverage | None:
    """None unless the study wrote a spec."""
    stored = data.study.settings.get("coverage") if data.study else None
    return Coverage.from_json(stored) if stored else None


def figures(coverage: Coverage) -> Iterator[tuple[str, str]]:
    reached = f"{coverage.reached} of {coverage.products}"
    if coverage.flops_share is None:
        yield reached, "products have a rule"
    else:
        yield f"{coverage.flops_share:.1%}", f"of FLOPs have a rule\n{reached} products"
    if coverage.time_before and coverage.time_after:
        gain = coverage.time_before / coverage.time_after
        yield f"{gain:.2f}\u00d7", "the spec over the default\nwhere both have a time"


def _row(op: CoveredOp, share: str) -> list[str]:
    times = [time_text(time) if time else "" for time in (op.time_before, op.time_after)]
    remark = "it gains matrix instructions" if op.gains_matrix_instructions else op.reason
    return [op.name, share, *times, f"{op.state}: {remark}" if remark else op.state]


def card(coverage: Coverage) -> Card:
    """The ops that have no rule come first."""
    tuned = [(op, share) for op, share in coverage.by_flops() if op.state == TUNED]
    ops, lead = [*coverage.left_out(), *tuned], " ".join(coverage.summary())
    if len(ops) > MOST_OPS:
        lead += f" These are {MOST_OPS} of the {len(ops)}. `autotune run --json` lists them all."
    header = ["Op", "FLOPs", "Default, \u00b5s", "Spec, \u00b5s", "State"]
    rows = [_row(op, share) for op, share in ops[:MOST_OPS]]
    listing = Listing(header, ["code", "number", "number", "number", ""], rows)
    return Card("What the spec reaches", lead, listing=listing, wide=True)
