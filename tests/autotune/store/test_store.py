"""What holds of the store on SQLite and on PostgreSQL alike."""

import multiprocessing
import random
import statistics
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import autotune
from autotune._store import schema
from autotune._store.connection import connect


def load(text, db, **keys):
    Path("r.csv").write_text(text)
    return autotune.import_results("r.csv", space="s", target="t", db=db, **keys)


def stored(db):
    return sum(study.stored for study in autotune.studies(db=db))


def test_the_migrations_build_the_schema(db):
    with connect(db, create=True) as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert compare_metadata(context, schema.metadata) == []


def test_a_study_is_stored_resumed_and_tabled(db):
    study = autotune.init("llama3_gemms")[0]
    study.with_suffix(".csv").write_text("m,n,k,dtype\n256,256,256,f16\n512,512,64,f16")
    first, again = (autotune.run(study, target="mi300x", budget=4, db=db) for _ in range(2))
    assert (again.evaluated, again.results) == (0, first.results)
    assert autotune.table("mma", target="mi300x", db=db).target == "mi300x"


def test_best_agrees_with_brute_force(db):
    rng, rows = random.Random(0), []
    for n in range(12):
        for _ in range(rng.choice([3, 30, 300])):
            status = rng.choices(["ok", "crashed", "wrong_result"], [20, 1, 1])[0]
            rows.append((n, rng.randrange(60), rng.randrange(1, 40), status))
    load(
        "n,x,time_us,status\n" + "\n".join(",".join(map(str, row)) for row in rows),
        db,
        problem=["n"],
    )
    for n in range(12):
        own = [row[1:] for row in rows if row[0] == n]
        good = {x for x, _, s in own if s == "ok"} - {x for x, _, s in own if s == "wrong_result"}
        medians = {x: statistics.median(t for c, t, s in own if (c, s) == (x, "ok")) for x in good}
        best = autotune.best("s", {"n": n}, target="t", db=db)
        assert best.cost == medians[best.config["x"]] == min(medians.values())


def test_trust_comes_first_and_then_the_latest_source(db):
    load("x,time_us\n1,9", db, source="old")
    load("x,time_us\n2,20", db, source="new")
    load("x,time_us\n3,1", db, source="guess", evidence="simulated")
    assert autotune.best("s", target="t", db=db).source == "new"
    assert autotune.best("s", target="t", db=db, source="guess").config == {"x": 3}


def test_an_import_is_all_or_nothing_and_adds_nothing_twice(db):
    good = "x,time_us\n" + "".join(f"{x % 5500},2\n" for x in range(6000))
    with pytest.raises(autotune.InputError, match="line 6002"):
        load(good + "7,slow\n", db)
    assert autotune.studies(db=db) == []
    counts = [load(text, db).added for text in (good, good, good + "7,3\n")]
    assert (counts, stored(db)) == ([6000, 0, 1], 6001)


def test_any_bytes_in_a_log_are_stored(db):
    def measure(problem, config):
        if config["x"]:
            raise ValueError("nul \0, half a pair \ud800, é")
        return 1

    result = autotune.tune(autotune.Space("s", {"x": [0, 1]}), measure, db=db)
    assert any("é" in trial.log for trial in result.trials)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_eight_processes_share_a_new_database(db, caplog):
    space, forking = autotune.Space("s", {"x": range(1, 200)}), multiprocessing.get_context("fork")
    together = forking.Barrier(8)

    def search(db, n):
        autotune.tune(
            space, lambda p, c: c["x"], problem={"n": n}, budget=40, sampler="random", db=db
        )

    def work(n):
        together.wait()
        search(db, n)
        assert not caplog.text

    # This spares each child the imports.
    search(":memory:", 0)
    workers = [forking.Process(target=work, args=[n]) for n in range(8)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 8
    assert stored(db) == 8 * 40


def test_databases_merge_once(db, grid, bowl):
    autotune.tune(grid, bowl, target="a", budget=5, db="a.db")
    autotune.tune(grid, bowl, target="b", budget=7, db="b.db")
    assert [autotune.merge("a.db", "b.db", db=db) for _ in range(2)] == [12, 0]
    assert autotune.tune(grid, bowl, target="b", budget=7, db=db).evaluated == 0
    assert autotune.merge(db, db="a.db") == 7


def test_a_merge_that_would_mix_two_spaces_changes_nothing(db):
    load("x,time_us\n1,9", db)
    load("x,time_us\n2,9", "same.db")
    load("y,time_us\n1,9", "other.db")
    with pytest.raises(autotune.InputError, match="other columns"):
        autotune.merge("same.db", "other.db", db=db)
    assert stored(db) == 1


def test_a_merge_keeps_the_later_declaration(db):
    for values, where in (([1, 2], db), ([1, 2, 8], "wider.db")):
        autotune.tune(autotune.Space("s", {"a": values}), lambda p, c: 9 / c["a"], db=where)
    autotune.merge("wider.db", db=db)
    assert autotune.best("s", target="local", db=db).config == {"a": 8}


def test_a_mistaken_import_can_be_taken_back(db):
    load("x,time_us,status\n1,9,wrong", db)
    assert [stale.results for stale in autotune.prune(study="r.csv", delete=True, db=db)] == [1]
    load("x,time_us,status\n1,9,ok", db)
    assert autotune.best("s", target="t", db=db).cost == 9


def test_measurements_are_pruned_only_on_request(db, grid, bowl):
    for version in (1, 2):
        autotune.tune(grid, bowl, budget=4, version=version, db=db)
    assert autotune.prune(delete=True, db=db) == []
    assert [stale.results for stale in autotune.prune(superseded=True, db=db)] == [4]
    assert stored(db) == 8
    autotune.prune(superseded=True, delete=True, db=db)
    assert (stored(db), autotune.tune(grid, bowl, budget=4, version=2, db=db).evaluated) == (4, 0)


def test_studies_are_listed_and_shown(db, cli, grid, bowl):
    best = autotune.tune(grid, bowl, budget=6, db=db).best
    (listed,) = cli("studies --json --db", db).json
    assert (listed["name"], listed["stored"], listed["finished"]) == ("grid", 6, True)
    assert f"x={best.config['x']} y={best.config['y']}" in cli("studies grid --db", db).out


def test_a_dropped_connection_loses_nothing(server, grid):
    admin, url = server

    def measure(problem, config):
        admin.exec_driver_sql(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            f"WHERE datname = '{url.database}'"
        )
        return config["x"]

    db = url.render_as_string(hide_password=False)
    assert autotune.tune(grid, measure, budget=5, db=db).failed == 0
    assert stored(db) == 5


def test_a_password_is_never_printed_or_reported(server, cli, grid, bowl):
    _, url = server
    assert url.password, "the test server needs a password"
    db = url.render_as_string(hide_password=False)
    autotune.tune(grid, bowl, budget=3, db=db)
    texts = [cli("report --out r.html --db", db).out, Path("r.html").read_text()]
    for wrong in (db + "x", db.replace("@", "x@"), db.replace("@", f"@{url.password}@")):
        printed = cli("studies --db", wrong)
        assert printed.status == 2
        texts.append(printed.err)
    assert not any(url.password in text for text in texts)
