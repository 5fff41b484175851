"""What is stored is reused, shared and shipped."""

import json
import os
import signal
from pathlib import Path

import pytest

import autotune

PLACE = "bump --target interpreter"
KERNEL = """
import triton
import triton.language as tl
STEP = tl.constexpr(1)
@triton.jit
def plus(value):
    return value + STEP
@triton.jit
def bump(x, n, block: tl.constexpr):
    at = tl.program_id(0) * 32 * block + tl.arange(0, 32 * block)
    tl.store(x + at, plus(tl.load(x + at, at < n)), at < n)
"""


def block_of(kernel):
    return kernel.best_config.kwargs["block"]


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("STEP = ", "\n\n# Moved down.\nSTEP = ", True),
        ("    at = ", '    """Explained."""\n    at = ', True),
        ("value + STEP", "value + STEP + 0", False),
        ("constexpr(1)", "constexpr(2)", False),
        ("@triton.jit\ndef bump", "@triton.jit(do_not_specialize=['n'])\ndef bump", False),
    ],
)
def test_results_belong_to_the_code_and_what_it_calls(
    tuned, load, launch, clock, old, new, is_same
):
    for name, text in {"one.py": KERNEL, "two.py": KERNEL.replace(old, new)}.items():
        Path(name).write_text(text)
        launch(tuned(load(name).bump, (64, 32)), 64)
    assert len(clock.timed) == (2 if is_same else 4)


def test_results_belong_to_a_heuristics_constants(tuned, kernels, launch, clock, triton):
    def stepping(step):
        return triton.heuristics({"step": lambda args: step})(kernels.bump)

    for step, timed in [(1, 2), (1, 2), (2, 4)]:
        launch(tuned(stepping(step), (64, 32)))
        assert len(clock.timed) == timed


def test_results_belong_to_tritons_version(tuned, kernels, launch, clock, triton, monkeypatch):
    launch(tuned(kernels.bump, (64, 32)))
    monkeypatch.setattr(triton, "__version__", "99")
    launch(tuned(kernels.bump, (64, 32)))
    assert len(clock.timed) == 4


def test_a_new_config_meets_only_the_leaders_on_a_slower_day(tuned, kernels, launch, clock):
    launch(tuned(kernels.bump, (256, 128, 64, 32)))
    usual = clock.cost
    clock.cost = lambda args: 3 * usual(args)
    for blocks, timed, winner in [((2,), [32, 64, 2], 32), ((2, 16), [32, 64, 16], 16)]:
        for due in (timed, []):
            clock.timed.clear()
            kernel = tuned(kernels.bump, (256, 128, 64, 32, *blocks))
            launch(kernel)
            assert sorted(clock.blocks) == sorted(due)
            assert block_of(kernel) == winner


def test_a_removed_winner_gives_way_without_timing(tuned, kernels, launch, clock):
    launch(tuned(kernels.bump, (64, 16, 4, 32)))
    kernel = tuned(kernels.bump, (64, 4, 32))
    launch(kernel)
    best = autotune.best("bump", {"n": 256, "dtype": "float32"}, target="interpreter")
    assert (len(clock.timed), block_of(kernel), best.config["block"]) == (4, 32, 32)


def test_a_larger_budget_goes_on_and_the_same_one_does_not(tuned, kernels, launch, clock):
    counts = []
    for budget in (2, 2, None):
        launch(tuned(kernels.bump, (256, 128, 64, 32, 16), budget=budget))
        counts.append(len(clock.timed))
    assert counts == [2, 2, 7]
    assert autotune.studies()[0].runs == 2


def test_the_rank_that_finishes_first_decides_for_all(tuned, kernels, launch, clock):
    early, late = tuned(kernels.bump, (64, 32)), tuned(kernels.bump, (64, 32))

    def overtaken(args):
        clock.cost = lambda args: args["block"]
        launch(early)
        clock.cost = lambda args: 1 / args["block"]
        return 1 / args["block"]

    clock.cost = overtaken
    # The launch in progress would otherwise pass for that of an earlier process with this id.
    with pytest.MonkeyPatch.context() as patch:
        ids = iter(range(os.getppid(), os.getppid() + 1))
        own = os.getpid()
        patch.setattr("autotune._search.online.journal.os.getpid", lambda: next(ids, own))
        launch(late)
    assert (block_of(early), block_of(late)) == (32, 32)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
def test_a_config_that_kills_its_process_was_recorded_before(tuned, kernels, launch, clock):
    child = os.fork()
    if not child:
        clock.cost = lambda args: 1 if args["block"] != 16 else os.kill(os.getpid(), signal.SIGKILL)
        try:
            launch(tuned(kernels.bump))
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
    launch(tuned(kernels.bump))
    assert clock.blocks == [64, 32, 8]


