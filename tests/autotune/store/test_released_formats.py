"""What users stored with a release must open, whole, in every later one."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

import autotune
from autotune._store.connection import MIGRATIONS, database_url

RESULTS = "SELECT id, config, status, cost, CAST(samples AS TEXT), log FROM results ORDER BY id"


@contextmanager
def connected(db):
    engine = sa.create_engine(database_url(db), poolclass=sa.NullPool)
    with engine.begin() as connection:
        yield connection


def query(db, text):
    with connected(db) as connection:
        return connection.exec_driver_sql(text).all()


def revision(db):
    return query(db, "SELECT version_num FROM autotune_version")[0][0]


def copy_to_server(file, db):
    """The same rows, under the schema of their own format."""
    with connected(file) as ours, connected(db) as theirs:
        config = Config(attributes={"connection": theirs})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, revision(file))
        tables = sa.MetaData()
        tables.reflect(ours)
        for table in tables.sorted_tables:
            rows = ours.exec_driver_sql(f"SELECT * FROM {table.name}").all()
            if rows and table.name != "autotune_version":
                marks = ", ".join(["%s"] * len(rows[0]))
                insert = f"INSERT INTO {table.name} VALUES ({marks})"
                theirs.exec_driver_sql(insert, list(map(tuple, rows)))


@pytest.fixture
def restore(data, db):
    """Puts a format's files here, and its database at `db`."""

    def restored(folder):
        shutil.copytree(data / folder, ".", dirs_exist_ok=True)
        with closing(sqlite3.connect("store.db")) as connection:
            connection.executescript(Path("database.sql").read_text())
        if db != "store.db":
            copy_to_server("store.db", db)
        return db

    return restored


@pytest.fixture
def format_1(restore):
    return restore("format_1")


def check_answers(db):
    for asked in json.loads(Path("answers.json").read_text()):
        ranking = {"objective": asked.get("objective")}
        best = autotune.best(
            asked["space"], asked["problem"], target=asked["target"], db=db, **ranking
        )
        assert json.loads(json.dumps(best.config)) == asked["config"]
        assert (best.cost, best.evidence) == (asked["cost"], "measured")


def test_queries_give_the_same_answers_and_leave_it_as_it_is(format_1):
    check_answers(format_1)
    before = query(format_1, RESULTS)
    assert sum(study.stored for study in autotune.studies(db=format_1)) == len(before)
    assert autotune.export("blur", out="all.csv", db=format_1) > 6
    assert autotune.report(db=format_1).exists()
    assert revision(format_1) == "0001"


def test_a_study_migrates_it_and_finds_its_results(format_1):
    before = query(format_1, RESULTS)
    report = autotune.run("blur.toml", db=format_1)
    assert (report.evaluated, report.cached, report.remeasured) == (0, 6, 0)
    assert (revision(format_1), query(format_1, RESULTS)) == ("0002", before)
    check_answers(format_1)


def test_it_answers_where_nothing_can_be_written(format_1):
    if format_1 == "store.db":
        Path(format_1).chmod(0o444)
        check_answers(format_1)
    else:
        check_answers(f"{format_1}?options=-c%20default_transaction_read_only%3Don")
    assert revision(format_1) == "0001"


def test_it_merges_with_its_rules_and_is_left_as_it_is(format_1):
    assert autotune.merge(format_1, db="new.db") == len(query(format_1, RESULTS))
    assert (revision(format_1), autotune.merge(format_1, db="new.db")) == ("0001", 0)
    assert autotune.run("blur.toml", db="new.db").evaluated == 0
    check_answers("new.db")


def test_its_rules_outlast_another_targets(format_1):
    narrow = autotune.Space("blur", {"block": [8]})
    autotune.tune(narrow, lambda p, c: 1, problem={"n": 64}, target="other", db=format_1)
    check_answers(format_1)


def test_the_export_imports(format_1):
    assert autotune.import_results("blur_export.csv", space="blur", db=format_1).added == 0
    assert autotune.import_results("blur_export.csv", space="blur", db="new.db").added > 6
    assert autotune.run("blur.toml", db="new.db").evaluated == 0


@pytest.mark.parametrize("db", ["store.db"])
def test_the_study_and_its_target_load(format_1):
    (target,) = autotune.targets("mma", target="half.toml")
    assert (target["name"], target["cus"], target["arch"]) == ("half", 152, "gfx942")
    names = [result.name for result in autotune.run("gemms.toml", db=format_1).results]
    assert names == ["small", "wide"]


@pytest.mark.parametrize("db", ["store.db"])
def test_the_table_loads_and_selects_as_it_did(format_1, cli):
    content = json.loads(Path("blur_table.json").read_text())
    table = autotune.Table.from_json(content)
    assert (table.select(n=64), table.select(n=48)) == ({"block": 32}, {"block": 16})
    assert cli("table blur --target box --check blur_table.json --db", format_1).status == 0


@pytest.fixture
def format_2(restore):
    return restore("format_2")


def test_format_2_keeps_its_metrics_bounds_versions_and_rules(format_2):
    check_answers(format_2)
    stale = autotune.best("blur", {"n": 24}, target="box", db=format_2, bounds=[])
    assert (stale.config["block"], stale.metrics) == (8, {"energy": 8, "time": 256})
    assert "earlier version: blur.sh changed" in stale.notes[0]
    before = query(format_2, RESULTS)
    report = autotune.run("blur.toml", db=format_2)
    assert (report.evaluated, report.cached, report.remeasured) == (0, 5, 0)
    assert query(format_2, RESULTS) == before
    assert autotune.merge(format_2, db="new.db") == len(before)
    check_answers("new.db")


@pytest.mark.parametrize("db", ["store.db"])
def test_format_2s_export_and_table_load(format_2):
    autotune.import_results("blur_export.csv", space="blur", db="new.db")
    assert autotune.run("blur.toml", db="new.db").evaluated == 0
    table = autotune.Table.from_json(json.loads(Path("blur_table.json").read_text()))
    assert table.select(n=64) == {"block": 16, "tile": [1, 2], "split": 2}
