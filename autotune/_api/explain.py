"""Why a config costs what it does, or is illegal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autotune._api.best import from_model
from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._core.facts import fact_rows
from autotune._core.plugin import ModelRunner
from autotune._core.records import Source
from autotune._core.results import Baseline
from cost_models.model import CostModel, Term
from search_spaces.configs import Configs
from search_spaces.errors import InputError, unknown
from search_spaces.fields import Config, Facts, Given, Problem


@dataclass(frozen=True, kw_only=True)
class Explanation:
    target: str
    problem: Problem
    config: Config
    origin: str
    """`given`, `model`, or the name of the heuristic that chose the config."""
    legal: bool
    reason: str
    facts: Facts
    notes: Sequence[str]
    cost: float | None = None
    unit: str
    evidence: str = "predicted"
    validated: bool = False
    accuracy: str
    bound: str = ""
    terms: Sequence[Term] = ()
    doubt: float = 1.0
    """The factor by which the cost counts more when configs are compared."""
    baseline: Baseline | None = None
    """The heuristic's choice and its predicted cost, where that is another config."""
    speedup_low: float | None = None
    speedup_high: float | None = None
    speedup_basis: str = ""
    """These three are as in a `Result`."""


def explain(
    space: str,
    values: Given,
    *,
    target: TargetName,
    heuristic: str | None = None,
    options: Given | None = None,
) -> Explanation:
    """`values` holds a problem and a config. By default the `heuristic` or model picks it."""
    context = Context.of(registry.load(space), target, options, heuristic)
    model, known = context.plugin.model, context.space
    if model is None:
        raise InputError(f'space "{space}" has no cost model to explain with.')
    problem_names = [field.name for field in known.problem_fields]
    config_names = [field.name for field in known.config_fields]
    for name in values:
        if name not in (*problem_names, *config_names):
            known.refuse(name)
            raise unknown("key", name, [*problem_names, *config_names])
    problem = known.problem({name: values[name] for name in problem_names if name in values})
    if given := {name: values[name] for name in config_names if name in values}:
        config, origin = known.settle(problem, known.config(given)), "given"
        context = context.opted_in()
    elif heuristic and (chosen := context.baseline(problem)):
        config, origin = chosen, heuristic
    else:
        config, origin = from_model(context, problem, set()).config, "model"
    configs, (reason,) = Configs.from_rows([config]), context.reasons(problem, [config])
    trace = known.trace(problem, context.target)
    costed: dict[str, Any] = {"notes": trace}
    if not reason:
        costed = _costed(context, model, problem, config)
        costed["notes"] = [*trace, *costed["notes"]]
    if origin == "model":
        (added,) = known.winner_notes([(problem, config)], context.target, context.options)
        costed["notes"] = [*costed["notes"], *added]
    return Explanation(
        target=context.target.name,
        problem=problem,
        config=config,
        origin=origin,
        legal=not reason,
        reason=reason,
        facts=fact_rows(context, problem, configs)[0],
        unit=known.unit,
        accuracy=model.accuracy,
        **costed,
    )


def _costed(context: Context, model: CostModel, problem: Problem, config: Config) -> dict[str, Any]:
    """The fields that only a legal config has."""
    space, target, configs = context.space, context.target, Configs.from_rows([config])
    source = Source.of(ModelRunner(model), target)
    cost = float(model.predict(problem, target, configs)[0])
    doubt = float(context.doubts(problem, configs)[0])
    notes = list(space.notes(problem, target, context.options, config))
    if doubt > 1:
        notes.append(
            f"In a choice, its cost counts {doubt - 1:.0%} more. {space.doubt_note}".strip()
        )
    baseline = _other_baseline(context, model, problem, config)
    gain = context.gain_range(problem, source, config, cost, baseline)
    return vars(model.explain(problem, target, config)) | {
        "cost": cost,
        "validated": context.is_validated(problem, source, [config]),
        "notes": notes,
        "doubt": doubt,
        "baseline": baseline,
        "speedup_low": gain.low,
        "speedup_high": gain.high,
        "speedup_basis": gain.basis,
    }


def _other_baseline(
    context: Context, model: CostModel, problem: Problem, config: Config
) -> Baseline | None:
    default = context.baseline(problem)
    if not default or default == config or not context.can_run(problem, default):
        return None
    cost = model.predict(problem, context.target, Configs.from_rows([default]))[0]
    return Baseline(default, float(cost))
