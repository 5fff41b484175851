import multiprocessing
import os
import random
import resource
import shutil
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

import autotune
from search_spaces.files.output import write_file

SPACE = autotune.Space("s", {"x": range(1, 61), "y": range(50)})
NOBODY = 65534


def noted(problem, config):
    with Path("calls").open("a") as calls:
        calls.write(f"{100 * config['x'] + config['y']}\n")
    time.sleep(0.002)
    return config["x"]


def search(budget=2500, db=None):
    return autotune.tune(SPACE, noted, budget=budget, sampler="random", db=db)


def forked(work):
    """Forking spares each child the imports."""
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    return process


def message_from(work):
    """What a child says of its InputError."""
    ours, theirs = multiprocessing.Pipe()

    def child():
        try:
            theirs.send(repr(work()))
        except Exception as error:
            theirs.send(f"{type(error).__name__}: {error}")

    forked(child).join()
    return ours.recv()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fifty_kills_lose_only_what_was_in_flight(sql, calls, until):
    search(budget=1, db="warm.db")
    Path("calls").unlink()
    rng, kept = random.Random(0), set()
    for kill in range(50):
        started, process = len(calls()), forked(search)
        # The first kills land while the database is being made or opened, and the rest mid-search.
        until(lambda least=started + 2 * (kill >= 10): len(calls()) >= least)
        time.sleep(rng.uniform(0, 0.01 if kill >= 10 else 0.15))
        os.kill(process.pid, signal.SIGKILL)
        process.join()
        made = Path("autotune.db").exists() and sql(
            "SELECT 1 FROM sqlite_master WHERE name = 'results'"
        )
        numbers = "SELECT 100 * (config ->> 'x') + (config ->> 'y') FROM results"
        now = {number for (number,) in sql(numbers)} if made else set()
        new_calls = list(map(int, calls()[started:]))
        assert now >= kept | set(new_calls[:-1])
        assert not kept & set(new_calls)
        kept = now
    assert len(kept) >= 40
    assert search(budget=len(kept) + 5).evaluated == 5
    assert sum(count - 1 for count in Counter(calls()).values()) <= 50
    assert sql("PRAGMA integrity_check") == [("ok",)]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_full_disk_keeps_what_was_committed(sql, calls):
    search(budget=3)

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
        search()

    message = message_from(fill)
    assert message.startswith("InputError: database autotune.db")
    assert "Free some space" in message
    assert sql("PRAGMA integrity_check") == [("ok",)]
    assert 3 < len(calls()) - 1 == sql("SELECT count(*) FROM results")[0][0]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_output_that_cannot_be_finished_leaves_the_old_one():
    write_file(Path("out/table.json"), "old")

    def overfill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        write_file(Path("out/table.json"), "new" * 1000)

    assert "cannot be written" in message_from(overfill)
    assert [path.read_text() for path in Path("out").iterdir()] == ["old"]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_read_only_database_answers_queries_and_refuses_a_study():
    cost = search(budget=3).best.cost
    autotune.best("s", target="local")
    with tempfile.TemporaryDirectory() as folder:
        db = Path(shutil.copy("autotune.db", folder))
        before = db.read_bytes()
        db.chmod(0o444)
        db.parent.chmod(0o555)

        def as_user(work):
            return message_from(lambda: (os.geteuid() or os.setuid(NOBODY), work())[1])

        assert as_user(lambda: autotune.best("s", target="local", db=db).cost) == repr(cost)
        assert "is read-only" in as_user(lambda: search(db=db))
        assert (db.read_bytes(), list(db.parent.iterdir())) == (before, [db])


def foreign(sql):
    sql("CREATE TABLE customers (name TEXT)")


def newer(sql):
    search(budget=1)
    sql("UPDATE autotune_version SET version_num = '9999'")


def text(sql):
    Path("autotune.db").write_text("my notes\n" * 100)


def truncated(sql):
    search(budget=1)
    os.truncate("autotune.db", 6000)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (foreign, "another program"),
        (newer, "newer"),
        (text, "another kind"),
        (truncated, "corrupt"),
    ],
)
def test_an_unusable_database_is_explained_and_unharmed(cli, sql, bowl_study, damage, message):
    damage(sql)
    before, study = Path("autotune.db").read_bytes(), bowl_study()
    Path("r.csv").write_text("x,time_us\n1,2")
    for command in (
        f"run {study}",
        "best s --target t",
        "import r.csv --space s --target t",
        "prune",
    ):
        printed = cli(command)
        assert (printed.status, message in printed.err) == (2, True), printed.err
    assert Path("autotune.db").read_bytes() == before


def test_a_relative_path_follows_the_working_folder(monkeypatch):
    search(budget=2)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert search(budget=2).cached == 0
