"""The parts of tuning on arrival that need no kernel."""

import itertools
import math

import numpy as np

from autotune._search.online.history import NEW, History
from autotune._search.online.limits import Build, chances_of_fitting, too_large
from autotune._search.online.picking import Picker
from autotune._search.online.sizes import Sizes

LIMIT = 2**14
VALUES = {"x": [8, 16, 32, 64, 128, 256], "y": [8, 16, 32, 64, 128, 256], "split": [1, 2, 4]}
VALUES["warps"] = [2, 4, 8]
CONFIGS = [dict(zip(VALUES, each, strict=True)) for each in itertools.product(*VALUES.values())]
SIZES = Sizes.of(CONFIGS)


def test_only_what_cannot_fit_is_passed_over():
    needs = np.array([4 * each["x"] * each["y"] / each["split"] for each in CONFIGS])
    builds = [Build(SIZES.rows[n], needs[n], needs[n] <= LIMIT, LIMIT) for n in range(0, 324, 7)]
    skipped = too_large(builds, SIZES.rows, SIZES.is_number)
    assert (needs[skipped] > LIMIT).all()
    assert skipped.sum() > 3 * sum(not build.fits for build in builds)
    chances = chances_of_fitting(builds, SIZES.rows)
    assert chances[needs > LIMIT].max() < 0.1 < 0.9 < chances[needs < LIMIT].min()


def test_later_problems_take_fewer_timings_and_find_the_best():
    def cost(n, config):
        gaps = (math.log2(config["x"] * 16 / n), math.log2(config["y"] / 32))
        return 1 + sum(gap**2 for gap in gaps) / 4 + config["split"] / 4 + config["warps"] / 8

    sizes, done, fit = [256, 1024] * 6, [], None
    for count, n in enumerate(sizes):
        history = History(
            problem_points=Sizes.of([{"n": each} for each in sizes[count::-1]]).as_problems(),
            config_points=SIZES.as_configs(),
            config_steps=SIZES.steps(),
            costs=[{}, *done],
            kindred=list(range(1, count + 1)),
        )
        picker, own = Picker(history, 12, fit), history.costs[NEW]
        while len(own) < 12:
            untried = np.setdiff1d(np.arange(len(CONFIGS)), list(own))
            batch = picker.next_batch(untried, np.ones(len(untried)), 12 - len(own))
            if not batch:
                break
            own |= {position: cost(n, CONFIGS[position]) for position in batch}
        done, fit = [own, *done], picker.model.fit
    assert min(done[0].values()) == min(cost(sizes[-1], config) for config in CONFIGS)
    assert len(done[0]) + len(done[1]) < len(done[-1]) + len(done[-2])
