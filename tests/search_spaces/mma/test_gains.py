"""What is said of a gain that was only estimated."""

from pathlib import Path

import pytest

import autotune

LAYER = "m=2048 n=4096 k=4096 dtype=bf16 layout=nt"
CUBE = {"m": 4096, "n": 4096, "k": 4096, "dtype": "f16", "layout": "nt"}


def subgroups(config):
    return config["subgroups_m"] * config["subgroups_n"]


def test_the_fastest_timed_schedule_on_rdna_is_kept_unless_doubt_is_ignored():
    careful = autotune.best("mma", CUBE, target="gfx1201")
    bold = autotune.best("mma", CUBE, target="gfx1201", options={"doubt": "ignore"})
    assert careful.config == careful.baseline.config
    assert "doubt=ignore" in " ".join(careful.notes)
    assert subgroups(bold.config) > 10
    assert (bold.validated, bold.speedup_low) == (False, None)


def test_candidates_are_in_the_order_of_cost_times_doubt():
    rows = autotune.candidates("mma", CUBE, target="mi355x")
    charged = [row["cost"] * row["doubt"] for row in rows]
    assert charged == sorted(charged)
    assert {row["doubt"] for row in rows if row["load"] == "copy" and subgroups(row) <= 10} == {1}
    assert min(row["doubt"] for row in rows if row["stages"] == 3 or subgroups(row) > 10) > 1.1


@pytest.mark.parametrize("command", ["best", "explain"])
def test_a_query_gives_a_range_in_place_of_one_error(cli, command):
    found = cli(command, "mma --target mi300x --json", LAYER).json
    low, high = found["speedup_low"], found["speedup_high"]
    assert low < found["baseline"]["cost"] / found["cost"] < high
    printed = cli(command, "mma --target mi300x", LAYER).out
    assert f"{low:.2f}x to {high:.2f}x. Such ranges held for" in printed
    assert found["accuracy"] not in printed


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (f"--target mi355x {LAYER}", "uses DMA"),
        (f"--target mi250x {LAYER}", "on gfx90a"),
        ("--target mi300x m=512 n=512 k=4096 dtype=f32", "for such a problem"),
        (f"--target mine.toml {LAYER}", "built-in targets"),
    ],
)
def test_no_range_is_given_where_nothing_like_it_was_measured(cli, query, reason):
    Path("mine.toml").write_text('name = "mi300x"\nbase = "mi300x"\ncus = 152')
    found = cli("best mma --json", query).json
    assert (found["speedup_low"], found["speedup_high"]) == (None, None)
    assert reason in found["speedup_basis"]


def test_a_study_prints_each_rows_range_or_says_that_it_has_none(cli):
    Path("study.toml").write_text(
        'space = "mma"\ntargets = ["mi300x", "mi355x"]\nsearch = { budget = 8 }\n'
        'problems = [{ m = 2048, n = 4096, k = 4096, dtype = "bf16", layout = "nt" }]'
    )
    printed = cli("run study.toml").out
    timed, untimed = cli("run study.toml --json").json["results"]
    assert f"{timed['speedup_low']:.2f}x to {timed['speedup_high']:.2f}x" in printed
    assert untimed["speedup_basis"] in printed
    assert "median error" not in printed


def test_a_measured_gain_needs_no_range():
    tuned = autotune.tune(
        "mma",
        lambda problem, config: 100 / subgroups(config),
        target="mi300x",
        problem=CUBE,
        budget=4,
    )
    assert (tuned.best.speedup_low, tuned.best.speedup_basis) == (None, "")


def test_a_sustained_share_above_the_peak_is_refused(cli):
    Path("mine.toml").write_text('base = "mi300x"\nsustained_share = 63')
    printed = cli("best mma --target mine.toml", LAYER)
    assert (printed.status, "mine.toml: sustained_share" in printed.err) == (2, True)
