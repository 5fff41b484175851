"""Which configs their failures rule out, and what the failures have in common."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence

from autotune._core.records import IMPORT_KIND, Purpose, Record, Source
from runners.runner import NOT_RECORDED, Outcome, Status

ENDINGS = ("exit status", "killed by")
LONGEST_HEADLINE = 200


def vetoed(records: Sequence[Record]) -> set[str]:
    """The configs whose fault lies in themselves, such as a wrong result.

    A later success lifts a veto only from the same kind of runner: a retry, or a mended tool.
    """
    standing: set[tuple[str, str]] = set()
    for record in records:
        if record.outcome.status.vetoes:
            standing.add((record.config_key, record.source_kind))
        elif standing and record.outcome.status == Status.OK and record.source_kind != IMPORT_KIND:
            standing.discard((record.config_key, record.source_kind))
    return {config for config, _ in standing}


def standing_failures(records: Sequence[Record]) -> set[tuple[str, str]]:
    """Each source's id, with the key of a config that has failed for it and not been redeemed.

    Only a retry redeems one, so a config that fails on a repeat stays out. The rows of an import
    have no order, and there any success does.
    """
    standing: set[tuple[str, str]] = set()
    imported: set[tuple[str, str]] = set()
    for record in records:
        pair = (record.source_id, record.config_key)
        if record.outcome.status != Status.OK:
            standing.add(pair)
        elif record.purpose == Purpose.IMPORT:
            imported.add(pair)
        elif record.purpose != Purpose.REMEASURE:
            standing.discard(pair)
    return standing - imported


def ruled_out(records: Sequence[Record], source: Source) -> set[str]:
    """What a source may not recommend: the vetoed, and what failed for it or a more trusted one.

    A runner that never once worked on the problem is more likely broken than right, so only its
    vetoes count, and not against its own other versions.
    """
    working_sources = {r.source_id for r in records if r.outcome.status == Status.OK} | {source.id}
    may_veto: list[Record] = []
    with_say: list[Record] = []
    for record in records:
        is_credible = record.source_id in working_sources or record.source_kind == IMPORT_KIND
        if is_credible or record.source_kind != source.kind:
            may_veto.append(record)
        is_above = record.source_trust > source.trust and record.outcome.log != NOT_RECORDED
        if is_credible and (record.source_id == source.id or is_above):
            with_say.append(record)
    return {config for _, config in standing_failures(with_say)} | vetoed(may_veto)


def headline(outcome: Outcome) -> str:
    """A failure in one line. A program's own words follow how it ended."""
    first, *printed = outcome.log.strip().splitlines() or [outcome.status.replace("_", " ")]
    if first.startswith(ENDINGS) and printed:
        errors = [
            line for line in printed if re.search(r"error\b|exception\b", line, re.IGNORECASE)
        ]
        is_traceback = any(line.startswith("Traceback") for line in printed)
        first += f": {(errors[0] if errors and not is_traceback else printed[-1]).strip()}"
    return textwrap.shorten(first, LONGEST_HEADLINE, placeholder="...") or first[:LONGEST_HEADLINE]


def commonest(failures: Sequence[Outcome]) -> tuple[Outcome, int]:
    """A failure of the commonest cause, and how many share that. Numbers and paths may differ."""
    causes = [re.sub(r"\S*/\S*|\d+", "", headline(outcome)) for outcome in failures]
    ((cause, count),) = Counter(causes).most_common(1)
    return failures[causes.index(cause)], count


def commonest_in_words(failures: Sequence[Outcome]) -> str:
    if not failures:
        return ""
    outcome, count = commonest(failures)
    return f"{headline(outcome)} ({count} of {len(failures)})"
