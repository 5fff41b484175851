"""What a calibration is fitted on, how it is judged, and the target file that it writes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import tomli_w

from autotune._calibration.fitting import Coefficients, Predict, Sample, fit, with_coefficients
from autotune._core.context import Context
from autotune._core.plugin import ModelRunner, Plugin
from autotune._evidence.reader import Reader
from autotune._store.store import Store
from runners.runner import Runner, Trust
from search_spaces.configs import Configs, Floats
from search_spaces.errors import InputError, NoResultError, unknown
from search_spaces.fields import Problem
from search_spaces.target import FORMAT_VERSION, Target

FEWEST_RESULTS = 8
FOLDS = 5
LEAST_GAIN = 0.02
"""The share by which the held-out error must fall to count as an improvement."""
SIMULATED_IN_A_FIT = 40
DIGITS = 3


@dataclass(frozen=True, kw_only=True)
class Calibration:
    target: str
    runner: str
    results: int
    problems: int
    held_out: str
    """What each fold left out: `problems`, or `configs` where there is only one problem."""
    error_before: float
    error_after: float
    """The median relative error, on results that the fit had not seen."""
    coefficients: Mapping[str, Mapping[str, float]]
    """The `old` and `new` value of each."""
    file: Path | None
    """None where the fit is no improvement."""


def simulated(runner: Runner, problem: Problem, target: Target, configs: Configs) -> Floats:
    return np.array([outcome.cost for outcome in runner.run(problem, target, configs.rows())])


def thinned(sample: Sample) -> Sample:
    """Configs from all over the ranking, and more of the fast: a simulator is slow to fit."""
    ranks = np.linspace(0, 1, SIMULATED_IN_A_FIT) ** 1.5 * (len(sample.costs) - 1)
    return sample.take(np.argsort(sample.costs, kind="stable")[np.unique(ranks.astype(int))])


@dataclass(frozen=True)
class Fitter:
    predict: Predict
    section: str
    priors: Mapping[str, float]
    fit: Callable[[Sequence[Sample], Mapping[str, float]], dict[str, Coefficients]]

    @classmethod
    def of(cls, plugin: Plugin, kind: str) -> "Fitter":
        model, simulator = plugin.model, plugin.simulator
        if not (model and model.section):
            raise InputError(f'space "{plugin.space.name}" has no coefficients to calibrate.')
        if kind == ModelRunner.name:
            on_model = partial(fit, model.predict, model.section, separate=model.separate)
            return cls(model.predict, model.section, model.priors, on_model)
        if not (simulator and simulator.section and kind == simulator.name):
            fittable = [simulator.name] if simulator and simulator.section else []
            raise unknown("runner with coefficients", kind, [ModelRunner.name, *fittable])
        predict = partial(simulated, simulator)
        coarse = partial(
            fit, predict, simulator.section, separate=model.separate, step=0.1, most_rounds=6
        )
        return cls(
            predict,
            simulator.section,
            simulator.priors,
            lambda samples, start: coarse(list(map(thinned, samples)), start),
        )

    def errors(self, sample: Sample, values: Mapping[str, float]) -> Floats:
        target = with_coefficients(sample.target, self.section, values)
        return np.abs(self.predict(sample.problem, target, sample.configs) / sample.costs - 1)


def measured_samples(store: Store, context: Context, source: str | None) -> list[Sample]:
    """Results from hardware or an outside simulator. Ours would only teach the model itself."""
    space, target = context.space, context.target
    samples = [
        Sample(
            target,
            case.entry.problem,
            Configs.from_rows([space.config(tally.config) for tally in tallies]),
            np.array([tally.cost for tally in tallies]),
        )
        for case in Reader(store, context, source).cases(store.workload(space.name, target.name))
        if case.evidence.source.trust > Trust.BUILT_IN_SIMULATOR
        for tallies in [[tally for _, tally in sorted(case.evidence.usable.items())]]
    ]
    if (count := sum(len(sample.costs) for sample in samples)) < FEWEST_RESULTS:
        raise NoResultError(
            f"{count} measurements of {space.name} are stored for {target.name}, and a fit needs "
            f"{FEWEST_RESULTS}. Import some, or run a study with a real runner."
        )
    return samples


def held_out_errors(
    fitter: Fitter, samples: Sequence[Sample], start: Mapping[str, float], by_problem: bool
) -> dict[str, float]:
    errors: dict[str, list[Floats]] = {sample.target.name: [] for sample in samples}
    for fold in range(FOLDS):
        masks = [
            np.full(len(s.costs), i % FOLDS == fold)
            if by_problem
            else (np.arange(len(s.costs)) + i) % FOLDS == fold
            for i, s in enumerate(samples)
        ]
        pairs = list(zip(samples, masks, strict=True))
        if held := [sample.take(mask) for sample, mask in pairs if mask.any()]:
            values = fitter.fit([s.take(~mask) for s, mask in pairs if not mask.all()], start)
            for sample in held:
                name = sample.target.name
                errors[name].append(fitter.errors(sample, values.get(name, start)))
    return {name: float(np.median(np.concatenate(each))) for name, each in errors.items()}


def target_file_text(target: Target, report: Calibration) -> str:
    remark = (
        f"# The {report.runner}'s coefficients are fitted to {report.results} results. Held-out "
        f"median error: {report.error_after:.1%}, from {report.error_before:.1%}.\n"
    )
    header = {"format_version": FORMAT_VERSION, "name": target.name}
    return remark + tomli_w.dumps(header | dict(target.fields))
