"""Tells a user what a spec really holds: its coverage, and each problem's result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from autotune._builtin._iree.choosing import EvidenceOf, default_of
from autotune._builtin._iree.proving import Choice
from autotune._builtin._iree.splitting import Split, Splitting
from autotune._core.context import Context
from autotune._core.records import key
from autotune._core.results import Result, RunReport, Skipped
from runners.coverage import MISSED, Coverage, CoveredOp
from runners.iree import covering
from runners.iree.uses import Sized
from runners.objective import TIME
from runners.runner import Trust
from search_spaces.fields import Config, Problem

NO_MATRIX_DEFAULT = "IREE's default uses no matrix instruction here, so no speed-up is given."
SHARED = "One schedule serves all the sizes of a dynamic op. It is the best over them together."


@dataclass(frozen=True)
class Fate:
    """What became of a site."""

    sized: Sized
    state: str
    config: Config | None
    reason: str


def fates(sites: Sequence[Sized], choices: Sequence[Choice], arch: str) -> list[Fate]:
    chosen = {id(sized): choice for choice in choices for sized in choice.group.sites}
    found = []
    for sized in sites:
        if choice := chosen.get(id(sized)):
            found.append(Fate(sized, choice.state, choice.config, choice.note))
        else:
            other = MISSED, 'only a study of space "mma" tunes every op of a model'
            state, reason = covering.why_untunable(sized, arch) or other
            found.append(Fate(sized, state, None, reason))
    return found


def coverage_of(
    every: Sequence[Fate],
    contexts: Mapping[str, Context],
    evidence_of: EvidenceOf,
    splitting: Splitting,
) -> Coverage:
    trusts: list[Trust] = []

    def cost(problem: Problem, config: Config) -> float | None:
        evidence = evidence_of(problem)
        tally = evidence.usable.get(key(config))
        space = contexts[next(iter(contexts))].space
        if not tally or evidence.objective.name != TIME or evidence.source.unit(space) != "us":
            return None
        trusts.append(evidence.source.trust)
        return tally.value

    ops = []
    for fate in every:
        sized, context = fate.sized, contexts.get(fate.sized.site.kind.space.name)
        default = default_of(sized, context) if context else None
        if fate.config is None:
            ops.append(covering.left(sized, fate.state, fate.reason, default, cost))
            continue
        op = covering.reached(sized, fate.config, default, cost)
        if context and (split := splitting.of(sized)):
            op = _with_split(op, sized, split, context)
            trusts.append(Trust.MODEL)
        ops.append(op)
    target = splitting.survey.target.name
    return Coverage.of(target, ops, min(trusts, default=Trust.MODEL).evidence)


def _with_split(op: CoveredOp, sized: Sized, split: Split, context: Context) -> CoveredOp:
    """The default is then the whole GEMM's. The model costs both sides, so that they compare."""
    kind, model = sized.site.kind, context.plugin.runner("model")
    calls, default = sum(use.count for use in sized.runs), context.baseline(split.whole)
    before = kind.estimate(model, split.whole, context.target, default) if default else None
    return replace(op, time_before=before and before * calls, repeats_default=False)


def as_kept(
    report: RunReport,
    every: Sequence[Fate],
    context: Context,
    evidence_of: EvidenceOf,
    splitting: Splitting,
) -> RunReport:
    """Each result becomes what the spec gives its problem, which need not be the winner."""
    by_problem: dict[str, list[Fate]] = defaultdict(list)
    for each in every:
        if each.sized.site.kind.space.name == report.space and not each.sized.why_no_problem:
            for use in each.sized.uses:
                by_problem[key(each.sized.problem(use))].append(each)
    results, skipped = [], list(report.skipped)
    for result in report.results:
        # Of several ops that pose one problem, one that has no rule speaks for it.
        fate = min(by_problem[key(result.problem)], key=lambda f: bool(f.config), default=None)
        kept = fate and _kept(result, fate, context, evidence_of, splitting.of(fate.sized))
        if kept:
            results.append(kept)
            continue
        reason = fate.reason if fate else "IREE dispatches no product for it"
        reason = f"The spec has no entry for it: {reason or 'it has no cost at this size'}."
        skipped.append(
            Skipped(target=result.target, problem=result.problem, name=result.name, reason=reason)
        )
    return replace(report, results=results, skipped=skipped)


def _kept(
    result: Result, fate: Fate, context: Context, evidence_of: EvidenceOf, split: Split | None
) -> Result | None:
    evidence, default = evidence_of(result.problem), default_of(fate.sized, context)
    config = fate.config or default
    tally = evidence.usable.get(key(config))
    if config is None or tally is None:
        return None
    notes = []
    if config != result.config:
        baseline, objective = result.baseline, evidence.objective
        own = context.result(
            result.problem, evidence.source, config, tally.value, baseline, objective
        )
        result = replace(own, name=result.name)
    if fate.config is None:
        notes.append(f"It has no entry: {fate.reason}.")
    elif fate.reason:
        notes.append(f"{fate.reason[0].upper()}{fate.reason[1:]}.")
    if fate.config and len({use.loops for use in fate.sized.uses}) > 1:
        notes.append(SHARED)
    if fate.config and default is None and not fate.sized.dispatch.error:
        notes.append(NO_MATRIX_DEFAULT)
    if split:
        result = replace(result, baseline=None, speedup_low=None, speedup_high=None)
        result = replace(result, speedup_basis="")
        notes.append(f"Its batch is {split.slices} slices of K, which another dispatch adds up.")
    return replace(result, notes=(*result.notes, *notes))
