import itertools
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from autotune import retune
from autotune._core import registry
from autotune._retune.results import recall
from autotune._store.store import open_store
from autotune._study.starters import default_workload
from autotune._study.workloads import load_entries
from runners.runner import Outcome, Status
from search_spaces.heuristic import NEVER

SIZES = (500, 1500, 3000, 8000, 20000, 60000, 200000)
KERNELS = ("basic", "optimized", "vectorized", "const_data", "const_data_opt")


def measure(cli, time, *, constant=False, target="mi300x", sizes=SIZES, counts=None):
    """Stores `time(kernel, n)`, which is a cost or several samples, and writes the workload."""
    kernels = ("basic", "optimized", *(KERNELS[3:] if constant else ["vectorized"]))
    rows = [
        f"9,{n},{constant},{kernel},1024,{us}"
        for n in sizes
        for kernel in kernels
        for us in np.atleast_1d(time(kernel, n))
        if us
    ]
    header = "data_shape,indices_shape,constant"
    Path("times.csv").write_text("\n".join([f"{header},kernel,block_size,time_us", *rows]))
    assert cli(f"import times.csv --space gather --target {target} --source lab").status == 0
    rows = [
        f"9,{n},{constant},{count}"
        for n, count in zip(sizes, counts or [1] * len(sizes), strict=True)
    ]
    Path("w.csv").write_text("\n".join([f"{header},count", *rows]))


def crossover(at):
    return lambda kernel, n: {"basic": 10, "optimized": 13, "vectorized": 8 if n > at else 12}[
        kernel
    ]


def retuned(**arguments):
    return retune("gather", **{"target": "mi300x", "workload": "w.csv"} | arguments).targets[0]