def test_frozen_takes_the_stored_best_a_table_and_then_the_first(
    tuned, kernels, launch, clock, cli, monkeypatch
):
    clock.cost = lambda args: abs(args["block"] - (16 if args["n"] < 100 else 128)) + 1
    kernel = tuned(kernels.bump, (64, 16, 128))
    for n in (16, 32, 48, 64, 128, 192, 256, 320):
        launch(kernel, n)
    clock.timed.clear()
    monkeypatch.setenv("AUTOTUNE_MODE", "frozen")

    def blocks(**arguments):
        kernel = tuned(kernels.bump, (64, 16, 128), **arguments)
        chosen = [block_of(kernel) for n in (32, 40, 300) if launch(kernel, n).eq(1).all()]
        return chosen, [problem["n"] for problem in kernel.missed]

    assert blocks() == ([16, 64, 64], [40, 300])
    assert cli("studies bump-missed --json").json[0]["runs"] == 2
    assert cli(f"table {PLACE} --out bump.json").status == 0
    assert blocks() == ([16, 16, 128], [40, 300])
    assert blocks(table="bump.json", db="none/autotune.db") == ([16, 16, 128], [32, 40, 300])
    assert blocks(table="bump.json", db="none.db", target="other")[0] == [64] * 3
    assert (clock.timed, list(Path().glob("none*"))) == ([], [])


@pytest.mark.parametrize("db", ["file/autotune.db", "file"], ids=["unwritable", "corrupt"])
def test_a_store_that_cannot_be_used_is_no_error(tuned, kernels, launch, db, caplog):
    Path("file").write_text("This is no database, and no folder.")
    kernel = tuned(kernels.bump, db=db)
    assert (launch(kernel).eq(1).all(), block_of(kernel)) == (True, 16)
    assert "is lost when it ends" in caplog.text


def test_a_read_only_store_answers(tuned, kernels, launch, clock, monkeypatch):
    launch(tuned(kernels.bump))
    before = Path("autotune.db").read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    for mode, n, block in [("tune", 256, 16), ("frozen", 256, 16), ("frozen", 100, 64)]:
        kernel = tuned(kernels.bump, (64, 32, 16), mode=mode)
        launch(kernel, n)
        assert block_of(kernel) == block
    assert (len(clock.timed), Path("autotune.db").read_bytes()) == (4, before)


def test_a_kernels_results_are_an_ordinary_space(tuned, kernels, launch, clock, cli):
    launch(tuned(kernels.bump, db="one.db"), 256)
    launch(tuned(kernels.bump, db="two.db"), 64)
    assert cli("merge one.db two.db").status == 0
    best = cli(f"best {PLACE} n=256 dtype=float32 --json").json
    assert (best["config"]["block"], best["cost"], best["unit"]) == (16, 32000, "us")
    assert (best["evidence"], best["baseline"]["config"]["block"]) == ("measured", 64)
    assert cli("report --out report.html").status == 0
    assert "bump" in Path("report.html").read_text()
    assert cli("export bump --out all.csv").status == 0
    assert cli("import all.csv --space bump --db three.db").status == 0
    for db in (None, "three.db"):
        kernel = tuned(kernels.bump, db=db)
        assert [block_of(kernel) for n in (256, 64) if launch(kernel, n).any()] == [16, 8]
    assert len(clock.timed) == 8


def test_tritons_own_results_answer_when_frozen_and_are_timed_first(
    tuned, kernels, launch, clock, cli, triton
):
    blocks = (256, 128, 64, 32, 16, 8)
    timings = [(vars(triton.Config({"block": b})), [abs(b - 16) + 1] * 3) for b in blocks]
    content = {"key": [256, "torch.float32"], "configs_timings": timings}
    Path("bump.autotune.json").write_text(json.dumps(content))
    assert cli("import bump.autotune.json --space", PLACE, "--problem n").status == 0
    for mode, timed in [("frozen", []), ("tune", [256, 16])]:
        kernel = tuned(kernels.bump, blocks, mode=mode, budget=2)
        launch(kernel)
        assert (block_of(kernel), clock.blocks) == (16, timed)


def test_tritons_own_results_answer_for_a_launch_with_a_none(tuned, kernels, triton, torch):
    timings = [(vars(triton.Config({"block": b})) | {"num_ctas": 1.0}, [b] * 3) for b in (32, 16)]
    content = {"key": [8, "torch.float32", "torch.float32"], "configs_timings": timings}
    Path("k.autotune.json").write_text(json.dumps(content))
    autotune.import_results("k.autotune.json", space="k", target="interpreter", problem=["n"])
    kernel = tuned(kernels.bump_beside, (32, 16), mode="frozen", name="k")
    kernel[(1,)](torch.zeros(8), torch.zeros(1), None, 8)
    assert (block_of(kernel), kernel.missed) == (16, [])


def test_a_lookup_takes_a_tensors_own_dtype(tuned, kernels, launch):
    x = launch(tuned(kernels.bump, (64, 16)))
    assert autotune.lookup("bump", target="interpreter")(n=256, dtype=x.dtype)["block"] == 16
