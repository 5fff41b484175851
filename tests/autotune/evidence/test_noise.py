"""Winners among noisy timings, and failures that are not what they seem."""

import itertools
import math
import random
from collections import Counter

import pytest
from scipy import stats

import autotune
from autotune import NoResultError, Space
from autotune._evidence.ties import is_faster, t_quantile
from autotune._evidence.timings import Estimates, Timing


def tune(space, measure, **keys):
    return autotune.tune(space, measure, sampler="exhaustive", **keys)


def in_order(name, values, **keys):
    """A space that is searched from its lowest value up."""
    return Space("s", {name: values}, model=f"{name} + 1", **keys)


def unseen(value):
    """A box for what stands for the machine's state, which is no part of a function."""
    box = random.Random()
    box.value = value
    return box


@pytest.mark.parametrize("degrees", [3, 6, 20, 100])
@pytest.mark.parametrize("share", [0.97, 0.997])
def test_the_quantile_is_students(share, degrees):
    assert t_quantile(share, degrees) == pytest.approx(stats.t.ppf(share, degrees), rel=0.04)


def rounds(costs, rng, count=6):
    """In turns, with 5% noise, outliers and a drift of 30%."""
    order = [c for n in range(count) for c in list(costs)[:: 1 if n % 2 else -1]]
    return [
        Timing(c, costs[c] * rng.lognormvariate(0, 0.05) * outlier * (1 + 0.3 * n / len(order)))
        for n, c in enumerate(order)
        for outlier in [3 if rng.random() < 0.05 else 1]
    ]


def test_the_luckiest_of_equals_seldom_passes_and_a_true_gain_does():
    rng, false, true = random.Random(0), 0, 0
    for _ in range(100):
        timings = rounds(dict.fromkeys("abcd", 1), rng)
        false += is_faster(timings, min("bcd", key=Estimates(timings).cost), "a")
        true += is_faster(rounds({"a": 1, "b": 0.85, "c": 1}, rng), "b", "a")
    assert false < 5
    assert true > 90


def test_a_change_of_speed_that_only_the_baseline_met_is_no_gain():
    rng, false = random.Random(0), 0
    for _ in range(40):
        order = [(c, 1.3) for c in "acddcaacddcaacddcaa"] + [(c, 1) for c in "bbabbaab"]
        timings = [Timing(c, load * rng.lognormvariate(0, 0.03)) for c, load in order]
        false += is_faster(timings, "b", "a")
    assert false < 4


def test_a_gain_in_every_sample_is_no_tie():
    samples = {
        0: itertools.cycle([0.192, 0.191, 0.163, 0.120, 0.101, 0.101, 0.122, 0.111, 0.103]),
        1: itertools.cycle([0.074, 0.071, 0.070, 0.076, 0.071, 0.075, 0.100, 0.071, 0.074]),
    }
    space = Space("s", {"b": [0, 1]}, baseline={"b": 0})
    assert tune(space, lambda p, c: next(samples[c["b"]]), repeats=3).best.config == {"b": 1}


def test_a_tie_that_keeps_the_baseline_says_so():
    noise = itertools.cycle([1.1, 0.9, 1, 1.05, 0.95, 0.92, 1.08])
    space = Space("s", {"b": [0, 1]}, baseline={"b": 0})
    best = tune(space, lambda p, c: (100 - 3 * c["b"]) * next(noise), repeats=3).best
    assert best.config == {"b": 0}
    assert "tie kept the baseline" in best.notes[0]
    assert autotune.best("s", target="local") == best


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize(("loads", "best"), [((1.3, 1), 0), ((1, 1.3), 11)])
def test_a_resumed_search_times_old_and_new_alike(repeats, loads, best):
    space, load = in_order("x", range(12), baseline={"x": 0}), unseen(1)

    def measure(problem, config):
        return (100 + 2 * abs(config["x"] - best)) * load.value

    for budget, load.value in zip((5, 12), loads, strict=True):
        result = tune(space, measure, budget=budget, repeats=repeats)
    assert (result.cached, result.best.config) == (5, {"x": best})
    assert result.best.baseline.cost == pytest.approx(measure({}, {"x": 0}), rel=1e-3)
    load.value = 0
    assert tune(space, measure, budget=12, repeats=repeats).best == result.best


