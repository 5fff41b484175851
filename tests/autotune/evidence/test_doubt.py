from dataclasses import replace

import numpy as np
import pytest

import autotune
from autotune._core import registry

COSTS = {1: 100.0, 2: 80.0, 3: 90.0, **{size: 75.0 - size / 10 for size in range(4, 12)}}
TIMED = 3
"""Sizes above this seem the fastest, but by less than their doubt."""


class Sizes(autotune.SearchSpace):
    name = "sizes"
    unit = "us"
    problem_fields = (autotune.Field("n", int, int),)
    config_fields = (autotune.Field("size", int, int),)
    option_fields = (autotune.Field("charge", float, float, 1.25),)
    heuristics = (
        autotune.Heuristic("first", lambda _: {}, lambda *_: {"size": 1}),
        autotune.Heuristic("bold", lambda _: {}, lambda *_: {"size": 4}),
    )

    def candidates(self, problem, target, options):
        return autotune.Candidates(autotune.Configs.from_rows([{"size": size} for size in COSTS]))

    def reasons(self, problem, target, options, configs):
        return [""] * len(configs)

    def doubts(self, problem, target, options, configs):
        return np.where(configs.columns["size"] > TIMED, options["charge"], 1.0)

    def gain_range(self, problem, target, runner, configs, costs):
        return autotune.GainRange(f"By {runner}.", 1.0, costs[1] / costs[0])


class Model:
    accuracy = section = ""

    def identity(self, target):
        return {}

    def predict(self, problem, target, configs):
        return np.array([COSTS[size] for size in configs.columns["size"]])


class Simulator(autotune.Runner):
    name = "sim"
    trust = autotune.Trust.BUILT_IN_SIMULATOR

    def identity(self, target):
        return {}

    def run(self, problem, target, configs):
        return (autotune.Outcome(cost=COSTS[config["size"]]) for config in configs)


class Device(Simulator):
    name = "device"
    trust = autotune.Trust.HARDWARE


@pytest.fixture(autouse=True)
def _installed(monkeypatch):
    plugin = autotune.Plugin(Sizes(), Model(), Simulator())
    plugin = replace(plugin, runners={"device": lambda *_: Device()})
    monkeypatch.setattr(registry, "load", lambda *_: plugin)
    monkeypatch.setattr(registry, "is_installed", lambda _: True)


def study(tmp_path, runner):
    (tmp_path / "n.csv").write_text("n\n1\n")
    (tmp_path / "study.toml").write_text(
        f'space = "sizes"\ntargets = ["box"]\nworkload = "n.csv"\nrunner = {{ kind = "{runner}" }}'
    )
    return autotune.run(tmp_path / "study.toml").results[0]


def best(**more):
    found = autotune.best("sizes", {"n": 1}, target="box", **more)
    return found.config["size"], found.cost


def test_the_model_charges_for_doubt_but_prints_its_plain_estimate():
    assert best() == (2, 80)
    assert best(options={"charge": 1.05}) == (11, pytest.approx(73.9))


def test_the_baseline_is_never_doubted():
    assert best(heuristic="bold") == (4, pytest.approx(74.6))


@pytest.mark.parametrize(("runner", "size"), [("model", 2), ("sim", 2), ("device", 11)])
def test_only_a_real_runner_lifts_the_doubt(tmp_path, runner, size):
    assert study(tmp_path, runner).config == {"size": size}
    assert best()[0] == size


@pytest.mark.parametrize(
    ("runner", "said"), [("sim", (1, 1.25, "By sim.")), ("device", (None, None, ""))]
)
def test_any_space_can_give_an_estimated_gain_its_range(tmp_path, runner, said):
    result = study(tmp_path, runner)
    assert (result.speedup_low, result.speedup_high, result.speedup_basis) == said
