"""Which configs their failures rule out."""

from collections.abc import Sequence

from autotune._core.records import IMPORT_KIND, Record, Source
from runners.runner import Status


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


def ruled_out(records: Sequence[Record], source: Source) -> set[str]:
    """What a source may not recommend: the vetoed, and what failed for it or a more trusted one.

    A runner that never once worked on the problem is more likely broken than right, so only its
    vetoes count, and not against its own other versions.
    """
    worked = {(r.source_id, r.config_key) for r in records if r.outcome.status == Status.OK}
    working_sources = {source_id for source_id, _ in worked} | {source.id}
    may_veto: list[Record] = []
    failed: set[str] = set()
    for record in records:
        is_credible = record.source_id in working_sources or record.source_kind == IMPORT_KIND
        if is_credible or record.source_kind != source.kind:
            may_veto.append(record)
        has_say = record.source_id == source.id or record.source_trust > source.trust
        if is_credible and has_say and (record.source_id, record.config_key) not in worked:
            failed.add(record.config_key)
    return failed | vetoed(may_veto)
