import itertools
import json
import math
import random
import runpy
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autotune
from autotune._evidence.reader import stored_cases
from autotune._evidence.stored_context import stored_context
from autotune._store.store import open_store
from autotune._tables.learn.rules import fit_rules
from autotune._tables.round_numbers import by_roughness, roundest
from autotune._tables.table import Limits
from benchmarks import tables_on_shapes
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import conjuncts, to_python

SIZES = [16, 48, 100, 300, 700, 1500, 5000]
GRID = [{"m": m, "n": n} for m in SIZES for n in SIZES]
TILES = [{"tile": tile} for tile in (16, 32, 64)]


def learn(**limits):
    return autotune.table("toy", target="gpu", **limits)


def texts(table):
    return [(to_python(rule.when), *rule.config.values()) for rule in table.rules]


def two_regions(small):
    return lambda p, c: 1 if c["tile"] == (16 if small(p) else 64) else 2


@pytest.mark.parametrize(
    ("small", "either"),
    [
        (lambda p: p["m"] < 1000, ["m <= 1024", "m > 1024"]),
        (lambda p: p["m"] * p["n"] <= 2**18, ["m * n <= 262144", "m * n > 262144"]),
        (lambda p: p["m"] > 4 * p["n"], ["m <= 4 * n", "m > 4 * n"]),
        (lambda p: p["n"] % 8 == 0, ["n % 8 == 0", "n % 8 != 0"]),
    ],
)
def test_one_boundary_takes_two_rules_and_a_round_threshold(stored, small, either):
    stored(GRID, TILES, two_regions(small))
    table = learn()
    assert len(table.rules) == 2
    assert texts(table)[0][0] in either
    assert all(table.select(**p)["tile"] == (16 if small(p) else 64) for p in GRID)


def test_a_threshold_among_many_values_is_found_exactly(stored):
    problems = [{"n": n} for n in range(10, 4000, 10)]
    stored(problems, TILES, two_regions(lambda p: p["n"] <= 1234))
    table = learn()
    assert texts(table)[0][0] in ("n <= 1232", "n > 1232")
    assert table.fitted_quality == 1


def test_it_minimises_lost_time_not_wrong_labels(stored):
    # 16 wins narrowly on most problems, and loses heavily on the rest. 32 never wins.
    times = {16: lambda m: 1 if m < 5000 else 50, 32: lambda m: 1.05, 64: lambda m: 1 + (m < 5000)}
    stored(GRID, TILES, lambda p, c: times[c["tile"]](p["m"]))
    assert texts(learn(max_rules=1)) == [("True", 32)]


@pytest.mark.parametrize("heavy", [100, 200])
def test_counts_weigh_the_problems(cli, heavy):
    Path("bench.py").write_text("import sys; print('t', 1 if sys.argv[1] == sys.argv[2] else 1.5)")
    problems = ", ".join(f"{{n = {n}, count = {9 if n == heavy else 1}}}" for n in (100, 200))
    Path("s.toml").write_text(f"""
        targets = ["cpu"]
        problems = [{problems}]
        space = {{name = "own", parameters = {{tile = [100, 200]}}}}
        table = {{max_configs = 1, formats = ["json"]}}
        [runner]
        kind = "command"
        command = [{json.dumps(sys.executable)}, "-S", "bench.py", "{{n}}", "{{tile}}"]
        cost = 't ([0-9.]+)'
        unit = "ms"
        warmup = 0
        repeats = 1
    """)
    (file,) = cli("run s.toml --json").json["files"]
    rules = json.loads(Path(file).read_text())["rules"]
    assert rules == [{"when": "True", "config": {"tile": heavy}}]


@pytest.mark.parametrize("most", [1, 2, 3])
def test_a_limit_on_configs_matches_brute_force(stored, most):
    draw = random.Random(most)
    problems, configs = [{"n": 2**i} for i in range(1, 9)], [{"tile": i} for i in range(6)]
    times = {(p["n"], c["tile"]): draw.uniform(1, 3) for p in problems for c in configs}
    stored(problems, configs, lambda p, c: times[p["n"], c["tile"]])
    table = learn(max_configs=most)

    def total(tiles):
        return math.prod(min(times[p["n"], tile] for tile in tiles) for p in problems)

    assert len({rule.config["tile"] for rule in table.rules}) <= most
    chosen = math.prod(times[p["n"], table.select(**p)["tile"]] for p in problems)
    assert chosen <= 1.02 * min(map(total, itertools.combinations(range(6), most)))


