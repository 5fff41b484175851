"""The format `mlir`: an IREE tuning spec of exact entries, then range rules."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from autotune._builtin._iree.choosing import EvidenceOf
from autotune._builtin._iree.proving import Choice
from autotune._builtin._iree.range_rules import RangeRule, quality
from autotune._builtin._iree.survey import GUESSES, Survey
from autotune._core.records import key
from runners.coverage import Coverage
from runners.iree import compiler
from runners.iree.flags import SPEC_FLAG, chip_flags, portable_flags
from runners.iree.texts import SpecRule, spec_text
from search_spaces.fields import describe
from search_spaces.shapes import DYNAMIC

log = logging.getLogger("autotune")


def _exact_rule(choice: Choice, evidence_of: EvidenceOf) -> SpecRule:
    group, config = choice.group, choice.config
    assert config
    space, rule = group.context.space, choice.rule
    comments = [f"{group.sites[0].site.name}: {space.summarize_config(config)}"]
    for problem, _ in group.problems:
        evidence = evidence_of(problem)
        ours, theirs = (evidence.usable.get(key(each)) for each in (config, group.default))
        if ours:
            cost = f"{ours.value:.4g} {evidence.source.unit(space, evidence.objective.name)}"
            cost += f" against the default's {theirs.value:.4g}" if theirs else ""
            shown = space.summarize_problem(problem)
            comments.append(f"{shown}: {cost}, {evidence.source.trust.evidence}")
    written = group.kind.read_config(group.form, " ".join(rule.attributes.values()))
    results = {"results": choice.results} if choice.results else {}
    return replace(rule, expects={"config": describe(written or {}), **results}, comments=comments)


def _distinct_names(rules: Sequence[SpecRule]) -> Iterator[SpecRule]:
    uses: Counter[str] = Counter()
    for rule in rules:
        uses[rule.name] += 1
        yield replace(rule, name=re.sub(r"_form1$", "", f"{rule.name}_form{uses[rule.name]}"))


def _commands(survey: Survey, name: str) -> list[str]:
    lines = [
        " ".join(["iree-import-onnx", path.name, *model.source.import_flags, "-o MODEL.mlir"])
        for path, model in survey.models.items()
        if model.source.is_imported
    ]
    flags = [*chip_flags(survey.target), *portable_flags(survey.target), f"{SPEC_FLAG}={name}"]
    return [f"  {line}" for line in (*lines, " ".join(["iree-compile MODEL.mlir", *flags]))]


def spec_of(
    survey: Survey,
    choices: Sequence[Choice],
    evidence_of: EvidenceOf,
    *,
    name: str,
    coverage: Coverage,
    ranges: Sequence[RangeRule],
) -> str:
    # A dynamic size's rule comes after those of static ops, which it might otherwise take.
    ruled = [choice for choice in choices if choice.config and not choice.is_by_range]
    ruled.sort(key=lambda choice: choice.group.form.loops.count(DYNAMIC))
    exact = [_exact_rule(choice, evidence_of) for choice in ruled]
    compiled = sum(bool(choice.results) for choice in ruled)
    report = [f"{len(exact)} exact entries ({compiled} compiled) and {len(ranges)} range rules."]
    report += [quality(choices, ranges, evidence_of)] if ranges else []
    log.warning("%s: %s", name, report[0])
    spaces = dict.fromkeys(choice.group.context.space for choice in ruled)
    header = [
        f"An IREE tuning spec for {survey.target.name}, written by autotune. Use it so:",
        *_commands(survey, name),
        "The first rule that matches an op gives its schedule. Other ops keep the default.",
        *(space.config_legend for space in spaces),
        *report,
        *([f"For an ONNX model, {GUESSES}."] if survey.is_guessed else []),
        *coverage.summary(),
        *(f"{op.name} keeps its default: {op.reason}." for op, _ in coverage.left_out()),
        *(f"{each.group.sites[0].site.name}: {each.note}." for each in ruled if each.note),
    ]
    stamp: dict[str, object] = {"target": survey.target.name}
    if compiled and compiler.is_installed():
        stamp["compiler"] = compiler.version()
    if flags := portable_flags(survey.target):
        stamp["flags"] = flags
    return spec_text(list(_distinct_names([*exact, *(r.rule for r in ranges)])), header, **stamp)
