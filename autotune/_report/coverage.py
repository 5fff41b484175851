"""What the latest tuning spec reached."""

from autotune._report.plot import Card, Listing
from autotune._report.target_data import TargetData
from runners.coverage import Coverage

MOST_OPS = 8


def cards(data: TargetData) -> list[Card]:
    """One, if the study wrote a spec."""
    stored = data.study.settings.get("coverage") if data.study else None
    if stored is None:
        return []
    coverage = Coverage.from_json(stored)
    left_out, lead = coverage.left_out(), " ".join(coverage.summary())
    if len(left_out) > MOST_OPS:
        lead += f" These are the {MOST_OPS} largest of the {len(left_out)} that have no rule."
    rows = [[share, op.name, op.state, op.reason] for op, share in left_out[:MOST_OPS]]
    listing = Listing(["FLOPs", "Op", "State", "Reason"], ["number", "code", "", ""], rows)
    return [Card("What the spec reaches", lead, listing=listing if rows else None, wide=True)]
