import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autotune
from autotune._api.report import report
from autotune._evidence.stored_context import stored_context
from autotune._report import speedups
from autotune._report.page import redactor
from autotune._report.scales import Scale
from autotune._report.scopes import scopes
from autotune._store.store import open_store
from autotune._tables.rows import Rule
from search_spaces.expressions.tree import TRUE
from tests.autotune import tiled_kernel as kernel

STUDY = """
space = "gather"
targets = ["mi300x"]
problems = [%s]
search.budget = 4
"""
GATHER = '{name = "lookup%d", data_shape = "30522x384", indices_shape = "%d"}'
SCRIPT = "<script>document.title = 'ran'</script>"
TITLES = [
    "Speed-up over the baseline",
    "Which rule wins where",
    "Crossovers",
    "Quality against the number of rules",
    "Search progress",
    "Predicted against simulated",
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())


def imported(rows, header="kind,n,tile,time_us,status"):
    Path("toy.csv").write_text("\n".join([header, *rows]))
    autotune.import_results("toy.csv", space="toy", target="gpu", problem=["kind", "n"])


def test_a_tuned_and_retuned_space_fills_every_plot_with_its_own_figures(cli):
    Path("s.toml").write_text(STUDY % ", ".join(GATHER % (n, 4**n) for n in range(6)))
    results = cli("run s.toml --json").json["results"]
    assert cli("report --out before.html").status == 0
    for result in results:
        speedup = result["baseline"]["cost"] / result["cost"]
        assert f"{speedup:.2f}\u00d7" in Page("before.html").texts
    rows = [f"30522x384,{4**n}" for n in range(6)]
    Path("w.csv").write_text("\n".join(["data_shape,indices_shape", *rows]))
    (retuned,) = cli("retune gather --target mi300x --workload w.csv --json").json["targets"]
    assert cli("report gather --target mi300x").status == 0
    page = Page("autotune-out/report.html")
    drawn = [attributes["aria-label"] for tag, attributes in page.tags if tag == "svg"]
    assert list(dict.fromkeys(drawn)) == TITLES
    threshold = retuned["parameters"]["opt_threshold"]
    word = "kept" if threshold["old"] == threshold["new"] else "old"
    assert f"{word}: {threshold['old']:,}" in page.texts
    assert "unvalidated" in page.texts
    assert not any("Predicted against measured" in text for text in page.texts)


def study(name, sizes, more=""):
    problems = ", ".join(GATHER % (n, n) for n in sizes)
    Path(f"{name}.toml").write_text(STUDY % problems + more)
    return autotune.run(f"{name}.toml")


def sections(path):
    return Path(path).read_text("utf-8").split("<section")[1:]


def test_each_study_is_shown_with_the_table_that_it_wrote_and_nothing_that_came_after():
    study("small", [1, 8, 64], "table.max_rules = 1")
    study("large", [512, 4096, 32768])
    Path("w.csv").write_text("data_shape,indices_shape\n777x64,5\n777x64,5000")
    autotune.retune("gather", target="mi300x", workload="w.csv")
    large, small = sections(report())
    assert "large</h1>" in large
    assert "lookup512" in large
    assert "lookup8" not in large
    assert "from the table&#39;s 1 rule<" in small
    for section in (large, small):
        assert "<dt>3</dt><dd>problems" in section
        assert "learned for the report" not in section


def test_results_outside_every_study_get_a_section_of_their_own():
    study("small", [1, 8, 64])
    study("untabled", [2, 8], "table.formats = []")
    small, other = sections(report())
    assert "other results</h1>" in other
    assert ("lookup2" in other, "lookup2" in small, "lookup8" in other) == (True, False, False)


def test_a_scored_table_is_shown_with_its_formulas():
    result = autotune.tune_many(
        kernel.space(), kernel.time, kernel.problems(12, 0), total=150, kind="scored"
    )
    (section,) = sections(report())
    assert "the one with the lowest cost gives the config" in section
    assert section.count("\ncost: ") == len(result.table.rules)


def test_an_estimated_gain_is_drawn_with_its_range_on_hardware():
    problem = '{m = 2048, n = 4096, k = 14336, dtype = "f16", layout = "nt"}'
    Path("s.toml").write_text(f'space = "mma"\ntargets = ["mi300x"]\nproblems = [{problem}]')
    (result,) = autotune.run("s.toml", budget=4).results
    (section,) = sections(report())
    assert f"on hardware: {result.speedup_low:.2f}\u00d7 to {result.speedup_high:.2f}" in section
    assert section.count('<polyline class="range"') == 1
    assert result.speedup_basis in section


