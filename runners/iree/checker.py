"""Compiles a workload with a tuning spec, and says which rule took each op and what came out."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from runners.coverage import KEPT, MISSED, Coverage, CoveredOp
from runners.iree import compiler, covering
from runners.iree.building import Built, Kernel, build, configure, functions_in, spec_flag, symbol
from runners.iree.kinds import OpKind
from runners.iree.listing import size_notes
from runners.iree.marks import ListedRule
from runners.iree.models import Model, compiled_dispatch, is_model, read_model
from runners.iree.parsing import parsable
from runners.iree.probes import Matches, matches_in, write_probe
from runners.iree.sites import Dispatch
from runners.iree.texts import PLACEHOLDER
from runners.iree.uses import Sized, sized_problem, sized_sites
from runners.iree.verdicts import verdict
from runners.runner import Runner
from runners.verification import CheckedOp, Verification, Workload
from search_spaces.errors import InputError, at
from search_spaces.fields import Config, Problem
from search_spaces.target import Target

Estimators = Mapping[OpKind[Any], Runner]
SECONDS_A_DISPATCH = 10
log = logging.getLogger("autotune")


@dataclass(frozen=True)
class _Checked:
    op: CheckedOp
    matching: Sequence[ListedRule]
    covered: CoveredOp | None = None


@dataclass(frozen=True)
class _Check:
    spec: Path
    probe: Path
    rules: Sequence[ListedRule]
    target: Target
    estimators: Estimators

    def dispatch(
        self, dispatch: Dispatch, sites: Sequence[Sized], whole: Built | None
    ) -> list[_Checked]:
        """What is compiled to the end is the spec itself, unmarked. `whole` may hold it already."""
        assert dispatch.path
        marked = configure(dispatch.path, self.target, spec_flag(self.probe))
        functions = functions_in(marked.stdout)
        everywhere = matches_in(marked.stdout, self.rules)
        if marked.ok and not everywhere.rules and not sites:
            return []
        if whole and sites and not whole.error:
            built = whole
        else:
            built = build(dispatch.path, self.target, spec_flag(self.spec))
        if not marked.ok and not built.error:
            built = replace(built, error=f"cannot tell what matches: {compiler.failure(marked)}")
        if not sites:
            rule = next(iter(everywhere.rules), None)
            op = CheckedOp(name=dispatch.name, problem=None, rule=rule.name if rule else None)
            op = verdict(op, None, rule, everywhere, built.kernel(), self.target)
            return [_Checked(op, everywhere.rules)]
        return [
            self._site(
                sized,
                matches_in(functions.get(symbol(sized.site.function), marked.stdout), self.rules),
                built.kernel(sized.site.function),
            )
            for sized in sites
        ]

    def _site(self, sized: Sized, matches: Matches, kernel: Kernel) -> _Checked:
        site = sized.site
        rule = next((r for r in matches.rules if not (site.preset and r.is_guarded)), None)
        op = CheckedOp(
            name=site.name if sized.posed else site.function,
            space=site.kind.space.name,
            problem=None if sized.why_no_problem else sized.problem(sized.uses[0]),
            rule=rule.name if rule else None,
            config=site.kind.read_config(site.form, kernel.configured) if site.form else None,
        )
        op = verdict(op, sized, rule, matches, kernel, self.target)
        return _Checked(op, matches.rules, self._covered(sized, op))

    def _covered(self, sized: Sized, op: CheckedOp) -> CoveredOp:
        site, kind = sized.site, sized.site.kind

        def cost(problem: Problem, config: Config) -> float | None:
            return kind.estimate(self.estimators[kind], problem, self.target, config)

        if op.rule and op.status in ("ok", "changed"):
            return covering.reached(sized, op.config, site.default_config, cost)
        state, reason = MISSED, op.reason if op.status != "ok" else "no rule matches it"
        if op.status == "ok" and (why := covering.why_untunable(sized, self.target.fields["arch"])):
            is_only_unsized = not sized.uses and why[1] == sized.why_no_problem and site.form
            state, reason = (state, reason) if is_only_unsized else why
        elif op.status == "ok" and site.has_matrix_default and not kind.trusts_estimates:
            spills = op.facts["spills"]
            state, reason = KEPT, covering.SOUND_DEFAULT
            reason = covering.spilling_default(spills) if spills else reason
        return covering.left(sized, state, reason, site.default_config, cost)

    def whole(self, model: Model, timeout: float) -> Built:
        with compiler.scratch() as folder:
            flags = (spec_flag(self.spec), "-o", str(folder / "model.vmfb"))
            return build(model.source.path, self.target, *flags, timeout=timeout)


def _problem_sites(
    workload: Workload, target: Target, estimators: Estimators, folder: Path, jobs: int
) -> list[Sized]:
    kinds = {kind.space.name: kind for kind in estimators}
    posed = workload.problems()
    dispatches = Parallel(jobs, prefer="threads")(
        delayed(compiled_dispatch)(kinds[p.space], p.name, p.problem, target, folder / str(number))
        for number, p in enumerate(posed)
    )
    return [sized_problem(d, p.problem, p.count) for d, p in zip(dispatches, posed, strict=True)]


def check_spec(
    spec: Path, target: Target, workload: Workload, jobs: int, estimators: Estimators
) -> Verification:
    version, model = compiler.version(), None
    with compiler.scratch() as folder:
        with at(spec):
            spec, probe = parsable(spec, folder), folder / "probe.ir"
            check = _Check(spec, probe, write_probe(spec, probe, target), target, estimators)
        if not is_model(workload.path):
            sites = _problem_sites(workload, target, estimators, folder, jobs)
            dispatches = [sized.dispatch for sized in sites]
        else:
            model = read_model(workload.path, target, list(estimators), jobs)
            if model.failure:
                raise InputError(f"{workload.path}: IREE cannot dispatch it: {model.failure}.")
            sites, dispatches = sized_sites(model, workload.every_dims), list(model.dispatches)
            for note in size_notes(model, sites, workload.every_dims[0], list(estimators)):
                log.warning("%s: %s", workload.path, note)
        # One compile serves every dispatch. If it fails or hangs, each is then compiled alone.
        patience = compiler.TIMEOUT_S + SECONDS_A_DISPATCH * len(dispatches)
        whole = check.whole(model, patience) if model and model.is_whole else None
        each_dispatch = Parallel(jobs, prefer="threads")(
            delayed(check.dispatch)(each, [s for s in sites if s.dispatch is each], whole)
            for each in dispatches
        )
        checked = [each for found in each_dispatch for each in found]
        is_sound = all(each.op.status != "error" for each in checked)
        if model and whole and whole.error and is_sound:
            whole = check.whole(model, compiler.WHOLE_MODEL_TIMEOUT_S)
    matched = {rule.name for each in checked for rule in each.matching}
    applied = {each.op.rule for each in checked}
    names = [rule.name for rule in check.rules if rule.name != PLACEHOLDER]
    covered = [each.covered for each in checked if each.covered]
    timed = {s.site.kind for s, op in zip(sites, covered, strict=True) if op.time_after}
    trusts = (estimators[kind].trust for kind in timed or estimators)
    return Verification(
        space=next(iter(estimators)).space.name,
        compiler=f"IREE {version}",
        ops=[each.op for each in checked],
        unmatched=[name for name in names if name not in matched],
        shadowed=[name for name in names if name in matched - applied],
        is_empty=not names,
        compiled_whole=whole is not None and is_sound,
        whole_error=whole.error if whole and is_sound else "",
        coverage=Coverage.of(target.name, covered, min(trusts).evidence),
    )
