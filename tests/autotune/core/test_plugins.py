"""The manual's plug-in, installed as another package would install it."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import autotune

TRIPS = [4, 6, 8, 12, 16, 24, 30, 64, 100, 128, 250, 512, 1024, 2000, 4096]
STUDY = """
space = "unroll"
targets = ["cpu"]
workload = "loops.csv"
table = { formats = ["json", "py", "txt"] }
"""


def cycles(trips, factor):
    return trips + 2 * trips / factor + 6 * factor


def command(words):
    arguments = [sys.executable, "-m", "autotune", *words.split()]
    return subprocess.run(arguments, capture_output=True, text=True)


@pytest.fixture
def install(data):
    page = (data.parent.parent / "docs" / "plugins.md").read_text()
    source = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert set(re.findall(r"autotune\.(\w+)", source)) <= set(autotune.__all__)
    info = Path("my_package-1.dist-info")
    info.mkdir()
    (info / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[autotune.spaces]\nunroll = my_package:PLUGIN\n")
    Path("loops.csv").write_text("name,trips\n" + "".join(f"loop{n},{n}\n" for n in TRIPS))
    Path("s.toml").write_text(STUDY)
    return lambda old="", new="": Path("my_package.py").write_text(source.replace(old, new))


def picks(trip_counts):
    select = runpy.run_path("autotune-out/s_cpu.py")["select"]
    return {n: select(trips=n)["factor"] for n in trip_counts if select(trips=n)}


def test_it_goes_from_entry_point_to_table_and_retune(install):
    install()
    assert command("run s.toml").returncode == 0
    assert "loop4096: #pragma unroll 8" in Path("autotune-out/s_cpu.txt").read_text()
    chosen = picks(range(1, 4097))
    assert chosen[3200] == 8
    assert all(trips % factor == 0 for trips, factor in chosen.items())
    assert "factor=2" in command("best unroll --target cpu trips=12").stdout

    retuned = json.loads(command("retune unroll --target cpu --workload loops.csv --json").stdout)
    new = {name: change["new"] for name, change in retuned["targets"][0]["parameters"].items()}

    def total(long_loop, factor):
        return sum(cycles(n, factor if n > long_loop and n % factor == 0 else 1) for n in TRIPS)

    least = min(total(limit, factor) for limit in [0, *TRIPS] for factor in (1, 2, 4, 8))
    assert total(**new) == pytest.approx(least, rel=0.02)
    assert total(**new) < total(1000, 4)


def test_without_a_guard_a_table_gives_no_illegal_config(install):
    install("def guard(", "def unused(")
    assert "has no guard" in command("run s.toml").stderr
    chosen = picks(range(1, 4097))
    assert chosen[4096] == 8
    assert chosen.keys() <= set(TRIPS)
    assert all(trips % factor == 0 for trips, factor in chosen.items())


def test_a_guard_that_names_no_field_is_refused(install):
    install('f"trips %', 'f"trip %')
    assert 'guard: name "trip" is unknown. Did you mean "trips"?' in command("run s.toml").stderr
