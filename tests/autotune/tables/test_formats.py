import csv
import io
import json
import random
import re
import runpy
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import autotune
from autotune._tables.emit.formats import FORMATS
from autotune._tables.rows import Rule
from autotune._tables.table import Column, Table
from search_spaces.expressions.conditions import parts, with_safe_divisions
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import Constant

NASTY = [
    "=cmd|' /C calc'!A0",
    '"); system("x"); //',
    "*/ int x; /*",
    "<script>alert(1)</script>",
    "a\\",
    'two\nlines"""',
    "naïve??/",
    "`|[x](y)",
]
CONDITIONS = [
    "m * n * k <= 4294967296 and dtype == 'f16'",
    "m > 1024 * n",
    "m * n > 1099511627776",
    "k % 64 == 0 and (m % 8 != 0 or flag)",
    "(m + 63) // 64 * ((n + 7) // 8) <= 5000",
    "(d - 7) // 4 == -3 or d % 5 == 3",
    "min(m, n, k) <= 4 and max(m, 100) > abs(d)",
    "not (flag == True) and dtype != 'bf16'",
    "64 % d == 0",
    "m / k > 2.5 and scale * 2 - 1 < 0.3",
    "ceil(m / 48) % 2 == 0 and floor(log2(k)) < 9",
    "m ** 2 < 1000000 or 2 ** d > 100",
    "(n if flag else k) >= 1000",
    "scale // 0.25 == 1 or scale % 0.5 > 0.25",
    "size(shape) // extent(shape, -1) * n <= 100000 and rank(shape) > 1",
    "extent(shape, 0) == 30522 or size(shape) == 7",
    "d and dtype",
    "size(shape) // extent(shape, 0) * m > 64 and size(shape) // extent(shape, 0) * m <= 4096",
]
TYPES = {"m": "int", "n": "int", "k": "int", "d": "int", "scale": "float", "flag": "bool"}
TYPES |= {"dtype": "str", "shape": "str"}
LARGE = [2**21, 2**31 - 1, 2**32, 2**40, 2**53 - 1]


def table_of(conditions):
    return Table(
        space="toy",
        target="gpu",
        evidence="measured",
        sources=["import"],
        validated=True,
        problem_columns=[Column(*column) for column in TYPES.items()],
        config_columns=[Column("rule", "int")],
        fitted_problems=1,
        fitted_ranges={name: [] for name in TYPES},
        fitted_quality=1,
        rules=[Rule(with_safe_divisions(parse(c)), {"rule": i}) for i, c in enumerate(conditions)],
    )


def drawn_problems(table, count):
    """Sizes at and beside every constant of the rules, huge ones, and random ones."""
    draw = random.Random(0)
    constants = [p.value for r in table.rules for p in parts(r.when) if isinstance(p, Constant)]
    edges = [v + step for v in constants if type(v) is int for step in (-1, 0, 1) if v + step > 0]

    def size():
        return draw.choice(
            [
                draw.choice(edges or [1]),
                draw.choice(LARGE),
                draw.randint(1, 2 ** draw.randint(1, 13)),
            ]
        )

    return [
        {"m": size(), "n": size(), "k": size(), "d": draw.randint(-9, 9)}
        | {"scale": draw.randint(-16, 16) / 8, "flag": draw.random() < 0.5}
        | {"dtype": draw.choice(["f16", "bf16", ""])}
        | {"shape": draw.choice(["30522x384", "7", "2x3x1024", "65536x65536x65536"])}
        for _ in range(count)
    ]


def compiled(suffix, source):
    compiler, standard = ("g++", "c++17") if suffix == "hpp" else ("gcc", "c99")
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is absent")
    main = Path("main.cpp" if suffix == "hpp" else "main.c")
    main.write_text(source, encoding="utf-8")
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsanitize=undefined"]
    command = [compiler, f"-std={standard}", *flags, "-fno-sanitize-recover", main, "-lm"]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return subprocess.check_output(["./a.out"], encoding="utf-8")


def python_select(table):
    Path("table.py").write_text(FORMATS["py"](table), encoding="utf-8")
    return runpy.run_path("table.py")["select"]


