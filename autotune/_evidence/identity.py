"""Finds the source that a runner's results belong to: a stored one if it ran the same code."""

from collections.abc import Collection, Mapping, Sequence

from autotune._core.context import Context
from autotune._core.records import Source
from autotune._core.warning import warn_once
from autotune._evidence.versions import COST_LABELS, in_words, state_for
from autotune._store.sources import hand_over, state_of
from autotune._store.store import Store
from runners.identity.fingerprint import CODE, INPUTS, VALUES, Fingerprint
from runners.runner import Runner
from search_spaces.fields import JsonObject, Problem

_WAY_OUT = "pass a new version=, or list the file in watch="


def differences(
    found: Fingerprint, identity: JsonObject, kinds: Sequence[str], state: Collection[str]
) -> list[str]:
    """The names of the parts of these kinds that are not as a stored identity has them."""
    pairs = (found.parts[kind].items() ^ identity[kind].items() for kind in kinds)
    return sorted({name for differing in pairs for name, _ in differing if name not in state})


def source_for(
    store: Store,
    context: Context,
    runner: Runner,
    found: Fingerprint | None,
    problems: Sequence[Problem],
) -> Source:
    """`found` is the runner's fingerprint, if it has one."""
    bare = Source.of(runner, context.target)
    if found is None:
        return bare
    place = (context.space.name, context.target.name)
    akin = [each for each in store.sources(*place) if _is_akin(each, bare, runner)]
    learned = state_of(store, context.space.name)
    state = state_for(akin, learned)
    whole = [each for each in akin if VALUES in each.identity]
    same = (each for each in whole if not differences(found, each.identity, [CODE, VALUES], state))
    source = next(same, None) or _with_parts(bare, found.parts)
    if _inherit(store, place, found, akin, state, source, problems):
        message = (
            "an earlier autotune stored these results, and did not note all that they depend on. "
            f"They are taken to be of today's code. If that has changed, {_WAY_OUT}."
        )
        warn_once(f"{store.place} {source.id}", message)
    if not bare.identity.get("version"):
        _warn_of_doubts(f"{store.place} {source.id}", found, source, state)
    return source


def _with_parts(bare: Source, parts: Mapping[str, Mapping[str, str]]) -> Source:
    return Source.named(bare.kind, bare.name, bare.trust, {**bare.identity, **parts})


def _without(identity: JsonObject, keys: Collection[str]) -> JsonObject:
    return {name: value for name, value in identity.items() if name not in keys}


def _is_akin(stored: Source, bare: Source, runner: Runner) -> bool:
    """The same but for its fingerprint. One that gave several metrics serves for any of them."""
    if (stored.kind, stored.trust) != (bare.kind, bare.trust):
        return False
    identity = _without(stored.identity, (CODE, VALUES, INPUTS))
    if identity == bare.identity:
        return True
    if len(stored.metrics) < 2 or runner.objective.name not in stored.metrics:
        return False
    ours, theirs = _declared_units(bare), _declared_units(stored)
    agree = all(ours[metric] == theirs[metric] for metric in ours.keys() & theirs.keys())
    return agree and _without(identity, COST_LABELS) == _without(bare.identity, COST_LABELS)


def _declared_units(source: Source) -> dict[str, str]:
    units = {
        source.objective.name: source.identity.get("gives"),
        **source.identity.get("units", {}),
    }
    return {metric: unit for metric, unit in units.items() if unit}


def _inherit(
    store: Store,
    place: tuple[str, str],
    found: Fingerprint,
    akin: Sequence[Source],
    state: Collection[str],
    heir: Source,
    problems: Sequence[Problem],
) -> bool:
    """Results that were stored with no fingerprint go to the first code that asks for them.

    Those of other problems get only its code, since each may have had data of its own bound.
    """
    known = [each for each in akin if CODE in each.identity]
    same_code = [each for each in known if not differences(found, each.identity, [CODE], state)]
    unmarked = [each for each in akin if each not in known] if same_code == known else []
    inherited = 0
    for old in [*unmarked, *(each for each in same_code if VALUES not in each.identity)]:
        inherited += hand_over(store, *place, old, heir, problems)
    for old in unmarked:
        hand_over(store, *place, old, _with_parts(old, {CODE: found.code}))
    return bool(inherited)


def _warn_of_doubts(place: str, found: Fingerprint, source: Source, state: Collection[str]) -> None:
    if found.unseen:
        unseen = in_words(list(dict.fromkeys(found.unseen)))
        warn_once(place, f"a change to {unseen} cannot be seen. After one, {_WAY_OUT}.")
    if changed := differences(found, source.identity, [INPUTS], state):
        message = (
            f"{in_words(changed)} changed since the stored results. If that matters, {_WAY_OUT}."
        )
        warn_once(place, message)
