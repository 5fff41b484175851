import csv
import math
from collections import Counter
from pathlib import Path

import pytest

import autotune

GEMMS = """m = { from = 8, to = 16384 }
n = { from = 256, to = 65536, step = 64 }
k = { from = 256, to = 32768, step = 64 }
dtype = ["f16", "bf16"]
layout = "nt"
"""


def drawn(ranges, space="mma", top=""):
    Path("s.toml").write_text(f'space = "{space}"\n{top}\n[ranges]\n{ranges}')
    return autotune.workload(space, "s.toml")


def declared(ranges, constraints="[]", top=""):
    Path("s.toml").write_text(
        f'targets = ["t"]\n{top}\nranges = {{ {ranges} }}\n'
        f'[space]\nname = "own"\nparameters = {{ block = [16, 32] }}\nconstraints = {constraints}\n'
        '[runner]\ncommand = ["echo", "{block}"]\ncost = "([0-9]+)"\n'
    )
    return autotune.workload("own", "s.toml")


def test_sizes_are_spread_by_their_logarithm_and_mixed_as_in_models():
    rows = drawn(GEMMS)
    assert len(rows) == 192
    for name, low, high, step in [("m", 8, 16384, 1), ("n", 256, 65536, 64), ("k", 256, 32768, 64)]:
        sizes = [row[name] for row in rows]
        assert (min(sizes), max(sizes)) == (low, high)
        assert all(size % step == 0 for size in sizes)
        thirds = Counter(int(2.999 * math.log(size / low, high / low)) for size in sizes)
        assert all(48 <= thirds[third] <= 80 for third in range(3))
        odd_parts = [size // (size & -size) for size in sizes]
        assert 0.3 < sum(part == 1 for part in odd_parts) / len(rows) < 0.55
        assert 0.2 < sum(part in (3, 5, 7) for part in odd_parts) / len(rows) < 0.45
    assert sum(row["m"] % 2 for row in rows) > 15
    assert 88 <= sum(row["dtype"] == "f16" for row in rows) <= 104
    assert {row["layout"] for row in rows} == {"nt"}


def test_more_draws_keep_the_earlier_ones_whatever_the_order_of_the_keys():
    backwards = "\n".join(reversed(GEMMS.splitlines()))
    assert drawn(backwards, top="draws = 500")[:37] == drawn(GEMMS, top="draws = 37")


def test_the_draws_never_change():
    """A study's stored results are found again only if every release draws the same problems."""
    sizes = [(row["m"], row["n"], row["k"]) for row in drawn(GEMMS, top="draws = 5")]
    assert sizes[2:] == [(512, 4096, 9664), (16384, 50560, 256), (48, 256, 1024)]


def test_a_columns_name_has_no_say():
    first = declared("m = { from = 1, to = 9999 }")
    second = declared("width = { from = 1, to = 9999 }")
    assert [row["m"] for row in first] == [row["width"] for row in second]


def test_only_what_the_space_accepts_is_drawn(caplog):
    rows = drawn('m = 64\nn = 64\nk = {from = 8, to = 4096}\ndtype = "f4"\nkind = "scaled"')
    assert all(row["k"] % 32 == 0 for row in rows)
    assert len(rows) > 30
    assert "no problem has 8 for k" in caplog.text


def test_a_declared_space_draws_what_has_a_config_and_runs_it(cli):
    ranges = "n = { from = 16, to = 4096 }, p = { from = 0.1, to = 0.9 }, mode = ['a', 'b']"
    rows = declared(ranges, '["n % block == 0"]', "draws = 6")
    assert all(row["n"] % 16 == 0 and 0.1 <= row["p"] <= 0.9 for row in rows)
    report = cli("run s.toml --json").json
    assert [result["problem"]["n"] for result in report["results"]] == [row["n"] for row in rows]
    assert (len(rows), report["skipped"]) == (6, [])


def test_a_shape_has_a_range_for_each_length():
    rows = drawn(
        "data_shape = [{ from = 1000, to = 250000 }, 768]\nindices_shape = [{ from = 1, to = 64 }]",
        "gather",
    )
    assert {"1000x768", "250000x768"} <= {row["data_shape"] for row in rows}
    assert {row["data_shape"].partition("x")[2] for row in rows} == {"768"}


def test_lists_alone_give_every_combination_and_may_hold_ranges():
    assert len(declared(f"a = {list(range(12))}, b = {list(range(11))}")) == 132
    sizes = {row["a"] for row in declared("a = [1, { from = 64, to = 80, step = 8 }]")}
    assert sizes == {1, 64, 72, 80}
    assert {row["a"] for row in declared("a = { from = -3, to = 5, step = 2 }")} == {
        -3,
        -1,
        1,
        3,
        5,
    }


def test_retune_takes_a_study_as_its_workload(cli):
    drawn(
        "data_shape = [{ from = 99, to = 999 }, 64]\nindices_shape = [512]", "gather", "draws = 5"
    )
    cli("retune gather --target mi300x --with model --workload s.toml")
    autotune.export("gather", out="all.csv")
    shapes = {row["data_shape"] for row in csv.DictReader(Path("all.csv").read_text().splitlines())}
    assert len(shapes) == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("from = 8, to = 16384", "from = 80, to = 16", "m: it runs backwards"),
        ("from = 8,", "form = 8,", 'Did you mean "from"'),
        ("from = 8,", "", 'needs "from" and "to"'),
        ("from = 8,", "from = 0,", "m is 0"),
        ("from = 8,", "from = 8.5,", "not a whole number"),
        ("from = 8,", "from = 8, step = 64,", "start from one"),
        ("from = 8,", "from = 8, step = 0,", "above zero"),
        ("from = 8,", 'from = "8",', "should be a number"),
        ('"bf16"', '"bf61"', 'Did you mean "bf16"'),
        ('["f16", "bf16"]', "[]", "empty"),
        ('["f16", "bf16"]', '"f4"', "accepts no problem.*kind=scaled"),
        ('dtype = ["f16", "bf16"]', "", '"dtype" is missing'),
        ("layout", "layuot", 'Did you mean "layout"'),
    ],
)
def test_a_wrong_range_is_refused_with_its_cause(old, new, message):
    with pytest.raises(autotune.InputError, match=f"s.toml: ranges: .*{message}"):
        drawn(GEMMS.replace(old, new))