def test_a_planted_crossover_is_found_with_its_range_and_gains(cli):
    measure(cli, crossover(8000))
    (result,) = cli("retune gather --target mi300x --workload w.csv --json").json["targets"]
    vec = result["parameters"]["vec_threshold"]
    assert (vec["old"], vec["new"], vec["low"], vec["high"]) == (5000, 10000, 8000, 19999)
    assert result["parameters"]["opt_threshold"]["low"] == 8000
    assert not result["parameters"]["const_data_threshold"]["matters"]
    assert result["speedup"] == pytest.approx((10 + 13 + 13 + 12 + 24) / (40 + 24))
    assert 1 < result["held_out_speedup"] <= result["speedup"]
    assert (result["remaining"], result["exact"], result["never"]) == (
        1,
        True,
        ["kernel=optimized"],
    )
    assert (result["evidence"], result["validated"], result["sources"]) == (
        "measured",
        True,
        ["lab"],
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_weighted_time_equals_brute_force(cli, seed):
    rng = np.random.default_rng(seed)
    times = {pair: 2 ** int(rng.integers(6)) for pair in itertools.product(KERNELS, SIZES)}
    counts = rng.integers(1, 9, len(SIZES)).tolist()
    measure(cli, lambda *pair: times[pair], constant=True, counts=counts)

    def total(opt, const, const_opt):
        ladder = [("const_data_opt", const_opt), ("const_data", const), ("optimized", opt)]
        picks = (next((k for k, threshold in ladder if n > threshold), "basic") for n in SIZES)
        return sum(times[k, n] * count for k, n, count in zip(picks, SIZES, counts, strict=True))

    result = retuned()
    new = [
        result.parameters[f"{name}_threshold"].new
        for name in ("opt", "const_data", "const_data_opt")
    ]
    assert total(*new) == min(itertools.starmap(total, itertools.product([0, *SIZES], repeat=3)))
    assert result.speedup == pytest.approx(total(1000, 2000, 10000) / total(*new))


@pytest.mark.parametrize("basic", [9.9, [7, 8, 9, 10, 11]], ids=["margin", "spread"])
def test_a_tie_keeps_every_stock_value(cli, basic):
    measure(cli, lambda kernel, n: basic if kernel == "basic" else 10)
    result = retuned()
    assert all(change.new == change.old for change in result.parameters.values())
    assert (result.speedup, result.held_out_speedup) == (1, 1)


def test_a_gain_that_the_whole_workload_would_not_notice_is_a_tie(cli):
    measure(cli, lambda kernel, n: 10**6 if n > 10**5 else 12 if kernel == "optimized" else 10)
    assert all(change.new == change.old for change in retuned().parameters.values())


def test_once_a_change_pays_small_problems_get_their_gain_too(cli):
    def time(kernel, n):
        return {"basic": 10, "optimized": 12, "vectorized": 14}[kernel] * (
            10**5 if n > 10**5 else 1
        )

    measure(cli, time)
    assert {problem.new.config["kernel"] for problem in retuned().problems} == {"basic"}


def test_noise_shows_as_no_gain_on_held_out_problems(cli):
    rng = np.random.default_rng(1)
    measure(cli, lambda *_: rng.uniform(5, 15), constant=True)
    result = retuned()
    assert result.speedup > 1.1 > 1.02 > result.held_out_speedup


def test_values_that_lose_on_held_out_problems_are_given_only_for_the_user_s_own(
    cli, monkeypatch, caplog
):
    # Only one problem is better off past the threshold, but by more than all the others lose.
    measure(cli, lambda kernel, n: 24 if kernel != "basic" else 100 if n == 3000 else 10)
    own = retuned(parameters=["opt_threshold"])
    assert own.held_out_speedup < 0.98
    entries = load_entries(registry.load("gather"), ["w.csv"])
    monkeypatch.setattr("autotune._api.retune.default_workload", lambda *_: entries)
    sample = retuned(workload=None, parameters=["opt_threshold"])
    assert own.parameters["opt_threshold"].new != sample.parameters["opt_threshold"].new == 1000
    assert (sample.speedup, sample.held_out_speedup) == (1, 1)
    assert "the stock values are kept" in caplog.text


def test_an_unmeasured_kernel_is_never_taken_for_good(cli):
    measure(
        cli,
        lambda kernel, n: {"basic": 10 * (n != 3000), "optimized": 50, "vectorized": 60}[kernel],
    )
    assert all(problem.new.cost for problem in retuned().problems)


def test_new_thresholds_never_lose_elements_unless_the_kernels_are_fixed(cli):
    sizes = (20000, 200000, 4 * 10**6)
    measure(
        cli, lambda kernel, n: 5 if kernel == "const_data_opt" else 10, constant=True, sizes=sizes
    )
    assert retuned().parameters["const_data_opt_threshold"].new == NEVER
    assert (
        retuned(options={"fixed_kernels": True}).parameters["const_data_opt_threshold"].new == 10000
    )
    assert "no grid-stride loop" in cli("retune gather --target mi300x --workload w.csv").out


def test_only_the_named_parameters_move_and_a_source_brings_its_problems(cli):
    measure(cli, crossover(8000))
    result = retuned(workload=None, source="lab", parameters=["opt_threshold"])
    assert list(result.parameters) == ["opt_threshold"]
    assert len(result.problems) == len(SIZES)
    assert result.speedup == pytest.approx((10 + 13 + 13 + 12 + 24) / (30 + 12 + 24))


def test_a_runner_overrides_measurements_and_the_result_is_recorded(cli):
    measure(cli, crossover(8000))
    result = retuned(runner="model", parameters=["opt_threshold", "block_size"])
    assert (result.evidence, result.validated) == ("predicted", False)
    assert result.parameters["block_size"].new < 1024
    with open_store(None, create=False) as store:
        assert recall(store, "gather", "mi300x") == result
        assert recall(store, "gather", "a100") is None


def compile_with(header, *assertions):
    if not shutil.which("g++"):
        pytest.skip("g++ is not installed")
    lines = [f'#include "{header}"', *(f"static_assert({each});" for each in assertions)]
    Path("check.cpp").write_text("\n".join(lines))
    command = ["g++", "-std=c++17", "-Wall", "-Werror", "-fsyntax-only", "check.cpp"]
    assert subprocess.run(command, capture_output=True, text=True).stderr == ""


def test_several_targets_give_one_comparison_and_one_header(cli):
    measure(cli, crossover(8000))
    measure(cli, crossover(60000), target="a100")
    Path("odd.toml").write_text('base = "a100"\nname = "9 \\"odd\\" \\\\"')
    printed = cli("retune gather --target mi300x --target a100 --target odd.toml --workload w.csv")
    assert any(
        "5,000 -> 10,000 " in line and "5,000 -> 100,000" in line
        for line in printed.out.splitlines()
    )
    assert "mi300x: never worth choosing on these problems: kernel=optimized" in printed.out
    assert "Unvalidated" in printed.out
    compile_with(
        *Path("autotune-out").iterdir(),
        'autotune_gather::find_gather_thresholds("a100")->vec_threshold == 100000',
        "autotune_gather::mi300x::vec_threshold == 10000",
        r'autotune_gather::find_gather_thresholds("9 \"odd\" \\")->block_size == 1024',
    )


def test_the_built_in_sweep_is_retuned_legally():
    result = retuned(workload=None, runner="model")
    sizes = [problem.quantities["opt_threshold"] for problem in result.problems]
    assert min(sizes) < 1000 < 4 * 304 * 2048 < max(sizes)
    assert all(problem.new.cost for problem in result.problems)
    assert result.speedup >= 1


GEMMS = "m,n,k,dtype,layout\n4096,4096,4096,f16,nt\n2048,1280,1280,f16,nt\n"


def test_iree_s_seeds_are_searched_and_written_under_its_names():
    Path("w.csv").write_text(GEMMS)
    report = retune("mma", target="mi355x", workload="w.csv", runner="model")
    (result,) = report.targets
    assert result.speedup > 1.02
    assert not result.exact
    assert all(c.new == c.old for name, c in result.parameters.items() if name.startswith("conv"))
    tiles = result.parameters["gemm_large_mn_tiles"].new
    seeds = 'autotune_mma::getSeeds("mi355x")->gemm[autotune_mma::LargeGemm]'
    compile_with(*report.files, f"{seeds}.bestMNTileCountPerSubgroup == {tiles}")


def test_direct_load_gets_its_multiplier(cli):
    Path("w.csv").write_text(GEMMS)
    report = cli(
        "retune mma --target mi355x --workload w.csv --heuristic direct_load_2x --json"
    ).json
    (result,) = report["targets"]
    assert list(result["parameters"]) == ["mn_tile_multiplier"]
    assert (result["parameters"]["mn_tile_multiplier"]["old"], result["exact"]) == (2, True)
    assert result["speedup"] >= 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "name a target"),
        ("--target mi300", 'Did you mean "mi300x"'),
        ("--target a100 --parameter opt_treshold", 'Did you mean "opt_threshold"'),
        ("--target a100 --heuristic brnach", 'Did you mean "branch"'),
        ("--target a100 --with simm", 'Did you mean "sim"'),
        ("--target a100 --dim n=1", "--workload"),
        ("--target a100 --with sim --source lab", "not both"),
        ("--target a100 --source lab", 'source "lab" is unknown'),
        ("--target a100 --workload absent.onnx", "absent.onnx"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cli, flags, message):
    printed = cli(f"retune gather {flags}")
    assert (printed.status, printed.out) == (2, "")
    assert message in printed.err
    assert not list(Path().iterdir())


