import json
import random
import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import autotune
from autotune._core import registry
from autotune._core.context import Context
from autotune._core.records import Entry
from autotune._evidence.weighing import Case
from autotune._tables.emit.formats import FORMATS
from autotune._tables.learn.scored.baselines import baseline_parts
from autotune._tables.learn.scored.formulas import fit_formulas
from autotune._tables.scoring import problem_columns
from benchmarks.h200_matmul import PARAMETERS, Matmul, named
from search_spaces.expressions.tree import evaluate
from tests.autotune import tiled_kernel as kernel
from tests.autotune.tables.test_formats import compiled

CONFIGS = [{"a": a, "b": b, "c": 1, "d": 1} for a in (8, 32, 64, 128) for b in (32, 128)]


def declared_table(**keywords):
    space = autotune.Space.from_configs("tiled", CONFIGS, ["q % b == 0"], **keywords)
    problems = kernel.problems(48, 0)
    return autotune.tune_many(space, kernel.time, problems, total=400, kind="scored").table


@pytest.mark.parametrize("baseline", [None, CONFIGS[3]])
def test_every_language_picks_the_same_row(baseline):
    table = declared_table(baseline=baseline)
    draw = random.Random(0)
    sizes = [1, 127, 128, 4096, 2**31 - 1, 2**40]
    problems = kernel.problems(600, 2) + [{n: draw.choice(sizes) for n in "pqr"} for _ in range(99)]
    picks = [table.select(**problem) for problem in problems]
    assert len({str(pick) for pick in picks}) > 3
    assert all(p["q"] % pick["b"] == 0 for p, pick in zip(problems, picks, strict=True) if pick)
    reread = autotune.Table.from_json(json.loads(FORMATS["json"](table)))
    assert reread.rules == table.rules
    Path("table.py").write_text(FORMATS["py"](table))
    select = runpy.run_path("table.py")["select"]
    assert [select(**problem) for problem in problems] == picks
    rows = ",".join("{{{p},{q},{r}}}".format(**problem) for problem in problems)
    name = "autotune_tiled_local"
    for suffix, problem, call in [
        ("hpp", f"{name}::Problem", f"auto c = {name}::select"),
        ("h", f"{name}_problem", f"const {name}_config *c = {name}_select"),
    ]:
        Path("table.h").write_text(FORMATS[suffix](table))
        printed = compiled(
            suffix,
            f"""#include <stdio.h>
            #include "table.h"
            static const {problem} all[] = {{{rows}}};
            int main(void) {{ for (int i = 0; i < {len(problems)}; ++i) {{
              {call}(all[i]); printf("%d ", c ? (int)(1000 * c->a + c->b) : 0); }} }}""",
        )
        assert printed.split() == [str(1000 * c["a"] + c["b"] if c else 0) for c in picks]
    assert "ceil(tiles /" in FORMATS["md"](table)
    assert FORMATS["csv"](table).startswith("rule,when,a,b,c,d,cost,about\n")


def test_a_column_may_have_a_name_that_the_formulas_use(stored):
    renamed = [
        dict(zip(("tiles", "steps", "cost"), p.values(), strict=True))
        for p in kernel.problems(30, 0)
    ]
    stored(renamed, CONFIGS, lambda p, c: kernel.time(dict(zip("pqr", p.values(), strict=True)), c))
    table = autotune.table("toy", target="gpu", kind="scored", out="table.py")
    select = runpy.run_path("table.py")["select"]
    assert [select(**p) for p in renamed] == [table.select(**p) for p in renamed]
    assert table.fitted_quality > 0.97


def test_the_baseline_has_a_row_for_each_region_in_which_it_chooses_alike():
    small, large = [{"m": 32 * n} for n in range(1, 41)], [{"m": 4096 * n} for n in range(1, 41)]
    context = Context.of(registry.load("mma"), "mi300x")
    problems = [
        context.space.problem(p | {"n": 512, "k": 512, "dtype": "f16"}) for p in small + large
    ]
    defaults = [context.baseline(problems[0])] * 40 + [context.baseline(problems[-1])] * 40
    assert defaults[0] != defaults[-1]
    cases = [
        Case(Entry(problem), SimpleNamespace(baseline=SimpleNamespace(config=default)))
        for problem, default in zip(problems, defaults, strict=True)
    ]
    parts = baseline_parts(context, cases, problem_columns(context, cases), most=4)
    assert [part.config for part in parts] == [defaults[0], defaults[-1]]
    for problem, default in zip(problems, defaults, strict=True):
        assert [part.config for part in parts if evaluate(part.when, problem)] == [default]


def test_a_formula_does_not_promise_much_far_from_where_it_was_measured():
    """The second config wins at the small sizes, where its work is too little to be seen."""
    sizes = 2.0 ** np.arange(20)
    terms = np.tile(np.column_stack([np.ones(20), sizes]), (2, 1, 1))
    costs = np.array([5 + sizes / 1000, np.where(sizes <= 8, 4, np.nan)])
    least = np.nanmin(costs, axis=0)
    losses, admits = np.log(costs / least), np.ones((2, 20), bool)
    coefficients = fit_formulas(terms, np.zeros(2, bool), losses, least, admits, np.zeros(20, int))
    everywhere, only_small = coefficients @ terms[0].T
    assert only_small[0] < everywhere[0]
    assert only_small[-1] > 2 * everywhere[-1]


def test_the_exact_count_of_units_is_found_from_an_h200s_timings(stored, reference):
    matmul = Matmul(reference("triton").parent)
    winners = Counter(map(matmul.best_of(matmul.configs), matmul.shapes))
    configs = [dict(zip(PARAMETERS, each, strict=True)) for each, _ in winners.most_common(12)]

    def time(problem, config):
        return matmul.times[tuple(problem.values())][tuple(config.values())]

    stored(list(map(named, matmul.shapes)), configs, time)
    table = autotune.table("toy", target="gpu", kind="scored")
    assert "ceil(tiles / 132)" in FORMATS["md"](table)


def test_limits_on_rows_and_configs_hold(stored):
    stored(kernel.problems(30, 0), CONFIGS, kernel.time)
    assert len(autotune.table("toy", target="gpu", kind="scored", max_rules=3).rules) == 3
    assert len(autotune.table("toy", target="gpu", kind="scored", max_configs=2).rules) == 2


def test_a_config_is_not_given_where_it_failed(stored):
    def time(problem, config):
        return (
            "failed" if config["a"] == 128 and problem["r"] > 16 else kernel.time(problem, config)
        )

    stored(kernel.problems(60, 0), CONFIGS, time)
    table = autotune.table("toy", target="gpu", kind="scored")
    assert table.select(p=8000, q=4096, r=12)["a"] == 128
    assert table.select(p=8000, q=4096, r=30)["a"] != 128


def test_auto_keeps_rules_where_formulas_cannot_tell_the_winner(stored):
    problems = [{"p": p} for p in range(100, 160)]
    stored(problems, CONFIGS[:2], lambda p, c: 1 + ((c["b"] == 32) ^ (p["p"] % 2 == 0)))
    assert autotune.table("toy", target="gpu", kind="auto").kind == "rules"


def test_a_reader_of_rules_alone_is_told_of_a_newer_format(stored):
    stored(kernel.problems(20, 0), CONFIGS, kernel.time)
    assert autotune.table("toy", target="gpu").to_json()["format_version"] == 1
    assert autotune.table("toy", target="gpu", kind="scored").to_json()["format_version"] == 2
