"""What failed, grouped by cause."""

import json
import re
from collections import Counter
from collections.abc import Callable

from autotune._core.records import Entry, digest
from autotune._report.plot import Card, Listing
from autotune._report.target_data import TargetData
from autotune._store.listing import Failure, failures
from autotune._tables.description import counted
from search_spaces.errors import InputError
from search_spaces.fields import describe

MOST_CAUSES = 20
LONGEST_CAUSE = 240

Cause = tuple[str, str, str]
"""A status, a source and a message."""


def _example(data: TargetData, entry: Entry, config_key: str) -> str:
    config = json.loads(config_key)
    try:
        text = data.config_text(data.context.space.config(config))
    except InputError:
        text = describe(config)
    return f"{data.problem_text(entry)}\n{text}"


def card(data: TargetData, redacted: Callable[[str], str]) -> tuple[Card, int]:
    """Also gives the number of failed results."""
    space, target = data.context.space.name, data.context.target.name
    entries = {digest(space, entry.problem): entry for entry in data.entries}
    counts: Counter[Cause] = Counter()
    firsts: dict[Cause, tuple[str, Failure]] = {}
    for row in failures(data.store, space, target):
        if row.problem_id not in entries:
            continue
        cause = " ".join(redacted(row.log or "").split())
        cause = cause if len(cause) <= LONGEST_CAUSE else f"{cause[:80]} \u2026 {cause[-160:]}"
        # Causes that differ only in their numbers are one cause.
        kind = (row.status, data.store.source(row.source_id).name, re.sub(r"\d+", "", cause))
        counts[kind] += 1
        firsts.setdefault(kind, (cause, row))
    if not counts:
        return Card("Failures", "Nothing failed."), 0
    rows = []
    for kind, count in counts.most_common(MOST_CAUSES):
        cause, row = firsts[kind]
        example = _example(data, entries[row.problem_id], row.config)
        rows.append([f"{count:,}", kind[0].replace("_", " "), kind[1], cause, example])
    lead = f"{counted(counts.total(), 'result')} failed, from {counted(len(counts), 'cause')}."
    if len(counts) > MOST_CAUSES:
        lead += f" These are the {MOST_CAUSES} commonest."
    if unanswered := len(data.entries) - len(data.cases):
        lead += f" No config is usable for {counted(unanswered, 'problem')}."
    header = ["Results", "Status", "Source", "Message", "For example"]
    listing = Listing(header, ["number", "", "", "code", "code"], rows)
    return Card("Failures", lead, listing=listing, wide=True), counts.total()
