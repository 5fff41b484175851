"""A study's way through IREE: from its workload's dispatches to one spec for all their spaces."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from joblib import Parallel, delayed

from autotune._builtin._iree import outcomes
from autotune._builtin._iree.choosing import EvidenceOf, Group, finalists, grouped
from autotune._builtin._iree.kinds import FORMAT, RUNNER, op_kinds
from autotune._builtin._iree.proving import Choice, choose
from autotune._builtin._iree.range_rules import with_range_rules
from autotune._builtin._iree.splitting import Splitting, renamed, split_k
from autotune._builtin._iree.survey import Survey, survey
from autotune._builtin._iree.tuning_spec import spec_of
from autotune._core import registry
from autotune._core.context import Context
from autotune._core.records import Entry, key
from autotune._core.results import RunReport, Skipped
from autotune._evidence.weighing import Evidence
from autotune._search import phases
from autotune._search.tuning import Tuning
from autotune._study.builds import BuildRequest, Delivery, Part, TunedPart
from autotune._study.entries import merged
from autotune._tables.emit.outputs import Tuned
from runners.coverage import TUNED, Coverage
from runners.iree import covering
from runners.iree.flags import user_flags
from runners.iree.kinds import OpKind
from runners.iree.models import assumed_dispatch
from runners.iree.uses import Sized, sized_problem
from search_spaces.errors import InputError, NoResultError
from search_spaces.fields import Config, Problem
from search_spaces.heuristic import Heuristic, Parameters
from search_spaces.target import Target

log = logging.getLogger("autotune")


@dataclass(frozen=True)
class IreeBuild:
    parts: Sequence[Part]
    splitting: Splitting
    writes_spec: bool
    jobs: int

    def deliver(
        self, tuned: Sequence[TunedPart], *, stem: str, max_rules: int, may_evaluate: bool
    ) -> Delivery:
        found = self.splitting.survey
        reports = [_with_presets(part.report, found) for part in tuned]
        if not self.writes_spec:
            return Delivery(files={}, reports=reports, coverage=None)
        tunings = [part.tuning for part in tuned]
        groups = {tuning.context.space.name: _groups(found, tuning.context) for tuning in tunings}
        for tuning in tunings:
            if may_evaluate or tuning.evaluator.runner.policy.predicts:
                _evaluate_finalists(tuning, groups[tuning.context.space.name])
        evidence = {key(e.problem): t.evidence(e.problem) for t in tunings for e in t.entries}

        def evidence_of(problem: Problem) -> Evidence:
            return evidence[key(problem)]

        every_group = [group for own in groups.values() for group in own]
        contexts = {tuning.context.space.name: tuning.context for tuning in tunings}
        choices = _choices(every_group, evidence_of, found.target, self.jobs)
        files, fates, coverage = _written(
            self.splitting, choices, contexts, evidence_of, stem=stem, max_rules=max_rules
        )
        reports = [
            outcomes.as_kept(report, fates, contexts[report.space], evidence_of, self.splitting)
            for report in reports
        ]
        return Delivery(files=files, reports=reports, coverage=coverage)


def _written(
    splitting: Splitting,
    choices: Sequence[Choice],
    contexts: Mapping[str, Context],
    evidence_of: EvidenceOf,
    *,
    stem: str,
    max_rules: int,
) -> tuple[dict[str, str], list[outcomes.Fate], Coverage]:
    """The files, what they make of each site, and how much they reach."""
    name, split_name = f"{stem}.mlir", f"{stem}_split.mlir"
    found = renamed(splitting.survey, split_name)
    choices, ranges = with_range_rules(choices, found.sites, evidence_of, max_rules)
    fates = outcomes.fates(found.sites, choices, found.target.fields["arch"])
    coverage = outcomes.coverage_of(fates, contexts, evidence_of, splitting)
    text = spec_of(found, choices, evidence_of, name=name, coverage=coverage, ranges=ranges)
    return {name: text} | ({split_name: splitting.text} if splitting.text else {}), fates, coverage


def begin_build(request: BuildRequest) -> IreeBuild | None:
    """None for a study that needs nothing of the compiler."""
    context, kinds = request.context, op_kinds()
    kind, writes_spec = kinds[context.space.name], FORMAT in request.formats
    if context.options.get("split_k") and not writes_spec:
        raise InputError(f'split_k is carried out by a spec. Add "{FORMAT}" to table.formats.')
    compiles = request.verifier or request.runner.name == RUNNER or user_flags(context.target)
    if not (writes_spec or compiles):
        return None
    found = survey(request, kind, list(kinds.values()))
    splitting = Splitting(found, {})
    if context.options.get("split_k"):
        splitting = split_k(found, request, kind, list(kinds.values()))
    found = splitting.survey
    own = _part_context(context, found, kind, request.has_own_baseline)
    parts = [
        Part(
            context=own,
            entries=_entries(found, kind),
            runner=request.runner,
            verifier=request.verifier,
        )
    ]
    if writes_spec and kind.space.name == next(iter(kinds)):
        others = (_other_part(request, found, each) for each in kinds.values() if each != kind)
        parts += [part for part in others if part.entries]
    return IreeBuild(parts, splitting, writes_spec, request.jobs)


def _other_part(request: BuildRequest, found: Survey, kind: OpKind[Any]) -> Part:
    """It is timed if the study's own space is timed through IREE, and else estimated."""
    plugin = registry.load(kind.space.name)
    context = _part_context(Context.of(plugin, request.context.target), found, kind, False)
    entries = _entries(found, kind)
    is_compiled = request.runner.name == RUNNER and entries
    runner = plugin.runner(RUNNER, request.runner_settings) if is_compiled else plugin.runner()
    verifier = plugin.verifier() if plugin.verifier and request.verifier else None
    return Part(context=context, entries=entries, runner=runner, verifier=verifier)


