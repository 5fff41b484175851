import json
from pathlib import Path

import pytest

import autotune

PROBLEM = {"m": 512, "causal": True, "dtype": "float16+float32"}


def config(block, **options):
    defaults = {"num_warps": 4, "num_ctas": 1, "num_stages": 3, "maxnreg": None}
    defaults |= {"pre_hook": None, "ir_override": None}
    return {"kwargs": {"block": block, "tile": [8, 8]}, **defaults, **options}


def write(m=512):
    """As Triton does, with `Infinity` for a config that did not fit."""
    timings = [
        (config(64), [0.5, 0.4, 0.6]),
        (config(128, maxnreg=96), [0.25, 0.2, 0.3]),
        (config(256), [float("inf")] * 3),
    ]
    content = {"key": [m, True, "torch.float16", "torch.float32"], "configs_timings": timings}
    Path("k.autotune.json").write_text(json.dumps(content))


def test_medians_failures_and_rare_options_are_read():
    write()
    report = autotune.import_results(
        "k.autotune.json", space="k", target="h100", problem=["m", "causal"]
    )
    assert (report.added, report.failed) == (3, 1)
    best = autotune.best("k", PROBLEM, target="h100")
    assert (best.cost, best.unit) == (0.25, "ms")
    assert best.config == {
        "block": 128,
        "tile": (8, 8),
        "num_warps": 4,
        "num_stages": 3,
        "maxnreg": 96,
    }


def test_the_key_is_named_once_for_a_space():
    write()
    with pytest.raises(autotune.InputError, match=r"values \[512, True\].*--problem"):
        autotune.import_results("k.autotune.json", space="k", target="h100")
    autotune.import_results("k.autotune.json", space="k", target="h100", problem=["m", "causal"])
    write(m=64)
    assert autotune.import_results("k.autotune.json", space="k", target="h100").added == 3
    assert autotune.best("k", PROBLEM | {"m": 64}, target="h100").config["block"] == 128
