"""Tells which sources are earlier versions of others.

A source is an earlier version once its code has changed. A bound value that differs may only be
another problem's data, so it is out of date once it was replaced for some problem.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from autotune._core.records import IMPORT_KIND, Source, key
from autotune._store.sources import problems_by_source, state_of
from autotune._store.store import Store
from runners.identity.fingerprint import CODE, INPUTS, VALUES
from runners.units import base_unit
from search_spaces.fields import JsonObject

Parts = Mapping[str, str]

_BOUND_VALUES = {"code": "the function", "recording": "the recording"}
"""Digests in an identity that may stand for one problem's data."""
COST_LABELS = ("objective", "unit", "units", "gives")


@dataclass(frozen=True)
class Earlier:
    changed: Sequence[str]
    """The names of what has changed since."""
    is_replaced: bool
    """Whether a later version has worked."""


def code_parts(identity: JsonObject) -> Parts:
    nested = (CODE, VALUES, INPUTS, "watch")
    plain = identity.keys() - {*nested, *_BOUND_VALUES, *COST_LABELS}
    parts = {f"the {name}": key(identity[name]) for name in sorted(plain)}
    return {**parts, **identity.get("watch", {}), **identity.get(CODE, {})}


def value_parts(identity: JsonObject) -> Parts:
    bound = {label: identity[name] for name, label in _BOUND_VALUES.items() if name in identity}
    return {**bound, **identity.get(VALUES, {})}


def state_for(sources: Sequence[Source], learned: Mapping[str, set[str]]) -> set[str]:
    """The parts that these sources were seen to change, given those of each source by id.

    An entry of a container counts whoever changed it, as when functions share a table of counts.
    """
    own = {part for source in sources for part in learned.get(source.id, ())}
    return own | {part for parts in learned.values() for part in parts if part.endswith("]")}


def earlier_versions(
    store: Store, space: str, target: str, sources: Sequence[Source]
) -> dict[str, Earlier]:
    """By id. The sources are given latest first, and all give the same objective."""
    lineages = [each for each in _lineages(sources) if len(each) > 1]
    if not lineages:
        return {}
    problems = problems_by_source(store, space, target)
    tried = {source_id: set(own) for source_id, own in problems.items()}
    worked = {source_id: {p for p in own if own[p]} for source_id, own in problems.items()}
    state = state_of(store, space)
    found = {}
    for lineage in lineages:
        for reached, is_replaced in ((tried, False), (worked, True)):
            for source, changed in _outdated(lineage, reached, state):
                found[source.id] = Earlier(changed, is_replaced)
    return found


def _lineages(sources: Sequence[Source]) -> list[list[Source]]:
    """Those of one kind, trust and sort of unit. A cost with no unit goes with any."""
    by_kind: dict[Any, list[Source]] = defaultdict(list)
    for source in sources:
        if source.kind != IMPORT_KIND:
            by_kind[source.kind, source.trust].append(source)
    lineages = []
    for group in by_kind.values():
        units = [_sort_of_unit(source) for source in group]
        for wanted in set(units) - {""} or {""}:
            pairs = zip(group, units, strict=True)
            lineages.append([source for source, unit in pairs if unit in ("", wanted)])
    return lineages


def _sort_of_unit(source: Source) -> str:
    """Empty for a source of several metrics, whose unit is that of only one."""
    return "" if len(source.metrics) > 1 else base_unit(str(source.identity.get("unit", "")))


def _outdated(
    latest_first: Sequence[Source], reached: Mapping[str, set[str]], state: Mapping[str, set[str]]
) -> Iterator[tuple[Source, list[str]]]:
    """`reached` holds the problems on which each source counts as having run."""
    replaced_by = _replaced_values(latest_first, reached)
    todays_code: dict[str, str] = {}
    for age, source in enumerate(latest_first):
        code = code_parts(source.identity)
        changed = [name for name, part in code.items() if todays_code.get(name, part) != part]
        values = value_parts(source.identity).items()
        changed += [name for name, part in values if replaced_by.get((name, part), age) < age]
        own_state = state_for([source], state) if changed else set()
        changed = [name for name in dict.fromkeys(changed) if name not in own_state]
        if changed:
            yield source, changed
        elif reached.get(source.id):
            todays_code = {**code, **todays_code}


def _replaced_values(
    latest_first: Sequence[Source], reached: Mapping[str, set[str]]
) -> dict[tuple[str, str], int]:
    """Each value that a later source changed for the same problem, with that source's position."""
    values = [value_parts(source.identity) for source in latest_first]
    latest: dict[str, int] = {}
    replaced: dict[tuple[str, str], int] = {}
    for age, source in enumerate(latest_first):
        successors = {latest.setdefault(problem, age) for problem in reached.get(source.id, ())}
        for successor in successors:
            for name, part in values[age].items():
                if values[successor].get(name, part) != part:
                    replaced[name, part] = min(successor, replaced.get((name, part), successor))
    return replaced


def in_words(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
