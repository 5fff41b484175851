"""What users stored with a release must open, whole, in every later one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import autotune


@pytest.fixture(autouse=True)
def _format_1(data, _in_empty_folder):
    shutil.copytree(data / "format_1", ".", dirs_exist_ok=True)
    with closing(sqlite3.connect("autotune.db")) as connection:
        connection.executescript(Path("database.sql").read_text())


def test_the_database_keeps_every_result(sql):
    before = sql("SELECT id, config, status, cost, samples, log FROM results ORDER BY id")
    assert sum(study.stored for study in autotune.studies()) == len(before)
    assert sql("SELECT id, config, status, cost, samples, log FROM results ORDER BY id") == before


def test_its_queries_give_the_same_answers():
    for asked in json.loads(Path("answers.json").read_text()):
        best = autotune.best(asked["space"], asked["problem"], target=asked["target"])
        assert (best.config, best.cost, best.evidence) == (
            asked["config"],
            asked["cost"],
            "measured",
        )


def test_a_users_study_finds_its_results():
    report = autotune.run("blur.toml")
    assert (report.evaluated, report.cached, report.remeasured) == (0, 6, 0)


def test_the_study_and_its_target_load():
    (target,) = autotune.targets("mma", target="half.toml")
    assert (target["name"], target["cus"], target["arch"]) == ("half", 152, "gfx942")
    assert [result.name for result in autotune.run("gemms.toml").results] == ["small", "wide"]


def test_the_table_loads_and_selects_as_it_did(cli):
    content = json.loads(Path("blur_table.json").read_text())
    table = autotune.Table.from_json(content)
    assert (table.select(n=64), table.select(n=48)) == ({"block": 32}, {"block": 16})
    assert cli("table blur --target box --check blur_table.json").status == 0


def test_the_export_imports():
    assert autotune.import_results("blur_export.csv", space="blur").added == 0
    assert autotune.import_results("blur_export.csv", space="blur", db="new.db").added > 6
