"""The format `mlir`: an IREE tuning spec of exact entries, then range rules."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from autotune._builtin.mma.spec_entries import SpecEntry, exact_entries
from autotune._core.context import Context
from autotune._core.records import key
from autotune._tables.emit.outputs import Tuned
from autotune._tables.learn.learning import in_order
from autotune._tables.learn.rules import fit_rules
from autotune._tables.scoring import geometric_mean, pick
from autotune._tables.table import Limits
from runners.mma.iree.products import ROLE_NAMES, canonical
from runners.mma.iree.ranges import FEATURES, ranges_for
from runners.mma.iree.texts import SpecRule, spec_text
from runners.mma.iree.trimming import trimmed
from search_spaces.configs import Configs
from search_spaces.fields import Config, Problem

log = logging.getLogger("autotune")


def _exact_rules(tuned: Tuned, entries: Sequence[SpecEntry]) -> Iterator[SpecRule]:
    space, lanes = tuned.context.space, tuned.context.target.fields["subgroup_size"]
    seen = set()
    for entry in entries:
        # A 1x1 convolution and its GEMM are one op to IREE.
        if entry.config is None or entry.product in seen:
            continue
        seen.add(entry.product)
        problem, evidence = entry.case.entry.problem, entry.case.evidence
        costs = f"{evidence.usable[key(entry.config)].cost:.4g} {space.unit}"
        if evidence.baseline:
            costs += f" against the default's {evidence.baseline.cost:.4g}"
        comments = [
            f"{entry.case.entry.name} {space.summarize_problem(problem)}".strip(),
            f"{space.summarize_config(entry.config)}: {costs}, {evidence.source.trust.evidence}",
        ]
        name = "{kind}_{batch}x{m}x{n}x{k}_{dtype}_{layout}".format(**problem).replace(
            "_1x", "_", 1
        )
        yield SpecRule(name, entry.product, entry.config, lanes, {}, entry.results, comments)


def _predicted_speedup(context: Context, config: Config, problem: Problem) -> float:
    """By the cost model, over the built-in copy of IREE's heuristic. It is 1 for want of either."""
    model, default = (
        context.plugin.model,
        context.space.heuristics[0].choose(problem, context.target),
    )
    if model is None or default is None:
        return 1.0
    ours, theirs = model.predict(problem, context.target, Configs.from_rows([config, default]))
    return float(theirs / ours)


def _range_rules(tuned: Tuned, entries: Sequence[SpecEntry]) -> Iterator[SpecRule]:
    """A matcher names the types and the indexing, so a rule is written for each that it covers."""
    context, arch = tuned.context, tuned.context.target.fields["arch"]
    plain = [
        entry
        for entry in entries
        if entry.config
        and entry.case.entry.problem["kind"] == "gemm"
        and entry.product == canonical(entry.case.entry.problem, arch)
    ]
    if len(plain) < 2:
        return
    forms = defaultdict(list)
    for entry in plain:
        forms[entry.product.maps, entry.product.elements].append(entry.case.entry.problem)
    cases = [entry.case for entry in plain]
    rules = fit_rules(context, in_order(cases), Limits(tuned.max_rules), features=FEATURES).rules()
    problems = [case.entry.problem for case in cases]
    defaults = [entry.product for entry in entries if entry.config is None]
    for number, learned in enumerate(rules, 1):
        for alike in forms.values():
            widest = ranges_for(learned.when, alike, problems)
            speedup = partial(_predicted_speedup, context, learned.config)
            if not (ranges := widest and trimmed(widest, alike, speedup)):
                continue
            name = "range{}_{dtype}_{layout}".format(number, **alike[0]) + "_batched" * (
                "b" in ranges
            )
            bounds = (
                f"{ROLE_NAMES[role]} {r.low} to {r.high}" + f" by {r.multiple}" * (r.multiple > 1)
                for role, r in ranges.items()
            )
            rule = SpecRule(
                name,
                canonical(alike[0], arch),
                learned.config,
                context.target.fields["subgroup_size"],
                ranges,
                comments=[", ".join(bounds), context.space.summarize_config(learned.config)],
            )
            if not any(map(rule.matches, defaults)):
                yield rule


def _quality(context: Context, entries: Sequence[SpecEntry], rules: Sequence[SpecRule]) -> float:
    """The share of the best speed. The ops of one problem divide its count among them."""
    ops = Counter(key(entry.case.entry.problem) for entry in entries)
    weighted = []
    for entry in entries:
        config = next((rule.config for rule in rules if rule.matches(entry.product)), None)
        weight = entry.case.entry.count / ops[key(entry.case.entry.problem)]
        weighted.append((pick(context, entry.case, None, config).share, weight))
    return geometric_mean(weighted) or 0


def _distinct_names(rules: Sequence[SpecRule]) -> Iterator[SpecRule]:
    uses: dict[str, int] = defaultdict(int)
    for rule in rules:
        uses[rule.name] += 1
        yield replace(rule, name=re.sub(r"_form1$", "", f"{rule.name}_form{uses[rule.name]}"))


def write_spec(tuned: Tuned) -> dict[str, str]:
    if not tuned.cases:
        return {}
    space, target, entries = tuned.context.space, tuned.context.target, exact_entries(tuned)
    exact, ranges = list(_exact_rules(tuned, entries)), list(_range_rules(tuned, entries))
    written, ranged, default = (
        _quality(tuned.context, entries, rules) for rules in (exact + ranges, ranges, [])
    )
    facts = (each for case in tuned.cases for each in case.evidence.verified.values())
    compilers = sorted({each["compiler"] for each in facts if "compiler" in each})
    compiled = sum(bool(rule.results) for rule in exact)
    evidence = tuned.table.evidence + ", unvalidated" * (not tuned.table.validated)
    report = [
        f"{len(exact)} exact entries ({compiled} compiled) and {len(ranges)} range rules.",
        f"Share of the best speed on the tuned problems ({evidence}): as written {written:.3f}, "
        f"range rules alone {ranged:.3f}, the baseline {default:.3f}.",
    ]
    gaps = [
        f"{space.summarize_problem(entry.case.entry.problem)}"
        f"{'' if entry.config else ' keeps its default'}: {entry.note}."
        for entry in entries
        if entry.note
    ]
    if kinds := sorted({case.entry.problem["kind"] for case in tuned.cases} - {"gemm"}):
        gaps.append(f"Problems of kind {' and '.join(kinds)} have exact entries only.")
    name = f"{tuned.stem}.mlir"
    for line in (" ".join(report), *gaps):
        log.warning("%s: %s", name, line)
    header = [
        f"An IREE tuning spec for {target.name}, written by autotune.",
        "Use it with: iree-compile --iree-codegen-tuning-spec-path=FILE",
        "The first rule that matches an op gives its schedule. Other ops keep the default.",
        space.config_legend,
        *report,
        *gaps,
    ]
    stamp = {"target": target.name} | ({"compiler": compilers[-1]} if compilers else {})
    return {name: spec_text(list(_distinct_names(exact + ranges)), header, **stamp)}
