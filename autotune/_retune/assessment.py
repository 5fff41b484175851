"""Fits a heuristic to one target's costs, and says how good and how sure the result is."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from autotune._core.context import Context
from autotune._evidence.weighing import TIE_MARGIN
from autotune._retune.costs import ProblemCosts
from autotune._retune.fitting import ConstantsFit
from autotune._retune.landscape import Landscape
from autotune._retune.results import Change, CostedConfig, Retuned, RetunedProblem
from search_spaces.configs import Floats
from search_spaces.fields import Config
from search_spaces.heuristic import Parameters

FOLDS = 5
MOST_SLOWDOWN = 1.5
"""Of any one problem, under values that gain nothing on held-out ones."""
log = logging.getLogger("autotune")


def assess(
    landscape: Landscape,
    heuristic: str,
    names: Sequence[str],
    progress: Callable[[int, int], None],
    *,
    is_sample: bool,
) -> Retuned:
    """With `is_sample`, the problems only stand for others, so a gain must hold on unseen ones."""
    context, rows = landscape.costs.context, landscape.costs.rows
    everything = np.arange(len(rows))
    fit = ConstantsFit(landscape, everything)
    values, held_out = fit.best(), _cross_validate(landscape, progress)
    old, new = (landscape.times(each, everything).costs for each in (landscape.stock, values))
    is_repair = np.isinf(new).sum() < np.isinf(old).sum()
    slowdown = _worst_slowdown(old, new)
    gains_nothing = _ratio(old, held_out) < 1 + TIE_MARGIN
    # A user's own workload may be all that they run, so there only a harmful guess is refused.
    is_harmful = slowdown > MOST_SLOWDOWN and len(rows) >= FOLDS and bool(landscape.choices)
    if gains_nothing and not is_repair and (is_sample or is_harmful):
        moved = [f"{n} = {values[n]:,}" for n in names if values[n] != landscape.stock[n]]
        if moved:
            log.warning(
                "%s: the stock values are kept. %s would give %.2fx on these problems and slow one "
                "by %.2fx, but fitting gives %.2fx on held-out ones. %s",
                context.target.name,
                ", ".join(moved),
                _ratio(old, new),
                slowdown,
                _ratio(old, held_out),
                "Give --workload to fit your own." if is_sample else "A table may do better.",
            )
        values, new = landscape.stock, old
    if values == landscape.stock:
        held_out = old
    changes = {name: _change(fit, values, name) for name in names}
    problems = _problems(landscape, values, held_out.tolist())
    best = np.array([(each.best.cost or math.inf) * each.count for each in problems])
    sources = sorted(
        {row.evidence.source.id: row.evidence.source for row in rows}.values(),
        key=lambda s: s.trust,
    )
    runner = context.plugin.built_in_runners.get(sources[0].kind)
    return Retuned(
        target=context.target.name,
        heuristic=heuristic,
        parameters=changes,
        speedup=_ratio(old, new),
        held_out_speedup=_ratio(old, held_out) if len(rows) > 1 else None,
        remaining=_ratio(new, best),
        exact=fit.exact,
        never=_never(landscape, values),
        unit=context.space.unit,
        evidence=sources[0].trust.evidence,
        sources=list(dict.fromkeys(source.name for source in sources)),
        validated=all(
            context.is_validated(
                each.problem,
                row.evidence.source,
                [p.config for p in (each.old, each.new) if p.config],
            )
            for row, each in zip(rows, problems, strict=True)
        ),
        accuracy=runner.accuracy if runner else "",
        problems=problems,
    )


def _cross_validate(landscape: Landscape, progress: Callable[[int, int], None]) -> Floats:
    """Each problem's weighted cost under values that were fitted without it."""
    count = len(landscape.costs.rows)
    shuffled, costs = np.random.default_rng(0).permutation(count), np.full(count, math.inf)
    folds = np.array_split(shuffled, min(FOLDS, count)) if count > 1 else []
    for done, fold in enumerate(folds, 1):
        fitted = ConstantsFit(landscape, np.setdiff1d(shuffled, fold)).best()
        costs[fold] = landscape.times(fitted, fold).costs
        progress(done, len(folds))
    return costs


def _ratio(before: Floats, after: Floats) -> float:
    """A problem that has a cost on one side only is taken to cost the same on the other."""
    known = np.isfinite(np.minimum(before, after))
    if not known.any():
        return 1.0
    before, after = (np.where(np.isinf(a), b, a) for a, b in ((before, after), (after, before)))
    return float(before[known].sum() / after[known].sum())


def _worst_slowdown(before: Floats, after: Floats) -> float:
    known = np.isfinite(before) & np.isfinite(after)
    return float((after[known] / before[known]).max(initial=1))


def _change(fit: ConstantsFit, values: Parameters, name: str) -> Change:
    low, high = fit.equal_range(values, name)
    old, threshold = fit.landscape.stock[name], fit.landscape.thresholds.get(name)
    return Change(
        old=old,
        new=values[name],
        low=low,
        high=high,
        matters=old != values[name] or fit.matters(values, name),
        quantity=threshold.label if threshold else None,
    )


def _pick(context: Context, row: ProblemCosts, config: Config | None) -> CostedConfig:
    cost, _ = row.cost(config)
    if cost < math.inf:
        return CostedConfig(config=config, cost=cost, reason="")
    (reason,) = context.reasons(row.entry.problem, [config]) if config else ["none is chosen"]
    return CostedConfig(config=config, cost=None, reason=reason or "it failed, or was not measured")


def _problems(
    landscape: Landscape, values: Parameters, held_out: Sequence[float]
) -> list[RetunedProblem]:
    context, problems = landscape.costs.context, []
    sides = (landscape.configs({}), landscape.configs(values), landscape.quantities.tolist())
    for row, old, new, quantities, unseen in zip(
        landscape.costs.rows, *sides, held_out, strict=True
    ):
        known = [
            new,
            *(context.space.config(tally.config) for tally in row.evidence.usable.values()),
        ]
        problems.append(
            RetunedProblem(
                name=row.entry.name,
                problem=row.entry.problem,
                count=row.entry.count,
                quantities=dict(zip(landscape.thresholds, quantities, strict=True)),
                old=_pick(context, row, old),
                new=_pick(context, row, new),
                best=_pick(
                    context, row, known[int(np.argmin([row.cost(each)[0] for each in known]))]
                ),
                held_out_cost=unseen / row.entry.count if unseen < math.inf else None,
            )
        )
    return problems


def _never(landscape: Landscape, values: Parameters) -> list[str]:
    """Of what passing a threshold leads to. Only what has a cost somewhere can be judged."""

    def assignments(configs: Iterable[Config | None]) -> set[str]:
        return {f"{name}={value}" for config in configs for name, value in (config or {}).items()}

    reachable = landscape.reachable(values)
    pairs = zip(landscape.costs.rows, reachable, strict=True)
    offered = (c for row, configs in pairs for c in configs if row.cost(c)[0] < math.inf)
    used = assignments(landscape.configs(values)) | assignments(configs[0] for configs in reachable)
    return sorted(assignments(offered) - used)
