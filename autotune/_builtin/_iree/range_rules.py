"""Rules for GEMMs of sizes near the tuned ones, which follow a spec's exact entries."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from autotune._builtin._iree.choosing import EvidenceOf
from autotune._builtin._iree.proving import Choice
from autotune._core.context import Context
from autotune._core.records import Entry
from autotune._evidence.weighing import Case
from autotune._tables.learn.learning import in_order
from autotune._tables.learn.rules import fit_rules
from autotune._tables.scoring import geometric_mean, pick
from autotune._tables.table import Limits
from runners.coverage import TUNED
from runners.iree.kinds import Form
from runners.iree.texts import SpecRule
from runners.iree.uses import Sized
from runners.mma.iree.lowering import compilation_info, read_config
from runners.mma.iree.products import ROLE_NAMES, Product, canonical
from runners.mma.iree.ranges import FEATURES, ranges_for
from runners.mma.iree.texts import Range, matcher_text
from runners.mma.iree.trimming import trimmed
from search_spaces.configs import Configs
from search_spaces.expressions.tree import evaluate
from search_spaces.fields import Config, Problem, describe

UNTUNED_DOUBT = (
    "On other sizes a range rule may be slower than the default: tune those that matter."
)


@dataclass(frozen=True)
class RangeRule:
    rule: SpecRule
    config: Config
    product: Product
    ranges: Mapping[str, Range]

    def matches(self, other: Form) -> bool:
        if (other.maps, other.elements) != (self.product.maps, self.product.elements):
            return False
        return not other.is_dynamic and all(
            other.sizes(role)[0] in allowed for role, allowed in self.ranges.items()
        )


def _predicted_speedup(context: Context, config: Config, problem: Problem) -> float:
    """By the cost model, over the built-in copy of IREE's heuristic. It is 1 for want of either."""
    model = context.plugin.model
    default = context.space.heuristics[0].choose(problem, context.target)
    if model is None or default is None:
        return 1.0
    ours, theirs = model.predict(problem, context.target, Configs.from_rows([config, default]))
    return float(theirs / ours)


def _gemm_cases(choices: Sequence[Choice], evidence_of: EvidenceOf) -> list[tuple[Choice, Case]]:
    """The exact entries that are static, and as plain as the ops that a range rule matches."""
    found = []
    for choice in choices:
        group, (problem, count) = choice.group, choice.group.problems[0]
        if not choice.config or choice.is_by_range or problem.get("kind") != "gemm":
            continue
        plain = canonical(problem, group.context.target.fields["arch"])
        if group.form == plain and not plain.is_dynamic:
            found.append((choice, Case(Entry(problem, count=count), evidence_of(problem))))
    return found


def with_range_rules(
    choices: Sequence[Choice], sites: Sequence[Sized], evidence_of: EvidenceOf, max_rules: int
) -> tuple[list[Choice], list[RangeRule]]:
    """A rule may take an op that the search never reached, but none that was left on purpose."""
    cases = _gemm_cases(choices, evidence_of)
    if len(cases) < 2:
        return list(choices), []
    learned = _learned(cases[0][0].group.context, [case for _, case in cases], max_rules)
    free = {each.group.form for each in choices if each.config or each.is_untried}
    left = [s.site.form for s in sites if s.site.form not in free and not s.site.preset]
    rules = [rule for rule in learned if not any(rule.matches(form) for form in left if form)]

    def ranged(choice: Choice) -> Choice:
        config = _config_for(choice.group.form, rules) if choice.is_untried else None
        return Choice(choice.group, TUNED, config, is_by_range=True) if config else choice

    return list(map(ranged, choices)), rules


def _config_for(form: Form, rules: Sequence[RangeRule]) -> Config | None:
    return next((rule.config for rule in rules if rule.matches(form)), None)


def quality(choices: Sequence[Choice], rules: Sequence[RangeRule], evidence_of: EvidenceOf) -> str:
    """The share of the best speed that each way of choosing gets."""
    cases, shares = _gemm_cases(choices, evidence_of), defaultdict(list)
    for choice, case in cases:
        ranged = _config_for(choice.group.form, rules)
        ways = {"as written": choice.config, "range rules alone": ranged, "the baseline": None}
        for way, config in ways.items():
            share = pick(choice.group.context, case, None, config).share
            shares[way].append((share, case.entry.count))
    figures = ", ".join(f"{way} {geometric_mean(each):.3f}" for way, each in shares.items())
    evidence = cases[0][1].evidence.source.trust.evidence
    stated = f"Share of the best speed on its plain GEMMs ({evidence}): {figures}."
    return f"{stated} {UNTUNED_DOUBT}" if rules else stated


def _learned(context: Context, cases: Sequence[Case], max_rules: int) -> Iterator[RangeRule]:
    """A matcher names the types and the indexing, so a rule is written for each that it covers."""
    arch, forms = context.target.fields["arch"], defaultdict(list)
    for problem in (case.entry.problem for case in cases):
        product = canonical(problem, arch)
        forms[product.maps, product.elements].append(problem)
    rules = fit_rules(context, in_order(cases), Limits(max_rules), features=FEATURES).rules()
    for number, learned in enumerate(rules, 1):
        speedup = partial(_predicted_speedup, context, learned.config)
        for form, untaken in forms.items():
            own = [problem for problem in untaken if evaluate(learned.when, problem)]
            forms[form] = [problem for problem in untaken if problem not in own]
            widest = ranges_for(learned.when, own)
            if ranges := widest and trimmed(widest, own, speedup):
                yield _range_rule(context, number, canonical(own[0], arch), learned.config, ranges)


def _range_rule(
    context: Context, number: int, product: Product, config: Config, ranges: Mapping[str, Range]
) -> RangeRule:
    info = compilation_info(product, config, context.target.fields["subgroup_size"], any_size=True)
    bounds = [
        f"{ROLE_NAMES[role]} {r.low} to {r.high}" + (f" by {r.multiple}" if r.multiple > 1 else "")
        for role, r in ranges.items()
    ]
    batched = "_batched" if "b" in ranges else ""
    rule = SpecRule(
        name=f"range{number}_{product.dtype}_{product.layout}{batched}",
        matcher=matcher_text(product, ranges),
        attributes={"compilation_info": info},
        expects={"config": describe(read_config(product, info) or {})},
        comments=[", ".join(bounds), context.space.summarize_config(config)],
    )
    return RangeRule(rule, config, product, ranges)