def test_measured_and_simulated_problems_are_labelled_by_the_weaker(cli):
    measure(cli, crossover(8000))
    Path("w.csv").write_text(Path("w.csv").read_text() + "\n9,777,false,1")
    printed = cli("retune gather --target mi300x --workload w.csv")
    assert "simulated in part, by sim and lab, unvalidated" in printed.out
    assert "7 of 8 problems have stored measurements" in printed.err


def test_a_space_with_no_header_of_its_own_gets_one():
    report = retune("rvv", target=["x60", "spacemit-a100"], runner="model")
    assertions = [
        f"autotune_rvv::{result.target.replace('-', '_')}::{name} == {change.new}"
        for result in report.targets
        for name, change in result.parameters.items()
    ]
    assert assertions
    compile_with(*report.files, *assertions)


def test_a_heuristic_with_no_sweep_is_retuned_on_the_starter_study():
    plugin = registry.load("rvv")
    entries = default_workload(plugin, replace(plugin.heuristic("trip_count"), sweep=None))
    assert {"axpy", "strlen"} <= {entry.name for entry in entries}


def test_a_workload_with_no_legal_config_says_the_way_out(cli):
    Path("w.csv").write_text("items_x,variants\n4096,32x1 64x1")
    printed = cli("retune vortex --target vortex --workload w.csv")
    assert printed.status == 1
    assert "POLYGEIST_GPU_KERNEL_BLOCK_SIZE=16" in printed.err


def test_the_default_vortex_keeps_whole_warps_for_large_problems():
    (result,) = retune("vortex", target="vortex").targets
    assert result.parameters["large_block"].new >= 4


def test_a_space_explains_a_name_that_it_refuses_to_tune(cli):
    printed = cli("retune rvv --target x60 --parameter vl")
    assert printed.status == 2
    assert "operand" in printed.err


def test_a_retune_that_measured_none_of_the_heuristic_s_choices_has_no_result(cli, monkeypatch):
    def small_blocks_only(self, problem, target, configs):
        refusal = Outcome(Status.FAILED, log="INVALID_WORK_GROUP_SIZE")
        return (Outcome(cost=1) if each["block_size"] <= 256 else refusal for each in configs)

    monkeypatch.setattr(type(registry.load("gather").simulator), "run", small_blocks_only)
    Path("w.csv").write_text("data_shape,indices_shape\n512x64,48\n")
    printed = cli("retune gather --target mi300x --workload w.csv")
    assert (printed.status, printed.out) == (1, "")
    assert "block_size=1024: INVALID_WORK_GROUP_SIZE" in printed.err
    assert not list(Path("autotune-out").iterdir())
    assert retuned(parameters=["block_size"]).parameters["block_size"].new == 256
