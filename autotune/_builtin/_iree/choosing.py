"""Chooses one schedule for each form of op, which must serve all its sizes and dispatches."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import TIE_MARGIN, Evidence
from runners.iree.kinds import Form, OpKind
from runners.iree.uses import Sized
from search_spaces.configs import Configs
from search_spaces.fields import Config, Problem

TRIES = 3
"""So many of the best schedules are compiled in turn, and then so many of the safest."""
POOL = 256
"""Of the model's favourites for each size, among which one for all the sizes is sought."""
UNKNOWN_SLOWDOWN = 2.0
"""What a schedule counts as, beside the best, at a size where it has no cost."""

EvidenceOf = Callable[[Problem], Evidence]


@dataclass(frozen=True)
class Group:
    """The sites that one rule matches."""

    context: Context
    kind: OpKind[Any]
    form: Form
    sites: Sequence[Sized]

    @cached_property
    def problems(self) -> list[tuple[Problem, float]]:
        """Each with how often it runs."""
        found: dict[str, Problem] = {}
        counts: dict[str, float] = defaultdict(float)
        for sized in self.sites:
            for use in sized.runs or sized.uses:
                problem = found.setdefault(key(sized.problem(use)), sized.problem(use))
                counts[key(problem)] += use.count or 1
        return [(problem, counts[name]) for name, problem in found.items()]

    @cached_property
    def default(self) -> Config | None:
        return default_of(self.sites[0], self.context)

    @property
    def has_matrix_default(self) -> bool:
        site = self.sites[0].site
        return site.has_matrix_default if site.default else self.default is not None

    @property
    def is_plain(self) -> bool:
        """Whether its ops are just what a verifier compiles for its one problem."""
        arch = self.context.target.fields["arch"]
        is_canonical = self.form == self.kind.canonical(self.problems[0][0], arch)
        return is_canonical and not self.form.is_dynamic and all(s.site.alone for s in self.sites)


def default_of(sized: Sized, context: Context) -> Config | None:
    """The compiler's own where it was asked, and else the baseline's."""
    if sized.dispatch.path or sized.why_no_problem:
        return sized.site.default_config
    return context.baseline(sized.problem(sized.uses[0]))


def grouped(sites: Iterable[Sized], context: Context) -> list[Group]:
    by_form = defaultdict(list)
    for sized in sites:
        by_form[sized.site.kind, sized.site.form].append(sized)
    return [Group(context, kind, form, own) for (kind, form), own in by_form.items() if form]


def finalists(group: Group, evidence_of: EvidenceOf) -> list[Config]:
    """What to evaluate at every size, so that a choice and its runners-up can be made."""
    if group.is_plain:
        return []
    leaders = []
    for problem, _ in group.problems:
        evidence = evidence_of(problem)
        leaders += [evidence.usable[name].config for name in evidence.ranked[:2]]
    defaults = [group.default] if group.default else []
    chosen = [*defaults, *leaders, *_best_and_safest(group, _by_model(group))]
    return list({key(config): group.context.space.config(config) for config in chosen}.values())


def _by_model(group: Group) -> list[Config]:
    """The model's favourites over all the sizes together."""
    context, model = group.context, group.context.plugin.model
    pool: dict[str, Config] = {}
    for problem, _ in group.problems:
        ranked = context.ranked(problem)[0].configs
        best = ranked.take(slice(POOL)).rows()
        safest = ranked.take(group.kind.are_safe(ranked)).take(slice(POOL)).rows() if best else []
        pool |= {key(config): config for config in (*best, *safest)}
    rows = list(pool.values())
    for problem, _ in group.problems:
        rows = context.legal(problem, rows)
    if not (rows and model):
        return []
    configs, scores = Configs.from_rows(rows), np.zeros(len(rows))
    for problem, count in group.problems:
        costs = model.predict(problem, context.target, configs)
        scores += count * np.log(costs * context.doubts(problem, configs))
    return [rows[position] for position in np.argsort(scores, kind="stable")]


def _best_and_safest(group: Group, ranked: Sequence[Config]) -> list[Config]:
    if not ranked:
        return []
    are_safe = group.kind.are_safe(Configs.from_rows(ranked))
    later = zip(ranked[TRIES:], are_safe[TRIES:], strict=True)
    return [*ranked[:TRIES], *[config for config, is_safe in later if is_safe][:TRIES]]


def in_order(group: Group, evidence_of: EvidenceOf, *, against_default: bool) -> list[Config]:
    """The schedules to try, best first over the sizes. The default ends the list if it is as good.

    Each size counts by its ratio to the best, so the longest does not choose for all.
    """
    cases = [(evidence_of(problem), count) for problem, count in group.problems]
    cases = [(evidence, count) for evidence, count in cases if evidence.usable]
    scores = _scores(cases)
    configs = {name: tally.config for each, _ in cases for name, tally in each.usable.items()}
    default = key(group.default)
    names = sorted(scores.keys() - {default}, key=lambda name: (scores[name], name))
    is_rival = against_default and default in scores
    if is_rival:
        names = [name for name in names if scores[name] < scores[default] + math.log1p(-TIE_MARGIN)]
    if len(cases) == 1 and against_default:
        # One problem's winner is already known, by a test that allows for a noisy runner.
        winner = key(cases[0][0].winner.config)
        names = [] if winner == default else list(dict.fromkeys([winner, *names]))
    chosen = _best_and_safest(group, [group.context.space.config(configs[n]) for n in names])
    return [*chosen, group.default] if is_rival and group.default else chosen


def _scores(cases: Sequence[tuple[Evidence, float]]) -> Mapping[str, float]:
    """The mean log of each config's cost over the best one's. None that failed anywhere is in."""
    failed = {name for evidence, _ in cases for name in evidence.failed}
    scores = dict.fromkeys({name for e, _ in cases for name in e.usable} - failed, 0.0)
    total = sum(count for _, count in cases)
    for evidence, count in cases:
        ratios = {name: evidence.charged_cost(name) for name in evidence.usable}
        best, worst = max(min(ratios.values()), 1e-300), max(ratios.values())
        unknown = max(worst, best * UNKNOWN_SLOWDOWN)
        for name in scores:
            scores[name] += count / total * math.log(max(ratios.get(name, unknown) / best, 1))
    return scores
