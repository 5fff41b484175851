"""A measurement belongs to the code that ran."""

import argparse
import ctypes
import functools
import importlib
import itertools
import os
import random
import sys
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import autotune
from autotune import Space

SPACE = Space("s", {"tile": [16, 64]})
KERNEL = None


def tune(measure, **keys):
    return autotune.tune(SPACE, measure, sampler="exhaustive", **keys)


def old(tile):
    return tile


def new(tile):
    return 1000 / tile


def bench(kernel, problem, config):
    return kernel(**config)


class Bench:
    def __init__(self, kernel):
        self.kernel, self.calls = kernel, 0

    def __call__(self, problem, config):
        return self.measure(problem, config)

    def measure(self, problem, config):
        self.calls += 1
        return self.kernel(**config)


@dataclass(frozen=True, slots=True)
class Settings:
    kernel: object


def closure(kernel):
    return lambda problem, config: kernel(**config)


def holding(make):
    """The kernel's costs, in some container of a closure."""

    def measure_of(kernel):
        held = make(kernel(16), kernel(64))
        return lambda problem, config: held[config["tile"] // 64]

    return measure_of


def by_global(kernel):
    global KERNEL
    KERNEL = kernel
    return lambda problem, config: KERNEL(**config)


def by_attribute(holder):
    return lambda kernel: functools.partial(lambda h, p, c: h.kernel(**c), holder(kernel=kernel))


def by_generator(kernel):
    def costs():
        tile = yield
        while True:
            tile = yield kernel(tile)

    running = costs()
    next(running)
    return lambda problem, config: running.send(config["tile"])


def by_dispatch(kernel):
    run = functools.singledispatch(lambda tile: 1)
    run.register(int, kernel)
    return lambda problem, config: run(config["tile"])


def thread_local(kernel):
    local = threading.local()
    local.kernel = kernel
    return local


WAYS = {
    "closure": closure,
    "partial": lambda kernel: functools.partial(bench, kernel),
    "object": Bench,
    "method": lambda kernel: Bench(kernel).measure,
    "default": lambda kernel: lambda p, c, run=kernel: run(**c),
    "global": by_global,
    "cached": lambda kernel: closure(functools.cache(kernel)),
    "vectorised": lambda kernel: closure(np.vectorize(kernel)),
    "list": holding(lambda *costs: list(costs)),
    "dict": holding(lambda *costs: dict(enumerate(costs))),
    "array": holding(lambda *costs: np.array(costs)),
    "dict argument": lambda k: functools.partial(lambda p, c, by: by["k"](**c), by={"k": k}),
    "list argument": lambda k: functools.partial(lambda by, p, c: by[0](**c), [k]),
    "set argument": lambda k: functools.partial(
        lambda on, p, c: c["tile"] if "old" in on else 1 / c["tile"], {k.__name__}
    ),
    "dataclass": by_attribute(Settings),
    "generator": by_generator,
    "dispatch": by_dispatch,
    "thread's own": by_attribute(thread_local),
    "namespace": by_attribute(argparse.Namespace),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_second_kernel_is_measured_and_the_first_is_still_cached(way, caplog):
    results = [tune(WAYS[way](kernel)) for kernel in (old, new, old)]
    assert [(r.best.config["tile"], r.evaluated) for r in results] == [(16, 2), (64, 2), (16, 0)]
    assert "version" not in caplog.text


@pytest.mark.parametrize(
    "measure",
    [
        "import kernels\ndef measure(p, c): return kernels.run(c['tile'])",
        "from kernels import run\ndef measure(p, c): return run(c['tile'])",
        "from kernels import Kernel\ndef measure(p, c): return Kernel(c['tile']).time",
        "def measure(p, c):\n from kernels import run\n return run(c['tile'])",
        "import kernels\ndef measure(p, c): return getattr(kernels, 'run')(c['tile'])",
    ],
)
def test_an_edit_to_a_module_that_it_calls_is_seen(measure, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("timing.py").write_text(measure)

    def tuned(power):
        Path("kernels.py").write_text(
            f"POWER = {power}\ndef inner(tile): return tile ** POWER\ndef run(t): return inner(t)\n"
            "class Kernel:\n def __init__(self, t): self.t = t\n"
            " @property\n def time(self): return run(self.t)"
        )
        try:
            return tune(importlib.import_module("timing").measure)
        finally:
            del sys.modules["timing"]
            sys.modules.pop("kernels", None)

    results = list(map(tuned, (1, 1, -1)))
    assert [(r.best.config["tile"], r.evaluated) for r in results] == [(16, 2), (16, 0), (64, 2)]


def with_state():
    calls, counts, built, numbers = [], Counter(), defaultdict(list), itertools.count()
    state, total, rng, out = {"calls": 0, "kernel": old}, 0, random.Random(), np.zeros(4)

    def measure(problem, config):
        nonlocal total
        total += 1
        calls.append(dict(config))
        counts[problem["n"], config["tile"]] += 1
        built[config["tile"]].append(lambda: total)
        state["calls"] += next(numbers)
        out[:] = rng.random()
        with Path("log").open("a") as log:
            log.write("called\n")
        return state["kernel"](config["tile"])

    return measure, state


def test_state_that_changes_as_it_runs_does_not_defeat_the_cache(caplog):
    measure, state = with_state()
    assert [tune(measure, problem={"n": n}).evaluated for n in (1, 2, 1)] == [2, 2, 0]
    as_in_a_new_process, _ = with_state()
    assert tune(as_in_a_new_process, problem={"n": 2}).evaluated == 0
    assert autotune.best("s", {"n": 1}, target="local").notes == ()
    assert not caplog.text
    state["kernel"] = new
    assert tune(measure, problem={"n": 1}).best.config == {"tile": 64}


def test_one_entry_of_a_large_table_is_part_of_it():
    def evaluated(last):
        table = {(tile, "f16"): 1.0 + tile for tile in range(5000)} | {"last": last}
        space = autotune.Space("looked_up", {"tile": [1, 2]})
        return autotune.tune(space, lambda _, config: table[config["tile"], "f16"]).evaluated

    assert [evaluated(last) > 0 for last in (1, 1, 2)] == [True, False, True]


def test_what_an_object_keeps_of_its_results_is_no_part_of_it():
    tuner = Bench(old)
    tuner.result = tune(tuner.measure)
    assert tune(tuner.measure).evaluated == 0


def test_what_cannot_be_seen_is_said_once_unless_there_is_a_version(caplog):
    opaque = closure(functools.partial(lambda run, tile: run(tile), ctypes.CDLL(None).abs))
    for _ in range(2):
        tune(opaque)
    tune(opaque, version=2)
    (warning,) = caplog.messages
    assert "cannot be seen" in warning
    assert "version=" in warning


def test_an_iterators_contents_are_said_to_be_unseen(caplog):
    kernels = itertools.cycle([old])
    tune(lambda _, config: next(kernels)(**config))
    (warning,) = caplog.messages
    assert "kernels" in warning
    assert "version=" in warning


def test_a_changed_input_is_served_with_a_warning(caplog, monkeypatch):
    def tuned(scale):
        monkeypatch.setenv("KERNEL_SCALE", scale)
        inputs = np.random.default_rng().random(1000)
        return tune(lambda p, c: len(inputs) * float(os.environ["KERNEL_SCALE"])).evaluated

    assert [tuned("1"), tuned("2")] == [2, 0]
    assert "$KERNEL_SCALE, inputs[:] changed" in caplog.text


def test_an_earlier_version_is_labelled_and_kept_out_of_a_table(caplog):
    for kernel, n in ((old, 1), (old, 2), (new, 1)):
        tune(closure(kernel), problem={"n": n})
        if n == 2:
            autotune.table("s", target="local")
    stale, fresh, guessed = (autotune.best("s", {"n": n}, target="local") for n in (2, 1, 3))
    assert "earlier version: kernel changed" in stale.notes[0]
    assert (fresh.notes, guessed.origin) == ((), "table")
    label, reach = guessed.notes
    assert (label,) == stale.notes
    assert "outside the ranges" in reach
    table = autotune.table("s", target="local")
    assert (table.fitted_problems, table.select(n=2)) == (1, {"tile": 64})
    assert "left out 1 of the problems" in caplog.text
    assert [each.results for each in autotune.prune(superseded=True)] == [4]


def test_each_problems_own_data_is_no_new_version_but_a_changed_setting_is():
    def tuned(n, unroll):
        inputs = np.zeros(n)
        tune(lambda p, c: len(inputs) * unroll / c["tile"], problem={"n": n})

    for n in (1, 2, 3):
        tuned(n, unroll=1)
    assert autotune.table("s", target="local").fitted_problems == 3
    assert autotune.prune(superseded=True) == []
    tuned(1, unroll=2)
    assert "unroll changed" in autotune.best("s", {"n": 3}, target="local").notes[0]


def study(runner, files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        Path(name).chmod(0o755 if text.startswith("#!") else 0o644)
    Path("s.toml").write_text(f"""
    targets = ["g"]
    table = {{ formats = [] }}
    space = {{ name = "s", parameters = {{ b = [1, 2] }} }}
    [runner]
    cost = '([0-9]+)'
    warmup = 0
    repeats = 1
    {runner}
    """)
    report = autotune.run("s.toml")
    return report.results[0].config["b"], report.evaluated


SCRIPT = "#!/bin/sh\necho $((10 SIGN $1))\n"
PYTHON = f"'{sys.executable}', '-SEB'"


@pytest.mark.parametrize(
    ("runner", "files"),
    [
        ("command = ['./k.sh', '{b}']", {"k.sh": SCRIPT}),
        ("command = ['sh', 'k', '{b}']", {"k": "echo $((10 SIGN $1))"}),
        ("command = ['sh', '-c', './k {b} | cat']", {"k": SCRIPT}),
        ("command = ['sh', '-c', 'cd a && ./k {b}']", {"a/k": SCRIPT}),
        ("command = ['sh', 'o.sh', '{b}']", {"o.sh": "cd a\n./k $1", "a/k": SCRIPT}),
        ("command = ['sh', '-c', '$PWD/$AT/k {b}']\nenv = { AT = 'a' }", {"a/k": SCRIPT}),
        ("command = ['awk', '-vb={b}', '-fk.awk']", {"k.awk": "BEGIN { print 10 SIGN b }"}),
        ("command = ['k', '{b}']", {"bin/k": SCRIPT}),
        ("command = ['sh', 'k{b}.sh', '{b}']", {"k1.sh": SCRIPT, "k2.sh": SCRIPT}),
        ("command = ['sh', 'a/o.sh', '{b}']", {"a/o.sh": '"$(dirname $0)"/k $1', "a/k": SCRIPT}),
        (
            f"command = [{PYTHON}, 'o.py', '{{b}}']",
            {"o.py": "import k", "k.py": "import sys\nprint(10 SIGN int(sys.argv[1]))"},
        ),
        (
            f"command = [{PYTHON}, '-m', 'k', '{{b}}']",
            {"k.py": "import sys\nprint(10 SIGN int(sys.argv[1]))"},
        ),
        (
            "build = ['sh', '-c', 'cat k.c > out; echo \"# {b}\" >> out; chmod +x out']\n"
            "command = ['./out', '{b}']",
            {"k.c": SCRIPT},
        ),
        ("command = ['sh', '-c', 'sh k.sh {b} | tee -a log']", {"k.sh": SCRIPT}),
    ],
)
def test_what_a_command_runs_is_watched_and_what_it_writes_is_not(runner, files, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")
    edits = [{name: text.replace("SIGN", s) for name, text in files.items()} for s in "++--"]
    assert [study(runner, edit) for edit in edits] == [(1, 2), (1, 0), (2, 2), (2, 0)]


def test_a_header_that_a_build_includes_is_watched():
    runner = "build = ['true', '-Iinc', 'k.c']\ncommand = ['echo', '{b}']"
    files = [{"k.c": '#include "k.h"', "inc/k.h": text} for text in "aab"]
    assert [study(runner, each)[1] for each in files] == [2, 0, 2]


def test_a_script_that_is_edited_during_a_study_stays_watched():
    edit_once = "[ $1 = 2 ] && [ ! -e done ] && touch done && echo '# edited' >> k.sh; echo $1"
    runner = "command = ['sh', 'k.sh', '{b}']"
    study(runner, {"k.sh": edit_once + "\n"})
    assert [study(runner, {})[1], study(runner, {"k.sh": "echo 5"})[1]] == [2, 2]


def test_a_tool_that_finds_its_own_files_is_warned_of(caplog):
    study("command = ['echo', '{b}', 'cmake']", {})
    assert "what cmake runs cannot be seen" in caplog.text
