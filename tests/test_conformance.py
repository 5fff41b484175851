"""What every built-in space, model and simulator must do, on the problems of its starter study."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

import autotune
from autotune._core import registry
from autotune._study.study_file import load_study
from runners.runner import Status
from search_spaces.expressions.tree import evaluate

SAMPLES = 5


@dataclass
class Sample:
    context: object
    problem: dict
    configs: object
    problems: list

    def some(self):
        picks = np.random.default_rng(0).permutation(len(self.configs))[:SAMPLES]
        return self.configs.take(picks)


@pytest.fixture(scope="module", params=registry.installed_names())
def samples(request, tmp_path_factory):
    study = load_study(autotune.init(request.param, out=tmp_path_factory.mktemp("study"))[0], [])
    problems = [entry.problem for entry in study.entries]
    found = [
        Sample(s, p, s.space.candidates(p, s.target, s.options).configs, problems)
        for s in (study.contexts[0], study.contexts[-1])
        for p in problems[:: max(1, len(problems) // 3)]
    ]
    found = [sample for sample in found if len(sample.configs)]
    assert found
    return found


def test_candidates_are_legal_distinct_and_canonical(samples):
    for sample in samples:
        context, columns = sample.context, sample.configs.columns
        assert not any(
            context.space.reasons(sample.problem, context.target, context.options, sample.configs)
        )
        assert len(np.unique(np.array(list(columns.values())), axis=1).T) == len(sample.configs)
        for config in sample.some().rows():
            assert context.space.config({k: str(v) for k, v in config.items()}) == config


def test_a_problem_survives_being_stored(samples):
    for sample in samples:
        assert (
            sample.context.space.problem(json.loads(json.dumps(sample.problem))) == sample.problem
        )


def test_a_cost_is_positive_and_does_not_depend_on_its_batch(samples):
    for sample in samples:
        context, configs = sample.context, sample.some().rows()
        for runner in context.plugin.built_in_runners.values():
            together = list(runner.run(sample.problem, context.target, configs))
            alone = [next(runner.run(sample.problem, context.target, [c])) for c in configs]
            assert [o.cost for o in together] == pytest.approx([o.cost for o in alone], rel=1e-12)
            assert all(o.status == Status.OK and 0 < o.cost < np.inf for o in together)
            assert runner.accuracy
            assert json.dumps(runner.identity(context.target))


def test_the_model_names_a_bound_and_its_coefficients(samples):
    for sample in samples:
        model, target = sample.context.plugin.model, sample.context.target
        breakdown = model.explain(sample.problem, target, sample.configs.row(0))
        assert breakdown.bound
        assert breakdown.terms
        assert model.priors.keys() == target.fields[model.section].keys()


def test_a_guard_admits_its_own_problem_and_no_illegal_one(samples):
    for sample in samples:
        context, space = sample.context, sample.context.space
        defaults = {field.name: field.default for field in space.problem_fields}
        for config in sample.some().rows():
            guard = space.guard(config, sample.problem, context.target, context.options)
            assert evaluate(guard, defaults | sample.problem)
            for other in sample.problems:
                if evaluate(guard, defaults | other):
                    assert context.reasons(other, [config]) == [""]