def _posing(sites: Sequence[Sized], kind: OpKind[Any]) -> list[Sized]:
    return [sized for sized in sites if sized.site.kind == kind and not sized.why_no_problem]


def _entries(found: Survey, kind: OpKind[Any]) -> list[Entry]:
    listed = {key(entry.problem): entry.name for entry in found.listed}
    return merged(
        Entry(sized.problem(use), listed.get(key(sized.problem(use)), sized.site.name), use.count)
        for sized in _posing([*found.sites, *found.removed], kind)
        for use in sized.runs or sized.uses
        if use.count and not sized.site.preset
    )


def _part_context(
    context: Context, found: Survey, kind: OpKind[Any], has_own_baseline: bool
) -> Context:
    """Its baseline is what the compiler chose, and the spec is left for the build to write."""
    plugin = replace(context.plugin, writers={FORMAT: lambda _: {}})
    defaults: dict[str, Config | None] = {}
    for sized in _posing(found.sites, kind):
        if sized.site.default and not sized.site.preset:
            for use in sized.uses:
                defaults.setdefault(key(sized.problem(use)), sized.site.default_config)
    copy = context.heuristic
    if has_own_baseline or copy is None:
        return replace(context, plugin=plugin)

    def chosen(problem: Problem, target: Target, parameters: Parameters) -> Config | None:
        name = key(problem)
        return defaults[name] if name in defaults else copy.rule(problem, target, parameters)

    return replace(context, plugin=plugin, heuristic=Heuristic(copy.name, copy.parameters, chosen))


def _with_presets(report: RunReport, found: Survey) -> RunReport:
    kind = op_kinds()[report.space]
    skipped = [
        Skipped(
            target=found.target.name,
            problem=sized.problem(sized.uses[0]),
            name=sized.site.name,
            reason=f"Its baseline is {sized.site.preset}, which it keeps.",
        )
        for sized in _posing(found.sites, kind)
        if sized.site.preset
    ]
    return replace(report, skipped=[*report.skipped, *skipped])


def _groups(found: Survey, context: Context) -> list[Group]:
    arch, name = found.target.fields["arch"], context.space.name
    own = (sized for sized in found.sites if sized.site.kind.space.name == name)
    return grouped((sized for sized in own if not covering.why_untunable(sized, arch)), context)


def _evaluate_finalists(tuning: Tuning, groups: Sequence[Group]) -> None:
    wanted: Mapping[str, list[Config]] = defaultdict(list)
    for group in groups:
        configs = finalists(group, tuning.evidence)
        for problem, _ in group.problems:
            wanted[key(problem)].extend(configs)
    if any(wanted.values()):
        phases.compare(tuning, lambda problem: wanted[key(problem)])


def _choices(
    groups: Sequence[Group], evidence_of: EvidenceOf, target: Target, jobs: int
) -> list[Choice]:
    work = (delayed(choose)(group, evidence_of, target) for group in groups)
    choices: list[Choice] = Parallel(jobs, prefer="threads")(work)
    ruled = [choice.group for choice in choices if choice.config]

    def shielded(choice: Choice) -> Choice:
        """An op that another's rule would take gets one of its own, which repeats its default."""
        group = choice.group
        rivals = (each for each in ruled if each.kind == group.kind)
        if choice.config or not any(group.kind.also_matches(r.form, group.form) for r in rivals):
            return choice
        return Choice(group, TUNED, group.default) if group.default else choice

    return list(map(shielded, choices))


def write_spec(tuned: Tuned) -> dict[str, str]:
    """From stored results alone, with each problem taken as its plainest op."""
    context, kind = tuned.context, op_kinds()[tuned.context.space.name]
    evidence = {key(case.entry.problem): case.evidence for case in tuned.cases}
    sites = []
    for entry in (case.entry for case in tuned.cases):
        name = entry.name or context.space.summarize_problem(entry.problem)
        dispatch = assumed_dispatch(kind, name, entry.problem, context.target)
        sites.append(sized_problem(dispatch, entry.problem, entry.count))
    found = Survey(target=context.target, models={}, listed=(), sites=sites)

    def evidence_of(problem: Problem) -> Evidence:
        return evidence[key(problem)]

    choices = _choices(_groups(found, context), evidence_of, context.target, 1)
    contexts = {context.space.name: context}
    files, _, coverage = _written(
        Splitting(found, {}),
        choices,
        contexts,
        evidence_of,
        stem=tuned.stem,
        max_rules=tuned.max_rules,
    )
    for op, _ in coverage.left_out():
        log.warning("%s keeps its default: %s.", op.name, op.reason)
    if not coverage.reached:
        raise NoResultError("no problem gets a rule, so the spec would be empty.")
    return files
