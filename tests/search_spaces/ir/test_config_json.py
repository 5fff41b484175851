"""The sizes are those of published models, and the totals are what their makers state."""

import json
from pathlib import Path

import pytest

import autotune

LLAMA_8B = {
    "model_type": "llama",
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "num_hidden_layers": 32,
    "vocab_size": 128256,
    "torch_dtype": "bfloat16",
}
MIXTRAL = LLAMA_8B | {
    "model_type": "mixtral",
    "vocab_size": 32000,
    "num_local_experts": 8,
    "num_experts_per_tok": 2,
}
DEEPSEEK_V3 = {
    "model_type": "deepseek_v3",
    "hidden_size": 7168,
    "intermediate_size": 18432,
    "moe_intermediate_size": 2048,
    "num_attention_heads": 128,
    "num_hidden_layers": 61,
    "kv_lora_rank": 512,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 128,
    "n_routed_experts": 256,
    "num_experts_per_tok": 8,
    "vocab_size": 129280,
    "dtype": "bfloat16",
    "quantization_config": {"quant_method": "fp8"},
}
GPT2 = {"model_type": "gpt2", "n_embd": 768, "n_head": 12, "n_layer": 12, "n_inner": None}
GPT2 |= {"vocab_size": 50257, "n_positions": 1024}
VIT = {"model_type": "vit", "hidden_size": 768, "intermediate_size": 3072}
VIT |= {"num_attention_heads": 12, "num_hidden_layers": 12}
BERT = VIT | {"model_type": "bert", "vocab_size": 30522, "max_position_embeddings": 512}
FLAN_T5_SMALL = {"model_type": "t5", "d_model": 512, "d_ff": 1024, "d_kv": 64, "num_heads": 6}
FLAN_T5_SMALL |= {"num_layers": 8, "vocab_size": 32128, "feed_forward_proj": "gated-gelu"}


def read(config, space="mma", defaults=None, **dims):
    Path("config.json").write_text(json.dumps(config))
    rows = autotune.workload(space, "config.json", dims={"tokens": 512} | dims, defaults=defaults)
    return {row["name"].partition(".")[2]: row for row in rows}


def sizes(layers):
    return {name: (row["m"], row["n"], row["k"], row["count"]) for name, row in layers.items()}


@pytest.mark.parametrize("fused", [0, 1])
@pytest.mark.parametrize(
    ("config", "unlisted", "stated"),
    [
        (LLAMA_8B, 128256 * 4096, 8.03e9),
        (MIXTRAL, 32000 * 4096, 46.7e9),
        (DEEPSEEK_V3, 129280 * 7168, 671e9),
        (GPT2, 1024 * 768, 124.4e6),
        (BERT, (30522 + 512 + 768) * 768, 109.5e6),
        (FLAN_T5_SMALL, 32128 * 512, 77e6),
        (VIT, (768 + 197 + 1000) * 768, 86.6e6),
    ],
)
def test_the_layers_hold_the_models_parameters(config, unlisted, stated, fused):
    weights = sum(row["n"] * row["k"] * row["count"] for row in read(config, fused=fused).values())
    assert weights + unlisted == pytest.approx(stated, rel=0.002)


def test_projections_come_fused_and_apart(caplog):
    layers = read(LLAMA_8B)
    assert sizes(layers) == {
        "q_proj": (512, 4096, 4096, 64),
        "k_proj": (512, 1024, 4096, 64),
        "qkv_proj": (512, 6144, 4096, 32),
        "gate_proj": (512, 14336, 4096, 64),
        "gate_up_proj": (512, 28672, 4096, 32),
        "down_proj": (512, 4096, 14336, 32),
        "lm_head": (512, 128256, 4096, 1),
    }
    assert {(row["dtype"], row["layout"]) for row in layers.values()} == {("bf16", "nt")}
    assert "fused=1" in caplog.text


def test_devices_split_heads_and_copy_the_last_key_head():
    assert sizes(read(LLAMA_8B, tensor_parallel=16, fused=1)) == {
        "qkv_proj": (512, (2 + 1 + 1) * 128, 4096, 32),
        "o_proj": (512, 4096, 256, 32),
        "gate_up_proj": (512, 1792, 4096, 32),
        "down_proj": (512, 4096, 896, 32),
        "lm_head": (512, 8016, 4096, 1),
    }


@pytest.mark.parametrize(("tokens", "rows", "busy"), [(512, 128, 8), (1, 1, 2), (5, 2, 8)])
def test_an_expert_sees_its_share_of_the_tokens(tokens, rows, busy):
    layers = sizes(read(MIXTRAL, tokens=tokens))
    assert layers["expert_down_proj"] == (rows, 4096, 14336, 32 * busy)
    assert layers["router"] == (tokens, 8, 4096, 32)


def test_types_and_layouts_are_the_files_until_the_user_says_otherwise(caplog):
    def kinds(layers):
        return [(layers[name]["dtype"], layers[name]["layout"]) for name in ("o_proj", "lm_head")]

    assert kinds(read(DEEPSEEK_V3)) == [("f8", "nt"), ("bf16", "nt")]
    assert kinds(read(GPT2, defaults={"dtype": "f16", "layout": "nt"})) == [("f16", "nt")] * 2
    assert "assumed" not in caplog.text
    assert kinds(read(GPT2)) == [("f32", "nn"), ("f32", "nt")]
    assert "f32 is assumed" in caplog.text


def test_the_language_model_of_a_larger_one_is_read(caplog):
    assert sizes(read({"model_type": "llava", "text_config": LLAMA_8B})) == sizes(read(LLAMA_8B))
    assert "only its language model" in caplog.text


def test_embeddings_are_gathers():
    tables = read(BERT, "gather", {"pattern": "zipf"})
    assert [
        (row["data_shape"], row["indices_shape"], row["pattern"]) for row in tables.values()
    ] == [
        ("30522x768", "512", "zipf"),
        ("512x768", "512", "sequential"),
        ("2x768", "512", "zipf"),
    ]
    with pytest.raises(autotune.NoResultError):
        read(VIT, "gather")


@pytest.mark.parametrize(
    ("config", "flags", "message"),
    [
        (LLAMA_8B | {"model_type": "mamba"}, "--dim tokens=8", '"mamba" is unknown'),
        (LLAMA_8B, "", "--dim tokens=N"),
        (LLAMA_8B, "--dim tokens=0", "tokens is 0"),
        (LLAMA_8B, "--dim tokens=8 --dim tensor_parallel=3", "does not divide its 32 heads"),
        (
            LLAMA_8B | {"intermediate_size": None},
            "--dim tokens=8",
            '"intermediate_size" is missing',
        ),
        (LLAMA_8B | {"intermediate_size": [1, 2]}, "--dim tokens=8", "not one number"),
        (GPT2 | {"n_head": 0}, "--dim tokens=8", "n_head is 0"),
    ],
)
def test_what_would_be_a_guess_is_refused(cli, config, flags, message):
    Path("config.json").write_text(json.dumps(config))
    printed = cli("workload mma config.json", flags)
    assert printed.status == 2
    assert message in printed.err
