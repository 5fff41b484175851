import csv
from pathlib import Path

import pytest

import autotune
from runners.iree import compiler
from runners.iree.building import build, write_module
from runners.iree.runner import EstimatingRunner, Verifier
from runners.mma.iree.kind import PRODUCTS
from runners.mma.simulator import MmaSimulator
from runners.runner import Status
from search_spaces.configs import Configs
from search_spaces.expressions.tree import evaluate

pytestmark = pytest.mark.usefixtures("iree")

SQUARE = {"m": 128, "n": 128, "k": 128, "dtype": "f16", "layout": "nt"}


def test_facts_are_those_that_were_recorded_from_the_assembly(space, data):
    with (data / "mma/compiled.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["compiled"] == "ok"]
    for width in ("none", "32", "128"):
        row = min((r for r in rows if r["dma_bits"] == width), key=lambda r: int(r["vgprs"]))
        problem = space.problem({f.name: row.get(f.name) for f in space.problem_fields})
        config = space.config({f.name: row.get(f.name) for f in space.config_fields})
        (outcome,) = Verifier(PRODUCTS).run(problem, space.target(row["target"]), [config])
        for name in ("lds_bytes", "dma_bits", "spills"):
            assert str(outcome.facts[name]) == row[name]
        assert outcome.facts["vgprs"] == pytest.approx(int(row["vgprs"]), rel=0.1)
        assert outcome.facts["compiler"] == compiler.version()


def test_a_bad_candidate_fails_alone(space, schedule):
    too_big = schedule(tiles_m=8, tiles_k=16)
    outcomes = EstimatingRunner(PRODUCTS, MmaSimulator()).run(
        space.problem(SQUARE | {"k": 1000}),
        space.target("mi355x"),
        [too_big, schedule(load="dma"), schedule()],
    )
    overflowed, narrowed, good = outcomes
    assert (overflowed.status, overflowed.cost) == (Status.COMPILE_ERROR, None)
    assert "shared memory" in overflowed.log
    assert (narrowed.status, narrowed.log) == (Status.REJECTED, "it loses its DMA")
    assert good.status == Status.OK
    assert good.cost > 0


def test_heavy_spills_narrowed_dma_and_a_lost_product_are_objected_to(space, schedule):
    def objection(**facts):
        sound = {"spills": 50, "dma_bits": "128", "matrix_ops": 8, "lds_bytes": 16384}
        case = space.problem(SQUARE), space.target("mi355x"), schedule(load="dma")
        return PRODUCTS.objection(*case, sound | facts)

    assert objection() == ""
    assert objection(spills=51) == "it spills 51 registers"
    assert "32+128-bit, not 128-bit" in objection(dma_bits="32+128")
    assert objection(matrix_ops=0) == "it compiles to no matrix instruction"


def test_scaled_f4_is_compared_with_the_compilers_own_default(space):
    sizes = {"m": 128, "n": 256, "k": 256}
    problem = space.problem(sizes | {"dtype": "f4", "layout": "nt", "kind": "scaled"})
    target = space.target("mi355x")
    default = space.heuristics[0].choose(problem, target)
    theirs = build(write_module(PRODUCTS, problem, target, Path()), target).kernel().facts
    (ours,) = Verifier(PRODUCTS).run(problem, target, [default])
    assert {name: ours.facts[name] for name in theirs} == theirs
    estimates = space.facts(problem, target, Configs.from_rows([default]))
    assert estimates["lds_bytes"][0] == theirs["lds_bytes"]


@pytest.mark.parametrize(("fault", "log"), [("kill -SEGV $$", "crashed"), ("sleep 9", "timed out")])
def test_a_crash_or_a_hang_vetoes_the_candidate(stand_in_compiler, space, schedule, fault, log):
    stand_in_compiler(f'[ "$1" = --version ] && exec "$REAL" "$@"; {fault}')
    (outcome,) = Verifier(PRODUCTS, 0.5).run(
        space.problem(SQUARE), space.target("mi355x"), [schedule()]
    )
    assert outcome.status.vetoes
    assert log in outcome.log


def test_the_installed_compilers_default_is_a_baseline(data):
    lines = (data / "mma/defaults.csv").read_text().splitlines()
    Path("some.csv").write_text("\n".join([lines[0], *lines[1::100]]))
    recorded = csv.DictReader(Path("some.csv").read_text().splitlines())
    asked = autotune.baseline("mma", "some.csv", heuristic="iree_installed")
    for was, now in zip(recorded, asked, strict=True):
        for name in ("intrinsic", "subgroups_m", "subgroups_n", "tiles_m", "tiles_k", "load"):
            assert str(now[name] or "") == was[name]


def test_an_old_compiler_is_refused_in_words(stand_in_compiler, cli, data):
    stand_in_compiler("echo 'IREE compiler version 3.10.0rc20260202 @ abc'")
    printed = cli("workload mma", data / "iree/model.mlir")
    assert printed.status == 2
    assert "IREE 3.10.0rc20260202 is unsupported" in printed.err
    assert "pip install" in printed.err


def test_a_newer_compiler_is_another_source_and_gets_a_warning(stand_in_compiler, space, caplog):
    before = Verifier(PRODUCTS).identity(space.target("mi355x"))
    stand_in_compiler("echo 'IREE compiler version 3.99.0'")
    assert Verifier(PRODUCTS).identity(space.target("mi355x")) != before
    assert "3.99.0 is newer than" in caplog.text


@pytest.mark.parametrize("change", [{"k": 128}, {"k": 192}, {"k": 512, "m": 24, "layout": "tn"}])
def test_the_estimates_know_what_short_loops_and_rows_do_to_dma(space, schedule, change):
    problem, target = space.problem(SQUARE | change), space.target("mi355x")
    config = schedule(load="dma", stages=3)
    (outcome,) = Verifier(PRODUCTS).run(problem, target, [config])
    estimates = space.facts(problem, target, Configs.from_rows([config]))
    for name in ("lds_bytes", "dma_bits"):
        assert estimates[name][0] == outcome.facts[name]


def test_a_tile_that_fits_only_a_short_loop_is_guarded_to_it(space, schedule):
    problem, target = space.problem(SQUARE | {"k": 512}), space.target("mi355x")
    guard = space.guard(
        schedule(load="dma", stages=3, tiles_k=8), problem, target, space.options({})
    )
    assert [evaluate(guard, problem | {"k": k}) for k in (256, 512, 768)] == [True, True, False]


def test_slices_that_are_no_whole_transfers_overflow_lds_as_estimated(space, schedule):
    problem, target = space.problem(SQUARE | {"n": 1152, "layout": "nn"}), space.target("mi355x")
    counts = {"subgroups_m": 4, "subgroups_n": 3, "tiles_n": 3, "tiles_k": 1}
    config = schedule(intrinsic="MFMA_F32_32x32x16_F16", load="dma", **counts)
    (reason,) = space.reasons(problem, target, space.options({}), Configs.from_rows([config]))
    assert "needs 312320 bytes of LDS" in reason  # What IREE 3.14 reports for this tile.