def test_a_long_name_is_shown_whole():
    name = "encoder/layer.11/attention/self/" * 5
    imported([f"{name},{n},{tile},{n / tile + tile},ok" for n in (9, 900) for tile in (2, 32)])
    labels = re.findall(r'class="end label"[^>]*>([^<]*)', report().read_text("utf-8"))
    assert max(map(len, labels)) <= 58
    assert "".join(labels).count(name) == 2


def test_a_table_gains_no_more_than_the_best_where_a_tie_kept_the_baseline():
    space = autotune.Space("ties", {"tile": [1, 2]}, baseline={"tile": 1})
    noise = iter([0, 9, -9, 6, -6, 3, -3] * 999)

    def measure(problem, config):
        if problem["n"] == 5:
            return 100 - config["tile"] + next(noise)
        return 100 / config["tile"]

    problems = [{"n": n} for n in range(1, 10)]
    autotune.tune_many(space, measure, problems, total=400, max_rules=1, repeats=3, version="1")
    with open_store(None, create=False) as store:
        context = stored_context(store, "ties", "local", None, None)
        (data,) = scopes(store, lambda _: context, None)
        data = replace(data, stored_table=replace(data.table, rules=[Rule(TRUE, {"tile": 2})]))
        gains = speedups.gains(data).each
    assert [gain.tuned for gain in gains] == [1] + [2] * 8
    assert all(gain.ruled <= gain.tuned for gain in gains)


def test_users_text_stays_text_and_nothing_is_fetched():
    imported(
        [
            f'"{SCRIPT}",1,"""><img src=x>",1,ok',
            f'"{SCRIPT}",1,b,2,ok',
            f'plain,2,b,,"{SCRIPT} at postgresql://ci:hunter2@db/tuning"',
            "plain,2,c,3,ok",
        ]
    )
    path = report(out="r.html")
    page = Page(path)
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link", "iframe"}
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    assert f"{SCRIPT} at postgresql://ci:***@db/tuning" in page.texts
    assert not re.search(r"hunter2|url\(|@import", path.read_text())
    assert report(out="again.html").read_bytes() == path.read_bytes()


def test_the_databases_own_password_is_hidden_in_any_spelling():
    redacted = redactor("sqlite:///runs.db?password=p%40ss+word")
    assert redacted("PGPASS p@ss word, or p%40ss%20word") == "PGPASS ***, or ***"


def test_failures_are_counted_even_where_nothing_worked():
    imported([f"a,{n},{tile},,out of memory at {n}" for n in (1, 2) for tile in (8, 16)])
    texts = Page(report()).texts
    assert "no usable result" in texts
    assert "4 results failed, from 1 cause. No config is usable for 2 problems." in texts


def test_a_browser_draws_it():
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is absent")
    imported([f'"{SCRIPT}",{n},{tile},{n / tile + tile},ok' for n in (9, 900) for tile in (2, 32)])
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    quiet += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, "--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=profile"]
    shown = subprocess.run(
        [*command, *quiet, "--dump-dom", report().absolute().as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "<title>autotune: toy</title>" in shown.stdout
    assert shown.stdout.count("</svg>") == 3


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--db absent.db", 1, "Run a study"),
        ("toy --target other", 1, "Stored: toy on gpu"),
        ("--target other", 1, "Stored: toy on gpu"),
        ("--out autotune.db", 2, "End its name with .html"),
        ("--source nowhere", 2, 'source "nowhere" is unknown'),
    ],
)
def test_an_empty_or_bad_request_writes_nothing(cli, arguments, status, message):
    imported(["a,1,8,1,ok"])
    refused = cli("report", arguments)
    assert (refused.status, message in refused.err) == (status, True)
    assert not Path("autotune-out").exists()


@given(
    st.lists(st.floats(0, 1e18).map(lambda v: float(f"{v:.6f}")), min_size=1, max_size=3),
    st.sampled_from([0, 2, 10]),
)
def test_an_axis_holds_its_values_and_has_a_few_ticks(values, base):
    scale = Scale.over("x", values, base)
    assert all(0 < scale.share(value) < 1 for value in values)
    assert 1 <= len(scale.ticks()) <= 9
