"""Attention, in the same study and spec as a model's products."""

from pathlib import Path

import pytest

import autotune
from runners.attention.iree.kind import ATTENTIONS
from runners.iree.baseline import installed_default
from runners.iree.building import build_schedule
from runners.mma.iree.kind import PRODUCTS
from search_spaces.configs import Configs

pytestmark = pytest.mark.usefixtures("iree")

SPACE = ATTENTIONS.space
HEADS = {"batch": 4, "m": 64, "kv": 64, "head_dim": 32, "dtype": "f16"}


def write_model(*functions):
    texts = (
        kind.function_text(f"f{number}", kind.space.problem(values), "gfx950")
        for number, (kind, values) in enumerate(functions)
    )
    Path("model.mlir").write_text("".join(texts))
    return "workload = 'model.mlir'"


def test_only_a_default_with_no_matrix_instruction_is_replaced(tune, cli):
    workload = write_model(
        (PRODUCTS, {"m": 64, "n": 64, "k": 64, "dtype": "f16"}),
        (ATTENTIONS, HEADS | {"causal": True}),
        (ATTENTIONS, HEADS | {"causal": True, "dynamic": "m_kv"}),
    )
    report = tune(workload, "dims = { m = [40, 200], kv = 100 }")
    (attention,), (coverage,) = report.other_spaces, report.coverage
    assert [op.state for op in coverage.ops] == ["tuned", "kept", "tuned"]
    assert coverage.ops[2].flops == 4 * 4 * 32 * (40 + 200) * 100
    static, short, long = attention.results
    assert (static.speedup, short.speedup, short.config) == (1, None, long.config)

    printed = cli("verify study_mi355x.mlir --target mi355x --workload study.toml --json --jobs 2")
    assert [op["rule"] for op in printed.json["ops"][1:]] == [None, "attention_4xDxDx32_f16_masked"]
    assert all(op["facts"]["matrix_ops"] for op in printed.json["ops"])
    assert [op["state"] for op in printed.json["coverage"]["ops"]] == ["tuned", "kept", "tuned"]


def test_a_default_that_spills_is_replaced(tune, stand_in_compiler):
    stand_in_compiler(
        '"$REAL" "$@" || exit; case "$*" in *tuning-spec*) exit;; esac\n'
        'for word; do case "$word" in *intermediates-to=*)\n'
        "sed -i 's/vgpr_spill_count: 0/vgpr_spill_count: 9/' ${word#*=}/*.rocmasm;; esac; done"
    )
    report = tune(f"problems = [{toml(HEADS)}]", space="attention")
    (result,) = report.results
    assert report.coverage[0].reached == 1
    assert result.config != result.baseline.config


def test_a_rule_for_dynamic_keys_is_known_to_match_static_ones_too():
    def form(**changes):
        return ATTENTIONS.canonical(SPACE.problem(HEADS | changes), "")

    assert ATTENTIONS.also_matches(form(dynamic="kv"), form())
    assert not ATTENTIONS.also_matches(form(dynamic="kv"), form(m=128))
    assert not ATTENTIONS.also_matches(form(dynamic="m_kv"), form())
    assert not ATTENTIONS.also_matches(form(), form(kv=128))


@pytest.mark.parametrize(
    ("target", "changes"),
    [
        ("mi300x", {"m": 2048, "kv": 2048, "head_dim": 128}),
        ("mi355x", {"m": 48, "dtype": "bf16", "causal": True}),
        ("mi355x", {"m": 77, "kv": 77}),
    ],
)
def test_our_copy_of_the_default_is_the_compilers(target, changes):
    problem, found = SPACE.problem(HEADS | changes), SPACE.target(target)
    assert SPACE.heuristics[0].choose(problem, found) == installed_default(
        ATTENTIONS, problem, found
    )


@pytest.mark.parametrize(("pv", "is_legal"), [("16x16x16", True), ("16x16x32", False)])
def test_a_single_step_of_keys_must_be_padded_alike_by_both_products(pv, is_legal):
    problem, target = SPACE.problem(HEADS | {"kv": 77}), SPACE.target("mi355x")
    intrinsics = {"qk_intrinsic": "MFMA_F32_16x16x32_F16", "pv_intrinsic": f"MFMA_F32_{pv}_F16"}
    config = SPACE.config(intrinsics | {"subgroups": 1, "tile_m": 16, "tile_n": 32, "tile_kv": 96})
    (reason,) = SPACE.reasons(problem, target, {}, Configs.from_rows([config]))
    kernel = build_schedule(ATTENTIONS, problem, config, target)
    assert (not reason, not kernel.error) == (is_legal, is_legal)


def test_a_models_attention_is_listed_by_its_own_space(data):
    (row,) = autotune.workload("attention", data / "iree/oddities.mlir")
    assert [row[name] for name in ("batch", "m", "kv", "head_dim")] == [4, 128, 128, 64]


def toml(values):
    return "{ " + ", ".join(f"{name} = {value!r}" for name, value in values.items()) + " }"
