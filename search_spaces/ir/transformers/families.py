"""How each `model_type` names its sizes, and how its layers are built.

A family that is not here is refused: the same keys mean other layers in other families.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Family:
    keys: Mapping[str, str] = field(default_factory=dict)
    """Its own key for each one that Llama names otherwise."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """What `transformers` takes for a key that is left out, by Llama's name for it."""
    gated: bool = False
    """Whether its feed-forward block has a gate beside the up projection."""
    always_fused: tuple[str, ...] = ()
    """Projections that its weights hold as one matrix, such as `qkv_proj`."""
    grouped_heads: bool = False
    """Whether it heeds `num_key_value_heads`."""
    own_head_width: bool = False
    """Whether it heeds `head_dim`."""
    widening: int = 0
    """The feed-forward width over the hidden size, where the file need not give the width."""
    kind: str = "decoder"
    """Or `encoder`, `encoder_decoder` or `vision`."""
    extra_positions: int | None = None
    """Rows that its table of positions has beyond the most tokens. None if it has no such table."""
    routed: bool = False
    """Whether it is a mixture of experts."""
    latent_attention: bool = False
    inputs_first: bool = False
    """Whether its blocks store a weight as inputs by outputs."""


_LLAMA = Family(gated=True, grouped_heads=True, own_head_width=True)
_UNGATED_LLAMA = replace(_LLAMA, gated=False)
_MIXTRAL = replace(
    _LLAMA,
    routed=True,
    keys={"num_experts": "num_local_experts", "moe_intermediate_size": "intermediate_size"},
    defaults={"num_key_value_heads": 8},
)
_DEEPSEEK = replace(_LLAMA, routed=True, keys={"num_experts": "n_routed_experts"})
_GPT_KEYS = {
    "hidden_size": "n_embd",
    "num_attention_heads": "n_head",
    "num_hidden_layers": "n_layer",
    "intermediate_size": "n_inner",
    "max_position_embeddings": "n_positions",
}
_GPT2 = Family(_GPT_KEYS, always_fused=("qkv_proj",), widening=4, extra_positions=0)
_BERT = Family(defaults={"type_vocab_size": 2}, kind="encoder", extra_positions=0)
_T5 = Family(
    {
        "hidden_size": "d_model",
        "num_attention_heads": "num_heads",
        "num_hidden_layers": "num_layers",
        "intermediate_size": "d_ff",
        "head_dim": "d_kv",
    },
    defaults={"head_dim": 64},
    own_head_width=True,
    kind="encoder_decoder",
)
_BART = Family(
    {
        "hidden_size": "d_model",
        "num_attention_heads": "encoder_attention_heads",
        "num_hidden_layers": "encoder_layers",
        "num_decoder_layers": "decoder_layers",
        "intermediate_size": "encoder_ffn_dim",
    },
    kind="encoder_decoder",
    extra_positions=2,
)
_VIT = Family(kind="vision")


def _llama(**defaults: int) -> Family:
    return replace(_LLAMA, defaults=defaults)


FAMILIES = {
    **dict.fromkeys(("llama", "cohere", "cohere2", "granite", "olmo", "olmo2", "olmo3"), _LLAMA),
    "mistral": _llama(num_key_value_heads=8),
    "qwen2": _llama(num_key_value_heads=32),
    "qwen3": _llama(num_key_value_heads=32, head_dim=128),
    "gemma": _llama(num_key_value_heads=16, head_dim=256),
    "gemma2": _llama(num_key_value_heads=4, head_dim=256),
    "gemma3_text": _llama(num_key_value_heads=4, head_dim=256),
    "ministral": _llama(num_key_value_heads=8),
    "smollm3": _llama(num_key_value_heads=4),
    "stablelm": replace(_llama(num_key_value_heads=32), own_head_width=False),
    "phi3": replace(_LLAMA, always_fused=("qkv_proj", "gate_up_proj")),
    "glm4": replace(_llama(num_key_value_heads=2, head_dim=128), always_fused=("gate_up_proj",)),
    "phi": _UNGATED_LLAMA,
    "starcoder2": replace(_UNGATED_LLAMA, defaults={"num_key_value_heads": 2}),
    "mixtral": _MIXTRAL,
    "phimoe": _MIXTRAL,
    "granitemoe": replace(_MIXTRAL, defaults={}),
    "gpt_oss": replace(_MIXTRAL, defaults={"num_key_value_heads": 8, "head_dim": 64}),
    "olmoe": replace(_LLAMA, routed=True, keys={"moe_intermediate_size": "intermediate_size"}),
    "qwen2_moe": replace(
        _llama(num_key_value_heads=16, shared_expert_intermediate_size=5632), routed=True
    ),
    "qwen3_moe": replace(_llama(num_key_value_heads=4), routed=True),
    "glm4_moe": replace(
        _DEEPSEEK,
        defaults={"num_key_value_heads": 8, "n_shared_experts": 1, "first_k_dense_replace": 1},
    ),
    "deepseek_v2": replace(
        _DEEPSEEK, latent_attention=True, defaults={"q_lora_rank": 1536, "n_shared_experts": 2}
    ),
    "deepseek_v3": replace(
        _DEEPSEEK,
        latent_attention=True,
        defaults={"q_lora_rank": 1536, "n_shared_experts": 1, "first_k_dense_replace": 3},
    ),
    "gpt2": replace(_GPT2, always_fused=("qkv_proj", "cross_kv_proj"), inputs_first=True),
    "bloom": Family(_GPT_KEYS | {"hidden_size": "n_embed"}, always_fused=("qkv_proj",), widening=4),
    "gpt_bigcode": replace(_GPT2, defaults={"multi_query": True}),
    "gptj": Family(_GPT_KEYS, widening=4),
    "gpt_neox": Family(always_fused=("qkv_proj",)),
    "opt": Family({"intermediate_size": "ffn_dim"}, extra_positions=2),
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert"), _BERT),
    "mpnet": replace(_BERT, defaults={}),
    "distilbert": replace(
        _BERT,
        defaults={},
        keys={
            "hidden_size": "dim",
            "num_attention_heads": "n_heads",
            "num_hidden_layers": "n_layers",
            "intermediate_size": "hidden_dim",
        },
    ),
    "modernbert": Family(gated=True, always_fused=("qkv_proj", "gate_up_proj"), kind="encoder"),
    "t5": replace(_T5, defaults={"head_dim": 64, "feed_forward_proj": "relu"}),
    "mt5": replace(
        _T5, defaults={"head_dim": 64, "feed_forward_proj": "gated-gelu", "num_decoder_layers": 8}
    ),
    **dict.fromkeys(("bart", "mbart"), _BART),
    **dict.fromkeys(("vit", "deit", "beit", "clip_vision_model"), _VIT),
    "dinov2": replace(_VIT, defaults={"mlp_ratio": 4, "use_swiglu_ffn": False}),
}