@pytest.mark.parametrize("suffix", ["hpp", "h"])
def test_every_language_picks_the_same_rule(suffix):
    shared = table_of(["k > 4 and n <= 64", "k > 512 and flag", "m % 2 == 0 and k > 4"])
    tables = [*(table_of([condition]) for condition in CONDITIONS), shared, table_of([])]
    problems = drawn_problems(table_of(CONDITIONS), 500)
    rows = ",".join("{" + ",".join(map(json.dumps, p.values())) + "}" for p in problems)
    members = "int64_t m, n, k, d; double scale; bool flag; const char *dtype, *shape;"
    lines, calls, expected = ["#include <stdio.h>"], [], []
    for number, table in enumerate(tables):
        Path(f"{number}.h").write_text(FORMATS[suffix](replace(table, target=f"t{number}")))
        lines.append(f'#include "{number}.h"')
        name, values = f"autotune_toy_t{number}", ",".join(f"p.{column}" for column in TYPES)
        calls.append(
            f"{{ auto c = {name}::select({{{values}}});"
            if suffix == "hpp"
            else f"{{ const {name}_config *c = {name}_select(({name}_problem){{{values}}});"
        )
        calls.append('printf("%d ", c ? (int)c->rule : -1); }')
        reread, select = Table.from_json(json.loads(FORMATS["json"](table))), python_select(table)
        picks = [reread.select(**problem) for problem in problems]
        assert [select(**problem) for problem in problems] == picks
        assert len(set(map(str, picks))) > 1 or not table.rules, "the problems test nothing"
        expected.append([pick["rule"] if pick else -1 for pick in picks])
    lines += [f"static const struct row {{ {members} }} rows[] = {{{rows}}};", "int main(void) {"]
    lines += [f"for (int i = 0; i < {len(problems)}; ++i) {{ struct row p = rows[i];", *calls, "}}"]
    printed = compiled(suffix, "\n".join(lines) + "\n")
    assert np.array(printed.split(), int).reshape(len(problems), -1).T.tolist() == expected


def test_python_does_not_overflow_on_numpy_sizes():
    select = python_select(table_of(["m * n > 5"]))
    assert select(m=np.int32(2**16), n=np.int32(2**16)) == {"rule": 0}


@pytest.fixture
def hostile(stored):
    """Each label has its own best config, so that every name and value is printed."""
    problems = [{"class": text, "a b": 1, "a-b": 2, "problem": 3, NASTY[2]: 4} for text in NASTY]
    configs = [{NASTY[0]: text, "int": i if i else ""} for i, text in enumerate(NASTY)]
    stored(problems, configs, lambda p, c: 1 if p["class"] == c[NASTY[0]] else 2, source=NASTY[2])
    return autotune.table("toy", target="gpu"), problems


def test_users_text_stays_text_in_python_and_json(hostile):
    table, problems = hostile
    reread = Table.from_json(json.loads(FORMATS["json"](table)))
    for select in (python_select(table), reread.select):
        assert [select(**problem)[NASTY[0]] for problem in problems] == NASTY


@pytest.mark.parametrize("suffix", ["hpp", "h"])
def test_users_text_stays_text_in_a_header(hostile, suffix):
    Path("t.h").write_text(FORMATS[suffix](hostile[0]), encoding="utf-8")
    texts = ['"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"' for text in NASTY]
    call = (
        "autotune_toy_gpu::select({%s, 1, 2, 3, 4})->cmd_c_calc_a0.data()"
        if suffix == "hpp"
        else "autotune_toy_gpu_select((autotune_toy_gpu_problem){%s, 1, 2, 3, 4})->cmd_c_calc_a0"
    )
    calls = [f"puts({call % text});" for text in texts]
    source = "\n".join(['#include "t.h"', "#include <stdio.h>", "int main(void) {", *calls, "}\n"])
    assert compiled(suffix, source) == "".join(f"{text}\n" for text in NASTY)


def test_users_text_stays_text_in_a_spreadsheet_and_markdown(hostile):
    table = hostile[0]
    rows = list(csv.reader(io.StringIO(FORMATS["csv"](table))))
    assert {row[2].removeprefix("'") for row in rows[1:]} == set(NASTY)
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row)
    markdown = FORMATS["md"](table)
    assert not re.search(r"<script|\]\(", markdown)
    bars = [line.count("|") for line in markdown.splitlines() if line.startswith("|")]
    assert bars == [5] * (len(table.rules) + 2)


def test_the_same_results_give_the_same_bytes_and_state_themselves(stored, cli):
    problems = [{"m": m, "n": n} for m in (8, 100, 3000) for n in (5, 64, 900)]
    configs = [{"tile": tile} for tile in (8, 64, 512)]

    def cost(problem, config):
        return problem["m"] / config["tile"] + config["tile"] / problem["n"]

    stored(problems, configs, cost, db="a.db")
    stored(problems[::-1], configs[::-1], cost, db="b.db")
    assert cli("table toy --target gpu --db a.db --out a.json").status == 0
    one = Table.from_json(json.loads(Path("a.json").read_text()))
    other = autotune.table("toy", target="gpu", db="b.db")
    for suffix, write in FORMATS.items():
        text = write(one)
        assert text == write(other)
        stated = ["gpu", "measured", "3000", "fifth_percentile" if suffix == "json" else "5th"]
        assert all(word in text for word in stated)
