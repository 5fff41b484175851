"""Compiles a group's schedules in the model's own dispatches, until one is sound in all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autotune._builtin._iree.choosing import EvidenceOf, Group, in_order
from autotune._core.records import key
from autotune._evidence.weighing import Evidence
from runners.coverage import KEPT, MISSED, TUNED
from runners.iree import compiler, covering
from runners.iree.building import build, build_with
from runners.iree.flags import user_flags
from runners.iree.texts import SpecRule, plain_rule
from runners.iree.uses import Sized
from runners.runner import Trust
from search_spaces.fields import Config, Facts
from search_spaces.target import Target

RECORDED = ("lds_bytes", "vgprs", "spills", "dma_bits")
NO_RIVAL = "its default uses matrix instructions in a way that cannot be costed"


@dataclass(frozen=True)
class Choice:
    group: Group
    state: str
    config: Config | None = None
    """None for ops that get no rule."""
    results: Sequence[Facts] = ()
    """What the compiler made of each dispatch; empty if it was not compiled."""
    note: str = ""
    """Why they get no rule, or a runner-up."""
    is_untried: bool = False
    """Whether the search spent its total before it came to them."""
    is_by_range: bool = False

    @property
    def rule(self) -> SpecRule:
        assert self.config
        return _rule(self.group, self.config)


def _rule(group: Group, config: Config) -> SpecRule:
    rule = plain_rule(group.kind, group.form, config, group.context.target.fields["subgroup_size"])
    own = group.sites[0].site.default
    # The default's own attributes say more than a config does, such as how loops share a tile.
    return replace(rule, attributes=own) if own and config == group.default else rule


def choose(group: Group, evidence_of: EvidenceOf, target: Target) -> Choice:
    """`target` has the flags that the group's dispatches were made with."""
    evidence = evidence_of(group.problems[0][0])
    is_estimate = evidence.source.trust < Trust.OUTSIDE_SIMULATOR
    if group.has_matrix_default and is_estimate and not group.kind.trusts_estimates:
        return _only_if_it_spills(group, evidence_of, target)
    if group.has_matrix_default and _is_foreign(group):
        return Choice(group, KEPT, note=NO_RIVAL)
    configs = in_order(group, evidence_of, against_default=True)
    if not configs:
        return _without_schedule(group, evidence)
    if group.is_plain or not _compilable(group):
        facts = evidence.verified.get(key(configs[0]), {})
        choice = Choice(
            group, TUNED, configs[0], [_recorded(facts)] if _is_current(facts, target) else []
        )
    else:
        choice = _first_sound(group, configs, target)
    if choice.config == group.default is not None and not group.kind.trusts_estimates:
        return Choice(group, KEPT, note="its default was measured, and no other schedule beat it")
    return choice


def _without_schedule(group: Group, evidence: Evidence) -> Choice:
    context, (problem, _) = group.context, group.problems[0]
    candidates = context.space.candidates(problem, context.target, context.options)
    if not len(candidates.configs):
        reason = " ".join(candidates.notes).rstrip(".")
        return Choice(group, MISSED, note=reason[:1].lower() + reason[1:])
    if evidence.failed:
        return Choice(group, MISSED, note="every schedule that was tried failed")
    return Choice(group, MISSED, note="the search did not reach it", is_untried=True)


def _is_foreign(group: Group) -> bool:
    """Whether the compiler's default is no schedule that the space can cost."""
    default, (problem, _) = group.default, group.problems[0]
    return default is None or not group.context.can_run(problem, default)


def _is_current(facts: Facts, target: Target) -> bool:
    if "dma_bits" not in facts or facts.get("flags", "") != " ".join(user_flags(target)):
        return False
    return not compiler.is_installed() or facts["compiler"] == compiler.version()


def _compilable(group: Group) -> list[tuple[Sized, Path]]:
    return [(sized, sized.dispatch.path) for sized in group.sites if sized.dispatch.path]


def _recorded(facts: Facts) -> Facts:
    return {name: facts[name] for name in RECORDED}


def _only_if_it_spills(group: Group, evidence_of: EvidenceOf, target: Target) -> Choice:
    """An estimate that no timing stands behind may replace only a default that is plainly bad."""
    kernels = [build(path, target).kernel(s.site.function) for s, path in _compilable(group)]
    is_broken = any(kernel.error for kernel in kernels)
    spills = max((kernel.facts.get("spills", 0) for kernel in kernels), default=0)
    if not (spills or is_broken):
        return Choice(group, KEPT, note=covering.SOUND_DEFAULT)
    configs = in_order(group, evidence_of, against_default=False)
    choice = _first_sound(group, configs, target, may_spill=is_broken)
    if choice.config or is_broken:
        return choice
    return Choice(group, KEPT, note=covering.spilling_default(spills))


def _first_sound(
    group: Group, configs: Sequence[Config], target: Target, *, may_spill: bool = True
) -> Choice:
    first_failure = ""
    for config in configs:
        results, failure = _try(group, config, target, may_spill)
        if not failure:
            note = first_failure and f"it has a runner-up, as the winner fails in {first_failure}"
            return Choice(group, TUNED, config, results, note)
        first_failure = first_failure or failure
    return Choice(group, MISSED, note=f"its schedules fail in {first_failure or 'the search'}")


def _try(
    group: Group, config: Config, target: Target, may_spill: bool
) -> tuple[list[Mapping[str, object]], str]:
    results, rule = [], _rule(group, config)
    for sized, path in _compilable(group):
        kernel = build_with([rule], path, target).kernel(sized.site.function)
        failure = kernel.error or ("" if kernel.applied else "no rule matches the op")
        if not failure and config != group.default:
            failure = group.kind.objection(group.problems[0][0], target, config, kernel.facts)
        if not failure and kernel.facts["spills"] and not may_spill:
            failure = "it spills too"
        if failure:
            return [], f"{sized.site.name} ({failure})"
        if _recorded(kernel.facts) not in results:
            results.append(_recorded(kernel.facts))
    return results, ""
