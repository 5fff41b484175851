"""Judges what the compiler made of one op, given a spec."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from runners.iree.building import Kernel
from runners.iree.marks import ListedRule
from runners.iree.probes import Matches
from runners.iree.uses import Sized
from runners.verification import CheckedOp
from search_spaces.errors import InputError
from search_spaces.fields import Facts, Problem, describe
from search_spaces.shapes import DYNAMIC
from search_spaces.target import Target

SPILL_SLACK = 10
"""What is fused with a product moves its register count, so a few more spills are no change."""
ANY_LENGTH = 256
"""Stands for a dynamic size that was not given. No verdict depends on it."""


def verdict(
    op: CheckedOp,
    sized: Sized | None,
    rule: ListedRule | None,
    matches: Matches,
    kernel: Kernel,
    target: Target,
) -> CheckedOp:
    """The op with its facts, status and reason. `sized` is None for one that is no product."""
    op = replace(op, facts=kernel.facts)
    preset = sized.site.preset if sized else ""
    if kernel.error:
        return replace(op, status="error", reason=kernel.error)
    if rule is None:
        reason = sized.site.reason if sized else ""
        return replace(op, reason=f"it keeps {preset}" if preset else reason.partition(". ")[0])
    if preset:
        return replace(op, status="changed", reason=f"the rule overrides {preset}")
    if not matches.sets_schedule:
        return replace(op, status="no_schedule", reason="the rule matches, but sets no schedule")
    reason = _change(op, rule.expects) or _objection(op, sized, target)
    return replace(op, status="changed", reason=reason) if reason else op


def _change(op: CheckedOp, expects: Mapping[str, Any]) -> str:
    config = describe(op.config or {})
    if op.space and expects.get("config", config) != config:
        return f"the rule was written for {expects['config']}"
    differences = [_difference(op.facts, recorded) for recorded in expects.get("results", ())]
    return differences[0] if differences and all(differences) else ""


def _difference(facts: Facts, recorded: Mapping[str, Any]) -> str:
    changed = [name for name in ("dma_bits", "lds_bytes") if facts[name] != recorded.get(name)]
    if isinstance(spills := recorded.get("spills"), int) and facts["spills"] > spills + SPILL_SLACK:
        changed.append("spills")
    return ", ".join(f"{name} was {recorded.get(name)} and is {facts[name]}" for name in changed)


def _objection(op: CheckedOp, sized: Sized | None, target: Target) -> str:
    """A rule that only repeats the default is no worse than none."""
    if sized is None or op.config in (None, sized.site.default_config):
        return ""
    problem = op.problem or _at_any_size(sized)
    if problem is None or op.config is None:
        return ""
    return sized.site.kind.objection(problem, target, op.config, op.facts)


def _at_any_size(sized: Sized) -> Problem | None:
    form = sized.site.form
    if form is None:
        return None
    try:
        return sized.site.kind.problem(
            form, [ANY_LENGTH if n == DYNAMIC else n for n in form.loops]
        )
    except InputError:
        return None