def test_a_drift_within_a_search_does_not_pick_the_winner():
    clock = itertools.count()
    space = in_order("x", range(20))
    result = tune(
        space, lambda p, c: (100 + c["x"]) * (1.3 - min(next(clock), 20) * 0.015), repeats=5
    )
    assert result.best.config == {"x": 0}


@pytest.mark.parametrize("bounds", [(), ["time < 5000"]])
def test_a_hopeless_config_is_stopped_early(bounds):
    calls = Counter()

    def measure(problem, config):
        calls[config["a"]] += 1
        return 1000 if config["a"] else 1

    tune(in_order("a", range(6)), measure, warmup=1, repeats=5, bounds=bounds)
    assert calls[0] >= 6
    assert sorted(calls[a] for a in range(1, 6)) == [2, 2, 2, 2, 4]


@pytest.mark.parametrize("compiled", [(), (9,)])
def test_a_first_call_that_compiles_hides_no_winner(compiled):
    calls = Counter(compiled)

    def measure(problem, config):
        calls[config["a"]] += 1
        return 1 + config["a"] + (900 - 50 * config["a"] if calls[config["a"]] == 1 else 0)

    best = tune(in_order("a", range(10)), measure, repeats=5).best
    assert (best.config, best.cost) == ({"a": 0}, 1)


def test_a_config_that_fails_on_a_repeat_wins_only_after_a_retry():
    space, calls = in_order("b", [1, 2, 3, 4]), Counter()

    def measure(problem, config):
        calls[config["b"]] += 1
        assert (config["b"], calls[config["b"]]) != (4, 4), "illegal memory access"
        return 10 - config["b"]

    result = tune(space, measure, repeats=3)
    assert (result.best.config, result.trials[-1].status) == ({"b": 3}, "failed")
    assert "failed when it ran again" in autotune.best("s", target="local").notes[0]
    assert tune(space, measure, repeats=3, retry_failed=True).best.config == {"b": 4}


def spoiling(culprit, machine):
    def measure(problem, config):
        machine.value = machine.value or config["x"] == culprit
        if machine.value:
            raise RuntimeError("an illegal memory access was encountered")
        return 1 + abs(config["x"] - 5)

    return measure


@pytest.mark.parametrize("culprit", [0, 3, 18])
@pytest.mark.parametrize("repeats", [1, 3])
def test_a_spoiled_process_is_held_against_its_culprit_alone(culprit, repeats):
    space, is_spoiled = in_order("x", range(20)), unseen(False)
    for n in (1, 2):
        with pytest.raises(NoResultError, match="illegal memory access"):
            tune(space, spoiling(culprit, is_spoiled), problem={"n": n}, repeats=repeats)
    result = tune(space, spoiling(culprit, unseen(False)), problem={"n": 1}, repeats=repeats)
    assert [trial.config["x"] for trial in result.trials if trial.status != "ok"] == [culprit]
    assert (result.best.cost, len(result.trials)) == (1, 20)


def test_a_problem_that_met_a_spoiled_process_loses_no_config():
    space, is_spoiled = in_order("x", range(8)), unseen(False)
    tune(space, spoiling(None, is_spoiled), problem={"n": 1})
    is_spoiled.value = True
    with pytest.raises(NoResultError, match="spoiled"):
        tune(space, spoiling(None, is_spoiled), problem={"n": 2})
    is_spoiled.value = False
    result = tune(space, spoiling(None, is_spoiled), problem={"n": 2})
    assert {trial.status for trial in result.trials} == {"ok"}


def test_a_run_of_true_failures_stands_and_its_commonest_reason_is_given():
    def measure(problem, config):
        assert config["x"] < 9, f"out of shared memory: {config['x']} KiB"
        return math.nan if config["x"] == 1 else 1

    space = in_order("x", range(16))
    result = tune(space, measure)
    assert result.failed == 8
    assert result.commonest_failure == "AssertionError: out of shared memory: 9 KiB (7 of 8)"
    assert tune(space, measure).evaluated == 0
