"""A made-up kernel whose names say nothing: `a` tiles `p`, and `b` steps along `q`, `r` times over.

Its tiles run in waves on 76 units. Large tiles are efficient, and the largest do not fit.
"""

import math
import random

import autotune

UNITS = 76
PARAMETERS = {"a": [8, 16, 32, 64, 128, 256], "b": [16, 32, 64, 128], "c": [1, 2, 4], "d": [0, 1]}


def space(**keywords):
    return autotune.Space("tiled", PARAMETERS, ["a * b <= 16384"], **keywords)


def time(problem, config):
    a, b, c, d = (config[name] for name in "abcd")
    if a * b * c > 16384:
        raise MemoryError("it does not fit")
    waves = math.ceil(problem["r"] * math.ceil(problem["p"] / a) / UNITS)
    step = 0.3 / c + a * b / 4000 * (1 + 12 / a) * (1 - 0.1 * d)
    return 3 + waves * (c + math.ceil(problem["q"] / b) * step)


def problems(count, seed):
    draw = random.Random(seed)
    return [
        {
            "p": round(2 ** draw.uniform(4, 13)),
            "q": 2 ** draw.randint(7, 12),
            "r": draw.randint(1, 32),
        }
        for _ in range(count)
    ]


def least(problem):
    a, b, c, d = PARAMETERS.values()
    configs = ({"a": w, "b": x, "c": y, "d": z} for w in a for x in b for y in c for z in d)
    return min(
        time(problem, each) for each in configs if each["a"] * each["b"] * each["c"] <= 16384
    )