@pytest.mark.parametrize("count", [20, 200])
def test_an_unmeasured_pair_is_never_taken_for_good(stored, count):
    def cost(problem, config):
        return {16: 1 if problem["n"] <= count // 2 else None, 32: 3, 64: 4}[config["tile"]]

    problems = [{"n": n} for n in range(1, count + 1)]
    stored(problems, TILES, cost)
    for limit in (1, 16):
        table = learn(max_rules=limit)
        assert all(cost(p, table.select(**p) or {"tile": 32}) for p in problems)
    assert table.select(n=2) == {"tile": 16}


def test_sparse_results_still_show_the_boundary(stored):
    draw = random.Random(0)
    problems = [{"m": draw.randint(1, 4096), "n": draw.randint(1, 4096)} for _ in range(300)]
    truth = two_regions(lambda p: p["m"] <= 2048)
    stored(problems, TILES, lambda p, c: truth(p, c) if draw.random() < 0.6 else None)
    table = learn(max_rules=2)
    assert sum(truth(p, table.select(**p)) == 1 for p in problems) > 285
    assert table.held_out.unmeasured > 50
    assert table.held_out.geometric_mean < 0.9 < table.held_out.where_measured


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("max_rules", [1, 4])
def test_no_rule_picks_a_config_that_failed_on_its_problem(stored, seed, max_rules):
    draw = random.Random(seed)
    failing = {(p["m"], p["n"], t) for p in GRID for t in (16, 32) if draw.random() < 0.1}
    stored(GRID, TILES, lambda p, c: "failed" if (*p.values(), c["tile"]) in failing else c["tile"])
    table = learn(max_rules=max_rules)
    picked = [(p["m"], p["n"], c["tile"]) for p in GRID if (c := table.select(**p))]
    assert picked
    assert not failing & set(picked)


def test_a_config_is_kept_from_the_kind_of_problem_that_it_fails_on(stored):
    # Among these sizes, a bound on m would dodge the failures as well as the type does.
    problems = [p | {"dtype": "f32" if p["m"] > 1000 else "f16"} for p in GRID]
    stored(
        problems,
        TILES,
        lambda p, c: "failed" if p["dtype"] == "f32" and c["tile"] == 16 else c["tile"],
    )
    assert learn().select(m=16, n=16, dtype="f32") == {"tile": 32}


def test_held_out_quality_is_not_the_fit(stored):
    draw = random.Random(0)
    stored(GRID[:15], TILES, lambda p, c: "failed" if draw.random() < 0.2 else draw.uniform(1, 2))
    table = learn()
    assert table.fitted_quality > 0.98
    assert table.held_out.geometric_mean < 0.9
    assert table.held_out.failed > 0
    assert table.held_out.worst <= table.held_out.fifth_percentile


def test_one_problem_gives_one_rule_and_claims_nothing_held_out(stored):
    stored(GRID[:1], TILES, lambda p, c: 100 / c["tile"])
    table = learn()
    assert (texts(table), table.held_out) == ([("True", 64)], None)


def test_given_features_are_the_only_ones(stored):
    stored(GRID, TILES, two_regions(lambda p: p["m"] * p["n"] < 2**18 or p["n"] % 16 == 0))
    with open_store(None, create=False) as store:
        context = stored_context(store, "toy", "gpu", None, None)
        cases = stored_cases(store, context, None)
    rules = fit_rules(context, cases, Limits(8), features=[parse("m"), parse("n % 16")]).rules()
    terms = {to_python(term) for rule in rules for term in conjuncts(rule.when)}
    assert "n % 16 == 0" in terms
    assert {term.rpartition(" ")[0] for term in terms} <= {"m <=", "m >", "n % 16 =="}


def test_an_mma_table_is_legal_on_shapes_that_nobody_tuned(cli):
    draw = random.Random(0)

    def shape():
        sizes = {name: draw.choice([3, 40, 256, 1000, 4096]) * draw.randint(1, 3) for name in "mnk"}
        return sizes | {"dtype": draw.choice(["f16", "i8"]), "layout": draw.choice(["nn", "nt"])}

    rows = [",".join(map(str, shape().values())) for _ in range(24)]
    Path("w.csv").write_text("\n".join(["m,n,k,dtype,layout", *rows]))
    Path("s.toml").write_text(
        'space = "mma"\ntargets = ["mi355x"]\nworkload = "w.csv"\nrunner.kind = "model"'
    )
    assert cli("run s.toml").status == 0
    table = autotune.table("mma", target="mi355x", out="again.json")
    assert Path("again.json").read_bytes() == Path("autotune-out/s_mi355x.json").read_bytes()
    with open_store(None, create=False) as store:
        context = stored_context(store, "mma", "mi355x", None, None)
        cases = stored_cases(store, context, None)
    # The rules as they are before the table confines them, which have only their guards.
    table = replace(table, rules=fit_rules(context, cases, Limits()).rules())
    problems = [context.space.problem(shape()) for _ in range(200)]
    chosen = [(p, config) for p in problems if (config := table.select(**p))]
    assert len(chosen) > 50
    assert not any(context.reasons(p, [config])[0] for p, config in chosen)


def test_a_query_loads_no_learner():
    code = "import sys, autotune._api.best, autotune._cli.commands.table; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "optuna", "jinja2", "autotune._tables.learn.learning"} & set(loaded)


@pytest.mark.parametrize(
    ("low", "high", "whole", "expected"),
    [
        (700, 1500, True, 1024),
        (256, 512, True, 256),
        (990, 1010, True, 1000),
        (0.26, 0.5, False, 0.4),
    ],
)
def test_the_roundest_threshold(low, high, whole, expected):
    assert roundest(low, high, by_roughness(whole=whole)) == expected


@given(st.lists(st.floats(-1e15, 1e15) | st.integers(-99, 99), min_size=2, max_size=2, unique=True))
def test_a_threshold_parts_its_neighbours(ends):
    low, high = sorted(ends)
    whole = all(type(end) is int for end in ends)
    assert low <= roundest(low, high, by_roughness(whole=whole)) < high


COLUMNS = {
    "flag": lambda draw: draw.random() < 0.5,
    "signed": lambda draw: draw.randint(-50, 50),
    "small": lambda draw: draw.randint(0, 20),
    "huge": lambda draw: draw.randint(1, 2**52),
    "huger": lambda draw: 2 ** draw.randint(40, 52),
    "real": lambda draw: draw.uniform(-1, 1) * 10.0 ** draw.randint(-9, 9),
    "label": lambda draw: draw.choice(["a", "b", "7"]),
}


@pytest.mark.parametrize("seed", range(6))
def test_odd_columns_give_a_table_that_does_what_it_states(stored, seed):
    draw = random.Random(seed)
    names = draw.sample(sorted(COLUMNS), seed)
    drawn = ({name: COLUMNS[name](draw) for name in names} for _ in range(12))
    problems = list({str(problem): problem for problem in drawn}.values())
    times = {(str(p), c["tile"]): draw.uniform(1, 2) for p in problems for c in TILES}
    stored(problems, TILES, lambda p, c: times[str(p), c["tile"]])
    table = learn(out="t.py")
    select = runpy.run_path("t.py")["select"]
    shares = [
        min(times[str(p), c["tile"]] for c in TILES) / times[str(p), select(**p)["tile"]]
        for p in problems
    ]
    assert statistics.geometric_mean(shares) == pytest.approx(table.fitted_quality, abs=1e-4)
    assert table.fitted_quality > 0.97


def test_rules_from_drawn_matmuls_carry_over_to_real_models(reference):
    drawn, real = (reference(f"shapes/matmul_a100{end}.csv.gz") for end in ("", "_model_shapes"))
    choose = tables_on_shapes.table(*tables_on_shapes.stored(tables_on_shapes.read(drawn)))
    shares = tables_on_shapes.shares(
        choose, tables_on_shapes.by_problem(tables_on_shapes.read(real))
    )
    assert statistics.geometric_mean(shares) >= 0.955


def test_a_users_constraints_guard_the_rules():
    constraints = ["n % tile == 0", "n <= 1000 or tile > 16"]
    space = autotune.Space("own", parameters={"tile": [16, 64]}, constraints=constraints)
    for n in (48, 4096):
        autotune.tune(space, lambda p, c: c["tile"], target="cpu", problem={"n": n}, budget=2)
    table = autotune.table("own", target="cpu")
    assert sorted(texts(table)) == [("n % 16 == 0 and n <= 1000", 16), ("n % 64 == 0", 64)]
