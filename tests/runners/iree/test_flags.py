"""The user's own flags, and splitting K."""

import re
from pathlib import Path

import pytest

import autotune
from runners.iree.flags import target_flags, with_flags
from runners.iree.runner import Verifier
from runners.mma.iree.kind import PRODUCTS

pytestmark = pytest.mark.usefixtures("iree")

UKERNELS = "--iree-rocm-enable-tensor-ukernels"
LARGE = "{ m = 1024, n = 1024, k = 256, dtype = 'f16', layout = 'nt' }"
SMALL = "{ m = 64, n = 64, k = 64, dtype = 'f16', layout = 'nt' }"


def test_a_spec_yields_to_a_ukernel_that_it_was_not_tuned_with(tune, cli):
    autotune.init("mlp")
    (spec,) = tune("workload = 'mlp.mlir'").files
    printed = cli(f"verify {spec} --target mi355x --workload mlp.mlir --flag={UKERNELS}")
    assert printed.status == 0
    assert "The whole model compiles." in printed.out
    assert "ok: it keeps the ukernel pingpong" in printed.out
    assert "Knowingly left to the compiler: 2 (100.0% of FLOPs)" in printed.out
    assert f"was tuned with no flags, and is verified with {UKERNELS}" in printed.err


def test_a_ukernel_is_the_baseline_and_gets_no_rule(tune):
    report = tune(f"problems = [{LARGE}, {SMALL}]", target="mi300x", flags=[UKERNELS])
    assert [result.problem["m"] for result in report.results] == [64]
    assert "Its baseline is the ukernel" in report.skipped[0].reason
    assert [op.state for op in report.coverage[0].ops] == ["kept", "tuned"]
    assert f'autotune.flags = ["{UKERNELS}"]' in report.files[0].read_text()


def test_a_flag_reaches_the_baseline_and_the_sources_identity(tune, space):
    flags, target = ["--iree-llvmgpu-use-direct-load=false"], space.target("mi355x")
    loads = [tune(f"problems = [{LARGE}]", flags=f).results[0].baseline.config for f in ([], flags)]
    assert [config["load"] for config in loads] == ["dma_xor", "copy"]
    verifier = Verifier(PRODUCTS)
    assert verifier.identity(with_flags(target, flags)) != verifier.identity(target)


def test_a_flag_that_stops_rules_from_matching_is_noticed(cli, study):
    printed = cli("run", study(f"problems = [{SMALL}]", flags=["--iree-opt-data-tiling"]))
    assert printed.status == 1
    assert "as data tiling does" in " ".join(printed.out.split())


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--iree-opt-levl=O3", "Unknown command line argument '--iree-opt-levl=O3'"),
        ("--compile-to=flow", "autotune sets --compile-to itself"),
        ("--iree-opt-level=O3 --iree-opt-data-tiling", "is not one flag"),
        ("--iree-rocm-target=mi300x", 'mi355x is a gfx950, but IREE\'s "mi300x" is a gfx942'),
    ],
)
def test_a_bad_flag_stops_the_study_before_it_is_held_against_a_schedule(cli, study, flag, message):
    printed = cli("run", study(f"problems = [{SMALL}]", flags=[flag]))
    assert printed.status == 2
    assert "study.toml: runner.flags: " in printed.err
    assert message in printed.err


@pytest.mark.parametrize(
    ("name", "keys", "chip"),
    [
        ("mi300a", "", "mi300a"),
        ("mine", 'compiler_chip = "mi308x"', "mi308x"),
        ("mine", "", "gfx942"),
    ],
)
def test_a_target_file_is_compiled_as_the_chip_that_it_names(space, name, keys, chip):
    Path(f"{name}.toml").write_text(f'base = "mi300x"\n{keys}')
    assert f"--iree-rocm-target={chip}" in target_flags(space.target(f"{name}.toml"))


def test_split_k_is_off_unless_asked_for_and_writes_a_second_spec(tune, space):
    thin = space.problem({"m": 16, "n": 64, "k": 16384, "dtype": "f16", "layout": "nt"})
    Path("thin.mlir").write_text(PRODUCTS.function_text("f", thin, "gfx950"))
    assert [path.name for path in tune("workload = 'thin.mlir'").files] == ["study_mi355x.mlir"]

    report = tune("workload = 'thin.mlir'", "options = { split_k = true }")
    (spec, split), (result,) = report.files, report.results
    (length,) = re.findall(r"constant \[(\d+)\]", split.read_text())
    assert (result.problem["k"], result.problem["batch"]) == (int(length), 16384 // int(length))
    assert result.speedup is None
    flag = f"--iree-preprocessing-transform-spec-filename={split}"
    assert flag in spec.read_text()
    found = autotune.verify(spec, target="mi355x", workload="thin.mlir", flags=[flag], jobs=2)
    assert found.ok
    assert found.coverage.ops[0].flops == report.coverage[0].ops[0].flops == 2 * 16 * 64 * 16384
