"""Compiles a workload with a tuning spec, and says which rule took each op and what came out."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from runners.mma.iree import compiler
from runners.mma.iree.building import Built, build, objection, spec_flag
from runners.mma.iree.lowering import read_config
from runners.mma.iree.models import Dispatch, dispatches, is_model, why_no_problem
from runners.mma.iree.parsing import ask, parsable, parsed
from runners.mma.iree.products import canonical
from runners.mma.iree.texts import PLACEHOLDER, module_text
from runners.verification import CheckedOp, Verification, Workload
from search_spaces.errors import InputError, NoResultError, at
from search_spaces.fields import Facts, describe
from search_spaces.mma.space import MmaSpace
from search_spaces.target import Target

SPILL_SLACK = 10
"""What is fused with a product moves its register count, so a few more spills are no change."""
SPACE = MmaSpace()
log = logging.getLogger("autotune")


@dataclass(frozen=True)
class _Rule:
    name: str
    mark: str
    expects: Mapping[str, Any]


def _read_spec(spec: Path, target: Target, probe: Path) -> list[_Rule]:
    (answer,) = ask("rules", [spec], probe=str(probe))
    stamped = re.search(rb'autotune\.compiler = "([\w.]+)"', spec.read_bytes())
    if "error" in answer and stamped and stamped[1].decode() != compiler.version():
        raise NoResultError(
            f"{spec} was verified with IREE {stamped[1].decode()}, and IREE {compiler.version()} "
            f"cannot parse it: {answer['error']}. Write it again with `autotune run`."
        )
    if not parsed(answer)["rules"]:
        raise InputError("it is no tuning spec: it has no transform.foreach_match.")
    if answer["target"] not in (None, target.name):
        log.warning("%s was tuned for %s, not %s.", spec, answer["target"], target.name)
    return [_Rule(**each) for each in answer["rules"]]


def _dispatches(workload: Workload, target: Target, folder: Path) -> list[Dispatch]:
    if is_model(workload.path):
        return dispatches(workload.path, target, folder)
    named = workload.problems()
    products = {f"p{i}": canonical(p, target.fields["arch"]) for i, (_, p) in enumerate(named)}
    (source := folder / "workload.mlir").write_text(module_text(products))
    return [
        replace(each, name=named[int(each.name[1:].partition("_")[0])][0])
        for each in dispatches(source, target, folder)
    ]


def _difference(facts: Facts, recorded: Mapping[str, Any]) -> str:
    changed = [name for name in ("dma_bits", "lds_bytes") if facts[name] != recorded.get(name)]
    if isinstance(spills := recorded.get("spills"), int) and facts["spills"] > spills + SPILL_SLACK:
        changed.append("spills")
    return ", ".join(f"{name} was {recorded.get(name)} and is {facts[name]}" for name in changed)


def _change(op: CheckedOp, expects: Mapping[str, Any], target: Target) -> str:
    if op.problem and expects.get("config", describe(op.config or {})) != describe(op.config or {}):
        return f"the rule was written for {expects['config']}"
    differences = [_difference(op.facts, recorded) for recorded in expects.get("results", ())]
    if differences and all(differences):
        return differences[0]
    return objection(op.problem, target, op.config, op.facts) if op.problem and op.config else ""


def _ops(dispatch: Dispatch, rule: _Rule | None, built: Built, target: Target) -> list[CheckedOp]:
    common = CheckedOp(
        name=dispatch.name, problem=None, rule=rule.name if rule else None, facts=built.facts
    )
    ops = []
    for site in dispatch.sites:
        if (reason := why_no_problem(site, {})) or site.product is None:
            ops.append(replace(common, reason=reason.partition(". ")[0]))
        else:
            config = read_config(site.product, built.configured)
            problem = SPACE.problem(site.product.problem({}))
            ops.append(replace(common, problem=problem, config=config))
    if built.error:
        return [replace(op, status="error", reason=built.error) for op in ops or [common]]
    return [
        replace(op, status="changed", reason=change)
        if rule and (change := _change(op, rule.expects, target))
        else op
        for op in ops or [common]
    ]


def _check(
    dispatch: Dispatch, spec: Path, probe: Path, rules: Sequence[_Rule], target: Target
) -> tuple[list[CheckedOp], list[str]]:
    """Its ops, and every rule that matches one. What is compiled is the spec itself, unmarked."""
    flags = (*compiler.target_flags(target), "--compile-to=executable-configurations")
    marked = compiler.compile_file(dispatch.path, *flags, spec_flag(probe))
    marks = set(re.findall(r"autotune_matches_\d+", marked.stdout))
    matching = [rule for rule in rules if rule.mark in marks]
    if marked.ok and not matching and not dispatch.sites:
        return [], []
    built = build(dispatch.path, target, spec_flag(spec))
    if not marked.ok and not built.error:
        built = replace(built, error=f"cannot tell what matches: {compiler.failure(marked)}")
    ops = _ops(dispatch, next(iter(matching), None), built, target)
    return ops, [rule.name for rule in matching]


def check_spec(spec: Path, target: Target, workload: Workload, jobs: int) -> Verification:
    version = compiler.version()
    with compiler.scratch() as folder, compiler.scratch() as spec_folder:
        probe = spec_folder / "probe.ir"
        with at(spec):
            spec = parsable(spec, spec_folder)
            rules = _read_spec(spec, target, probe)
        checked = Parallel(jobs, prefer="threads")(
            delayed(_check)(each, spec, probe, rules, target)
            for each in _dispatches(workload, target, folder)
        )
    matched = {name for _, names in checked for name in names}
    first = {names[0] for _, names in checked if names}
    names = [rule.name for rule in rules if rule.name != PLACEHOLDER]
    return Verification(
        space=SPACE.name,
        compiler=f"IREE {version}",
        ops=[op for ops, _ in checked for op in ops],
        unmatched=[name for name in names if name not in matched],
        shadowed=[name for name in names if name in matched - first],
    )
