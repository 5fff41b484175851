"""Sizes that are known only when a model runs."""

from pathlib import Path

import pytest

import autotune
from runners.iree.baseline import installed_default
from runners.iree.building import build_with, write_module
from runners.iree.texts import plain_rule, spec_text
from runners.mma.iree.kind import PRODUCTS
from search_spaces.configs import Configs
from search_spaces.mma.kernels import kernels

pytestmark = pytest.mark.usefixtures("iree")

LINEAR = {"m": 256, "n": 256, "k": 128, "dtype": "f16", "layout": "nt"}
BLOCKED = """
func.func @f(%x: !torch.vtensor<[4,?,256],f16>, %w: !torch.vtensor<[512,256],f16>)
    -> !torch.vtensor<[4,?,512],f16> {
  %s = torch.symbolic_int "s0" {min_val = 2, max_val = 128} : !torch.int
  torch.bind_symbolic_shape %x, [%s], affine_map<()[s0] -> (4, s0 * 8, 256)>
    : !torch.vtensor<[4,?,256],f16>
  %none = torch.constant.none
  %y = torch.aten.linear %x, %w, %none : !torch.vtensor<[4,?,256],f16>,
    !torch.vtensor<[512,256],f16>, !torch.none -> !torch.vtensor<[4,?,512],f16>
  return %y : !torch.vtensor<[4,?,512],f16>
}"""


def test_a_known_multiple_is_tuned_over_the_irs_own_range(tune, caplog):
    Path("blocked.mlir").write_text(BLOCKED)
    report = tune("workload = 'blocked.mlir'")
    sizes = [(result.problem["m"], result.problem["m_multiple"]) for result in report.results]
    assert sizes == [(64, 32), (512, 32), (4096, 32)]
    assert "taken at their upper bounds" in caplog.text
    assert len({str(result.config) for result in report.results}) == 1
    assert all(result.baseline for result in report.results)
    assert "dims_equal %m, [-1, 32]" in report.files[0].read_text()
    assert "(1 compiled)" in report.files[0].read_text()


def test_a_size_is_followed_through_a_slice_of_packed_operands():
    Path("packed.mlir").write_text(
        """func.func @f(%x: tensor<2x?x64xf16>, %w: tensor<64x64xf16>) -> tensor<?x64xf32> {
          %one = arith.constant 1 : index
          %zero = arith.constant 0.0 : f32
          %m = tensor.dim %x, %one : tensor<2x?x64xf16>
          %a = tensor.extract_slice %x[1, 0, 0] [1, %m, 64] [1, 1, 1]
            : tensor<2x?x64xf16> to tensor<?x64xf16>
          %e = tensor.empty(%m) : tensor<?x64xf32>
          %c = linalg.fill ins(%zero : f32) outs(%e : tensor<?x64xf32>) -> tensor<?x64xf32>
          %r = linalg.matmul ins(%a, %w : tensor<?x64xf16>, tensor<64x64xf16>)
            outs(%c : tensor<?x64xf32>) -> tensor<?x64xf32>
          return %r : tensor<?x64xf32>
        }"""
    )
    (row,) = autotune.workload("mma", "packed.mlir", dims={"arg0_1": 77})
    assert row["m"] == 77


def test_each_file_counts_once_for_each_size_that_it_leaves_open(tune, space, caplog):
    small = {"m": 32, "n": 64, "k": 64, "dtype": "f16"}
    for name, changes in {"open": {"dynamic": "m"}, "fixed": {"n": 32}}.items():
        text = PRODUCTS.function_text("f", space.problem(small | changes), "gfx950")
        Path(f"{name}.mlir").write_text(text)
    Path("list.csv").write_text("m,n,k,dtype,layout,count\n32,32,64,f16,nn,5\n")
    files = "workload = ['open.mlir', 'fixed.mlir', 'list.csv']"
    report = tune(files, "dims = { m = [16, 32, 80] }")
    found = autotune.verify(report.files[0], target="mi355x", workload="study.toml", jobs=2)
    assert found.ok
    once = 2 * 32 * 32 * 64
    for coverage in (report.coverage[0], found.coverage):
        assert [op.flops for op in coverage.ops] == [2 * (16 + 32 + 80) * 64 * 64, once, 5 * once]
        assert [op.name.split()[0] for op in coverage.ops[:2]] == ["open.mlir", "fixed.mlir"]
        assert coverage.flops_share == 1
    assert "dims" not in caplog.text.replace("so dims are ignored", "")


def test_verify_names_a_dim_that_fits_no_open_size(cli, data, space, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    problem = space.problem(LINEAR | {"dynamic": "m"})
    Path("open.mlir").write_text(PRODUCTS.function_text("f", problem, "gfx950"))
    spec = data / "iree/range_spec.mlir"
    printed = cli("verify", spec, "--target mi300x --workload open.mlir --dim tokens=8")
    assert '"tokens"' in printed.err
    assert max(map(len, printed.out.splitlines())) <= 80


@pytest.mark.parametrize("multiple", [1, 24, 48])
def test_our_copy_of_the_default_knows_dynamic_sizes(space, multiple):
    problem = space.problem(LINEAR | {"m": 480, "dynamic": "m", "m_multiple": multiple})
    target = space.target("mi355x")
    theirs = installed_default(PRODUCTS, problem, target)
    assert space.heuristics[0].choose(problem, target) == theirs
    assert (theirs is None) == (multiple != 48)


def test_a_dynamic_sizes_rule_leaves_a_static_op_alone(space, schedule, tmp_path):
    target, dynamic = space.target("mi355x"), space.problem(LINEAR | {"dynamic": "m"})
    rule = plain_rule(PRODUCTS, PRODUCTS.canonical(dynamic, "gfx950"), schedule(), 64)
    static = write_module(PRODUCTS, space.problem(LINEAR), target, tmp_path)
    kernel = build_with([rule], static, target).kernel()
    assert (kernel.error, kernel.applied) == ("", False)


def test_a_schedule_for_a_dynamic_k_is_illegal_and_fails_verification(space, schedule):
    """It compiles in silence, and then loops to the largest K that the IR allows."""
    problem, target = space.problem(LINEAR | {"dynamic": "k"}), space.target("mi355x")
    (reason,) = space.reasons(problem, target, space.options({}), Configs.from_rows([schedule()]))
    assert "K is dynamic" in reason
    rule = plain_rule(PRODUCTS, PRODUCTS.canonical(problem, "gfx950"), schedule(), 64)
    Path("spec.mlir").write_text(spec_text([rule]))
    Path("one.csv").write_text("m,n,k,dtype,layout,dynamic\n256,256,128,f16,nt,k\n")
    found = autotune.verify("spec.mlir", target="mi355x", workload="one.csv")
    assert not found.ok
    assert "K is dynamic" in found.ops[0].reason


def test_each_loop_of_a_convolution_is_padded_in_its_cost(space, schedule):
    conv = {"m": 8 * 7 * 7, "k": 576, "kind": "conv", "out_h": 7, "out_w": 7, "taps": 9}
    problem, configs = space.problem(LINEAR | conv), Configs.from_rows([schedule()])
    rows, _ = kernels(problem, space.target("mi355x"), configs).schedules.grid
    # A tile of 64 is 4 images by 1 row by 16 columns, of which 7 are real.
    assert rows.tolist() == [2 * 7]
