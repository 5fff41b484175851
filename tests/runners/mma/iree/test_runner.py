import csv
import json
from pathlib import Path

import numpy as np
import pytest

import autotune
from runners.mma.iree import compiler, timing
from runners.mma.iree.building import objection, write_module
from runners.mma.iree.products import canonical
from runners.mma.iree.runner import SimulatingRunner, TimingRunner, Verifier, make_runner
from runners.runner import Status
from search_spaces.configs import Configs
from search_spaces.errors import InputError
from search_spaces.expressions.tree import evaluate

pytestmark = pytest.mark.usefixtures("iree")

SQUARE = {"m": 128, "n": 128, "k": 128, "dtype": "f16", "layout": "nt"}
CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]


def test_facts_are_those_that_were_recorded_from_the_assembly(space, data):
    with (data / "mma/compiled.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["compiled"] == "ok"]
    for width in ("none", "32", "128"):
        row = min((r for r in rows if r["dma_bits"] == width), key=lambda r: int(r["vgprs"]))
        problem = space.problem({f.name: row.get(f.name) for f in space.problem_fields})
        config = space.config({f.name: row.get(f.name) for f in space.config_fields})
        (outcome,) = Verifier().run(problem, space.target(row["target"]), [config])
        for name in ("lds_bytes", "dma_bits", "spills"):
            assert str(outcome.facts[name]) == row[name]
        assert outcome.facts["vgprs"] == pytest.approx(int(row["vgprs"]), rel=0.1)
        assert outcome.facts["compiler"] == compiler.version()


def test_a_bad_candidate_fails_alone(space, schedule):
    too_big = schedule(tiles_m=8, tiles_k=16)
    outcomes = SimulatingRunner().run(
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


def test_heavy_spills_and_narrowed_dma_are_objected_to(space, schedule):
    case = space.problem(SQUARE), space.target("mi355x"), schedule(load="dma")
    assert objection(*case, {"spills": 50, "dma_bits": "128"}) == ""
    assert objection(*case, {"spills": 51, "dma_bits": "128"}) == "it spills 51 registers"
    assert "32+128-bit, not 128-bit" in objection(*case, {"spills": 0, "dma_bits": "32+128"})


@pytest.mark.parametrize(("fault", "log"), [("kill -SEGV $$", "crashed"), ("sleep 9", "timed out")])
def test_a_crash_or_a_hang_vetoes_the_candidate(stand_in_compiler, space, schedule, fault, log):
    stand_in_compiler(f'[ "$1" = --version ] && exec "$REAL" "$@"; {fault}')
    (outcome,) = Verifier(0.5).run(space.problem(SQUARE), space.target("mi355x"), [schedule()])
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
    before = Verifier().identity(space.target("mi355x"))
    stand_in_compiler("echo 'IREE compiler version 3.99.0'")
    assert Verifier().identity(space.target("mi355x")) != before
    assert "3.99.0 is newer than" in caplog.text


def test_the_runner_times_only_where_it_finds_a_gpu(monkeypatch):
    monkeypatch.setattr(timing, "hip_devices", lambda: ())
    assert make_runner({}, Path()).trust.evidence == "simulated"
    with pytest.raises(InputError, match="finds no GPU"):
        make_runner({"device": "hip://0"}, Path())
    with pytest.raises(InputError, match="device must be"):
        make_runner({"device": "local-task"}, Path())
    monkeypatch.setattr(timing, "hip_devices", lambda: ("hip://GPU-0",))
    assert make_runner({}, Path()).trust.evidence == "measured"
    assert make_runner({"device": "none"}, Path()).trust.evidence == "simulated"


class OnCpu(TimingRunner):
    """Builds each GPU module for real, and then runs the CPU's in its place.

    A schedule with three stages is given the wrong layout, as a miscompile might.
    """

    def _compile_default(self, source, target, *flags):
        assert compiler.compile_file(source, *CPU, *flags).ok

    def _compile(self, problem, target, config, *flags):
        outcome = super()._compile(problem, target, config, *flags)
        built = problem | ({"layout": "nn"} if config["stages"] == 3 else {})
        with compiler.scratch() as folder:
            self._compile_default(write_module(canonical(built, ""), folder), target, *flags)
        return outcome


@pytest.fixture
def cpu():
    if not timing.tool("iree-benchmark-module"):
        pytest.skip('the IREE runtime is absent; install the "iree" extra')
    return timing.Device("local-sync", timeout=60)


def test_candidates_are_timed_and_checked_against_the_default(cpu, space, schedule):
    configs = [schedule(), schedule(stages=3)]
    right, wrong = OnCpu(cpu, 3).run(space.problem(SQUARE), space.target("mi355x"), configs)
    assert (right.status, len(right.samples)) == (Status.OK, 3)
    assert right.cost == sorted(right.samples)[1] > 0
    assert right.facts["lds_bytes"] == 2 * 64 * (64 * 2 + 8)
    assert (wrong.status, wrong.cost) == (Status.WRONG_RESULT, None)


def test_a_module_for_another_device_stops_the_study(cpu, space, schedule):
    with pytest.raises(InputError, match="does not run on local-sync"):
        next(TimingRunner(cpu, 1).run(space.problem(SQUARE), space.target("mi355x"), [schedule()]))


def test_the_inputs_reach_the_device_as_written(cpu, space, tmp_path):
    product = canonical(space.problem({"m": 8, "n": 24, "k": 40, "dtype": "f16"}), "")
    assert compiler.compile_file(write_module(product, tmp_path), *CPU, "-o", "cpu.vmfb").ok
    result = cpu.result(tmp_path / "cpu.vmfb", timing.write_inputs(product, tmp_path))
    a, b = (np.fromfile(f"input{i}.bin", np.float16).reshape(product.shapes[i]) for i in (0, 1))
    assert result.any()
    assert (result == a.astype(float) @ b).all()


def test_times_are_converted_and_aggregates_left_out():
    runs = [
        {"run_type": "iteration", "real_time": 0.25, "time_unit": "ms"},
        {"run_type": "iteration", "real_time": 500.0, "time_unit": "ns"},
        {"run_type": "aggregate", "real_time": 9.0, "time_unit": "ms"},
    ]
    assert timing.parse_times(json.dumps({"benchmarks": runs})) == [250, 0.5]


@pytest.mark.parametrize("change", [{"k": 128}, {"k": 192}, {"k": 512, "m": 24, "layout": "tn"}])
def test_the_estimates_know_what_short_loops_and_rows_do_to_dma(space, schedule, change):
    problem, target = space.problem(SQUARE | change), space.target("mi355x")
    config = schedule(load="dma", stages=3)
    (outcome,) = Verifier().run(problem, target, [config])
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
